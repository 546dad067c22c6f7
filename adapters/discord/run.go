package discord

import (
	"context"
	"errors"
	"fmt"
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

// errNotDelivered marks a connection that ended because events could not be stored.
var errNotDelivered = errors.New("events were not stored")

// Run delivers events in order until ctx ends, reconnecting as needed. Discord
// cannot be asked to send an event again, so when deliver fails Run reconnects,
// and the caller's catch-up finds the gap. It returns nil when ctx ends, and
// otherwise an error that no retry can mend, with its remedy.
func (a *Adapter) Run(ctx context.Context, deliver func(context.Context, []chat.Event) error) error {
	delay := a.options.ReconnectDelay
	sessions := rate.NewLimiter(rate.Every(sessionSpacing), sessionBurst)
	retry := backoff.ExponentialBackOff{InitialInterval: delay, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: 24 * delay}
	registered := false
	for ctx.Err() == nil {
		registered = registered || a.registerCommands(ctx)
		t := newTranslator(a, deliver)
		started, err := a.connect(ctx, sessions, t)
		if ctx.Err() != nil {
			break
		}
		if t.connected {
			err = errors.Join(err, deliver(ctx, []chat.Event{chat.Disconnected{}}))
		}
		if fatal := fatalCause(err); fatal != nil {
			return fmt.Errorf("connect to Discord: %w", fatal)
		}
		pause := max(retry.NextBackOff(), delay)
		if t.connected && !errors.Is(err, errNotDelivered) {
			retry.Reset()
			pause = max(0, delay-time.Since(started))
		}
		a.log.Warn("connection lost", "error", err, "retry_in", pause.Round(time.Millisecond))
		_ = sleep(ctx, pause) // The loop's condition sees ctx end.
	}
	return nil //nolint:nilerr // The end of ctx is how Run is meant to stop.
}

// connect runs one connection to its end, and says when its session started.
func (a *Adapter) connect(ctx context.Context, sessions *rate.Limiter, t *translator) (started time.Time, err error) {
	address, err := a.findGateway(ctx)
	if err != nil {
		return started, err
	}
	if err := sleep(ctx, sessions.Reserve().Delay()); err != nil {
		return started, err
	}
	c := newConnection(ctx, a)
	defer c.close()
	defer a.cache.clear()
	if err := c.open(address); err != nil {
		return started, err
	}
	started = time.Now()
	return started, t.run(ctx, c)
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
		return errors.New("the MESSAGE_CONTENT intent is off: " + intentRemedy)
	}
	return nil
}
