package command

import (
	"strings"
	"testing"

	"github.com/lorebot/lorebot/internal/text/tokens"
)

func TestTheSynopsisHasEveryCommandInFewTokens(t *testing.T) {
	synopsis := Synopsis(Names{})
	for _, c := range newCommandTable() {
		if usage := strings.Trim(c.usage(), "`"); !strings.Contains(synopsis, usage) {
			t.Errorf("%q is missing from:\n%s", usage, synopsis)
		}
	}
	if count := tokens.Count(synopsis); count > 280 {
		t.Errorf("it adds %d tokens to every answer's prompt:\n%s", count, synopsis)
	}
}

func TestTheSynopsisUsesTheConfiguredNames(t *testing.T) {
	synopsis := Synopsis(Names{Summary: "/memory", Memory: "/lore"})
	if !strings.HasPrefix(synopsis, "/memory [brief") || !strings.Contains(synopsis, "\n/lore digest") || strings.Contains(synopsis, "/summary") {
		t.Errorf("got:\n%s", synopsis)
	}
}
