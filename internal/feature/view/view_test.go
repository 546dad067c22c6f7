package view_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/internal/test/story"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

func march(day int) time.Time { return time.Date(2026, time.March, day, 0, 0, 0, 0, time.UTC) }

func said(author string, day int, quote string) memory.Source {
	return memory.Source{Channel: "infra", Author: author, Time: march(day), Quote: quote}
}

var (
	postgres = memory.Entry{ID: "D1", Kind: storage.Decision, Text: "Use Postgres", Status: memory.Replaced, ReplacedBy: "D2", Source: said("Ana", 2, "")}
	sqlite   = memory.Entry{
		ID: "D2", Kind: storage.Decision, Text: "Use SQLite", Status: memory.Standing, Replaces: []string{"D1"},
		Source: memory.Source{Channel: "infra", Author: "Ben", Time: march(5), Link: "https://chat.example/2", Quote: "SQLite it is"},
		Reason: "one file to back up", ReasonSource: new(said("Ana", 5, "it is one file")),
	}
)

func wantShown(t *testing.T, source, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimSpace(want), strings.TrimSpace(markdown.Plain(source))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOverview(t *testing.T) {
	wantShown(t, view.Overview(memory.Overview{
		Channel: "infra", Messages: 1200, Uncompacted: 3, Omitted: 1, Quoting: true, Paused: true,
		Entries: []memory.Entry{
			{ID: "G3", Kind: storage.Goal, Text: "Ship it", Source: said("Ana", 1, ""), Owner: "Ben", Due: "2026-04-01", CorrectedBy: new(said("Ben", 3, ""))},
			postgres, sqlite,
			{ID: "P4", Kind: storage.Problem, Text: "Builds are slow", Status: memory.Resolved, Source: said("Ben", 6, "")},
			{Kind: storage.Problem, Text: "The disk is full", Provisional: true, Source: said("Ana", 7, "")},
		},
		Recaps: []memory.Recap{{Text: "Storage was settled.", From: march(2), To: march(5), Thread: true}},
	}), `
Memory of #infra

GOALS

- G3 Ship it — Ana, 1 Mar 2026
  - Owner: Ben · Due 1 Apr 2026 · Corrected by Ben, 3 Mar 2026

DECISIONS

- D1 (replaced by D2) Use Postgres — Ana, 2 Mar 2026
  - Why: no reason given
- D2 Use SQLite — Ben, 5 Mar 2026 (https://chat.example/2)
  - Why: one file to back up
  - Replaces D1

PROBLEMS

- P4 (resolved) Builds are slow — Ben, 6 Mar 2026
- (provisional) The disk is full — Ana, 7 Mar 2026

RECAP

- Thread, 2 Mar to 5 Mar 2026: Storage was settled.

1,200 messages, 3 not compacted yet. 1 more entry is in /summary full. Quoting without a model. Recording is paused; /memory resume starts it again.`)
}

func TestQuotesStandOneToALineAndOnce(t *testing.T) {
	wantShown(t, view.Overview(memory.Overview{Channel: "infra", Recaps: []memory.Recap{
		{Text: "Ana: The export times out", From: march(1), To: march(1), Quoted: true},
		{Text: "Ana: The export times out\nBen: Run it as a *job*", From: march(2), To: march(2), Quoted: true, Thread: true},
		{Text: "Ben: The audit starts in May", From: march(3), To: march(4), Quoted: true},
	}}), `
Memory of #infra

RECAP

- Thread, 2 Mar 2026
  - Ana: The export times out
  - Ben: Run it as a *job*
- 3 Mar to 4 Mar 2026
  - Ben: The audit starts in May`)
}

func TestAnEmptyOverviewSaysWhy(t *testing.T) {
	for want, overview := range map[string]memory.Overview{
		"Nothing has been said here yet":                      {},
		"/memory remember TEXT":                               {Messages: 4},
		"2 more entries are in /summary full":                 {Messages: 4, Omitted: 2},
		"since 3 Mar 2026\n\nNothing has changed":             {Messages: 4, Since: march(3)},
		"thread in this conversation since 3 Mar 2026, 09:00": {Thread: true, Since: march(3).Add(9 * time.Hour)},
	} {
		if got := markdown.Plain(view.Overview(overview)); !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func TestExplanation(t *testing.T) {
	wantShown(t, view.Explanation(memory.Explanation{Entry: sqlite, Earlier: []memory.Entry{postgres}}), `
- D2 Use SQLite — Ben, 5 Mar 2026 (https://chat.example/2)
  - Why: one file to back up
  - Replaces D1

SOURCES

- Said by Ben in #infra, 5 Mar 2026 (https://chat.example/2): “SQLite it is”
- Reason given by Ana, 5 Mar 2026: “it is one file”

BEFORE

- D1 (replaced by D2) Use Postgres — Ana in #infra, 2 Mar 2026
  - Why: no reason given`)
}

func TestEvidenceEndsWithConfirmations(t *testing.T) {
	entry := sqlite
	entry.Confirmations = []memory.Source{said("Ana", 6, "SQLite, yes")}
	entry.CorrectedBy = new(said("Ben", 7, ""))
	entry.Status, entry.Ended = memory.Replaced, new(said("Ana", 8, "back to Postgres"))
	var got []string
	for _, event := range view.Evidence(entry) {
		got = append(got, event.What+" by "+event.Author)
	}
	const want = "Said by Ben, Reason given by Ana, Corrected by Ben, Replaced by Ana, Confirmed by Ana"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestResultsMarkWhatIsOutdated(t *testing.T) {
	wantShown(t, view.Results(memory.Results{Messages: []memory.Hit{{Source: said("Ana", 2, "Postgres it is"), OutdatedBy: "D2"}}}), `
MESSAGES

- (outdated by D2) “Postgres it is” — Ana in #infra, 2 Mar 2026`)
}

func TestStats(t *testing.T) {
	wantShown(t, view.Stats(memory.Stats{
		Messages: 2320, Conversations: 1, Entries: 41, HistoryTokens: 90000, PromptTokens: 3000, TokensToday: 700, DailyTokens: 50000,
		Answering: storage.Usage{Calls: 2, PromptTokens: 5000, ReplyTokens: 200}, LookUps: 3,
	}), `
MEMORY

- 2,320 messages in 1 conversation, 0 not compacted yet
- 41 entries

TOKENS SAVED

- About 87,000 on each answer: the whole history is about 90,000 tokens, and a prompt at most 3,000

TOKENS SPENT

- Answering: 5,200 in 2 calls, with 3 look-ups
- Today, in all channels: 700 of 50,000`)
}

func TestChatTextStaysTextInEveryField(t *testing.T) {
	show := func(text string) string {
		source := memory.Source{Channel: text, Author: text, Quote: text, Time: march(1)}
		entry := memory.Entry{ID: "D1", Kind: storage.Decision, Text: text, Reason: text, Owner: text, Source: source, CorrectedBy: &source}
		rich := story.Saying(text, "")
		entries := []memory.Entry{entry, rich}
		updates := []view.Update{{What: view.Changed, Entry: entry, Was: text, Replaces: entries}, {What: view.Withdrawn, Entry: rich}}
		channels := []view.ChannelNews{{Name: text, Updates: updates}, {Name: text, Omitted: 1}}
		return markdown.Plain(view.Overview(memory.Overview{Channel: text, Entries: entries, Recaps: []memory.Recap{{Text: text}}}) + "\n\n" +
			view.Explanation(memory.Explanation{Entry: entry}) + "\n\n" +
			view.Explanation(memory.Explanation{Entry: rich}) + "\n\n" + view.WatchReminder(rich, true) + "\n\n" +
			view.Digest{Updates: updates, Questions: []memory.Source{source}}.Markdown() + "\n\n" + view.News{Channels: channels}.Markdown() + "\n\n" +
			view.Brief{Channels: channels, Tasks: entries, Questions: []memory.Source{source}}.Markdown() + "\n\n" +
			view.Results(memory.Results{Entries: entries, Messages: []memory.Hit{{Source: source}}}))
	}
	for _, text := range []string{"**bold** `code` [a](https://b.example) <b> ~~c~~ &amp; \\", "one\n# two\n- `D9` three", "(x)*"} {
		want := strings.ReplaceAll(show("TOKEN"), "TOKEN", strings.ReplaceAll(text, "\n", " "))
		if diff := cmp.Diff(want, show(text)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

func TestAPageNeverPartsADecisionFromItsReason(t *testing.T) {
	overview := memory.Overview{}
	for range 40 {
		overview.Entries = append(overview.Entries, sqlite)
	}
	for _, page := range markdown.Pages(view.Overview(overview), 500) {
		if strings.Count(page, "Use SQLite") != strings.Count(page, "Why:") {
			t.Errorf("a page is:\n%s", page)
		}
	}
}
