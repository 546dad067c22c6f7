package slack

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lorebot/lorebot/chat"
)

// Slack wants an acknowledgement within three seconds, and an event may wait for
// the batch before its own. So a batch gets under half of that for its look-ups.
const (
	lookupBudget = 1200 * time.Millisecond
	extrasBudget = 800 * time.Millisecond
	maxBatch     = 1000
)

// session is the state of one call of Run. It belongs to that goroutine.
type session struct {
	adapter *Adapter
	self    identity
	sockets *sockets
	deliver func(context.Context, []chat.Event) error
	online  bool
	batch   []chat.Event
	acks    []envelope // those that the batch came in
	workers sync.WaitGroup
	tracker
}

// Run delivers events in order until ctx ends, reconnecting as needed. What
// arrives during one call of deliver makes up the next. Slack is told that
// events were received only once deliver has returned nil for them. Run returns
// nil when ctx ends, and otherwise an error that no retry can mend, with its remedy.
func (a *Adapter) Run(ctx context.Context, deliver func(context.Context, []chat.Event) error) error {
	err := a.run(ctx, deliver)
	if ctx.Err() == nil {
		return err
	}
	return nil
}

func (a *Adapter) run(ctx context.Context, deliver func(context.Context, []chat.Event) error) error {
	self, err := a.signIn(ctx)
	if err != nil {
		return signInRefused(err)
	}
	s := &session{adapter: a, self: self, sockets: a.newSockets(), deliver: deliver, tracker: newTracker(a.api.backOff())}
	ctx, cancel := context.WithCancelCause(ctx)
	defer s.workers.Wait()
	defer cancel(nil)
	s.workers.Go(func() { cancel(connectionRefused(s.sockets.run(ctx))) })

	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case first := <-s.sockets.events:
			err = s.gather(ctx, first)
		case result := <-s.surveyed:
			err = s.conclude(result)
		}
		s.flush(ctx)
		if err != nil {
			return err
		}
		s.startSurvey(ctx)
	}
}

// signIn keeps trying for as long as Slack cannot be reached.
func (a *Adapter) signIn(ctx context.Context) (identity, error) {
	return backoff.Retry(ctx, func() (identity, error) {
		self, err := a.directory.identity(ctx)
		if err != nil && !transient(err) {
			err = backoff.Permanent(err)
		}
		return self, err
	}, backoff.WithBackOff(a.api.backOff()), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		a.log.Warn("cannot reach Slack; trying again", "error", err)
	}))
}

func signInRefused(err error) error {
	return fmt.Errorf("sign in to Slack: %w; %s", err, remedyFor(err, botTokenRemedy))
}

func connectionRefused(err error) error {
	return fmt.Errorf("connect to Slack: %w; %s", err, remedyFor(err, appTokenRemedy))
}

// gather makes a batch of an event and those that wait behind it.
func (s *session) gather(ctx context.Context, first socketEvent) error {
	names, cancelNames := context.WithTimeout(ctx, lookupBudget)
	defer cancelNames()
	extras, cancelExtras := context.WithTimeout(ctx, extrasBudget)
	defer cancelExtras()
	r := reader{source: lookups{directory: s.adapter.directory, names: names, extras: extras}, self: s.self}

	for event, waiting := first, len(s.sockets.events); ; event, waiting = <-s.sockets.events, waiting-1 {
		var err error
		switch e := event.(type) {
		case socketUp:
			s.online = true
			s.adapter.directory.expire()
			if e.resumed && !s.relist {
				s.resume()
			} else {
				err = s.resync(ctx, extras.Done())
			}
		case socketDown:
			s.online = false
			s.adapter.directory.expire()
			s.abandonSurvey()
			s.forgetPublic()
			s.emit(chat.Disconnected{})
		case envelope:
			err = s.open(names, r, e)
		}
		if err != nil || waiting == 0 {
			return err
		}
	}
}

func (s *session) emit(event chat.Event) { s.batch = append(s.batch, event) }

// flush delivers the batch, and then acknowledges it.
func (s *session) flush(ctx context.Context) {
	batch, acks := s.batch, s.acks
	s.batch, s.acks = nil, nil
	if len(batch) > 0 {
		if err := s.deliver(ctx, batch); err != nil {
			if !errors.Is(err, context.Canceled) {
				s.adapter.log.Error("events were not stored, so Slack will send them again", "events", len(batch), "error", err)
			}
			s.startOver()
			return
		}
	}
	for _, e := range acks {
		e.acknowledge()
	}
}
