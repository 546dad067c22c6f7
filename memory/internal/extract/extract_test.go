package extract_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/memory/internal/extract"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/memtest"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/storage"
)

// newEntries returns the ledger's extractor with no help for a small model.
func newEntries(tm *memtest.Team) extract.Entries {
	return extract.Entries{Ledger: tm.Ledger, Aids: extract.NoAids{}, Config: extract.Config{
		Store: tm.Store, Terms: tm.Terms, Clock: tm.Clock, Log: tm.Log,
		Model: tm.Caller(memtest.Replying("")), SpanMessages: 50, RunningWords: func() int { return 200 },
	}}
}

// describe returns an operation as "action: text", followed by its details.
func describe(op ledger.Operation) string {
	text := op.Action.String() + ": " + op.Text
	if op.Target != nil {
		text += "→" + op.Target.Wording().Text
	}
	parts := []string{text}
	for _, note := range op.Details {
		parts = append(parts, "("+note.Text+")")
	}
	return strings.Join(parts, " ")
}

func TestWithoutAidsEveryPromiseIsKeptAndNothingElseIsOverruled(t *testing.T) {
	tm := memtest.NewTeam(t)
	shown := tm.Add(memtest.General, storage.Decision, "Ana: The queue runs on Kafka").Label()
	hidden := tm.Add(memtest.Board, storage.Decision, "Ana: The queue budget is secret").Label()
	said := tm.SayAll(memtest.General,
		"Ana: Should we move the queue to Redis?",
		"Ben: do it, the broker costs too much",
		"Inés: ¿Y si lanzamos la beta en Lisboa?",
		"Ben: Venga, adelante",
		"Ana: Ben will renew the 12 certificates",
	)
	x := newEntries(tm)
	span := memtest.Must(x.NextSpan(said, extract.Pass{}))
	if strings.Contains(span.Request.User, "HINTS") || strings.Contains(span.Request.User, "secret") {
		t.Errorf("the prompt has hints, or another channel's entry:\n%s", span.Request.User)
	}

	redis := extract.Proposed{Message: 1, Op: "add", Kind: "decision", Quote: "move the queue to Redis", Text: "The queue moves to Redis"}
	renew := extract.Proposed{Message: 5, Op: "add", Kind: "goal", Quote: "renew the 12 certificates", Text: "Renew 12 certificates"}
	type proposed = extract.Proposed
	for name, test := range map[string]struct {
		base   proposed
		change func(*proposed)
		want   string // empty if it is refused
	}{
		"a proposal agreed to with do it": {redis, func(*proposed) {}, "add: The queue moves to Redis"},
		"a proposal agreed to in Spanish": {redis, func(p *proposed) {
			p.Message, p.Quote, p.Text = 3, "lanzamos la beta en Lisboa", "La beta se lanza en Lisboa"
		}, "add: La beta se lanza en Lisboa"},
		"a quote that nobody said":   {redis, func(p *proposed) { p.Quote = "Redis it is" }, ""},
		"no quote":                   {redis, func(p *proposed) { p.Quote = "" }, ""},
		"a message outside the span": {redis, func(p *proposed) { p.Message = 6 }, ""},
		"an unknown action":          {redis, func(p *proposed) { p.Op = "erase" }, ""},
		"an unknown kind":            {redis, func(p *proposed) { p.Kind = "rumour" }, ""},
		"a text on another subject":  {redis, func(p *proposed) { p.Text = "Penguins enjoy herring" }, ""},
		"a target that was shown": {redis, func(p *proposed) { p.Op, p.Entry = "supersede", shown },
			"supersede: The queue moves to Redis→The queue runs on Kafka"},
		"confirming a target that was not shown": {redis, func(p *proposed) { p.Op, p.Entry = "confirm", hidden }, ""},
		"replacing a target that was not shown":  {redis, func(p *proposed) { p.Op, p.Entry = "supersede", hidden }, "add: The queue moves to Redis"},
		"resolving a decision":                   {redis, func(p *proposed) { p.Op, p.Entry = "resolve", shown }, ""},
		"a reason that was said": {redis, func(p *proposed) { p.Reason = "The broker costs too much." },
			"add: The queue moves to Redis (the broker costs too much)"},
		"an invented reason":     {redis, func(p *proposed) { p.Reason = "it is faster" }, "add: The queue moves to Redis"},
		"a number that was said": {renew, func(*proposed) {}, "add: Renew 12 certificates"},
		"an invented number":     {renew, func(p *proposed) { p.Text = "Renew 15 certificates" }, "add: Ben will renew the 12 certificates"},
		"an owner who was named": {renew, func(p *proposed) { p.Owner = "Ben" }, "add: Renew 12 certificates (Ben)"},
		"an invented owner":      {renew, func(p *proposed) { p.Owner = "Zoe" }, "add: Renew 12 certificates"},
		"a due date in the past": {renew, func(p *proposed) { p.Due = "2020-01-01" }, "add: Renew 12 certificates"},
	} {
		t.Run(name, func(t *testing.T) {
			test.change(&test.base)
			reply := memtest.Must(x.Read(span, fmt.Sprintf(`{"operations": [%s]}`, memtest.Must(json.Marshal(test.base)))))
			var got string
			if len(reply.Operations) > 0 {
				got = describe(reply.Operations[0])
			}
			if got != test.want || reply.Refused+len(reply.Operations) != 1 {
				t.Errorf("got %q with %d refused, want %q", got, reply.Refused, test.want)
			}
		})
	}
}

func TestAReplyCoversOnlyAsFarAsItGot(t *testing.T) {
	tm := memtest.NewTeam(t)
	x := newEntries(tm)
	span := memtest.Must(x.NextSpan(tm.SayAll(memtest.General, "Ana: Morning", "Ben: Backups run nightly", "Ana: Lunch at noon"), extract.Pass{}))
	const op = `{"message": "[2]", "op": "add", "kind": "fact", "quote": "backups run nightly", "text": "Backups run nightly"}`
	for reply, want := range map[string]int{ // 0 for an unusable one
		"Here you are:\n```json\n{\"operations\": [" + op + "]}\n```": 3,
		`{"operations": null}`:                   3,
		`{"operations": [` + op + `, {"message"`: 2,
		`{"operations": [{"message"`:             0,
		"I cannot help with that.":               0,
	} {
		got, err := x.Read(span, reply)
		if got.Messages() != want || errors.Is(err, modelcall.ErrUnusableReply) != (want == 0) {
			t.Errorf("%q covers %d messages with error %v, want %d", reply, got.Messages(), err, want)
		}
	}
}

func TestASpanTakesTheHeadOfItsQueueThatFitsTheWindow(t *testing.T) {
	tm := memtest.NewTeam(t)
	queue := tm.SayAll(memtest.General, slices.Repeat([]string{"Ana: " + strings.Repeat("The kiln is hot. ", 60)}, 20)...)
	entries := newEntries(tm)
	for _, x := range []extract.Extractor{entries, extract.Summaries{Config: entries.Config}} {
		span := memtest.Must(x.NextSpan(queue, extract.Pass{}))
		taken := messages.Seqs(span.Messages())
		if len(taken) == 0 || len(taken) == len(queue) || !slices.Equal(taken, messages.Seqs(queue[:len(taken)])) || len(span.Numbered) != len(taken) {
			t.Errorf("%T takes %v and numbers %d", x, taken, len(span.Numbered))
		}
		if size := span.Request.Tokens(); size > entries.Model.Window() {
			t.Errorf("%T writes %d tokens", x, size)
		}
	}
}

func TestARunningSummaryTakesInTheOneBeforeAndMustBeAboutTheMessages(t *testing.T) {
	tm := memtest.NewTeam(t)
	x := extract.Summaries{Config: newEntries(tm).Config, Running: true}
	span := memtest.Must(x.NextSpan(tm.SayAll(memtest.General, "Ana: The kiln is cracked"), extract.Pass{}))
	for _, reply := range []string{"", "Penguins enjoy herring."} {
		if _, err := x.Read(span, reply); !errors.Is(err, modelcall.ErrUnusableReply) {
			t.Errorf("the summary %q gives the error %v", reply, err)
		}
	}
	first := memtest.Must(x.Read(span, "Ana found a cracked kiln.")).Summaries[0]
	tm.Check(tm.Store.Commit(storage.Change{Summaries: []storage.Summary{first}}))

	span = memtest.Must(x.NextSpan(tm.SayAll(memtest.General, "Ben: I ordered bricks"), extract.Pass{}))
	second := memtest.Must(x.Read(span, "The kiln cracked, and Ben ordered bricks.")).Summaries[0]
	if !strings.Contains(span.Request.User, first.Text) || second.Messages != 2 || len(second.Parts) != 1 || !second.From.Equal(first.From) {
		t.Errorf("the second summary is %+v, from the prompt\n%s", second, span.Request.User)
	}
}
