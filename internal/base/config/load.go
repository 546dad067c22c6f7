package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	defaultFile = "config.toml"
	// maxFileSize is small because the time to read a table grows with the square of its keys.
	maxFileSize = 128 << 10
	maxFaults   = 20
)

// Load returns the defaults, overridden by the file at path, overridden by the
// LOREBOT_ variables in environ, which is in the form of [os.Environ]. An empty
// path means config.toml, if there is one.
//
// The error has one line for each fault.
func Load(path string, environ []string) (Config, error) {
	l := newLoader()
	file := cmp.Or(path, defaultFile)
	switch text, err := readText(file); {
	case err == nil:
		l.applyFile(file, text)
	case !errors.Is(err, fs.ErrNotExist):
		return Config{}, err
	case path != "":
		return Config{}, fmt.Errorf("%w; check the path, or write a configuration with `bot init`", err)
	}
	l.applyEnvironment(environ)
	l.applyProfile()
	l.applyFallbackProfile()

	// After a fault, a setting may look missing only because it was misspelt.
	if len(l.faults) == 0 {
		l.checkTogether()
	}
	if len(l.faults) > 0 {
		return Config{}, errors.Join(l.faults[:min(len(l.faults), maxFaults)]...)
	}

	// The model's key goes to the model's server alone.
	if e := &l.config.Embeddings; e.Name != "" && e.BaseURL == "" {
		e.BaseURL, e.APIKey = l.config.Model.BaseURL, cmp.Or(e.APIKey, l.config.Model.APIKey)
	}
	return l.config, nil
}

// A loader applies values to a Config, and collects what is wrong with them.
type loader struct {
	config   Config
	settings []setting
	origins  map[string]string // by key: the file and line, or the variable, that set it last
	faults   []error
}

func newLoader() *loader {
	l := &loader{config: fixedDefaults(), origins: make(map[string]string)}
	l.settings = l.config.settings()
	return l
}

func (l *loader) fault(origin string, err error) {
	l.faults = append(l.faults, fmt.Errorf("%s: %w", origin, err))
}

// checkTogether finds the faults that lie between settings.
func (l *loader) checkTogether() {
	fault := func(key, message string) { l.fault(l.origins[key], errors.New(key+": "+message)) }
	const (
		botToken = "the xoxb- token from the app's OAuth & Permissions page"
		appToken = "the xapp- token from the app's Basic Information page"
	)

	slack := l.config.Slack
	botIsApp := strings.HasPrefix(slack.BotToken.Reveal(), "xapp-")
	appIsBot := strings.HasPrefix(slack.AppToken.Reveal(), "xox")
	switch {
	case botIsApp && appIsBot:
		fault("slack.bot_token", "the two Slack tokens are swapped; bot_token starts with xoxb-, and app_token with xapp-")
	case botIsApp:
		fault("slack.bot_token", "this is an app-level token; use "+botToken)
	case appIsBot:
		fault("slack.app_token", "this is not an app-level token; use "+appToken)
	case slack.BotToken != "" && slack.AppToken == "":
		fault("slack.bot_token", "Slack needs two tokens; set slack.app_token to "+appToken)
	case slack.BotToken == "" && slack.AppToken != "":
		fault("slack.app_token", "Slack needs two tokens; set slack.bot_token to "+botToken)
	}

	if slack.SummaryCommand == slack.MemoryCommand {
		key := "slack.memory_command"
		if l.origins[key] == "" {
			key = "slack.summary_command"
		}
		fault(key, "both commands have the same name; rename one")
	}
	if model := l.config.Model; model.CompactionName != "" && model.Name == "" {
		fault("model.compaction_name", "no model is used without model.name; set that too")
	}
	if memory := l.config.Memory; memory.AnswerTokens != 0 && memory.AnswerTokens < memory.ContextTokens {
		fault("memory.answer_tokens", fmt.Sprintf("less than one prompt; set it to memory.context_tokens (%d) for no look-ups, or higher", memory.ContextTokens))
	}
	if (l.config.Model.Profile == Capable || l.config.FallbackModel.Profile == Capable) && !l.promptsSuitCapable() {
		fault("memory.context_tokens", fmt.Sprintf("too small for the profile %q; write %d or more, or choose %q", Capable, leastCapableTokens, Small))
	}
	l.checkFallback(fault)
	l.checkMCP(fault)
}

// readText reads a file in UTF-8, or in the encoding that its byte order mark names.
func readText(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return "", err
	}
	if len(text) > maxFileSize {
		return "", fmt.Errorf("%s: larger than %d KiB; check that it is the right file", name, maxFileSize>>10)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}
