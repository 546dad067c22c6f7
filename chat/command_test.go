package chat_test

import (
	"testing"

	"github.com/lorebot/lorebot/chat"
)

func TestCommandsAreToldFromQuestions(t *testing.T) {
	for text, want := range map[string]string{
		"/summary":                     "/summary",
		" /Memory  remember Keep Case": "/Memory  remember Keep Case",
		"Summary":                      "/summary",
		"summary full since 3d":        "/summary full since 3d",
		"What did I  miss?":            "/summary since me",
		" ":                            "/memory",
		"?":                            "",
		"summary since":                "",
		"help":                         "/memory",
		"summary of the launch":        "",
		"help me with the deploy":      "",
		"memory leaks again?":          "",
		"/etc/hosts is wrong, right?":  "",
		"/summaryx":                    "",
	} {
		if got, ok := (chat.Message{Text: text, Addressed: true}).Command(); got != want || ok != (want != "") {
			t.Errorf("%q gives %q, %v; want %q", text, got, ok, want)
		}
		if _, ok := (chat.Message{Text: text}).Command(); ok {
			t.Errorf("%q is a command though it was said to someone else", text)
		}
	}
}
