package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// queueLength is how many tasks one conversation may have, the running one included.
const queueLength = 32

// queues runs each conversation's tasks in order, and those of different
// conversations at the same time. A conversation has a goroutine only while it
// has tasks.
type queues struct {
	mu      sync.Mutex
	tasks   map[chat.ConversationID][]func()
	closed  bool
	workers sync.WaitGroup
}

func newQueues() *queues { return &queues{tasks: map[chat.ConversationID][]func(){}} }

// add queues a task without waiting. It reports false if the conversation's
// queue is full, so that the newest task is the one that is turned away.
func (q *queues) add(conversation chat.ConversationID, task func()) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := q.tasks[conversation]
	if q.closed || len(waiting) >= queueLength {
		return false
	}
	q.tasks[conversation] = append(waiting, task)
	if len(waiting) == 0 {
		q.workers.Go(func() {
			for next := task; next != nil; next = q.advance(conversation) {
				next()
			}
		})
	}
	return true
}

// advance drops the task that has run and returns the next, or nil.
func (q *queues) advance(conversation chat.ConversationID) func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	rest := slices.Delete(q.tasks[conversation], 0, 1)
	if len(rest) == 0 || q.closed {
		delete(q.tasks, conversation)
		return nil
	}
	q.tasks[conversation] = rest
	return rest[0]
}

// close abandons the tasks that have not started, and waits for the others.
func (q *queues) close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.workers.Wait()
}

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
