package unanswered

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/prose"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/storage"
)

const (
	// A reply is looked for under a person's newest mostOwn messages, of up to ownAge before the period.
	mostOwn = 300
	ownAge  = 7 * 24 * time.Hour
	// mostReplies is how many of the messages after one of theirs are read for a reply to it.
	mostReplies = 200
)

// putTo returns the questions that mention a person or reply to them, and after which that
// person has written neither in the thread nor in the conversation. The newest is first.
func (f Finder) putTo(person chat.Author, p Period) ([]storage.Message, error) {
	mentioning, err := f.mentioning(person, p)
	if err != nil {
		return nil, err
	}
	selection := p.selection()
	selection.Authors, selection.From = []chat.UserID{person.ID}, p.From.Add(-ownAge)
	own, _, err := f.selected(selection)
	if err != nil {
		return nil, err
	}
	lastWrote := map[chat.ConversationID]storage.Message{}
	for _, message := range slices.Backward(own) {
		lastWrote[message.Conversation] = message
	}
	replying, err := f.replying(own[:min(len(own), mostOwn)], lastWrote, p)
	if err != nil {
		return nil, err
	}
	asked := messages.Distinct(append(mentioning, replying...))
	slices.SortFunc(asked, func(a, b storage.Message) int { return messages.Compare(b, a) })
	return f.withoutAnswered(asked, func(question storage.Message) (bool, error) {
		return !lastWrote[question.Conversation].Time.Before(question.Time) || !lastWrote[question.ReplyThread()].Time.Before(question.Time), nil
	})
}

// mentioning returns the questions that mention a person, by any name that they have had.
func (f Finder) mentioning(person chat.Author, p Period) (asked []storage.Message, err error) {
	authors, err := f.Store.Authors(p.Channels)
	if err != nil {
		return nil, err
	}
	authors = append(authors, person)
	var searched []string
	for _, author := range authors {
		if author.ID != person.ID || slices.Contains(searched, author.Name) {
			continue
		}
		searched = append(searched, author.Name)
		selection := p.selection()
		selection.AllTerms = true
		for _, term := range f.Store.Terms(author.Name) { // A name such as "Will" has none, and the newest messages are read.
			selection.Terms = append(selection.Terms, storage.Term{Text: term, Weight: 1})
		}
		named, _, err := f.selected(selection)
		if err != nil {
			return nil, err
		}
		asked = append(asked, slices.DeleteFunc(named, func(message storage.Message) bool {
			return !p.hasQuestion(message) || !slices.ContainsFunc(prose.Mentions(message.Text), func(tail string) bool { return means(tail, author.Name, authors) })
		})...)
	}
	return asked, nil
}

// means reports whether a mention is of a name, and not of a longer one: "@Ana Lopez" is not "@Ana".
func means(mention, name string, known []chat.Author) bool {
	return prose.StartsWithName(mention, name) && !slices.ContainsFunc(known, func(other chat.Author) bool {
		return len(other.Name) > len(name) && prose.StartsWithName(mention, other.Name)
	})
}

// replying returns the questions that reply to some messages of one person, and that come after
// the last that this person wrote in their conversation.
func (f Finder) replying(own []storage.Message, lastWrote map[chat.ConversationID]storage.Message, p Period) (asked []storage.Message, err error) {
	isOwn := map[chat.MessageRef]bool{}
	for _, message := range own {
		isOwn[message.Ref()] = true
	}
	for _, message := range own {
		var places []chat.ConversationID
		if lastWrote[message.Conversation].Seq == message.Seq {
			places = append(places, message.Conversation)
		}
		if _, wrote := lastWrote[message.ReplyThread()]; !wrote {
			places = append(places, message.ReplyThread())
		}
		for _, place := range places {
			later, err := f.after(message, place, mostReplies)
			if err != nil {
				return nil, err
			}
			for _, reply := range later {
				quotes := isOwn[chat.MessageRef{Channel: place.Channel, ID: reply.ReplyTo}]
				if p.hasQuestion(reply) && (quotes || isOnlyReplier(reply, later)) {
					asked = append(asked, reply)
				}
			}
		}
	}
	return asked, nil
}

// isOnlyReplier reports whether a message in a thread can only be meant for whoever wrote just
// before some replies: it names nobody, and its author wrote all that people have said since.
func isOnlyReplier(reply storage.Message, replies []storage.Message) bool {
	return reply.Conversation.IsThread() && reply.ReplyTo == "" && len(prose.Mentions(reply.Text)) == 0 && !hasOtherPerson(replies, reply)
}
