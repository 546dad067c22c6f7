package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// deliver stores a batch of events, and queues whatever they call for.
func (p *platform) deliver(ctx context.Context, events []chat.Event) error {
	events, err := p.askIfUnseen(events)
	if err == nil {
		err = p.storeAndQueue(ctx, events, func(ask) bool { return true })
	}
	if err == nil {
		err = p.followChannels(ctx, events)
	}
	if err != nil {
		p.dropped.Store(true)
		return fmt.Errorf("record events: %w", err)
	}
	for _, event := range events {
		switch e := event.(type) {
		case chat.Connected:
			p.log.Info("connected", "platform", p.name, "channels", len(e.Channels))
			p.observer.Connection(p.name, true)
		case chat.Disconnected:
			p.observer.Connection(p.name, false)
		case chat.MessagePosted:
			p.offerToWatch(e.Message)
		case chat.CommandInvoked:
			c := p.caller(e.Conversation, e.User, e.Responder)
			p.errand(ctx, e.Conversation, func(ctx context.Context) error { return p.invoke(ctx, c, e.Text) })
		case chat.ButtonPressed:
			c := p.caller(e.Conversation, e.User, e.Responder)
			p.errand(ctx, e.Conversation, func(ctx context.Context) error { return p.press(ctx, c, e.Action) })
		}
	}
	return nil
}

// storeAndQueue records events, and queues those of their asks that are urgent.
// The rest are left for a sweep.
func (p *platform) storeAndQueue(ctx context.Context, events []chat.Event, urgent func(ask) bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	asks, err := p.record(ctx, events)
	for _, a := range asks {
		if urgent(a) {
			p.dispatch(ctx, a)
		}
	}
	return err
}

// record stores what the access rules admit, and returns the asks that are new.
func (p *platform) record(ctx context.Context, events []chat.Event) ([]ask, error) {
	gate := p.newGate()
	var admitted []chat.Event
	for _, event := range events {
		event, err := gate.admit(event)
		if err != nil {
			return nil, err
		}
		if event != nil && !p.isIdleCommand(event) {
			admitted = append(admitted, event)
		}
	}
	if len(admitted) == 0 {
		return nil, nil
	}
	outcomes, err := p.store.Record(storage.Live, admitted)
	if err != nil {
		return nil, err
	}
	err = p.unlogEditedCommands(admitted, outcomes)

	var asks []ask
	var grew []chat.ConversationID
	for i, outcome := range outcomes {
		posted, isMessage := admitted[i].(chat.MessagePosted)
		if posted.AnswerIn != (chat.ConversationID{}) && (outcome == storage.Stored || outcome == storage.Paused) {
			asks = append(asks, ask{message: posted.Message, answerIn: posted.AnswerIn, unlogged: outcome == storage.Paused})
		}
		if isMessage && outcome == storage.Stored {
			grew = append(grew, posted.Message.Conversation)
		}
	}
	if len(grew) > 0 {
		p.observer.Recorded(p.name, len(grew))
	}
	for _, conversation := range slices.Compact(grew) {
		p.compactor.check(ctx, conversation)
	}
	return asks, err
}
