package memory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/memory"
)

func TestClassicStrategies(t *testing.T) {
	const messages = 100
	for _, test := range []struct {
		strategy        memory.Strategy
		verbatim, calls int
		summaries       bool
	}{
		{memory.Full, 100, 0, false},
		{memory.Window, 6, 0, false},
		{memory.Threshold, 4, 16, true},
		{memory.Halving, 20, 8, true},
		{memory.Tiered, 8, 2, true},
	} {
		t.Run(string(test.strategy), func(t *testing.T) {
			tm := newTeam(t, memory.Options{Model: &scripted{rules: databaseRules()}, Strategy: test.strategy})
			tm.say(ana, choosePostgres)
			tm.chatter(general.Main(), messages-1)
			report := tm.compact()
			prompt := tm.promptIn(general.Main(), "Why Postgres?")
			if len(prompt.Messages) != test.verbatim || report.Calls != test.calls || strings.Contains(prompt.User, "SUMMARIES") != test.summaries {
				t.Errorf("%d messages are verbatim after %d calls, in:\n%s", len(prompt.Messages), report.Calls, prompt.User)
			}
			tm.wantLedger()
			tm.wantNoText(prompt.User, "RECALLED")
		})
	}
}

func TestTheBudgetStrategyAppendsSummariesAndDropsTheOldest(t *testing.T) {
	tm := newTeam(t, memory.Options{Model: &scripted{}, Strategy: memory.Budget, ContextTokens: 1000})
	var rounds []string
	for i := 0; len(rounds) < 12; i++ {
		tm.say(ana, fmt.Sprintf("mark%dx%s", i, strings.Repeat(" and so on", 20)))
		if tm.tick().Messages > 0 {
			if pending := tm.pending(); pending != 3 {
				t.Fatalf("%d messages stay verbatim, want 3", pending)
			}
			rounds = append(rounds, fmt.Sprintf("mark%dx", i-3))
		}
	}
	prompt := tm.prompt("What happened?")
	tm.wantText(prompt, rounds[10:]...)
	tm.wantNoText(prompt, rounds[0])
}

func TestARunningSummaryIsWrittenAgainAfterADelete(t *testing.T) {
	tm := newTeam(t, memory.Options{Strategy: memory.Threshold})
	decision := tm.say(ana, choosePostgres)
	tm.chatter(general.Main(), 24)
	tm.compact()
	tm.wantText(tm.prompt("What happened?"), "Postgres")
	tm.remove(decision)
	tm.wantNoText(tm.prompt("What happened?"), "Postgres")
	tm.compact()
	if covered := tm.covered(general.Main()); covered != 24 {
		t.Errorf("the summary covers %d messages, want the 24 that remain", covered)
	}
}

func TestAnUnknownStrategyIsRefused(t *testing.T) {
	if _, err := memory.New(nil, memory.Options{Strategy: "psychic"}); err == nil || !strings.Contains(err.Error(), "tiered") {
		t.Errorf("got %v, want an error that lists the strategies", err)
	}
}
