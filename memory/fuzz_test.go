package memory_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
)

// Whatever a model replies, in the format of either profile, the messages are compacted or the
// model is blamed, and every quote in the ledger is the text of the message that it cites.
func FuzzCompactionReply(f *testing.F) {
	f.Add(false, `{"operations":[{"message":1,"quote":"use Postgres","op":"supersede","kind":"decision","entry":"D1","text":"Use Postgres","reason":"jobs get lost"}],"summaries":[{"part":1,"text":"Postgres"}]}`)
	f.Add(false, "So {x}:\n```json\n"+`{"operations":[{"message":"[2]","quote":"move the jobs","op":"add","kind":"goal","owner":"Ben","due":"2026-03-06"},{"message":3,"quote":"Done","op":"resolve","entry":"2"},{"mess`)
	f.Add(false, `{"summaries":null,"operations":[[],7,{"message":-1},{"message":3,"quote":"done","op":"amend","entry":"D1","reason":"größe"}]}`)
	f.Add(false, "No.")
	f.Add(true, `{"operations":[{"message":2,"quote":"use Postgres","op":"supersede","kind":"decision","entry":"D1","text":"Use Postgres","proposal":2,"agreed":[3],"reaction":"+1",`+
		`"reasons":[{"message":2,"quote":"jobs get lost","text":"Jobs are lost"}],"until":"2026-04-01"}],"open":[3],"summaries":[{"part":1,"text":"Postgres"}],"situation":"Moving"}`)
	f.Add(true, `{"operations":[{"message":3,"quote":"move the jobs","op":"add","kind":"goal","text":"Move the jobs","owner":"Ben","due":"2026-03-06"},`+
		`{"message":4,"quote":"Done","op":"postpone","entry":"3"},{"message":2,"quote":"Postgres","op":"withdraw","entry":"D1"},{"message":4,"quote":"Done","op":"reopen","entry":"D1"}]}`)
	f.Fuzz(func(t *testing.T, capable bool, reply string) {
		model, profile := &scripted{rules: []rule{adds("decision", "use Redis", "Use Redis")}}, memory.Small
		if capable {
			profile = memory.Capable
		}
		tm := newTeam(t, memory.Options{Model: model, Profile: profile})
		said := map[chat.MessageID]string{}
		say := func(message chat.Message) chat.Message { said[message.ID] = message.Text; return message }
		say(tm.say(ana, "We use Redis for jobs."))
		tm.compact()
		tm.react(say(tm.say(ana, "Let's use Postgres, because jobs get lost.")), "+1", ben.ID)
		say(tm.say(ben, "I'll move the jobs by Friday. Größe: 80%?"))
		say(tm.sayIn(chat.ConversationID{Channel: general, Thread: "000003"}, ben, "Done."))

		model.compacting(reply)
		_, err := tm.Compact(t.Context(), memory.Job{})
		if err != nil && !errors.Is(err, modelcall.ErrUnusableReply) {
			t.Fatal(err)
		}
		if pending := tm.pending(); (pending > 0) != (err != nil) {
			t.Errorf("%d messages are pending, and the error is %v", pending, err)
		}
		for _, entry := range tm.ledger() {
			for _, source := range quotesOf(entry) {
				if source.Quote == "" || !strings.Contains(said[source.Message], source.Quote) {
					t.Errorf("%s quotes %q", entry.ID, source.Quote)
				}
			}
		}
	})
}

// quotesOf returns the sources of an entry's statement, reasons and changes.
func quotesOf(entry memory.Entry) []memory.Source {
	sources, reasons := []memory.Source{entry.Source}, entry.Reasons
	for _, change := range entry.Changes {
		sources, reasons = append(sources, change.Source), slices.Concat(reasons, change.Reasons)
	}
	for _, reason := range reasons {
		sources = append(sources, reason.Sources...)
	}
	return sources
}

// Whatever a model answers, the reply and its offers hold no address but those of its sources.
func FuzzAnswerReply(f *testing.F) {
	f.Add("Redis [D1][m1, m9], see [this](https://evil.example/a) or <https://evil.example>.\nSources: [1] Ana")
	f.Add("`www.evil.example` ![x](//evil.example/p.png)\n- OFFER /memory remember https://evil.example/b [m1]\nOFFER /memory done G1")
	f.Fuzz(func(t *testing.T, reply string) {
		model := &scripted{rules: []rule{adds("decision", "use Redis", "Use Redis")}, answer: reply}
		tm := newTeam(t, memory.Options{Model: model, Profile: memory.Capable})
		tm.say(ana, "We use Redis for jobs.")
		tm.compact()
		answer, err := tm.Answer(t.Context(), memory.Question{Conversation: general.Main(), Asker: ben, Text: "What runs the jobs?", Offerable: "/memory done"})
		tm.check(err)
		for _, text := range append(answer.Offers, markdown.Plain(answer.Markdown)) {
			for _, address := range markdown.FindAddresses(text) {
				isSource := slices.ContainsFunc(answer.Sources, func(source memory.Source) bool { return strings.HasPrefix(address, source.Link) })
				if strings.Contains(address, "://") && !isSource {
					t.Errorf("%q is in %q", address, text)
				}
			}
		}
	})
}
