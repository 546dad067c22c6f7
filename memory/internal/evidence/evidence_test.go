package evidence_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/memtest"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// newWriter returns an empty set, and its writer for a question in #general.
func newWriter(tm *memtest.Team, room int) (*evidence.Set, *evidence.Writer) {
	set := evidence.NewSet(tm.Terms)
	sources := evidence.Sources{Scope: memtest.Must(tm.Scopes.ForChannel(memtest.General)), Clock: tm.Clock}
	return set, set.NewWriter(evidence.Place{Here: memtest.General.Main(), Sources: sources, Threads: messages.NewThreads(tm.Store)}, room)
}

// offer returns a function for each kind of item, which offers a writer one such
// item from a channel and returns what was written.
func offer(tm *memtest.Team, from chat.ChannelID) map[string]func(*evidence.Writer, *transcript.Budget) string {
	message := tm.Say(from, "Ana: The merger closes in May")
	entries := tm.Apply(memtest.Addition(storage.Fact, message))
	summaries := []storage.Summary{{ID: 1, Conversation: from.Main(), From: tm.Now, To: tm.Now, Text: message.Text}}
	return map[string]func(*evidence.Writer, *transcript.Budget) string{
		"message": func(w *evidence.Writer, left *transcript.Budget) string { return writeMessages(w, left, message) },
		"entry":   func(w *evidence.Writer, left *transcript.Budget) string { return w.Entries(entries, left) },
		"summary": func(w *evidence.Writer, left *transcript.Budget) string { return w.Summaries(summaries, left) },
	}
}

func writeMessages(w *evidence.Writer, left *transcript.Budget, said ...storage.Message) string {
	var section evidence.Lines
	for _, message := range said {
		w.Message(&section, evidence.Line{Message: message, Text: message.Text, Whole: true}, left)
	}
	return w.Write(section)
}

func TestASetRefusesAnItemFromOutsideTheScope(t *testing.T) {
	tm := memtest.NewTeam(t)
	message := tm.Say(memtest.Board, "Ana: The merger closes in May")
	set, public := evidence.NewSet(tm.Terms), memtest.Must(tm.Scopes.ForChannel(memtest.General))
	for _, item := range []*evidence.Item{
		evidence.OfMessage(message, message.Text),
		evidence.OfEntry(memtest.Addition(storage.Fact, message).Entry()),
		evidence.OfSummary(storage.Summary{Conversation: message.Conversation, Text: message.Text}),
	} {
		if set.Admit(public, item) {
			t.Errorf("%+v was admitted", item)
		}
	}
	if basis := set.RestsOn(message.Text, nil); len(set.Channels()) > 0 || !reflect.DeepEqual(basis, storage.Basis{}) {
		t.Errorf("the set has the channels %v, and a text rests on %+v", set.Channels(), basis)
	}
}

func TestAWriterTakesOnlyWhatIsInScopeAndFits(t *testing.T) {
	tm := memtest.NewTeam(t)
	public, private := offer(tm, memtest.Random), offer(tm, memtest.Board)
	for kind := range public {
		set, w := newWriter(tm, 100)
		if left := transcript.Budget(100); private[kind](w, &left) != "" || left != 100 || len(set.Channels()) > 0 {
			t.Errorf("a private %s was taken", kind)
		}
		taken := 0
		for budget := range transcript.Budget(60) {
			set, w := newWriter(tm, 100)
			left := budget
			text := public[kind](w, &left)
			if left < 0 || transcript.Cost(text) > budget-left || (text != "") != slices.Contains(set.Channels(), memtest.Random) {
				t.Errorf("a budget of %d leaves %d after the %s %q, with channels %v", budget, left, kind, text, set.Channels())
			}
			taken += min(len(text), 1)
		}
		if taken == 0 || taken == 60 {
			t.Errorf("a public %s is taken with %d of 60 budgets", kind, taken)
		}
	}
}

func TestSectionsShareTheRoomAndAnEmptyOneCostsNothing(t *testing.T) {
	_, w := newWriter(memtest.NewTeam(t), 100)
	heading := transcript.Cost("LEDGER\n")
	for i, section := range []struct {
		share       float64
		want, spend transcript.Budget
	}{
		{0.3, 30 - heading, 0},
		{1, 100 - heading, 20},
		{1, 80 - 2*heading, 0},
	} {
		var got transcript.Budget
		w.Section("LEDGER", section.share, func(left *transcript.Budget) { got, *left = *left, *left-section.spend })
		if got != section.want {
			t.Errorf("section %d may spend %d, want %d", i, got, section.want)
		}
	}
}

func TestOnlyIdsThatWereGivenOutResolve(t *testing.T) {
	tm := memtest.NewTeam(t)
	shown := tm.Add(memtest.General, storage.Decision, "Ana: The queue runs on Kafka")
	private := tm.Add(memtest.Board, storage.Decision, "Ben: The merger closes in May")
	notOffered := tm.Add(memtest.General, storage.Decision, "Cy: Backups run nightly")
	set, w := newWriter(tm, 1000)
	left := transcript.Budget(1000)
	w.Entries([]storage.Entry{shown, private}, &left)
	writeMessages(w, &left, tm.Say(memtest.Board, "Dee: Keep it quiet"), tm.Say(memtest.Random, "Eve: Kafka is fine"))

	for id, want := range map[string]string{ // the author of its source
		shown.Label(): "Ana", strings.ToLower(shown.Label()): "Ana", "m1": "Eve",
		private.Label(): "", notOffered.Label(): "", "m2": "", "D99": "",
	} {
		cited := set.Cite("Kafka ["+id+"](https://made-up.example).", nil)
		var authors []string
		for _, source := range cited.Sources {
			authors = append(authors, source.Author)
		}
		got := strings.Join(authors, ", ")
		if got != want || strings.Contains(cited.Markdown, id) || strings.Contains(cited.Markdown, "made-up") {
			t.Errorf("[%s] cites %q in %q, want %q", id, got, cited.Markdown, want)
		}
		if linked := strings.Contains(cited.Footer(), "https://chat.example/"); linked != (want != "") {
			t.Errorf("[%s] has the footer %q", id, cited.Footer())
		}
	}
}

func TestATextRestsOnTheItemsWhoseWordsItRepeats(t *testing.T) {
	tm := memtest.NewTeam(t)
	said := tm.SayAll(memtest.General, "Ana: The queue runs on Kafka", "Ben: The queue port is 9092")
	set, w := newWriter(tm, 1000)
	left := transcript.Budget(1000)
	writeMessages(w, &left, said...)
	w.Summaries([]storage.Summary{{ID: 7, Conversation: memtest.General.Main(), Text: "Kafka replaced Rabbit"}}, &left)
	for text, want := range map[string]storage.Basis{
		"The queue is Kafka": {Messages: []storage.Seq{said[0].Seq}},
		"9092":               {Messages: []storage.Seq{said[1].Seq}},
		"Rabbit":             {Summaries: []storage.SummaryID{7}},
		"Penguins":           {},
	} {
		if got := set.RestsOn(text, nil); !reflect.DeepEqual(got, want) {
			t.Errorf("%q rests on %+v, want %+v", text, got, want)
		}
	}
}

func TestASetNoticesEditsAndDeletions(t *testing.T) {
	tm := memtest.NewTeam(t)
	said := tm.SayAll(memtest.General, "Ana: The queue runs on Kafka", "Ben: Port 9092", "Cy: Thanks")
	set, w := newWriter(tm, 1000)
	left := transcript.Budget(1000)
	writeMessages(w, &left, said...)
	w.Entries(tm.Apply(memtest.Addition(storage.Decision, said[0])), &left)

	tm.Edit(said[1], "Port 9093")
	changes := memtest.Must(set.ChangedMessages(tm.Store))
	if len(changes) != 1 || changes[0].Text != "Port 9093" || changes[0].Deleted || memtest.Must(set.DerivedTextChanged(tm.Store)) {
		t.Errorf("after an edit, the changes are %+v, or the entry counts as changed", changes)
	}
	tm.Delete(said[0])
	changes = memtest.Must(set.ChangedMessages(tm.Store))
	if len(changes) != 2 || changes[0].Deleted == changes[1].Deleted || !memtest.Must(set.DerivedTextChanged(tm.Store)) {
		t.Errorf("after a deletion, the changes are %+v, or the entry counts as unchanged", changes)
	}
}
