package memory_test

import (
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory"
)

// Whatever a model replies, every message ends up compacted, and every quote and
// reason in the ledger is the text of the message that it cites.
func FuzzCompactionReply(f *testing.F) {
	f.Add(`{"operations":[{"message":1,"quote":"use Postgres","op":"supersede","kind":"decision","entry":"D1","text":"Use Postgres","reason":"jobs get lost"}],"summaries":[{"part":1,"text":"Postgres"}]}`)
	f.Add("So {x}:\n```json\n" + `{"operations":[{"message":"[2]","quote":"move the jobs","op":"add","kind":"goal","owner":"Ben","due":"2026-03-06"},{"message":3,"quote":"Done","op":"resolve","entry":"2"},{"mess`)
	f.Add(`{"summaries":null,"operations":[[],7,{"message":-1},{"message":3,"quote":"done","op":"amend","entry":"D1","reason":"größe"}]}`)
	f.Fuzz(func(t *testing.T, reply string) {
		model := &scripted{rules: []rule{adds("decision", "use Redis", "Use Redis")}}
		tm := newTeam(t, memory.Options{Model: model})
		said := map[chat.MessageID]string{}
		say := func(message chat.Message) { said[message.ID] = message.Text }
		say(tm.say(ana, "We use Redis for jobs."))
		tm.compact()
		say(tm.say(ana, "Let's use Postgres, because jobs get lost."))
		say(tm.say(ben, "I'll move the jobs by Friday. Größe: 80%?"))
		say(tm.sayIn(chat.ConversationID{Channel: general, Thread: "000003"}, ben, "Done."))

		model.compacting(reply)
		tm.compact()
		if pending := tm.pending(); pending > 0 {
			t.Errorf("%d messages are still pending", pending)
		}
		for _, entry := range tm.ledger() {
			if entry.Source.Quote == "" || !strings.Contains(said[entry.Source.Message], entry.Source.Quote) {
				t.Errorf("%s quotes %q", entry.ID, entry.Source.Quote)
			}
			if entry.Reason != "" && !strings.Contains(said[entry.ReasonSource.Message], entry.ReasonSource.Quote) {
				t.Errorf("%s has the reason %q", entry.ID, entry.Reason)
			}
		}
	})
}
