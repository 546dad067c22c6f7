package agent

import (
	"context"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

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
