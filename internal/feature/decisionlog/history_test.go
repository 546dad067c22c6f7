package decisionlog

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/story"
	"github.com/lorebot/lorebot/memory"
)

var tagsAndAddresses = regexp.MustCompile(`<[^>]*>|\(https:[^)]*\)`)

// exported returns the story's ledger in each format, as a reader of a scope gets it.
func exported(t *testing.T, club *story.Club, scope memory.Scope) map[string]string {
	listing, err := club.List(scope, memory.ListQuery{})
	must(t, err)
	log := New(listing)
	_, body, _ := strings.Cut(written(t, log.WriteHTML), "<body>")
	return map[string]string{
		"md": written(t, log.WriteMarkdown), "html": body, "json": written(t, log.WriteJSON),
		"adr": strings.Join(slices.Collect(maps.Values(log.records())), "\n"),
	}
}

func TestEachFormatShowsHowEntriesWereMadeAndChanged(t *testing.T) {
	club := story.New(t)
	formats := exported(t, club, club.Public())
	for format, want := range map[string][]string{
		"md": {
			"1 of them replaced, 1 withdrawn.", "**C4** *(lapsed)*", "**G9** *(dropped)*", "Outcome: A fuse had blown", "Agreed by: the +1 reaction",
			"  - Why: Rope frays on the quay wall\n  - Why: Chain lasts ten years\n  - Proposed by: Ana\n  - Agreed by: Eli\n",
			"  - Taken on by Dev in #harbour, [4 Mar 2026]\n    - Why: Ben is away\n", "Replaced by Cleo in #council", "Confirmed by Cleo in #council",
		},
		"html": {
			"Why Chain lasts ten years", "Proposed by Ana", "Agreed by the 👍 reaction", "Outcome A fuse had blown", "Until 10 Mar 2026",
			"Withdrawn by Ana, 5 Mar 2026: Nobody came", "Withdrawn by Cleo in #council", "Replaced by Cleo in #council", "Taken on by Dev",
			"Reopened by Ben, 5 Mar 2026: drips again", "Dropped by Eli, 5 Mar 2026: forget the flag", "Resolved by Eli, 4 Mar 2026\n", "Put off by Dev",
		},
		"adr": {
			"Deprecated (withdrawn)", "## Reasons\n\n- Rope frays on the quay wall\n- Chain lasts ten years\n", "Proposed by: Ana",
			"Agreed by the +1 reaction to a message by Ben", "Change explained by Ana in #harbour", "Replaced by Cleo in #council",
		},
		"json": {
			`"reason": "Rope frays on the quay wall; Chain lasts ten years"`, `"reason_source"`, `"proposal"`, `"reaction": "+1"`,
			`"outcome": "A fuse had blown"`, `"status": "lapsed"`, `"kind": "owner"`, `"text": "Ben is away"`,
		},
	} {
		story.WantText(t, tagsAndAddresses.ReplaceAllString(formats[format], ""), want...)
	}
}

func TestNoFormatShowsALinkedChannelThatIsNotExported(t *testing.T) {
	club := story.New(t)
	for _, hidden := range []chat.ChannelID{story.Council, story.Harbour} {
		for _, text := range exported(t, club, club.Public(hidden)) {
			story.WantNoText(t, text, story.Telltales(hidden)...)
		}
	}
}
