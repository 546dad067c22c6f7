package discord

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"github.com/lorebot/lorebot/chat"
)

// Discord resets the token of a bot that starts over 1,000 sessions in a day.
const (
	sessionBurst   = 100
	sessionSpacing = 2 * time.Minute // after the burst: 720 a day
	sessionReserve = 10              // left unused, whoever used the others
)

const intentRemedy = "switch on Message Content Intent under Bot in the Developer Portal"

// resumeTries is how many attempts to resume may fail before a new session is started.
const resumeTries = 4

// These mark a connection that Lorebot ended, having lost events that only a
// new session and a catch-up make good.
var (
	errNotDelivered = errors.New("events were not stored")
	errNotHandled   = errors.New("an event was not handled")
)

// Run delivers events in order until ctx ends, reconnecting as needed. A lost
// connection is resumed where Discord allows it. When deliver fails, Run starts a
// new session, and the caller's catch-up finds the gap. It returns nil when ctx
// ends, and otherwise an error that no retry can mend, with its remedy.
func (a *Adapter) Run(ctx context.Context, deliver func(context.Context, []chat.Event) error) error {
	delay := a.options.ReconnectDelay
	s := &supervisor{adapter: a, deliver: deliver, sessions: rate.NewLimiter(rate.Every(sessionSpacing), sessionBurst)}
	retry := backoff.ExponentialBackOff{InitialInterval: delay, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: 24 * delay}
	registered := false
	for ctx.Err() == nil {
		registered = registered || a.registerCommands(ctx)
		connected, err := s.connect(ctx)
		if ctx.Err() != nil {
			break
		}
		if connected {
			err = errors.Join(err, deliver(ctx, []chat.Event{chat.Disconnected{}}))
		}
		if fatal := fatalCause(err); fatal != nil {
			return fmt.Errorf("connect to Discord: %w", fatal)
		}
		pause := max(retry.NextBackOff(), delay)
		if connected && !errors.Is(err, errNotDelivered) {
			retry.Reset()
			pause = max(0, delay-time.Since(s.opened))
		}
		level := slog.LevelWarn
		if errors.Is(err, errReconnect) {
			level = slog.LevelInfo
		}
		a.log.Log(ctx, level, "connection lost", "error", err, "resuming", s.session != nil, "retry_in", pause.Round(time.Millisecond))
		_ = sleep(ctx, pause) // The loop's condition sees ctx end.
	}
	return nil //nolint:nilerr // The end of ctx is how Run is meant to stop.
}

// supervisor holds what outlasts a connection.
type supervisor struct {
	adapter  *Adapter
	deliver  func(context.Context, []chat.Event) error
	sessions *rate.Limiter

	session       *translator // of the session that is to be resumed, or nil
	failedResumes int         // in a row
	opened        time.Time   // when the latest handshake ended
}

// connect runs one connection to its end, and says whether it got as far as
// [chat.Connected].
func (s *supervisor) connect(ctx context.Context) (connected bool, err error) {
	t, address := s.session, ""
	var from *resumePoint
	if t != nil {
		from, address = new(t.position), t.position.address
	} else {
		if address, err = s.adapter.findGateway(ctx); err != nil {
			return false, err
		}
		if err := sleep(ctx, s.sessions.Reserve().Delay()); err != nil {
			return false, err
		}
		t = newTranslator(s.adapter, s.deliver)
	}

	c := newConnection(ctx, s.adapter, from)
	if err = c.open(address); err == nil {
		s.opened = time.Now()
		err = t.run(ctx, c)
	}
	c.close()
	s.adapter.current.Store(newCache()) // Nothing keeps the session's cache up to date now.

	connected, t.connected = t.connected, false
	if connected {
		s.session, s.failedResumes = t, 0
	} else {
		s.failedResumes++
	}
	if endsSession(err) || s.failedResumes >= resumeTries || t.position.address == "" {
		s.session = nil
	}
	return connected, err
}

// endsSession reports whether err rules out resuming.
func endsSession(err error) bool {
	const invalidSequence, sessionTimedOut = 4007, 4009
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		return closed.Code == invalidSequence || closed.Code == sessionTimedOut
	}
	return errors.Is(err, errInvalidSession) || errors.Is(err, errNotDelivered) || errors.Is(err, errNotHandled)
}

// findGateway returns the gateway's address, once Discord's own count, which
// outlasts this process, allows another session.
func (a *Adapter) findGateway(ctx context.Context) (string, error) {
	gateway, err := get[struct {
		URL   string `json:"url"`
		Limit *struct {
			Remaining  int   `json:"remaining"`
			ResetAfter int64 `json:"reset_after"`
		} `json:"session_start_limit"`
	}](ctx, a.rest, "/gateway/bot")
	if err == nil && gateway.Limit != nil && gateway.Limit.Remaining <= sessionReserve {
		pause := time.Duration(gateway.Limit.ResetAfter) * time.Millisecond
		a.log.Error("the day's sessions are nearly used up; is another program using this token?", "retry_in", pause)
		err = sleep(ctx, pause)
	}
	return gateway.URL, err
}

// fatalCause returns the cause and its remedy if err is one that no retry can mend.
func fatalCause(err error) error {
	if errors.Is(err, errBadToken) {
		return errBadToken
	}
	closed, ok := errors.AsType[*websocket.CloseError](err)
	if !ok {
		return nil
	}
	switch closed.Code {
	case 4004:
		return errBadToken
	case 4010, 4011:
		return errors.New("the bot is in too many servers for one connection: use a bot that is in fewer than 2,500")
	case 4012, 4013:
		return fmt.Errorf("this gateway version or its intents are no longer served (code %d): upgrade Lorebot", closed.Code)
	case 4014:
		return errNoContent
	}
	return nil
}
