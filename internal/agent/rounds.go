package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// The pauses of a [rounds] after a failure.
const (
	firstRetry = time.Second
	lastRetry  = 10 * time.Minute
)

// rounds visits channels one at a time, which keeps background work gentle on a
// platform's rate limits. A channel whose visit fails is visited again, after a
// pause that doubles and holds up no other.
type rounds struct {
	mu   sync.Mutex
	due  []visit
	wake signal
}

type visit struct {
	channel   chat.ChannelID
	notBefore time.Time
	pause     time.Duration
}

func newRounds() *rounds { return &rounds{wake: newSignal()} }

// add makes channels due now. One that is being visited is visited again.
func (r *rounds) add(channels ...chat.ChannelID) {
	for _, channel := range channels {
		r.schedule(visit{channel: channel})
	}
}

func (r *rounds) schedule(v visit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch i := slices.IndexFunc(r.due, func(due visit) bool { return due.channel == v.channel }); {
	case i < 0:
		r.due = append(r.due, v)
	case v.notBefore.Before(r.due[i].notBefore):
		r.due[i] = v
	}
	r.wake.send()
}

// next takes the first visit that is due, or else says how long none will be.
func (r *rounds) next() (v visit, wait time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wait = lastRetry
	for i, due := range r.due {
		if wait = min(wait, time.Until(due.notBefore)); wait <= 0 {
			r.due = slices.Delete(r.due, i, i+1)
			return due, 0
		}
	}
	return visit{}, wait
}

// run makes visits until ctx ends.
func (r *rounds) run(ctx context.Context, work func(chat.ChannelID) error) {
	for ctx.Err() == nil {
		v, wait := r.next()
		if wait > 0 {
			select {
			case <-ctx.Done():
			case <-r.wake:
			case <-time.After(wait):
			}
		} else if work(v.channel) != nil {
			v.pause = min(max(2*v.pause, firstRetry), lastRetry)
			v.notBefore = time.Now().Add(v.pause)
			r.schedule(v)
		}
	}
}

// signal wakes a goroutine. Signals that it has not got round to count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
