package memory

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// passMessages is how many of a conversation's pending messages are held at once.
const passMessages = 20_000

// Job says what [Memory.Compact] works on.
type Job struct {
	// Conversation is a thread, or a channel with its threads. Nil means all.
	Conversation *chat.ConversationID
	// Rebuild first discards all that was derived in the channels concerned.
	// People's entries and corrections stay, and entries keep their ids.
	Rebuild bool
	// Progress, if set, is told how many messages are done, one call at a time.
	Progress func(done, total int)
}

func (j Job) includes(id chat.ConversationID) bool {
	return j.Conversation == nil || *j.Conversation == id ||
		j.Conversation.Channel == id.Channel && (j.Rebuild || !j.Conversation.IsThread())
}

// Report says what a compaction did.
type Report struct {
	Conversations int `json:"conversations"`
	Messages      int `json:"messages"`
	Calls         int `json:"calls"`
	PromptTokens  int `json:"prompt_tokens"`
	ReplyTokens   int `json:"reply_tokens"`
	Added         int `json:"added"`   // new entries
	Changed       int `json:"changed"` // entries confirmed, amended, replaced or resolved
	Refused       int `json:"refused"` // operations that failed their checks
	// Quoted counts the messages that the built-in engine compacted because the
	// model kept failing on them.
	Quoted int `json:"quoted"`
}

// run is one compaction, over any number of channels.
type run struct {
	*Memory
	backlog  bool
	selects  func(storage.Conversation) bool
	progress func(done, total int)
	total    int

	reportMu sync.Mutex
	report   Report
	deferred error // why some messages were passed over
}

// tally changes the report.
func (r *run) tally(change func(*Report)) {
	r.reportMu.Lock()
	defer r.reportMu.Unlock()
	change(&r.report)
	if r.progress != nil {
		r.progress(min(r.report.Messages, r.total), r.total)
	}
}

// Grown reports whether a conversation has so much uncompacted talk that it is
// due without waiting to be idle.
func (m *Memory) Grown(id chat.ConversationID) (bool, error) {
	conversation, err := m.store.Conversation(id)
	return err == nil && m.grown(conversation), err
}

func (m *Memory) grown(c storage.Conversation) bool {
	return m.overgrown(c.Pending-c.Backlog, c.PendingBytes)
}

// CompactDue compacts the conversations that are idle or have grown, and leaves
// an imported backlog alone. With nothing due it calls no model.
func (m *Memory) CompactDue(ctx context.Context) (Report, error) {
	quietSince := m.now().Add(-m.options.IdleAfter)
	r := &run{Memory: m, selects: func(c storage.Conversation) bool {
		return m.grown(c) || m.options.Strategy.tiers() && !c.Last.After(quietSince)
	}}
	err := r.pass(ctx)
	if err == nil {
		err = r.deferred
	}
	return r.report, err
}

// Compact compacts everything pending, now. What was done before a failure is
// kept and reported.
func (m *Memory) Compact(ctx context.Context, job Job) (Report, error) {
	if job.Rebuild {
		if err := m.underive(ctx, job); err != nil {
			return Report{}, err
		}
	}
	r := &run{Memory: m, backlog: true, progress: job.Progress, selects: func(c storage.Conversation) bool {
		return job.includes(c.ID)
	}}
	// A pass can leave work behind: a very long backlog, a span that changed
	// under the model, or messages that a late arrival put in a new light.
	const spareAttempts = 3
	for idle := 0; idle < spareAttempts; {
		before := r.report.Messages
		r.deferred = nil
		if err := r.pass(ctx); err != nil {
			return r.report, err
		}
		if r.report.Messages-before < passMessages/2 {
			idle++
		}
	}
	return r.report, r.deferred
}

func (m *Memory) underive(ctx context.Context, job Job) error {
	channels, err := m.store.Channels()
	if err != nil {
		return err
	}
	for _, channel := range channels {
		if !job.includes(channel.ID.Main()) {
			continue
		}
		if err := m.inTurn(ctx, channel.ID, func() error { return m.store.Underive(channel.ID) }); err != nil {
			return err
		}
	}
	return nil
}

// pass goes once over the channels that have selected conversations. The first
// failure keeps it from starting on more, since an outage would fail them all.
func (r *run) pass(ctx context.Context) error {
	if !r.options.Strategy.summarises() {
		return nil
	}
	waiting, err := r.store.Waiting(r.backlog)
	if err != nil {
		return err
	}
	waiting = slices.DeleteFunc(waiting, func(c storage.Conversation) bool { return !r.selects(c) })
	if r.total == 0 {
		r.report.Conversations = len(waiting)
		for _, conversation := range waiting {
			r.total += conversation.Pending
		}
	}
	group, failed := errgroup.WithContext(ctx)
	for _, conversations := range runsOf(waiting, func(c storage.Conversation) chat.ChannelID { return c.ID.Channel }) {
		if r.slots.Acquire(failed, 1) != nil {
			break
		}
		group.Go(func() error {
			defer r.slots.Release(1)
			channel := conversations[0].ID.Channel
			if err := r.inTurn(ctx, channel, func() error { return r.compactChannel(ctx, conversations) }); err != nil {
				return fmt.Errorf("compact %s: %w", channel, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// inTurn does work once no other compaction is at work in the channel.
func (m *Memory) inTurn(ctx context.Context, channel chat.ChannelID, work func() error) error {
	m.mu.Lock()
	turn := m.turns[channel]
	if turn == nil {
		turn = semaphore.NewWeighted(1)
		m.turns[channel] = turn
	}
	m.mu.Unlock()
	if err := turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer turn.Release(1)
	return work()
}

func (r *run) compactChannel(ctx context.Context, conversations []storage.Conversation) error {
	// Nothing is sent to a model from a channel that Lorebot was removed from.
	if channel, err := r.channel(conversations[0].ID.Channel); err != nil || !channel.Left.IsZero() && !r.backlog {
		return err
	}
	var batches [][]storage.Message
	for _, conversation := range conversations {
		pending, err := r.store.Pending(conversation.ID, storage.PendingQuery{Backlog: r.backlog, Limit: passMessages})
		if err != nil {
			return err
		}
		batches = append(batches, r.batches(pending)...)
	}
	for _, queue := range r.queues(batches) {
		if err := r.settle(ctx, queue, 0); err != nil {
			return err
		}
	}
	for _, conversation := range conversations {
		if err := r.fold(ctx, conversation.ID); err != nil {
			return err
		}
	}
	return nil
}

// queues orders a channel's batches by time, so that the ledger learns things as
// the team did. Under Ledger they form one queue, and short threads share a call.
func (m *Memory) queues(batches [][]storage.Message) [][]storage.Message {
	slices.SortStableFunc(batches, func(a, b []storage.Message) int { return inLogOrder(a[0], b[0]) })
	if m.options.Strategy == Ledger {
		return [][]storage.Message{slices.Concat(batches...)}
	}
	return batches
}

// runsOf cuts items into runs of neighbours with the same key.
func runsOf[T any, K comparable](items []T, key func(T) K) [][]T {
	var runs [][]T
	for start, end := 0, 1; end <= len(items); end++ {
		if end == len(items) || key(items[end]) != key(items[start]) {
			runs = append(runs, items[start:end:end])
			start = end
		}
	}
	return runs
}
