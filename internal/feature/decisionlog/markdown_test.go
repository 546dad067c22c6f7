package decisionlog

import (
	"html"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

func TestThePageHasTheWholeLedger(t *testing.T) {
	want := `# Decision log

4 decisions in 2 channels, 2 of them replaced.

## Decisions

- **D12** Queue jobs in Postgres
  - Why: one less server
  - Replaces D7
  - Said by Zoë in #ops, [9 Apr 2026](https://chat.test/ops)
- **D8** Buttons are green
  - Why: *No reason was given.*
  - Said by Ana in #design, [20 Mar 2026](https://chat.test/design)
  - Corrected by Ben in #design, [22 Mar 2026](https://chat.test/design)
- **D7** *(replaced by D12)* Queue jobs in Kafka
  - Why: it replays
  - Replaces D2
  - Said by Ben in #ops, [10 Mar 2026](https://chat.test/ops)
- **D2** *(replaced by D7)* Queue jobs in Redis
  - Why: *No reason was given.*
  - Said by Ana in #ops, [2 Mar 2026](https://chat.test/ops)

## Goals

- **G9** *(resolved)* Ship the beta
  - Owner: Ben
  - Due: 1 Apr 2026
  - Said by Ana in #design, [21 Mar 2026](https://chat.test/design)
  - Resolved by Ben in #design, [30 Mar 2026](https://chat.test/design)
`
	if diff := cmp.Diff(want, written(t, logOf(team()).WriteMarkdown)); diff != "" {
		t.Error(diff)
	}
}

func TestARecordHasItsStatusAndItsNeighbours(t *testing.T) {
	want := `# 0007. Queue jobs in Kafka

Date: 2026-03-10

Ledger entry: D7

## Status

Superseded by [0012](0012-decision.md)

Supersedes [0002](0002-decision.md)

## Decision

Queue jobs in Kafka

## Reason

it replays

## Sources

- Said by Ben in #ops, [10 Mar 2026](https://chat.test/ops)
- Replaced by Zoë in #ops, [9 Apr 2026](https://chat.test/ops)
`
	records := logOf(team()).records()
	if diff := cmp.Diff(want, records["0007-decision.md"]); diff != "" {
		t.Error(diff)
	}
	for name, want := range map[string]string{
		"0008-decision.md": "## Reason\n\n" + noReason,
		indexName:          "| [0008](0008-decision.md) | [2026-03-20](https://chat.test/design) | Buttons are green | " + noReason + " | Accepted |",
	} {
		if !strings.Contains(records[name], want) {
			t.Errorf("%s lacks %q:\n%s", name, want, records[name])
		}
	}
}

// Rendered as GitHub would, a page with markup for chat text differs from one
// with a plain word in that word alone.
func TestChatTextStaysTextInMarkdown(t *testing.T) {
	pages := func(text string) []string {
		log := logOf(saying(text, "https://chat.test/ops"))
		return []string{written(t, log.WriteMarkdown), log.records()["0001-decision.md"], log.records()["0003-decision.md"], log.records()[indexName]}
	}
	render := func(source string) string {
		var b strings.Builder
		must(t, goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(source), &b))
		return b.String()
	}
	plain := pages("PLAIN")
	for _, text := range markup {
		literal := strings.NewReplacer("&#34;", "&quot;", "&#39;", "'").Replace(html.EscapeString(line(text)))
		for i, source := range pages(text) {
			if diff := cmp.Diff(strings.ReplaceAll(render(plain[i]), "PLAIN", literal), render(source)); diff != "" {
				t.Errorf("%q: %s", text, diff)
			}
			// These act before Markdown is parsed, or whatever backslash stands before them.
			for _, active := range []string{"<", "{{", "{%", "\x1b", "\x00", "\u202e"} {
				if strings.Contains(source, active) {
					t.Errorf("%q is left in:\n%s", active, source)
				}
			}
		}
	}
}
