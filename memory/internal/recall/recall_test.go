package recall_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/invalid"
	"github.com/lorebot/lorebot/memory/internal/memtest"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/storage"
)

// newFinder returns a finder without an embedding model, and the scope of #general.
func newFinder(tm *memtest.Team) (recall.Finder, scope.Scope) {
	return recall.Finder{Store: tm.Store, Ledger: tm.Ledger, Terms: tm.Terms, Clock: tm.Clock}, memtest.Must(tm.Scopes.ForChannel(memtest.General))
}

func TestAQuestionFindsMatchesAndTheirNeighboursWithinItsScope(t *testing.T) {
	tm := memtest.NewTeam(t)
	tm.Add(memtest.Board, storage.Fact, "Ana: The kiln temperature is a trade secret")
	entry := tm.Add(memtest.Random, storage.Fact, "Ana: The kiln temperature was changed today")
	tm.Say(memtest.Random, "Ben: It is now twelve hundred degrees or so")
	asking := tm.Say(memtest.General, "Cy: What is the kiln temperature?")
	f, within := newFinder(tm)
	q := memtest.Must(f.Analyse(recall.Question{Conversation: asking.Conversation, Message: asking.ID, Text: asking.Text, Time: tm.Now}, within, nil))

	entries, recalled, err := f.Recall(t.Context(), q, 10)
	tm.Check(err)
	if len(entries) != 1 || entries[0].ID != entry.ID {
		t.Errorf("the entries are %+v", entries)
	}
	want := []string{"The kiln temperature was changed today", "It is now twelve hundred degrees or so"}
	if got := messages.Texts(recalled); !slices.Equal(got, want) {
		t.Errorf("the messages are %q, want %q", got, want)
	}
}

func TestOnlyAShortQuestionBorrowsTermsFromEarlierTurns(t *testing.T) {
	tm := memtest.NewTeam(t)
	before := tm.SayAll(memtest.General, "Ana: The kiln cracked")
	f, within := newFinder(tm)
	for text, want := range map[string]termset.Set{
		"And why?": tm.Terms.Of("kiln cracked"), "Which kiln?": tm.Terms.Of("cracked"), "Who ordered the blue glaze tiles?": nil,
	} {
		if got := memtest.Must(f.Analyse(recall.Question{Text: text, Time: tm.Now}, within, before)).Borrowed; !maps.Equal(got, want) {
			t.Errorf("%q borrows %v, want %v", text, got, want)
		}
	}
}

func TestSearchFilters(t *testing.T) {
	tm := memtest.NewTeam(t)
	tm.Say(memtest.General, "Ana: kiln one")
	tm.Now = tm.Now.AddDate(0, 0, 2)
	tm.Say(memtest.Random, "Ben: kiln two")
	tm.Say(memtest.Board, "Ben: kiln three")
	f, within := newFinder(tm)
	const refused = "refused"
	for text, want := range map[string]string{
		"kiln": "kiln one, kiln two", "kiln from:@ANA": "kiln one", "kiln in:#random": "kiln two", "from:ben": "kiln two",
		"kiln before:2026-03-03": "kiln one", "kiln after:2026-03-03": "kiln two", "three": "",
		"kiln in:board": refused, "kiln after:soonish": refused, "the": refused, "": refused,
	} {
		_, hits, err := f.Search(t.Context(), within, text, 10)
		var got []string
		for _, hit := range hits {
			got = append(got, hit.Excerpt)
		}
		if slices.Sort(got); errors.As(err, new(invalid.Input)) {
			got, err = []string{refused}, nil
		}
		if err != nil || strings.Join(got, ", ") != want {
			t.Errorf("%q finds %q with the error %v, want %q", text, got, err, want)
		}
	}
}

func TestAnExcerptStartsAtTheSentenceWithTheTerms(t *testing.T) {
	tm := memtest.NewTeam(t)
	f, _ := newFinder(tm)
	const text = "Morning all. The kiln cracked. Bricks are on order."
	for length, want := range map[int]string{100: text, 17: "…The kiln cracked.…", 40: "…The kiln cracked. Bricks are on order."} {
		if got := f.Excerpt(text, tm.Terms.Of("kiln"), length); got != want {
			t.Errorf("in %d characters it is %q, want %q", length, got, want)
		}
	}
}

func TestOfEqualCandidatesTheLastToArriveIsRead(t *testing.T) {
	tm := memtest.NewTeam(t)
	post := func(thread chat.MessageID, text string) {
		tm.Now = tm.Now.Add(time.Minute)
		tm.Record(chat.MessagePosted{Message: chat.Message{
			Conversation: memtest.General.Thread(thread), ID: chat.MessageID(tm.Now.Format("1504")), Author: memtest.Person("Ana"), Time: tm.Now, Text: text,
		}})
	}
	for _, thread := range []chat.MessageID{"1", "2", "3"} {
		post(thread, "kiln")
	}
	for _, thread := range []chat.MessageID{"3", "2", "1"} {
		post(thread, "It stands in the cellar, behind the door with the blue handle.")
	}
	// A limit of two reads four messages: the three matches, and one of their equal replies.
	f, within := newFinder(tm)
	_, found, err := f.Recall(t.Context(), memtest.Must(f.Analyse(recall.Question{Text: "kiln", Time: tm.Now}, within, nil)), 2)
	tm.Check(err)
	if len(found) != 2 || !found[0].Time.Equal(tm.Now) {
		t.Errorf("found %+v", found)
	}
}
