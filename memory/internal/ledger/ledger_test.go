package ledger_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/invalid"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/memtest"
	"github.com/lorebot/lorebot/storage"
)

func TestApplyingAnOperationAgainChangesNothing(t *testing.T) {
	const stated = "Ship the beta"
	for action, want := range map[ledger.Action][]string{
		ledger.Add:       {stated, "Launch in June because testers are waiting"},
		ledger.Confirm:   {stated + " because testers are waiting"},
		ledger.Amend:     {stated + " because testers are waiting"},
		ledger.Supersede: {"replaced: " + stated, "Launch in June because testers are waiting"},
		ledger.Resolve:   {"resolved: " + stated},
	} {
		t.Run(action.String(), func(t *testing.T) {
			tm := memtest.NewTeam(t)
			target := tm.Add(memtest.General, storage.Goal, "Ana: "+stated)
			op := memtest.Addition(storage.Goal, tm.Say(memtest.General, "Ben: Launch in June"))
			op.Action, op.Details = action, []storage.Note{ledger.ReasonNote(op.Origin, op.Source, "testers are waiting")}
			for attempt := range 2 {
				if action != ledger.Add {
					op.Target = new(memtest.Must(tm.Ledger.Entry(target.ID)))
				}
				if changed := tm.Apply(op); (len(changed) > 0) != (attempt == 0) {
					t.Errorf("attempt %d writes %d entries", attempt, len(changed))
				}
				tm.WantLedger(memtest.General, want...)
			}
		})
	}
}

func TestAChainIsOrderedByTimeWhateverOrderItIsCompactedIn(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		t.Run(fmt.Sprint(order), func(t *testing.T) {
			tm := memtest.NewTeam(t)
			said := tm.SayAll(memtest.General, "Ana: Use Redis", "Ben: Use Kafka", "Ana: Use Postgres")
			entryOf := func(i int) storage.Entry {
				citing := memtest.Must(tm.Ledger.Citing(said[i]))
				return citing[slices.IndexFunc(citing, func(entry storage.Entry) bool { return entry.Source == said[i].ID })]
			}
			for n, i := range order {
				op := memtest.Addition(storage.Decision, said[i])
				if n > 0 { // it names the earliest that the ledger has
					op.Action, op.Target = ledger.Supersede, new(entryOf(slices.Min(order[:n])))
				}
				tm.Apply(op)
			}
			tm.WantLedger(memtest.General, "replaced: Use Redis", "replaced: Use Kafka", "Use Postgres")
			for name, test := range map[string]struct {
				got  []storage.Entry
				want string
			}{
				"Later":       {memtest.Must(tm.Ledger.Later(entryOf(0))), "Use Kafka, Use Postgres"},
				"Earlier":     {memtest.Must(tm.Ledger.Earlier(entryOf(2))), "Use Redis, Use Kafka"},
				"WithCurrent": {memtest.Must(tm.Ledger.WithCurrent([]storage.Entry{entryOf(0), entryOf(1)})), "Use Postgres, Use Redis, Use Kafka"},
			} {
				if got := wordings(test.got); got != test.want {
					t.Errorf("%s gives %q, want %q", name, got, test.want)
				}
			}
			replacements := memtest.Must(tm.Ledger.Replacements(said, "2026-01-01"))
			if len(replacements) != 2 || replacements[said[0].Ref()].ID != entryOf(2).ID {
				t.Errorf("the replacements are %+v", replacements)
			}
		})
	}
}

func wordings(entries []storage.Entry) string {
	var texts []string
	for _, entry := range entries {
		texts = append(texts, entry.Wording().Text)
	}
	return strings.Join(texts, ", ")
}

func TestTheSameWordsFromAnotherMessageConfirmAnEntry(t *testing.T) {
	tm := memtest.NewTeam(t)
	tm.Add(memtest.General, storage.Decision, "Ana: Use Redis")
	if entry := tm.Add(memtest.General, storage.Decision, "Ben: use redis!"); !entry.Has(storage.Confirmed) {
		t.Errorf("the entry is %+v", entry)
	}
	tm.Add(memtest.General, storage.Decision, "Cy: Do not use Redis")
	tm.WantLedger(memtest.General, "Use Redis", "Do not use Redis")
}

func TestFindTellsNothingOfAnEntryThatTheReaderMayNotSee(t *testing.T) {
	tm := memtest.NewTeam(t)
	public := tm.Add(memtest.General, storage.Decision, "Ana: Use Redis")
	private := tm.Add(memtest.Board, storage.Decision, "Ana: Sell the company")
	visible := func(channel chat.ChannelID) bool { return channel == memtest.General }
	for id, want := range map[string]error{
		public.Label(): nil, fmt.Sprintf("[d%d]", public.ID): nil, fmt.Sprint(public.ID): nil,
		fmt.Sprint("G", public.ID): ledger.ErrNoEntry, private.Label(): ledger.ErrNoEntry, "D99": ledger.ErrNoEntry,
	} {
		if entry, err := tm.Ledger.Find(id, visible); !errors.Is(err, want) || (entry.ID == public.ID) != (want == nil) {
			t.Errorf("Find(%q) = entry %d, %v; want the error %v", id, entry.ID, err, want)
		}
	}
	if _, err := tm.Ledger.Find("redis", visible); !errors.As(err, new(invalid.Input)) {
		t.Errorf("a word for an id gives the error %v", err)
	}
}
