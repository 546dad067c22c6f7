package llm

// Preset is a starting point for configuring a well-known server.
type Preset struct {
	// Name is in lower case, as typed on a command line.
	Name    string
	BaseURL string
	// Model is a suggestion. On Azure it is the name of a deployment.
	Model    string
	NeedsKey bool
	// NeedsURL is set when BaseURL is only a pattern, for each account has its own.
	NeedsURL bool
}

// Presets returns the servers that `bot init` offers.
func Presets() []Preset {
	return []Preset{
		{Name: "openai", BaseURL: "https://api.openai.com/v1", Model: "gpt-4.1-mini", NeedsKey: true},
		{Name: "anthropic", BaseURL: "https://api.anthropic.com/v1", Model: "claude-haiku-4-5", NeedsKey: true},
		{Name: "azure", BaseURL: "https://YOUR-RESOURCE.openai.azure.com/openai/v1", Model: "gpt-4.1-mini", NeedsKey: true, NeedsURL: true},
		{Name: "openrouter", BaseURL: "https://openrouter.ai/api/v1", Model: "openai/gpt-4.1-mini", NeedsKey: true},
		{Name: "ollama", BaseURL: "http://localhost:11434/v1", Model: "llama3.1:8b"},
		{Name: "llama.cpp", BaseURL: "http://localhost:8080/v1", Model: "local"},
	}
}
