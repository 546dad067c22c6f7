package view_test

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/internal/test/story"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
)

var address = regexp.MustCompile(`\[([^]]*)\]\(https:[^)]*\)`)

func withoutLinks(source string) string { return address.ReplaceAllString(source, "$1") }

func TestASummaryShowsHowEachEntryWasMadeAndWhatBecameOfIt(t *testing.T) {
	club := story.New(t)
	overview, err := club.Overview(story.Harbour.Main(), memory.DetailFull, time.Time{})
	club.Check(err)
	overview.Recaps = nil
	wantShown(t, withoutLinks(view.Overview(overview)), `
Memory of #harbour

GOALS

- G2 Oil the winch — Ana, 2 Mar 2026
  - Owner: Dev
  - Put off by Dev, 5 Mar 2026: The shops have no oil
- G9 (dropped) Buy a new flag — Eli, 2 Mar 2026
  - Dropped by Eli, 5 Mar 2026

DECISIONS

- D1 Moor with chain — Eli, 2 Mar 2026
  - Why: Rope frays on the quay wall; Chain lasts ten years
  - Proposed by Ana · Agreed by Eli
- D5 (replaced by D11) Send the newsletter with Quillpost — Ana, 2 Mar 2026
  - Why: no reason given
  - Replaced by Cleo in #council, 6 Mar 2026
- D8 (withdrawn) Open on Sundays — Ben, 2 Mar 2026
  - Why: no reason given
  - Agreed by the +1 reaction
  - Withdrawn by Ana, 5 Mar 2026: Nobody came

CONSTRAINTS

- C4 (lapsed) The slipway is closed — Ana, 2 Mar 2026
  - Until 10 Mar 2026
- C6 (withdrawn) No swimming off the north jetty — Ana, 2 Mar 2026
  - Withdrawn by Cleo in #council, 6 Mar 2026

PROBLEMS

- P3 (resolved) The pump is dead — Dev, 2 Mar 2026
  - Outcome: A fuse had blown
  - Resolved by Eli, 4 Mar 2026
- P10 The roof leaks — Dev, 2 Mar 2026
  - Reopened by Ben, 5 Mar 2026

FACTS

- F7 The gate code changes monthly — Dev, 2 Mar 2026
  - Confirmed by Cleo in #council, 6 Mar 2026

22 messages, all compacted.`)
}

func TestWhyQuotesEachStepOnce(t *testing.T) {
	club := story.New(t)
	for id, want := range map[string]string{
		"D1": `
- D1 Moor with chain — Eli, 2 Mar 2026
  - Why: Rope frays on the quay wall — Ben, 2 Mar 2026: “rope frays”; Ben, 2 Mar 2026: “on the quay wall”
  - Why: Chain lasts ten years — Dev, 2 Mar 2026: “lasts ten years”
  - Proposed by Ana · Agreed by Eli

SOURCES

- Said by Eli in #harbour, 2 Mar 2026: “do it”
- Proposed by Ana, 2 Mar 2026: “chain or rope for the mooring? I'd go chain”`,
		"G2": `
- G2 Oil the winch — Ana, 2 Mar 2026
  - Owner: Dev · Put off

SOURCES

- Said by Ana in #harbour, 2 Mar 2026: “oil the winch”
- Taken on by Dev, 4 Mar 2026: “I can”
  - Why: Ben is away — Ben, 4 Mar 2026: “I'm away”
- Put off by Dev, 5 Mar 2026: “must wait”
  - Why: The shops have no oil — Dev, 5 Mar 2026: “no oil”`,
		"C6": `
- C6 (withdrawn) No swimming off the north jetty — Ana, 2 Mar 2026

SOURCES

- Said by Ana in #harbour, 2 Mar 2026: “no swimming”
- Withdrawn by Cleo in #council, 6 Mar 2026: “fine again”`,
		"D8": `
- D8 (withdrawn) Open on Sundays — Ben, 2 Mar 2026
  - Why: no reason given
  - Agreed by the +1 reaction

SOURCES

- Said by Ben in #harbour, 2 Mar 2026: “open on Sundays”
- Agreed by the +1 reaction to a message by Ben, 2 Mar 2026
- Withdrawn by Ana, 5 Mar 2026: “Sundays are off”
  - Why: Nobody came — Ana, 5 Mar 2026`,
	} {
		wantShown(t, withoutLinks(view.Explanation(club.Explain(id))), want)
	}
}

func TestASearchSaysWhatNoLongerHolds(t *testing.T) {
	club := story.New(t)
	found, err := club.Search(t.Context(), club.Public(), "slipway Sundays swimming", 10)
	club.Check(err)
	story.WantText(t, markdown.Plain(withoutLinks(view.Results(found))),
		"C4 (lapsed) The slipway", "Withdrawn by Ana, 5 Mar 2026: Nobody came", "Withdrawn by Cleo in #council",
		"(outdated: C4 lapsed) “the slipway", "(outdated: C6 withdrawn) “no swimming", "- “Sundays are off")
}

func TestAReminderSaysWhoSettledTheEntry(t *testing.T) {
	wantShown(t, withoutLinks(view.WatchReminder(story.New(t).Explain("D1").Entry, false)), `
This may go against a standing decision:

- D1 Moor with chain — Eli, 2 Mar 2026
  - Why: Rope frays on the quay wall; Chain lasts ten years
  - Proposed by Ana · Agreed by Eli`)
}

func TestAReactionsNameIsNotMistakenForACount(t *testing.T) {
	got := view.AgreedBy(memory.Entry{Agreements: []memory.Agreement{{Reaction: "one"}, {Reaction: "+1"}, {Reaction: "👍"}}})
	if want := []string{"the :one: reaction", "the +1 reaction", "the 👍 reaction"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
