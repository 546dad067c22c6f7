package decisionlog

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lorebot/lorebot/internal/test/story"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	must(t, write(&b))
	return b.String()
}

// logOf returns the log of some entries on 10 April 2026.
func logOf(entries []memory.Entry) Log {
	return New(memory.Listing{Entries: entries, Today: "2026-04-10"})
}

func said(author, channel string, day int) memory.Source {
	return memory.Source{
		Conversation: "slack:C-" + channel, Channel: channel, Author: author, Link: "https://chat.test/" + channel,
		Time: time.Date(2026, time.March, day, 9, 0, 0, 0, time.UTC),
	}
}

// team returns a fictional ledger, newest first, in which the queue is chosen three times.
func team() []memory.Entry {
	return []memory.Entry{
		{ID: "D12", Kind: storage.Decision, Section: "DECISIONS", Status: memory.Standing, Text: "Queue jobs in Postgres", Reason: "one less server",
			Source: said("Zoë", "ops", 40), ReasonSource: new(said("Ben", "ops", 40)), Replaces: []string{"D7"}},
		{ID: "G9", Kind: storage.Goal, Section: "GOALS", Status: memory.Resolved, Text: "Ship the beta", Owner: "Ben", Due: "2026-04-01",
			Source: said("Ana", "design", 21), Ended: new(said("Ben", "design", 30))},
		{ID: "D8", Kind: storage.Decision, Section: "DECISIONS", Status: memory.Standing, Text: "Buttons are green",
			Source: said("Ana", "design", 20), CorrectedBy: new(said("Ben", "design", 22))},
		{ID: "D7", Kind: storage.Decision, Section: "DECISIONS", Status: memory.Replaced, Text: "Queue jobs in Kafka", Reason: "it replays",
			Source: said("Ben", "ops", 10), Replaces: []string{"D2"}, ReplacedBy: "D12", Ended: new(said("Zoë", "ops", 40))},
		{ID: "D2", Kind: storage.Decision, Section: "DECISIONS", Status: memory.Replaced, Text: "Queue jobs in Redis",
			Source: said("Ana", "ops", 2), ReplacedBy: "D7", Ended: new(said("Ben", "ops", 10))},
	}
}

// markup is chat text that would do something in one format or another.
var markup = []string{
	`<script>alert(1)</script><img src=x onerror=alert(1)>`,
	`"><a href='javascript:alert(1)'>x</a></h3></article><!--`,
	`</style></script><meta http-equiv=refresh content="0;url=x">`,
	`[click](javascript:alert(1)) ![](pixel.png) <mailto:a@b.test>`,
	"# heading\n\n## Status\n\n- item\n```\n| a | b |\n---",
	`**bold** _it_ ~~gone~~ ` + "`code`" + ` a\|b \<b> \\<i> &amp; &#60; end\`,
	`https://chat.test/x www.chat.test ftp://chat.test ://`,
	`{{ secret }} {% include x %} $x^2$ ../../etc/passwd`,
	"\x1b[2J\u202eesrever\x00 עברית 日本語 🦀",
	mark("0001-decision.md"),
	strings.Repeat("W", 300),
}

// saying returns two decisions and a goal that have a text wherever chat text can be.
func saying(text, link string) []memory.Entry {
	source := said(text, "ops", 3)
	source.Channel, source.Quote, source.Link = text, text, link
	decision := memory.Entry{
		ID: "D1", Kind: storage.Decision, Section: "DECISIONS", Status: memory.Standing, Text: text, Reason: text,
		Source: source, ReasonSource: &source, CorrectedBy: &source, Confirmations: []memory.Source{source},
	}
	return []memory.Entry{story.Saying(text, link), decision, {ID: "G2", Kind: storage.Goal, Section: "GOALS", Status: memory.Resolved, Text: text, Owner: text, Source: source, Ended: &source}}
}

func TestOnlyWebAddressesAreLinks(t *testing.T) {
	for link, kept := range map[string]bool{
		"https://chat.test/a?b=c": true, "http://chat.test/a": true,
		"javascript://chat.test/%0Aalert(1)": false, "mailto:a@chat.test": false, "data:text/html,chat.test": false,
		"//chat.test/a": false, "file://chat.test/a": false, "\thttps://chat.test": false, "https:chat.test": false,
	} {
		log := logOf(saying("words", link))
		for format, text := range map[string]string{
			"md": written(t, log.WriteMarkdown), "json": written(t, log.WriteJSON), "html": written(t, log.WriteHTML),
			"record": log.records()["0001-decision.md"] + log.records()["0003-decision.md"], "index": log.records()[indexName],
		} {
			if strings.Contains(text, "chat.test") != kept {
				t.Errorf("%s: %q should be kept: %t", format, link, kept)
			}
		}
	}
}

func TestJSONKeepsTextExactlyAndSaysWhenThereIsNoReason(t *testing.T) {
	entries := slices.Concat(team(), saying(strings.Join(markup, "\n"), ""))
	encoded := []byte(written(t, logOf(entries).WriteJSON))
	var got struct{ Entries []entry }
	must(t, json.Unmarshal(encoded, &got))
	var marks struct { // which the embedded Entry's UnmarshalJSON leaves out
		Entries []struct {
			NoReasonGiven bool `json:"no_reason_given"`
		}
	}
	must(t, json.Unmarshal(encoded, &marks))
	for i, mark := range marks.Entries {
		got.Entries[i].NoReasonGiven = mark.NoReasonGiven
	}
	var want []entry
	for _, e := range entries {
		want = append(want, entry{e, e.ID == "D8" || e.ID == "D2"})
	}
	if diff := cmp.Diff(want, got.Entries); diff != "" {
		t.Error(diff)
	}
	if got := written(t, logOf(nil).WriteJSON); got != "{\n  \"entries\": []\n}\n" {
		t.Errorf("an empty log is %s", got)
	}
}

func TestAGlanceGivesEachDecisionItsReason(t *testing.T) {
	want := ` 9 Apr  D12  Queue jobs in Postgres
               Why: one less server
20 Mar  D8   Buttons are green
               Why: no reason given
10 Mar  D7   (replaced by D12) Queue jobs in Kafka
               Why: it replays
`
	if diff := cmp.Diff(want, logOf(team()).Glance(3)); diff != "" {
		t.Error(diff)
	}
}
