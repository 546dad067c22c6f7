package slack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gorilla/websocket"
	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/time/rate"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/secret"
)

// Slack wants an acknowledgement within three seconds, and an event may wait for
// the batch before its own. So a batch gets under half of that for its look-ups.
const (
	lookupBudget = 1200 * time.Millisecond
	fileBudget   = 800 * time.Millisecond
	maxBatch     = 1000
)

// handshakeTimeout bounds a shutdown too, since a handshake cannot be cancelled.
const handshakeTimeout = 5 * time.Second

// session is the state of one call of Run. It belongs to that goroutine.
type session struct {
	*Adapter
	self    identity
	socket  *socketmode.Client
	deliver func(context.Context, []chat.Event) error
	online  bool
	batch   []chat.Event
	acks    []string // the envelopes that the batch came in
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
	s := &session{Adapter: a, self: self, socket: a.newSocket(), deliver: deliver, tracker: newTracker(a.api.backOff())}
	ctx, cancel := context.WithCancelCause(ctx)
	defer s.workers.Wait()
	defer cancel(nil)
	s.workers.Go(func() { cancel(connectionRefused(s.socket.RunContext(ctx))) })

	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case first := <-s.socket.Events:
			err = s.gather(ctx, first)
		case result := <-s.surveys:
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

func (a *Adapter) newSocket() *socketmode.Client {
	// The SDK backs off when it cannot connect, but not when connections drop at once.
	dials := rate.NewLimiter(rate.Every(4*a.options.RetryDelay), 20)
	socket := socketmode.New(a.api.Client, socketmode.OptionPingInterval(a.options.PingTimeout), socketmode.OptionDialer(&websocket.Dialer{
		Proxy:            http.ProxyFromEnvironment,
		HandshakeTimeout: handshakeTimeout,
		NetDialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if err := dials.Wait(ctx); err != nil {
				return nil, err
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}))
	socket.Events = make(chan socketmode.Event, maxBatch)
	return socket
}

func signInRefused(err error) error {
	return fmt.Errorf("sign in to Slack: %w; %s", err, remedyFor(err, botTokenRemedy))
}

func connectionRefused(err error) error {
	return fmt.Errorf("connect to Slack: %w; %s", err, remedyFor(err, appTokenRemedy))
}

// gather makes a batch of an event and those that wait behind it.
func (s *session) gather(ctx context.Context, first socketmode.Event) error {
	names, cancelNames := context.WithTimeout(ctx, lookupBudget)
	defer cancelNames()
	files, cancelFiles := context.WithTimeout(ctx, fileBudget)
	defer cancelFiles()
	r := reader{source: lookups{directory: s.directory, names: names, files: files}, self: s.self}

	for event, waiting := first, len(s.socket.Events); ; event, waiting = <-s.socket.Events, waiting-1 {
		var err error
		switch data := event.Data.(type) {
		case *socketmode.ConnectedEvent:
			s.online = true
			err = s.resync(ctx, files.Done())
		case *slack.ConnectingEvent:
			s.disconnected()
		case *slack.ConnectionErrorEvent:
			// The SDK would go on trying with these.
			if refused(data.ErrorObj, "not_allowed_token_type", "missing_scope", "token_expired") {
				return connectionRefused(data.ErrorObj)
			}
			s.log.Warn("cannot connect to Slack; trying again", "error", secret.WithoutURL(data.ErrorObj), "in", data.Backoff)
		default:
			if request := envelopeOf(event); request != nil {
				err = s.open(names, r, request)
			}
		}
		if err != nil || waiting == 0 {
			return err
		}
	}
}

func (s *session) disconnected() {
	if s.online {
		s.online = false
		s.stopSurvey()
		s.emit(chat.Disconnected{})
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
				s.log.Error("events were not stored, so Slack will send them again", "events", len(batch), "error", err)
			}
			s.startOver()
			return
		}
	}
	s.acknowledge(ctx, acks...)
}

// acknowledge gives up when there is no connection to write to. Slack then
// repeats the events, which does no harm.
func (s *session) acknowledge(ctx context.Context, envelopes ...string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	for _, id := range envelopes {
		if s.socket.AckCtx(ctx, id, nil) != nil {
			return
		}
	}
}
