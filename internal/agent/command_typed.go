package agent

import (
	"context"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// commandOf returns the command that a message spells, under either of its names.
func (p *platform) commandOf(m chat.Message) (text string, ok bool) {
	m.Text = underStandardName(p.adapter, m.Text)
	return m.Command()
}

// isIdleCommand reports whether an event is a command that will not run, such as
// an old one or one from someone who is not served. It is not talk either.
func (p *platform) isIdleCommand(event chat.Event) bool {
	posted, _ := event.(chat.MessagePosted)
	_, isCommand := p.commandOf(posted.Message)
	return isCommand && posted.AnswerIn == (chat.ConversationID{}) && posted.Message.Edited.IsZero()
}

// unlogEditedCommands deletes the messages that edits have made commands of. Those
// edits had to be recorded, since they may overwrite text that is in the log.
func (p *platform) unlogEditedCommands(events []chat.Event, outcomes []storage.Outcome) error {
	var deletions []chat.Event
	for i, event := range events {
		posted, _ := event.(chat.MessagePosted)
		unasked := outcomes[i] == storage.Updated || outcomes[i] == storage.Stored && posted.AnswerIn == (chat.ConversationID{})
		if _, isCommand := p.commandOf(posted.Message); isCommand && unasked {
			deletions = append(deletions, chat.MessageDeleted{Message: posted.Message.Ref()})
		}
	}
	if len(deletions) == 0 {
		return nil
	}
	_, err := p.store.Record(storage.Live, deletions)
	return err
}

// obey runs a command that was typed as a mention. It first takes the message out
// of the log, since a command is not talk to make notes of. The tombstone that is
// left also keeps the command from running twice.
func (p *platform) obey(ctx context.Context, a ask, text string) error {
	open, err := p.awaits(a)
	if !open {
		return err
	}
	if _, err := p.store.Record(storage.Live, []chat.Event{chat.MessageDeleted{Message: a.message.Ref()}}); err != nil {
		return err
	}
	if p.stale(a.message.Time) {
		return nil
	}
	channel, err := p.channel(a.message.Conversation.Channel)
	if err != nil {
		return err
	}
	c := p.caller(a.message.Conversation, a.message.Author, nil)
	c.message = a.message.ID
	if whisperer, ok := p.adapter.(Whisperer); ok && channel.Audience.Visibility != chat.Direct {
		c.responder = whisperer.Whisper(c.conversation, c.user.ID)
	} else {
		c.responder, c.public = aloud{p.adapter, a}, true
	}
	return p.invoke(ctx, c, text)
}

// aloud responds where a private reply is not possible, or not needed.
type aloud struct {
	adapter Adapter
	to      ask
}

func (a aloud) Respond(ctx context.Context, reply chat.Reply) error {
	return a.adapter.Post(ctx, chat.Post{Conversation: a.to.answerIn, ReplyTo: a.to.message.ID, Reply: reply})
}

func (a aloud) Replace(ctx context.Context, reply chat.Reply) error { return a.Respond(ctx, reply) }
