package agent

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

const (
	// clockSkew is how far a platform's clock may be from this machine's.
	clockSkew = time.Minute
	// absenceHorizon is how far back a message's absence from history counts as its
	// deletion. Slack's free plan hides what is older than 90 days.
	absenceHorizon = 80 * 24 * time.Hour
)

// reading is one pass over a stretch of a channel's history.
type reading struct {
	*platform
	historian Historian
	channel   chat.ChannelID
	routine   storage.Routine
	began     time.Time
}

// newReading returns nil if the channel's history is not to be read.
func (p *platform) newReading(id chat.ChannelID) (*reading, error) {
	historian, ok := p.adapter.(Historian)
	if !ok {
		return nil, nil
	}
	if served, err := p.serves(id); !served {
		return nil, err
	}
	routine, err := p.store.Routine(id)
	if err != nil || routine.Joined.IsZero() {
		return nil, err
	}
	return &reading{p, historian, id, routine, time.Now()}, nil
}

// save records progress, unless Lorebot has left or rejoined the channel meanwhile.
func (r *reading) save(update func(*storage.Routine)) error {
	return r.store.UpdateRoutine(r.channel, func(routine *storage.Routine) {
		if routine.Joined.Equal(r.routine.Joined) {
			update(routine)
		}
	})
}

// catchUp reads what may have been missed in a channel, then answers the
// mentions among it, with all of it as their context.
func (p *platform) catchUp(ctx context.Context, channel chat.ChannelID) error {
	p.hold([]chat.ChannelID{channel})
	r, err := p.newReading(channel)
	if r != nil {
		err = r.recent(ctx)
	}
	p.release(ctx, channel)
	return unlessRefused(err)
}

func (r *reading) recent(ctx context.Context) error {
	floor := r.routine.Joined // what is older is the backfill's, until that is done
	if r.routine.Backfilled {
		floor = r.routine.Oldest
	}
	after := later(floor, r.routine.CaughtUp.Add(-max(r.options.CatchUp.LookBack, clockSkew)))

	// A thread whose parent is older than the window may not be listed, so the
	// threads that were lately active are read as well.
	stored, err := r.store.Conversations(r.channel)
	if err != nil {
		return err
	}
	listed, err := r.reconcile(ctx, r.channel.Main(), after)
	if err != nil {
		return err
	}
	threads := activeThreads(listed, after)
	for _, conversation := range stored {
		if id := conversation.ID; id.IsThread() && conversation.Last.After(after) && !slices.Contains(threads, id.Thread) {
			threads = append(threads, id.Thread)
		}
	}
	for _, thread := range threads {
		if _, err := r.reconcile(ctx, r.channel.Thread(thread), after); unlessRefused(err) != nil {
			return err
		}
	}
	return r.save(func(routine *storage.Routine) { routine.CaughtUp = r.began })
}

func activeThreads(listed []chat.ThreadActivity, after time.Time) []chat.MessageID {
	var active []chat.MessageID
	for _, thread := range listed {
		if (thread.LastReply.IsZero() || thread.LastReply.After(after)) && !slices.Contains(active, thread.Thread) {
			active = append(active, thread.Thread)
		}
	}
	return active
}

// reconcile makes the log agree with a conversation's history since a time, and
// returns the threads that the history lists.
//
// No platform lists deletions, so they show only as absence, and a deletion
// cannot be undone. A message is taken as deleted only if it was stored before
// the history was asked for, the history was read to its end and was not empty,
// and a second look does not find the message either.
func (r *reading) reconcile(ctx context.Context, conversation chat.ConversationID, after time.Time) ([]chat.ThreadActivity, error) {
	stored, err := r.store.Messages(conversation, storage.Range{After: later(after, r.began.Add(-absenceHorizon)), Before: r.began})
	if err != nil {
		return nil, err
	}
	missing := make(map[chat.MessageID]time.Time, len(stored))
	for _, message := range stored {
		missing[message.ID] = message.Time
	}
	var threads []chat.ThreadActivity
	shown := 0
	tick := func(page chat.HistoryPage) error {
		for _, posted := range page.Messages {
			delete(missing, posted.Message.ID)
		}
		for _, id := range page.Deleted {
			delete(missing, id)
		}
		shown += len(page.Messages) + len(page.Deleted)
		threads = append(threads, page.Threads...)
		return nil
	}
	request := chat.HistoryRequest{Conversation: conversation, After: after, Before: r.began.Add(clockSkew)}
	if err := r.read(ctx, request, tick); err != nil || shown == 0 || len(missing) == 0 {
		return threads, err
	}

	times := slices.SortedFunc(maps.Values(missing), time.Time.Compare)
	request.After, request.Before = later(after, times[0].Add(-time.Second)), times[len(times)-1].Add(time.Second)
	if err := r.read(ctx, request, tick); err != nil {
		return nil, err
	}
	_, err = r.record(ctx, r.deletions(slices.Collect(maps.Keys(missing))))
	return threads, err
}

// read stores a request's pages, and calls each after storing one.
func (r *reading) read(ctx context.Context, request chat.HistoryRequest, each func(chat.HistoryPage) error) error {
	for {
		page, err := r.historian.History(ctx, request)
		if err != nil {
			return err
		}
		events := r.deletions(page.Deleted)
		for _, posted := range page.Messages {
			if posted.Message.Time.Before(r.routine.Joined) || r.stale(posted.Message.Time) {
				posted.AnswerIn = chat.ConversationID{}
			}
			events = append(events, posted)
		}
		if err := r.storeAndQueue(ctx, events, func(a ask) bool { return a.unlogged }); err != nil {
			return err
		}
		if err := each(page); err != nil || page.Next == "" {
			return err
		}
		request.Cursor = page.Next
	}
}

func (r *reading) deletions(ids []chat.MessageID) []chat.Event {
	var events []chat.Event
	for _, id := range ids {
		events = append(events, chat.MessageDeleted{Message: chat.MessageRef{Channel: r.channel, ID: id}})
	}
	return events
}
