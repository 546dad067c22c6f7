// Package worker holds what the agent's goroutines have in common: a queue for each
// conversation, a wake-up signal, retries, and a grace period at shutdown. It knows
// nothing of what the work is.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lorebot/lorebot/chat"
)

const (
	// postTries is how often [Retry] tries.
	postTries = 4
	// gracePeriod is how long a shutdown waits for posts and commands that have begun.
	gracePeriod = 3 * time.Second
)

// Signal wakes a goroutine that receives from it. Signals that are sent before it
// wakes count as one.
type Signal chan struct{}

// NewSignal returns a signal that has not been sent.
func NewSignal() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns true once the signal is sent or timeout has passed, and false if ctx ends first.
func (s Signal) Wait(ctx context.Context, timeout time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-s:
	case <-time.After(timeout):
	}
	return true
}

// Warn logs an error, unless it is nil or ctx was cancelled by a shutdown.
func Warn(ctx context.Context, log *slog.Logger, message string, err error, attributes ...any) {
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		log.Warn(message, append(attributes, "error", err)...)
	}
}

// Retry calls try until it succeeds, a few times at most and with growing pauses. It
// gives up at once on [chat.ErrNoAccess].
func Retry(ctx context.Context, try func() error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := try()
		if errors.Is(err, chat.ErrNoAccess) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithMaxTries(postTries))
	return err
}

// WithGrace returns a context that ends a few seconds after ctx does, so that work which
// has begun can finish during a shutdown.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, cancel) })
	return extended, func() { stop(); cancel() }
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
