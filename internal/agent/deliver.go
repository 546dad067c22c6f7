package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/channelinfo"
	"github.com/lorebot/lorebot/internal/agent/command"
	"github.com/lorebot/lorebot/internal/agent/history"
)

// deliver stores a batch of events, and queues whatever they call for.
func (p *platform) deliver(ctx context.Context, events []chat.Event) error {
	events, err := p.addressEdits(events)
	if err == nil {
		events, err = p.inbox.followUps.Mark(events)
	}
	if err == nil {
		err = p.inbox.storeAndQueue(ctx, events, live)
	} else {
		p.confirmations.Observe(p.name, events, false)
	}
	if err == nil {
		err = p.follow(ctx, events)
	}
	if err != nil {
		p.writeFailed.Store(true)
		return fmt.Errorf("record events: %w", err)
	}
	for _, event := range events {
		switch e := event.(type) {
		case chat.Connected:
			p.log.Info("connected", "platform", p.name, "channels", len(e.Channels))
			p.observer.Connection(p.name, true)
			p.files.Wake()
			p.reminders.Wake()
		case chat.Disconnected:
			p.observer.Connection(p.name, false)
		case chat.MessagePosted:
			if e.AnswerIn == (chat.ConversationID{}) { // a follow-up is offered once it has gone unanswered
				p.watcher.Offer(e.Message)
			}
		case chat.CommandInvoked:
			c := command.Caller{Conversation: e.Conversation, User: e.User, Mentioned: e.Mentioned, Responder: e.Responder}
			p.tasks.add(ctx, e.Conversation, func(ctx context.Context) error { return p.commands.Invoke(ctx, c, e.Text) })
		case chat.HomeOpened:
			p.showHome(ctx, e.User, "")
		case chat.ButtonPressed:
			if e.Conversation == (chat.ConversationID{}) {
				p.showHome(ctx, e.User, e.Action)
				continue
			}
			c := command.Caller{Conversation: e.Conversation, User: e.User, Responder: e.Responder}
			p.tasks.add(ctx, e.Conversation, func(ctx context.Context) error { return p.commands.Press(ctx, c, e.Action) })
		}
	}
	return nil
}

// follow tells history of stored events, and has what a gap may have hidden looked into.
func (p *platform) follow(ctx context.Context, events []chat.Event) error {
	for _, event := range events {
		if err := p.history.Follow(ctx, event); err != nil {
			return err
		}
		if connected, ok := event.(chat.Connected); ok && connected.Resumed {
			p.confirmer.Refresh()
		} else if ok {
			p.resync()
		}
	}
	return nil
}

// addressEdits sets AnswerIn on each edit of a mention. The store makes an ask of such
// an edit only if it has not seen the message before, as when the edit arrives first or
// the mention was missed.
func (p *platform) addressEdits(events []chat.Event) ([]chat.Event, error) {
	events = slices.Clone(events)
	for i, event := range events {
		edit, ok := event.(chat.MessagePosted)
		if !ok || edit.Message.Edited.IsZero() || !edit.Message.Addressed {
			continue
		}
		routine, err := p.store.Routine(edit.Message.Conversation.Channel)
		if err == nil && !history.TooOldAtJoining(edit.Message, routine) {
			edit.AnswerIn, err = p.replyIn(edit.Message)
		}
		if err != nil {
			return events, err
		}
		events[i] = edit
	}
	return events, nil
}

// replyIn returns the conversation in which a reply to a message belongs.
func (p *platform) replyIn(m chat.Message) (chat.ConversationID, error) {
	channel, err := channelinfo.Get(p.store, m.Conversation.Channel)
	if threader, ok := p.adapter.(Threader); ok && channel.Audience.Visibility != chat.Direct {
		return threader.ReplyIn(m), err
	}
	return m.Conversation, err
}
