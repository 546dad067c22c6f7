package config

import "testing"

func TestTheURLThatAgentsAreGiven(t *testing.T) {
	for settings, want := range map[string]string{
		"url = 'https://lore.example.com'":                                     "",
		"listen = 'localhost:8765'":                                            "http://localhost:8765/mcp",
		"listen = '[::1]:8765'\ntls_cert = 'c'\ntls_key = 'k'":                 "https://[::1]:8765/mcp",
		"listen = '127.0.0.1:8765'\nurl = 'https://lore.example.com/'":         "https://lore.example.com/mcp",
		"listen = ':8765'\ntls_proxy = true\nurl = 'https://example.com/lore'": "https://example.com/lore",
	} {
		equal(t, want, mustLoad(t, "[mcp]\n"+settings).MCP.Endpoint())
	}
}
