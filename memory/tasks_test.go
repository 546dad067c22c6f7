package memory_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

var (
	priya      = authorNamed("Priya")
	otherPriya = chat.Author{ID: "U2", Name: "Priya"}
)

// sayAs is say for an author whom their name does not identify.
func (f *fixture) sayAs(in chat.ConversationID, author chat.Author, text string) {
	message := f.say(in, author.Name+": "+text)
	message.Author = author
	f.unsaved[len(f.unsaved)-1] = chat.MessagePosted{Message: message}
}

func (f *fixture) everything() memory.Scope {
	scope, err := f.memory().OperatorScope()
	f.must(err)
	return scope
}

func (f *fixture) tasks(owner chat.Author) []memory.Entry {
	tasks, err := f.memory().Tasks(f.everything(), owner)
	f.must(err)
	return tasks
}

// wantTasks checks a person's tasks, each of which is given by some of its words.
func (f *fixture) wantTasks(owner chat.Author, want ...string) {
	f.t.Helper()
	if got := f.tasks(owner); !slices.EqualFunc(got, want, func(task memory.Entry, words string) bool { return strings.Contains(task.Text, words) }) {
		f.t.Errorf("%v has the tasks %+v, want %q", owner, got, want)
	}
}

func (f *fixture) edit(edit memory.Edit) error {
	f.now, edit.By = f.now.Add(time.Minute), authorNamed("Vera")
	_, _, err := f.memory().Edit(f.everything(), edit)
	return err
}

// rederivations are the ways in which a channel's ledger is made again from its log.
var rederivations = map[string]func(*fixture, chat.ConversationID){
	"rebuild": func(f *fixture, _ chat.ConversationID) {
		_, err := f.memory().Compact(f.t.Context(), memory.Job{Rebuild: true})
		f.must(err)
	},
	"underive": func(f *fixture, in chat.ConversationID) {
		f.must(f.store.Underive(in.Channel))
		f.compact(in)
	},
}

func ownedBy(owner, quote, text string) rule {
	r := adds("goal", quote, text)
	r.Owner = owner
	return r
}

func TestTasksAreOrderedByDateAndThenNewestFirst(t *testing.T) {
	f := newFixture(t, memory.Options{})
	dome, treasurer := f.channel("dome"), f.channel("treasurer")
	f.say(dome, "Priya: Goal: I'll oil the winch.")
	f.say(treasurer, "Priya: I'll file the accounts by 20 March.")
	f.say(dome, "Priya: Goal: I'll sweep the floor.")
	f.say(dome, "Priya: I'll order the lens by tomorrow.")
	f.say(dome, "Oskar: Goal: I'll paint the door.")
	f.compact(dome)
	f.compact(treasurer)
	f.wantTasks(priya, "lens", "accounts", "floor", "winch")
	public, err := f.memory().PublicScope()
	f.must(err)
	if tasks, err := f.memory().Tasks(public, priya); err != nil || len(tasks) != 3 {
		t.Errorf("the public channels have %+v, %v", tasks, err)
	}
}

func TestATaskStaysWithItsPersonWhateverAnyoneIsCalled(t *testing.T) {
	bridged := chat.Author{ID: chat.UserID("B1").Relayed("Priya"), Name: "Priya"}
	for name, options := range map[string]memory.Options{
		"built in": {},
		"model": {Profile: memory.Capable, Model: &scripted{rules: []rule{
			ownedBy("Priya", "oil the winch", "Oil the winch"), ownedBy("Priya (2)", "sweep the floor", "Sweep the floor"),
			ownedBy("Priya (3)", "paint the door", "Paint the door"), ownedBy("Priya", "order the lens", "Order the lens"),
		}}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, options)
			dome := f.channel("dome")
			f.sayAs(dome, priya, "Goal: I'll oil the winch.")
			f.sayAs(dome, otherPriya, "Goal: I'll sweep the floor.")
			f.sayAs(dome, bridged, "Goal: I'll paint the door.")
			f.say(dome, "Oskar: Goal: Priya will order the lens by Friday.") // which of them?
			f.compact(dome)
			f.wantTasks(chat.Author{ID: priya.ID, Name: "Wren"}, "winch")
			f.wantTasks(otherPriya, "floor")
			f.wantTasks(bridged, "door")
		})
	}
}

func TestAModelsOwnerIsNotASpeakerWithALongerName(t *testing.T) {
	f := newFixture(t, memory.Options{Profile: memory.Capable, Model: &scripted{rules: []rule{ownedBy("Ana", "winch is yours", "Oil the winch")}}})
	dome := f.channel("dome")
	f.say(dome, "Ana: I have time today.")
	f.say(dome, "Anand: Then the winch is yours.")
	f.compact(dome)
	f.wantTasks(authorNamed("Ana"), "winch")
}

func TestAnOwnerWhoIsOnlyNamedIsIdentifiedOnceAndForAll(t *testing.T) {
	for name, add := range map[string]func(*fixture, chat.ConversationID){
		"compacted": func(f *fixture, in chat.ConversationID) {
			f.say(in, "Oskar: Goal: Priya will oil the winch by Friday.")
			f.compact(in)
		},
		"entered": func(f *fixture, in chat.ConversationID) {
			f.remember(in, "Oskar", "Goal: Priya will oil the winch by Friday.")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, memory.Options{})
			dome, yard := f.channel("dome"), f.channel("yard")
			first := chat.Author{ID: "U1", Name: "Priya Nair"}
			f.sayAs(yard, first, "Morning.")
			add(f, dome)
			f.sayAs(yard, otherPriya, "I am new here.")
			rederivations["rebuild"](f, dome)
			f.wantTasks(first, "winch")
			f.wantTasks(otherPriya)
		})
	}
}

func TestAnOwnerWithoutAnIdIsIdentifiedOnReadingUnlessThereAreTwo(t *testing.T) {
	f := newFixture(t, memory.Options{})
	dome := f.channel("dome")
	f.say(dome, "Oskar: Goal: Priya will oil the winch by Friday.")
	f.compact(dome)
	f.wantTasks(priya, "winch")
	f.wantTasks(chat.Author{Name: "priya"}, "winch")

	f.say(dome, "Priya: Hello.")
	if entries, err := f.memory().Entries(dome.Channel); err != nil || entries[0].OwnerID != priya.ID {
		t.Errorf("the entries are %+v, %v", entries, err)
	}
	f.wantTasks(otherPriya)
	f.sayAs(dome, otherPriya, "Hello.")
	f.wantTasks(priya)
}

func TestAnErasedOwnerLeavesNoIdAndNoTaskToANamesake(t *testing.T) {
	f := newFixture(t, memory.Options{})
	dome := f.channel("dome")
	f.say(dome, "Priya: Morning.")
	f.say(dome, "Oskar: Goal: Priya will oil the winch by Friday.")
	f.compact(dome)
	_, err := f.store.EraseUser(chat.Slack, priya.ID, when.EndOfTime)
	f.must(err)
	for range 2 {
		f.wantTasks(otherPriya)
		f.wantTasks(priya)
		if entries, err := f.memory().Entries(dome.Channel); err != nil || len(entries) != 1 || entries[0].Owner != "Priya" || entries[0].OwnerID != "" {
			t.Errorf("the entries are %+v, %v", entries, err)
		}
		rederivations["rebuild"](f, dome)
	}
	f.must(f.store.Verify(t.Context()))
}

func TestAnEndingThatTheReaderCannotSeeLeavesTheirTaskOpen(t *testing.T) {
	f := newFixture(t, memory.Options{Profile: memory.Capable, Model: &scripted{rules: []rule{
		ownedBy("Priya", "repaint the", "Repaint the boathouse door"), {Op: "resolve", Quote: "is repainted", Entry: "Repaint"},
	}}})
	dome, yard := f.channel("dome"), f.channel("yard")
	f.say(dome, "Priya: I'll repaint the boathouse door")
	f.compact(dome)
	f.say(yard, "Oskar: the boathouse door is repainted")
	f.compact(yard)
	f.wantTasks(priya)
	for channel, want := range map[chat.ChannelID]int{dome.Channel: 1, yard.Channel: 0} {
		tasks, err := f.memory().Tasks(f.everything().Narrow(func(c storage.Channel) bool { return c.ID == channel }), priya)
		if err != nil || len(tasks) != want || want > 0 && tasks[0].Ended != nil {
			t.Errorf("a reader of %s alone has %+v, %v", channel, tasks, err)
		}
	}
}

func TestAnEditHoldsAgainstOlderTalkAndGivesWayToLater(t *testing.T) {
	rules := []rule{
		ownedBy("Priya", "oil the winch", "Oil the winch"),
		{Op: "amend", Entry: "winch", Quote: "I take it over", Owner: "Oskar"},
		{Op: "amend", Entry: "winch", Quote: "make it the ninth", Due: "2026-03-09"},
		{Op: "resolve", Entry: "winch", Quote: "it is oiled"},
		{Op: "reopen", Entry: "winch", Quote: "it still squeals"},
	}
	for name, test := range map[string]struct {
		edits       []memory.Edit
		talk        string
		held, later string // the entry's status, owner and date
	}{
		"done":   {[]memory.Edit{{Act: storage.Resolved}}, "it still squeals", "resolved UPriya", "standing UPriya"},
		"reopen": {[]memory.Edit{{Act: storage.Resolved}, {Act: storage.Reopened}}, "it is oiled", "standing UPriya", "resolved UPriya"},
		"assign": {[]memory.Edit{{Act: storage.Assigned, Text: "Priya", Owner: "U2"}}, "I take it over", "standing U2", "standing UOskar"},
		"due": {
			[]memory.Edit{{Act: storage.Scheduled, Text: "2026-04-01"}}, "make it the ninth",
			"standing UPriya 2026-04-01", "standing UPriya 2026-03-09",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, memory.Options{Profile: memory.Capable, Model: &scripted{rules: rules}, SpanMessages: 1})
			dome := f.channel("dome")
			f.say(dome, "Priya: I'll oil the winch")
			f.compact(dome)
			id := f.tasks(priya)[0].ID
			want := func(step, state string) {
				t.Helper()
				entries, err := f.memory().Entries(dome.Channel)
				f.must(err)
				if e := entries[0]; len(entries) != 1 || e.ID != id || strings.TrimSpace(string(e.Status)+" "+string(e.OwnerID)+" "+e.Due) != state {
					t.Errorf("after %s the entries are %+v, want %s", step, entries, state)
				}
			}
			wantThroughout := func(state string) {
				t.Helper()
				f.compact(dome)
				want("compaction", state)
				for step, rederive := range rederivations {
					rederive(f, dome)
					want(step, state)
				}
			}
			f.say(dome, "Oskar: About the winch: "+test.talk)
			for _, edit := range test.edits {
				edit.Entry = id
				f.must(f.edit(edit))
			}
			wantThroughout(test.held)
			f.say(dome, "Oskar: The winch again: "+test.talk)
			wantThroughout(test.later)
		})
	}
}

func TestASmallModelIsShownATaskThatWasMarkedDoneAfterItsMessages(t *testing.T) {
	model := &scripted{rules: []rule{ownedBy("Priya", "oil the winch", "Oil the winch")}}
	f := newFixture(t, memory.Options{Profile: memory.Small, Model: model})
	dome := f.channel("dome")
	f.say(dome, "Priya: I'll oil the winch")
	f.compact(dome)
	id := f.tasks(priya)[0].ID
	f.say(dome, "Oskar: The winch needs its oil, yes")
	f.must(f.edit(memory.Edit{Entry: id, Act: storage.Resolved}))
	model.sent()
	f.compact(dome)
	if prompt := model.sent()[0].User; !strings.Contains(prompt, "["+id+"]") {
		t.Errorf("the prompt lacks %s:\n%s", id, prompt)
	}
}

func TestAnEditIsMadeOnceAndOnlyWhereItApplies(t *testing.T) {
	f := newFixture(t, memory.Options{})
	dome := f.channel("dome")
	goal, fact := f.remember(dome, "Priya", "goal: I'll oil the winch").ID, f.remember(dome, "Priya", "The dome is white").ID
	f.now = f.now.Add(-time.Hour) // a clock that is set back must not bury an edit
	for i, step := range []struct {
		edit memory.Edit
		want error
	}{
		{memory.Edit{Entry: fact, Act: storage.Resolved}, memory.ErrNotTask},
		{memory.Edit{Entry: "G99", Act: storage.Resolved}, memory.ErrNoEntry},
		{memory.Edit{Entry: goal, Act: storage.Reopened}, memory.ErrUnchanged},
		{memory.Edit{Entry: goal, Act: storage.Scheduled}, memory.ErrUnchanged},
		{memory.Edit{Entry: goal, Act: storage.Assigned, Text: "Priya", Owner: "U2"}, nil},
		{memory.Edit{Entry: goal, Act: storage.Assigned, Text: "Priya", Owner: "U2"}, memory.ErrUnchanged},
		{memory.Edit{Entry: goal, Act: storage.Corrected, Text: "Grease it because it squeals"}, nil},
		{memory.Edit{Entry: goal, Act: storage.Corrected, Text: "Grease it because it squeals"}, memory.ErrUnchanged},
		{memory.Edit{Entry: goal, Act: storage.Resolved, DryRun: true}, nil},
		{memory.Edit{Entry: goal, Act: storage.Resolved}, nil},
		{memory.Edit{Entry: goal, Act: storage.Resolved}, memory.ErrUnchanged},
		{memory.Edit{Entry: goal, Act: storage.Scheduled, Text: "2026-04-01"}, memory.ErrNotStanding},
		{memory.Edit{Entry: goal, Act: storage.Reopened}, nil},
	} {
		if err := f.edit(step.edit); !errors.Is(err, step.want) {
			t.Errorf("step %d gives %v, want %v", i, err, step.want)
		}
	}
	f.wantTasks(otherPriya, "Grease it")
	if err := f.edit(memory.Edit{Entry: goal, Act: storage.Scheduled, Text: "friday"}); !errors.As(err, new(*memory.InputError)) {
		t.Errorf("a date in words gives %v", err)
	}
}
