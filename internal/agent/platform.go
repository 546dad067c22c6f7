package agent

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

const (
	// sweepEvery is how often asks that are open and in no queue are tried again.
	sweepEvery = 30 * time.Second
	// reviewEvery is how often history and audiences are read without a reconnect
	// to prompt it: events can be lost on a healthy connection too.
	reviewEvery = 4 * time.Hour
)

// platform is the bot at work on one adapter.
type platform struct {
	*Bot
	adapter   Adapter
	name      chat.Platform
	compactor *compactor

	answers, errands               *queues // errands are commands and notices
	catchUps, backfills, audiences *rounds
	limit                          rateLimit

	watched  chan chat.Message // live messages that await the decision watch
	caughtUp signal            // wakes the digests

	// mu is held from storing a mention until it is queued, so that a sweep does
	// not take for abandoned an ask that is about to be.
	mu        sync.Mutex
	queued    map[chat.MessageRef]bool
	charged   map[chat.MessageRef]bool        // open asks that the rate limit has allowed
	held      map[chat.ChannelID]time.Time    // since when a channel's asks await its catch-up
	inherited map[chat.MessageRef]storage.Ask // from an earlier process, and not yet dealt with

	// undescribed holds the channels whose messages the access rules may have kept
	// out for want of a name. It belongs to the goroutine that delivers events.
	undescribed map[chat.ChannelID]bool

	// dropped is set when events could not be stored. Not every platform repeats them.
	dropped atomic.Bool
}

func newPlatform(b *Bot, adapter Adapter, c *compactor) *platform {
	return &platform{
		Bot: b, adapter: adapter, name: adapter.Platform(), compactor: c,
		answers: newQueues(), errands: newQueues(),
		catchUps: newRounds(), backfills: newRounds(), audiences: newRounds(),
		watched: make(chan chat.Message, watchQueue), caughtUp: newSignal(),
		limit:  rateLimit{perMinute: b.options.Access.AnswersPerMinute, people: map[chat.UserID]*allowance{}},
		queued: map[chat.MessageRef]bool{}, charged: map[chat.MessageRef]bool{}, held: map[chat.ChannelID]time.Time{},
		inherited: map[chat.MessageRef]storage.Ask{}, undescribed: map[chat.ChannelID]bool{},
	}
}

// run returns once the adapter has stopped, and all the work that it caused.
func (p *platform) run(ctx context.Context) error {
	if err := p.inherit(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var background sync.WaitGroup
	start := func(r *rounds, failure string, work func(context.Context, chat.ChannelID) error) {
		background.Go(func() {
			r.run(ctx, func(channel chat.ChannelID) error {
				err := work(ctx, channel)
				p.warn(ctx, failure+", and will be tried again", err, "channel", channel)
				return err
			})
		})
	}
	start(p.catchUps, "catching up failed", p.catchUp)
	start(p.backfills, "reading old history failed", p.backfill)
	start(p.audiences, "checking a channel's audience failed", p.refreshAudience)
	background.Go(func() { p.patrol(ctx) })
	background.Go(func() { p.watch(ctx) })
	background.Go(func() { p.postDigests(ctx) })

	p.observer.Connection(p.name, false)
	// Work outlives the call that delivers its event, and so takes this context.
	err := p.adapter.Run(ctx, func(_ context.Context, events []chat.Event) error { return p.deliver(ctx, events) })
	p.observer.Connection(p.name, false)

	cancel()
	background.Wait()
	p.answers.close()
	p.errands.close()
	return err
}

// patrol picks up what failures have left undone.
func (p *platform) patrol(ctx context.Context) {
	for reviewed := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepEvery):
		}
		if p.dropped.Swap(false) || time.Since(reviewed) >= reviewEvery {
			reviewed = time.Now()
			p.warn(ctx, "the channels could not be read", p.review(), "platform", p.name)
		}
		p.sweep(ctx)
	}
}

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

// errandTimeout bounds a command or a notice. Discord forgets a command after 15 minutes.
const errandTimeout = 10 * time.Minute

// errand queues work that needs no answer from the model. With the queue full,
// it is dropped: saying so would be one more errand. A shutdown lets one that has
// begun go on for a moment, since a command is never run again.
func (p *platform) errand(ctx context.Context, conversation chat.ConversationID, work func(context.Context) error) bool {
	added := p.errands.add(conversation, func() {
		if ctx.Err() != nil {
			return
		}
		ctx, stop := linger(ctx)
		defer stop()
		ctx, cancel := context.WithTimeout(ctx, errandTimeout)
		defer cancel()
		p.warn(ctx, "a reply to a command, or a notice, was not sent", work(ctx), "conversation", conversation)
	})
	if !added {
		p.log.Warn("too many commands are waiting, so one was dropped", "conversation", conversation)
	}
	return added
}
