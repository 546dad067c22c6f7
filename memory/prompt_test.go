package memory_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/prompts"
)

// teamClosingWith returns a team with a budget of 1,000 tokens, whose closing.tmpl is the given text.
func teamClosingWith(t *testing.T, closing string) *team {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, string(prompts.Closing)), []byte(closing), 0o600); err != nil {
		t.Fatal(err)
	}
	set, err := prompts.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return newTeam(t, memory.Options{Model: &scripted{}, Prompts: set, ContextTokens: 1000})
}

func TestAPromptEndsWithAnInstructionThatTheBudgetCounts(t *testing.T) {
	closing := strings.Repeat("Answer in verse. ", 100) + "Begin."
	tm := teamClosingWith(t, closing)
	for range 100 {
		tm.say(ana, choosePostgres)
	}
	prompt := tm.promptIn(general.Main(), "Why Postgres?")
	if !strings.HasSuffix(prompt.User, "Why Postgres?\n\n"+closing) {
		t.Errorf("the prompt is\n%s", prompt.User)
	}
	if size := sizeOf(memory.Request{System: prompt.System, User: prompt.User}); size > prompt.Tokens || prompt.Tokens > 1000 {
		t.Errorf("the prompt has %d tokens, and reports %d", size, prompt.Tokens)
	}
}

func TestAnEmptyClosingInstructionIsLeftOut(t *testing.T) {
	for _, closing := range []string{"", "\uFEFF\r\n", "{{/* none */}}\n"} {
		prompt := teamClosingWith(t, closing).promptIn(general.Main(), "Why Postgres?")
		if !strings.HasSuffix(strings.TrimSpace(prompt.User), "Why Postgres?") {
			t.Errorf("with %q, the prompt is\n%s", closing, prompt.User)
		}
	}
}

func TestAClosingInstructionThatLeavesNoRoomIsRefused(t *testing.T) {
	tm := teamClosingWith(t, strings.Repeat("Answer in verse. ", 200))
	_, err := tm.Prompt(t.Context(), memory.Question{Conversation: general.Main(), Asker: ben, Text: "Why?"})
	if err == nil || !strings.Contains(err.Error(), "closing.tmpl takes") {
		t.Errorf("got %v, want an error that names closing.tmpl", err)
	}
}
