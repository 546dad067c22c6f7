package memory_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/memory"
)

func TestADeletedDecisionIsGoneAndTheEarlierOneStandsAgain(t *testing.T) {
	withBothEngines(t, databaseRules(), func(_ *testing.T, tm *team) {
		tm.say(ana, choosePostgres)
		tm.compact()
		reversal := tm.say(ben, chooseSQLite)
		for range 12 { // enough to fold its summary into a heavy one
			tm.chatter(general.Main(), 10)
			tm.compact()
		}
		tm.remove(reversal)
		for range 2 {
			tm.wantLedger("standing: " + postgres)
			tm.wantNoText(tm.everything(general.Main(), "SQLite orders server"), "SQLite", "no server", "outdated")
			tm.compact()
		}
	})
}

func TestAnEditedDecisionKeepsItsIdAndLosesItsOldText(t *testing.T) {
	rules := []rule{adds("decision", "use Nginx", "We decided to use Nginx as the proxy"), adds("decision", "use Caddy", "We decided to use Caddy as the proxy")}
	withBothEngines(t, rules, func(t *testing.T, tm *team) {
		message := tm.say(ana, "We decided to use Nginx as the proxy.")
		tm.compact()
		id := tm.entry("Nginx").ID
		tm.edit(message, "We decided to use Caddy as the proxy.")
		tm.wantNoText(tm.everything(general.Main(), "Nginx proxy"), "Nginx")
		tm.compact()
		if got := tm.entry("Caddy").ID; got != id {
			t.Errorf("the entry's id changed from %s to %s", id, got)
		}
	})
}

func TestChangesWhileTheModelReadsASpanAreHonoured(t *testing.T) {
	model := &scripted{rules: append(databaseRules(), adds("decision", "use Nginx", "Use Nginx"), adds("decision", "use Caddy", "Use Caddy"))}
	tm := newTeam(t, memory.Options{Model: model, SpanMessages: 10})
	deleted, edited := tm.say(ana, choosePostgres), tm.say(ben, "We decided to use Nginx.")
	tm.chatter(general.Main(), 15)
	queued := tm.say(ben, "The safe opens with zebra-quartz.")
	model.intercept = func(context.Context, memory.Request) (*memory.Response, error) {
		model.intercept = nil
		tm.remove(deleted)
		tm.remove(queued)
		tm.edit(edited, "We decided to use Caddy.")
		return nil, nil
	}
	tm.compact()
	tm.wantLedger("standing: Use Caddy")
	tm.wantNoText(tm.everything(general.Main(), "Postgres Nginx zebra"), "Postgres", "Nginx", "zebra")
	for _, request := range model.sent()[1:] {
		tm.wantNoText(request.User, "Postgres", "Nginx", "zebra")
	}
	if pending := tm.pending(); pending != 0 {
		t.Errorf("%d messages are pending", pending)
	}
}

func TestAnEntryThatBorrowsWordsGoesWithThem(t *testing.T) {
	tm := newTeam(t, memory.Options{Model: &scripted{rules: []rule{adds("decision", "we go with that", "The vendor is Quillfeather")}}})
	naming := tm.say(ben, "The cheapest vendor is Quillfeather.")
	tm.say(ana, "Good, we go with that.")
	tm.compact()
	tm.wantLedger("standing: The vendor is Quillfeather")
	tm.remove(naming)
	tm.wantNoText(tm.everything(general.Main(), "vendor Quillfeather"), "Quillfeather")
}

func TestAnAnswerGoesWithTheFactThatItRepeats(t *testing.T) {
	for name, model := range map[string]memory.Model{"quoted": nil, "repeated without a citation": &scripted{answer: "It is zebraquartz."}} {
		t.Run(name, func(t *testing.T) {
			tm := newTeam(t, memory.Options{Model: model})
			source := tm.say(ana, "The wifi name is zebraquartz.")
			tm.chatter(general.Main(), 20)
			for range 2 {
				tm.wantText(tm.ask(general.Main(), "What is the wifi name?").Markdown, "zebraquartz")
				tm.compact()
			}
			tm.wantText(tm.prompt("And again?"), "Lorebot: ")
			tm.remove(source)
			tm.wantNoText(tm.everything(general.Main(), "What is the wifi name?"), "zebraquartz")
		})
	}
}

func TestLorebotsOwnClaimNeverBecomesAnEntry(t *testing.T) {
	const claim = "the office is in Atlantis"
	model := &scripted{answer: "As I recall, " + claim + ".", rules: []rule{adds("fact", claim, "The office is in Atlantis")}}
	tm := newTeam(t, memory.Options{Model: model})
	refused := 0
	for range 20 {
		tm.now = tm.now.AddDate(0, 0, 2)
		tm.ask(general.Main(), "Is it true that "+claim+"?")
		refused += tm.compact().Refused
	}
	tm.wantLedger()
	if refused != 40 {
		t.Errorf("%d operations were refused, want both of each round", refused)
	}
}

func TestOfferedOptionsOutlastCompaction(t *testing.T) {
	options := []string{"1. Shard the table by tenant", "2. Archive rows older than a year", "3. Buy a larger disk"}
	model := &scripted{
		answer: strings.Join(options, "\n"),
		rules:  []rule{adds("decision", "we take the second", "Archive rows older than a year")},
	}
	tm := newTeam(t, memory.Options{Model: model})
	thread := general.Thread(tm.say(ana, "The events table is huge.").ID)
	tm.ask(thread, "What can we do?")
	tm.compact()
	tm.wantText(tm.promptIn(thread, "the second").User, options...)

	tm.sayIn(thread, ana, "OK, we take the second.")
	tm.compact()
	tm.wantLedger("standing: Archive rows older than a year")
}

func TestAFailedAnswerIsQuotedAndSaysSo(t *testing.T) {
	model := &scripted{}
	tm := newTeam(t, memory.Options{Model: model})
	tm.say(ana, choosePostgres)
	for _, err := range []error{errors.New("connection refused"), nil} {
		model.failing(&memory.Response{}, err)
		answer := tm.ask(general.Main(), "Why Postgres for orders?")
		tm.wantText(answer.Markdown, "real transactions", "https://chat.test/C1/000001", "model is not answering")
		if !answer.Quoted {
			t.Error("the answer is not marked as quoted")
		}
	}
}
