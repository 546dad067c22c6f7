package manual_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/invalid"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/manual"
	"github.com/lorebot/lorebot/memory/internal/memtest"
	"github.com/lorebot/lorebot/storage"
)

var ben = memtest.Person("Ben")

func newEditor(tm *memtest.Team) manual.Editor {
	return manual.Editor{Store: tm.Store, Ledger: tm.Ledger, Scopes: tm.Scopes, Clock: tm.Clock}
}

func TestRememberReadsTheKindAndAddsAnEntryOnce(t *testing.T) {
	tm := memtest.NewTeam(t)
	e := newEditor(tm)
	for text, want := range map[string]storage.Kind{
		"The kiln is blue": storage.Fact, "Constraint: no glitter": storage.Constraint, "We decided to use Redis": storage.Decision,
	} {
		id := memtest.Must(e.Remember(memtest.General.Main(), ben, text))
		again := memtest.Must(e.Remember(memtest.General.Main(), ben, text))
		if kind := memtest.Must(tm.Ledger.Entry(id)).Kind; kind != want || again != id {
			t.Errorf("%q is a %s, with the ids %d and %d", text, ledger.KindName(kind), id, again)
		}
	}
	for _, text := range []string{" \n", strings.Repeat("é", 501)} {
		if _, err := e.Remember(memtest.General.Main(), ben, text); !errors.As(err, new(invalid.Input)) {
			t.Errorf("a text of %d bytes gives the error %v", len(text), err)
		}
	}
}

func TestAChangeIsMadeOnlyFromItsOwnChannelAndOutlivesCompaction(t *testing.T) {
	for name, test := range map[string]struct {
		change func(e manual.Editor, in chat.ChannelID, id string) error
		want   []string
	}{
		"correct": {func(e manual.Editor, in chat.ChannelID, id string) error {
			_, err := e.Edit(func(c chat.ChannelID) bool { return c == in }, manual.Edit{Entry: id, Act: storage.Corrected, Text: "Use Valkey because it is free", By: ben})
			return err
		}, []string{"Use Valkey because it is free"}},
		"forget": {func(e manual.Editor, in chat.ChannelID, id string) error {
			_, err := e.Forget(in, id)
			return err
		}, nil},
		"overrule": {func(e manual.Editor, in chat.ChannelID, id string) error {
			_, err := e.Overrule(in.Main(), ben, id, "2")
			return err
		}, []string{"replaced: Use Redis", "Agreed: “Let's try Kafka”"}},
	} {
		t.Run(name, func(t *testing.T) {
			tm := memtest.NewTeam(t)
			op := memtest.Addition(storage.Decision, tm.SayAll(memtest.General, "Ana: Use Redis", "Cy: Let's try Kafka")[0])
			id := tm.Apply(op)[0].Label()
			if err := test.change(newEditor(tm), memtest.Random, id); !errors.Is(err, ledger.ErrNoEntry) {
				t.Errorf("from another channel, the error is %v", err)
			}
			tm.WantLedger(memtest.General, "Use Redis")
			tm.Check(test.change(newEditor(tm), memtest.General, id))
			tm.Apply(op)
			tm.WantLedger(memtest.General, test.want...)
		})
	}
}

func TestOnlyAStandingDecisionOrConstraintCanBeOverruled(t *testing.T) {
	tm := memtest.NewTeam(t)
	fact := tm.Add(memtest.General, storage.Fact, "Ana: The kiln is blue")
	if _, err := newEditor(tm).Overrule(memtest.General.Main(), ben, fact.Label(), ""); !errors.Is(err, manual.ErrNotStanding) {
		t.Errorf("the error is %v", err)
	}
}
