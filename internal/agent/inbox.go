package agent

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/command"
	"github.com/lorebot/lorebot/internal/agent/followup"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/base/audience"
	"github.com/lorebot/lorebot/storage"
)

// silentWait is how long an ask waits for its turn before it is told so.
const silentWait = 500 * time.Millisecond

// What people are told in place of an answer.
const (
	inLine   = "*I will get to this after an earlier question…*"
	tooBusy  = "Too many questions are waiting here. Please ask again in a few minutes."
	tooOften = "You are asking faster than I may answer. Please ask again in a minute."
)

// inbox sees to it that each ask of a platform is in one queue, once.
type inbox struct {
	platform      chat.Platform
	store         *storage.Store
	confirmations *audience.Confirmations
	names         command.Names
	followUps     followup.Detector
	log           *slog.Logger
	post          func(context.Context, chat.Post) error

	recorder *recorder
	answerer *answerer
	answers  *worker.Queues
	tasks    *taskQueue
	limit    *rateLimit

	// mu is held from storing a mention until it is queued, so that a sweep in between
	// does not queue it too. Package confirm also takes it, to order its writes with
	// those of live events. It is never held during a call to the platform or the model.
	mu        sync.Mutex
	queued    map[chat.MessageRef]chan struct{} // closed when the ask leaves its queue
	charged   map[chat.MessageRef]bool          // open asks that the rate limit has allowed
	postponed map[chat.ChannelID]time.Time      // since when a channel's asks await its catch-up
	leftover  map[chat.MessageRef]leftover      // open at the start, and not yet dealt with
}

// origin says how events reached the agent.
type origin uint8

const (
	live origin = iota
	fromHistory
)

// storeAndQueue records events, and queues their asks. An ask found in history is not
// queued now: a sweep does that once the catch-up has read the talk around it. But if the
// channel's memory was paused, the question's text is not stored, so it is queued at once.
// A live follow-up waits for a catch-up too, which may show that someone else has spoken.
func (in *inbox) storeAndQueue(ctx context.Context, events []chat.Event, from origin) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	asks, err := in.recorder.record(ctx, events, from)
	if from == live {
		in.confirmations.Observe(in.platform, events, err == nil)
		in.resumeCommands(ctx, events)
	}
	for _, a := range asks {
		waits := from == fromHistory || a.isFollowUp() && in.isPostponedLocked(a.message.Conversation.Channel)
		if !waits || a.unlogged {
			in.dispatch(ctx, a)
		}
	}
	return err
}

// RecordHistory implements [history.Inbox].
func (in *inbox) RecordHistory(ctx context.Context, events []chat.Event) error {
	events, err := in.followUps.Mark(events)
	if err != nil {
		return err
	}
	return in.storeAndQueue(ctx, events, fromHistory)
}

// dispatch queues what an ask calls for. The caller holds in.mu.
func (in *inbox) dispatch(ctx context.Context, a ask) {
	ref, conversation := a.message.Ref(), a.message.Conversation
	left := make(chan struct{})
	done := func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		delete(in.queued, ref)
		close(left)
	}
	// A task that finds its queue full leaves the ask open, for a later sweep.
	addTask := func(work func(context.Context) error) bool {
		return in.tasks.add(ctx, conversation, func(ctx context.Context) error { defer done(); return work(ctx) })
	}
	decline := func(notice string) bool {
		return addTask(func(ctx context.Context) error { return in.answerer.decline(ctx, a, notice) })
	}

	var queued bool
	if _, isCommand := in.names.Parse(a.message); isCommand {
		queued = addTask(func(ctx context.Context) error { return in.answerer.runCommand(ctx, a) })
	} else if a.isFollowUp() {
		queued = in.queueFollowUp(ctx, a, done) || decline("")
	} else if allowed, tell := in.charge(a); allowed {
		queued = in.queueAnswer(ctx, a, done) || decline(tooBusy)
	} else if tell {
		queued = decline(tooOften)
	} else {
		queued = decline("")
	}
	if queued {
		in.queued[ref] = left
	}
}

// queueAnswer gives an ask its place in line, and reports whether there was room.
// If its turn is slow to come, its post is made early, to say that it is waiting.
func (in *inbox) queueAnswer(ctx context.Context, a ask, done func()) bool {
	conversation := a.message.Conversation
	var first sync.Once // a turn that comes first cancels the notice, and one that comes second waits for it
	tell := func(ctx context.Context) (err error) {
		first.Do(func() {
			var wanted bool
			if wanted, err = in.answerer.wanted(a); wanted {
				err = in.post(ctx, a.post(inLine))
				a.tried, a.promised = true, a.promised || err == nil
			}
		})
		return err
	}
	notice := time.AfterFunc(silentWait, func() {
		if ctx.Err() == nil {
			in.tasks.add(ctx, conversation, tell)
		}
	})
	added := in.answers.Add(conversation, func() {
		defer done()
		notice.Stop()
		first.Do(func() {})
		in.answerer.answer(ctx, a)
	})
	if !added {
		notice.Stop()
	}
	return added
}

// queueFollowUp is [inbox.queueAnswer] without the notice. The mention that started the
// thread is in its channel's queue, so the follow-up also waits for that. The caller holds in.mu.
func (in *inbox) queueFollowUp(ctx context.Context, a ask, done func()) bool {
	thread := a.message.Conversation
	parentLeft, parentQueued := in.queued[chat.MessageRef{Channel: thread.Channel, ID: thread.Thread}]
	return in.answers.Add(thread, func() {
		defer done()
		if parentQueued {
			select {
			case <-parentLeft:
			case <-ctx.Done():
			}
		}
		if ctx.Err() == nil {
			in.answerer.answer(ctx, a)
		}
	})
}

// charge counts an ask against its author's rate limit, once however often it is tried.
// The caller holds in.mu.
func (in *inbox) charge(a ask) (allowed, tell bool) {
	ref := a.message.Ref()
	if !in.charged[ref] {
		in.charged[ref], tell = in.limit.take(a.message.Author.ID, a.message.Time)
	}
	return in.charged[ref], tell
}
