package memory_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory"
)

// The replies in these tests have the faults that real models make.

func TestACompactionPromptEndsWithHintsThatTheSchemaCounts(t *testing.T) {
	model := &scripted{rules: []rule{adds("goal", "finish the importer", "Finish the timetable importer")}}
	tm := newTeam(t, memory.Options{Model: model})
	tm.say(ana, "I'll finish the importer for timetables by Friday.")
	tm.compact()
	parent := tm.say(ben, "what do we run the jobs on?")
	tm.sayIn(chat.ConversationID{Channel: general, Thread: parent.ID}, ana, "We decided to use Redis for the job queue.")
	tm.say(ana, "The timetable importer is done.")
	tm.say(ben, "We're switching the job queue from Redis to Postgres.")
	model.sent()
	tm.compact()

	request := model.sent()[0]
	const want = `HINTS
- message 2, goal, "The timetable importer is done.", resolve G1
- message 3, decision, "We're switching the job queue from Redis to Postgres.", supersede 5
- message 5, decision, "We decided to use Redis for the job queue.", add
`
	if !strings.Contains(request.User, want) {
		t.Errorf("the prompt is\n%s\nwant in it\n%s", request.User, want)
	}
	for _, bound := range []string{`"operations": {"type": "array", "minItems": 3,`, `"minItems": 2, "maxItems": 2`} {
		if !strings.Contains(string(request.Schema), bound) {
			t.Errorf("the schema lacks %s", bound)
		}
	}
}

func TestASkippedHintIsDroppedUnlessAnotherOperationIsAboutIt(t *testing.T) {
	model := &scripted{}
	tm := newTeam(t, memory.Options{Model: model})
	tm.say(ana, "We decided to use Redis for the job queue.")
	tm.say(ben, "We must never run out of biscuits.")
	tm.say(ana, "We're switching the job queue from Redis to Postgres.")
	model.compacting(asJSON(reply{Operations: []rule{
		{Message: 3, Op: "supersede", Entry: "1", Kind: "decision", Quote: "switching the job queue", Text: "Jobs run on Postgres"},
		{Message: 1, Op: "skip", Kind: "decision", Quote: "use Redis", Text: "Jobs run on Redis"},
		{Message: 2, Op: "skip", Entry: "2", Kind: "constraint", Quote: "never run out", Text: "Never run out of biscuits"},
	}}))
	if report := tm.compact(); report.Refused != 0 {
		t.Errorf("%d operations were refused", report.Refused)
	}
	tm.wantLedger("replaced: Jobs run on Redis", "standing: Jobs run on Postgres")
}

func TestAnEntryIsMendedFromItsOwnSentence(t *testing.T) {
	for name, test := range map[string]struct {
		op                  rule
		text, reason, owner string
	}{
		"it confirms itself": {
			op:   rule{Message: 1, Op: "confirm", Entry: "1", Kind: "decision", Quote: "without an account", Text: "No account at checkout"},
			text: "No account at checkout", reason: "most people travel once",
		},
		"it copies the label and the reason": {
			op:   rule{Message: 1, Op: "add", Kind: "decision", Quote: "without an account", Text: "Decision: checkout works without an account, because most people travel once.", Reason: "send it by fax"},
			text: "checkout works without an account", reason: "most people travel once",
		},
		"it has another message's text, and the speaker for an owner": {
			op:   rule{Message: 2, Op: "add", Kind: "goal", Quote: "run the restore drill", Text: "The restore drill is done", Owner: "Ana"},
			text: "Ben will run the restore drill", owner: "Ben",
		},
		"its reason is a word from elsewhere": {
			op:   rule{Message: 4, Op: "add", Kind: "decision", Quote: "not this year", Text: "No app this year", Reason: "fax"},
			text: "No app this year (2026)",
		},
		"it names the year": {
			op:   rule{Message: 4, Op: "add", Kind: "decision", Quote: "not this year", Text: "No app in 2026", Reason: "nobody installs one"},
			text: "No app in 2026", reason: "nobody installs one",
		},
	} {
		t.Run(name, func(t *testing.T) {
			model := &scripted{}
			tm := newTeam(t, memory.Options{Model: model})
			tm.say(ana, "Decision: checkout works without an account, because most people travel once.")
			tm.say(ana, "Ben will run the restore drill.")
			tm.say(ben, "The restore drill is done, I can send it by fax. Do we want an app?")
			tm.say(ana, "not this year. nobody installs one")
			model.compacting(asJSON(reply{Operations: []rule{test.op}}))
			tm.compact()
			if got := tm.entry(""); got.Text != test.text || got.Reason != test.reason || got.Owner != test.owner {
				t.Errorf("got %q, because %q, for %q; want %q, because %q, for %q", got.Text, got.Reason, got.Owner, test.text, test.reason, test.owner)
			}
		})
	}
}

func TestAReplyThatCopiesOutTheTalkKeepsOnlyPlainStatements(t *testing.T) {
	const decision, aside = "We decided to charge twenty Euros", "First I want to hear from you"
	for name, test := range map[string]struct{ fillers, want []string }{
		"two fillers":   {[]string{"So", "Okay"}, []string{"standing: " + decision, "standing: " + aside}},
		"three fillers": {[]string{"So", "Okay", "So"}, []string{"standing: " + decision}},
	} {
		t.Run(name, func(t *testing.T) {
			model := &scripted{}
			tm := newTeam(t, memory.Options{Model: model})
			var copied []rule
			for i, text := range append([]string{decision, aside}, test.fillers...) {
				tm.say(ana, text)
				copied = append(copied, rule{Message: i + 1, Op: "add", Kind: "decision", Quote: text, Text: text})
			}
			model.compacting(asJSON(reply{Operations: copied}))
			if report := tm.compact(); report.Refused != len(copied)-len(test.want) {
				t.Errorf("%d operations were refused", report.Refused)
			}
			tm.wantLedger(test.want...)
		})
	}
}

func TestAReplyThatCopiesOutTheTalkResolvesOnlyWhatIsPlainlyDone(t *testing.T) {
	for said, want := range map[string]string{
		"The timetable importer is done.":    "resolved: Finish the timetable importer",
		"The timetable importer, then, yes.": "standing: Finish the timetable importer",
	} {
		t.Run(said, func(t *testing.T) {
			model := &scripted{rules: []rule{adds("goal", "finish the importer", "Finish the timetable importer")}}
			tm := newTeam(t, memory.Options{Model: model})
			tm.say(ana, "I'll finish the importer for timetables by Friday.")
			tm.compact()

			tm.say(ana, said)
			copied := []rule{{Message: 1, Op: "resolve", Entry: "G1", Kind: "goal", Quote: said}}
			for i, filler := range []string{"So", "Okay", "So"} {
				tm.say(ben, filler)
				copied = append(copied, rule{Message: i + 2, Op: "add", Kind: "fact", Quote: filler, Text: filler})
			}
			model.compacting(asJSON(reply{Operations: copied}))
			tm.compact()
			tm.wantLedger(want)
		})
	}
}

func TestASummaryThatMissesItsPartGivesWayToQuotes(t *testing.T) {
	model := &scripted{}
	tm := newTeam(t, memory.Options{Model: model})
	tm.say(ana, "The hosting budget is tight, and the harbour office wants a list.")
	tm.chatter(general.Main(), 12)
	parent := tm.say(ben, "where does the passenger list go?")
	tm.sayIn(chat.ConversationID{Channel: general, Thread: parent.ID}, ana, "The passenger list goes to the pier by email.")
	model.compacting(asJSON(reply{Operations: []rule{}, Summaries: []summary{
		{1, "Ana: The hosting budget is tight"},
		{2, "Ana found the hosting budget tight for the harbour list"},
	}}))
	tm.compact()

	overview, err := tm.Overview(general.Main(), memory.DetailFull, time.Time{})
	tm.check(err)
	if len(overview.Recaps) != 2 || !overview.Recaps[0].Quoted || !overview.Recaps[1].Quoted {
		t.Errorf("want two quoted recaps, got %+v", overview.Recaps)
	}
}
