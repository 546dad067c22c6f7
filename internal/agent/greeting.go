package agent

import (
	"context"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

const greeting = "Hello! I keep notes on what is said here, so that you can ask me later what was decided and why. " +
	"`/summary` shows them, `/memory pause` stops me, and `/memory help` tells the rest."

// queueGreetings tells the channels that Lorebot was invited to that it keeps notes.
// On Discord one invitation opens every channel of a server, and a greeting in
// each would be spam.
func (p *platform) queueGreetings(ctx context.Context, channels ...chat.ChannelID) {
	for _, channel := range channels {
		if channel.Platform == chat.Slack {
			p.errand(ctx, channel.Main(), func(ctx context.Context) error { return p.greet(ctx, channel) })
		}
	}
}

func (p *platform) greet(ctx context.Context, id chat.ChannelID) error {
	routine, err := p.store.Routine(id)
	if err != nil || routine.Greeted {
		return err
	}
	channel, err := p.channel(id)
	if err != nil || channel.Audience.Visibility == chat.Direct {
		return err
	}
	if served, err := p.serves(id); !served {
		return err
	}
	post := chat.Post{
		Conversation: id.Main(),
		Reply:        chat.Reply{Markdown: withCommandNames(p.adapter, greeting)},
		Key:          "greeting " + id.String(),
		TriedSince:   routine.Joined,
	}
	if err := p.adapter.Post(ctx, post); err != nil {
		return err
	}
	return p.store.UpdateRoutine(id, func(r *storage.Routine) { r.Greeted = true })
}
