package behaviour

import (
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// wantReactions first waits until all that has happened is recorded.
func (w *world) wantReactions(in chat.ConversationID, id chat.MessageID, want ...storage.ReactionCount) {
	w.t.Helper()
	w.tell(w.general, w.ana, "noted")
	message := must(w.store.Message(chat.MessageRef{Channel: in.Channel, ID: id}))
	if got := must(w.store.Reactions([]storage.Message{message}))[message.Seq]; !slices.Equal(got, want) {
		w.t.Errorf("reactions: got %v, want %v", got, want)
	}
}

func thumbsUp(count int) storage.ReactionCount {
	return storage.ReactionCount{Emoji: "👍", Count: count}
}

func TestReactionsAreReadLiveAndFromHistory(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		thread := w.Thread(w.general, w.tell(w.general, w.ana, "About merging"))
		for _, in := range []chat.ConversationID{w.general, thread} {
			w.DuplicateEvents(true)
			id := w.tell(in, w.ana, "Squash merges only?")
			w.React(in, id, w.ana, "👍")
			w.React(in, id, w.ben, "👍🏽")
			w.React(in, id, w.ben, "👀")
			w.Unreact(in, id, w.ben, "👀")
			w.wantReactions(in, id, thumbsUp(2))

			w.whileStopped(func() { w.Unreact(in, id, w.ana, "👍") })
			w.start()
			w.wantReactions(in, id, thumbsUp(1))
			w.Unreact(in, id, w.ben, "👍🏽")
			w.wantReactions(in, id)
		}
	})
}

func TestAReactionThatOvertakesItsMessageIsKept(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		var id chat.MessageID
		w.ReorderEvents(func() {
			id = w.Say(w.general, w.ana, "Squash merges only?")
			w.React(w.general, id, w.ben, "👍")
		})
		w.await("the message", func() bool { return w.holds(w.general, id) })
		w.wantReactions(w.general, id, thumbsUp(1))
	})
}

func TestTheReactionOfAPersonWhoIsShutOutDoesNotCount(t *testing.T) {
	onBoth(t, func(w *world) {
		w.options.Access.DenyUsers = []string{string(w.ben)}
		w.start()
		id := w.tell(w.general, w.ana, "Squash merges only?")
		w.React(w.general, id, w.ana, "👍")
		w.React(w.general, id, w.ben, "👍")
		w.wantReactions(w.general, id, thumbsUp(1))
	})
}

func TestALateThumbsUpSettlesADecisionAndRemovingItTakesThatBack(t *testing.T) {
	onBoth(t, func(w *world) {
		w.memoryOptions.Profile = memory.Capable
		w.useModel(func(r modelfake.Request) modelfake.Reply {
			switch {
			case strings.Contains(r.User, "[1] Ana: Squash merges only?\n(reactions: 👍 ×1)"):
				return modelfake.Reply{Text: `{"operations":[{"message":1,"quote":"Squash merges","op":"add","kind":"decision","text":"Merges are squashed.","reaction":"👍"}]}`}
			default:
				return modelfake.Reply{Text: `{"operations":[],"open":[1]}`}
			}
		})
		w.start()
		channel := w.general
		id := w.tell(channel, w.ana, "Squash merges only?")
		compact := func() memory.Report { return must(w.memory.Compact(w.t.Context(), memory.Job{})) }
		compact()

		w.React(channel, id, w.ben, "👍")
		w.await("the reaction", func() bool { return len(must(w.store.WithUnreadReactions())) > 0 })
		if report := compact(); report.Calls != 1 || report.Messages != 0 {
			w.t.Errorf("reading the reaction: %+v", report)
		}
		w.wantIn(w.command(channel, w.ana, "/summary").Text, "Merges are squashed")

		w.Unreact(channel, id, w.ben, "👍")
		w.await("the entry to go", func() bool { return len(must(w.memory.Entries(channel.Channel))) == 0 })
		w.wantNotIn(w.command(channel, w.ana, "/summary").Text, "Merges are squashed")
	})
}
