package behaviour

import (
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const (
	postgres = "We decided to use Postgres because it has row locks."
	question = "which database did we decide to use?"
)

// tell says something and waits until it is stored. Events arrive in order, so
// all that happened before has been dealt with too.
func (w *world) tell(in chat.ConversationID, user chat.UserID, text string) chat.MessageID {
	w.t.Helper()
	id := w.Say(in, user, text)
	w.await("a message to be stored", func() bool { return w.holds(in, id) })
	return id
}

func (w *world) holds(in chat.ConversationID, id chat.MessageID) bool {
	_, err := w.store.Message(chat.MessageRef{Channel: in.Channel, ID: id})
	return err == nil
}

// logged returns the text of what people have said in a conversation, as stored.
func (w *world) logged(in chat.ConversationID) []string {
	var texts []string
	for _, message := range must(w.store.Messages(in, storage.Range{})) {
		if message.Author.Role != chat.Self {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

func (w *world) wantLogged(in chat.ConversationID, want ...string) {
	w.t.Helper()
	if got := w.logged(in); !slices.Equal(got, want) {
		w.t.Errorf("the log of %s holds\n%q, want\n%q", in, got, want)
	}
}

func (w *world) mention(in chat.ConversationID, user chat.UserID, text string) chat.MessageID {
	return w.Say(in, user, w.Mention()+" "+text)
}

// ask mentions the bot and returns its whole answer.
func (w *world) ask(in chat.ConversationID, user chat.UserID, text string) string {
	w.t.Helper()
	before := w.seen.count(agent.Answered, agent.Quoted)
	id := w.mention(in, user, text)
	w.awaitAnswers(before + 1)
	return textOf(w.Replies(in, id))
}

// awaitAnswers waits until the running bot has given n answers.
func (w *world) awaitAnswers(n int) {
	w.t.Helper()
	w.await("an answer", func() bool { return w.seen.count(agent.Answered, agent.Quoted) >= n })
}

func (w *world) awaitNoAsks() {
	w.t.Helper()
	w.await("every mention to be dealt with", func() bool { return len(must(w.store.Asks())) == 0 })
}

func (w *world) wantReplies(in chat.ConversationID, to chat.MessageID, n int) {
	w.t.Helper()
	if replies := w.Replies(in, to); len(replies) != n {
		w.t.Errorf("got %d replies, want %d: %s", len(replies), n, textOf(replies))
	}
}

// awaitReply waits for the reply to a message to have some text.
func (w *world) awaitReply(in chat.ConversationID, to chat.MessageID, text string) {
	w.t.Helper()
	w.await("a reply with "+text, func() bool { return strings.Contains(textOf(w.Replies(in, to)), text) })
}

// lastPrompt returns all that the model was last sent for an answer. Nothing else streams.
func (w *world) lastPrompt() string {
	requests := slices.DeleteFunc(w.model.Requests(), func(r modelfake.Request) bool { return !r.Stream })
	last := requests[len(requests)-1]
	return last.System + "\n" + last.User
}

// command runs a slash command and returns the private reply.
func (w *world) command(in chat.ConversationID, user chat.UserID, text string) chatfake.Post {
	w.t.Helper()
	before := len(w.Private(user))
	w.check(w.Command(in, user, text))
	w.await("a reply to "+text, func() bool { return len(w.Private(user)) > before })
	return w.Private(user)[before]
}

// typed gives a command as a mention, and returns the reply, private or not.
func (w *world) typed(in chat.ConversationID, user chat.UserID, text string) chatfake.Post {
	w.t.Helper()
	before := len(w.Private(user))
	id := w.mention(in, user, text)
	var replies []chatfake.Post
	w.await("a reply to "+text, func() bool {
		replies = slices.Concat(w.Private(user)[before:], w.Replies(in, id))
		return len(replies) > 0
	})
	return replies[0]
}

// press presses a button, and returns the private reply that it brings or changes.
func (w *world) press(post chatfake.Post, user chat.UserID, label string) (reply chatfake.Post) {
	w.t.Helper()
	before := w.Private(user)
	w.check(post.Press(user, label))
	w.await("a reply to the button "+label, func() bool {
		for i, now := range w.Private(user) {
			if i >= len(before) || now.Markup != before[i].Markup {
				reply = now
				return true
			}
		}
		return false
	})
	return reply
}

// decide has Ana state a decision, compacts it, and returns its entry's id.
func (w *world) decide(in chat.ConversationID, text string) string {
	w.t.Helper()
	w.tell(in, w.ana, text)
	must(w.memory.Compact(w.t.Context(), memory.Job{Conversation: &in}))
	entries := must(w.memory.Entries(in.Channel, storage.Decision))
	if len(entries) == 0 {
		w.t.Fatalf("%q gave no decision", text)
	}
	return entries[len(entries)-1].ID
}

func textOf(posts []chatfake.Post) string {
	var texts []string
	for _, post := range posts {
		texts = append(texts, post.Text)
	}
	return strings.Join(texts, "\n")
}

// wantIn checks that text has the parts, in that order.
func (w *world) wantIn(text string, parts ...string) {
	w.t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			w.t.Errorf("%q is missing, or out of order, in:\n%s", part, text)
			return
		}
	}
}

func (w *world) wantNotIn(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

// linkTo returns the part of a message's address that names it.
func linkTo(id chat.MessageID) string { return strings.ReplaceAll(string(id), ".", "") }
