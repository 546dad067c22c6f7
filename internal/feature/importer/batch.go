package importer

import (
	"context"
	"errors"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/attachment"
	"github.com/lorebot/lorebot/storage"
)

// batch is a stretch of one export.
type batch struct {
	events  []chat.Event
	bytes   int
	skipped map[string]int
	tooOld  map[time.Duration]int
	fault   error // ends the batch, so that it is told at once
	last    bool  // of its export

	// These are set by prepare.
	record   func() ([]storage.Outcome, error)
	unplaced []chat.Channel // those whose export names no workspace

	source    attachment.Source
	withFiles []chat.MessageRef
	done      chan struct{} // closed once the batch is stored and its files are read
}

func newBatch(export Export) batch {
	return batch{skipped: map[string]int{}, tooOld: map[time.Duration]int{}, source: export.Files, done: make(chan struct{})}
}

// cut sends an export's events in batches.
func cut(ctx context.Context, store Store, export Export, options Options, batches chan<- batch) error {
	b, rules := newBatch(export), map[chat.ChannelID]Rule{}
	var filesRead chan struct{} // that of the last batch with files
	send := func() {
		if len(b.withFiles) > 0 {
			filesRead = b.done
		}
		b.handOver(ctx, store, batches)
		b = newBatch(export)
	}
	for event, err := range export.Events {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if described, ok := event.(chat.ChannelDescribed); ok && options.Rule != nil {
			rules[described.Channel.ID] = options.Rule(described.Channel)
		}
		if skipped, ok := errors.AsType[*chat.Skipped](err); ok {
			b.skipped[skipped.What] += skipped.Count
		} else if b.fault = err; err == nil {
			b.add(event, rules)
		}
		if b.fault != nil || len(b.events) >= options.Batch || b.bytes >= options.Batch*bytesPerEvent {
			send()
		}
	}
	b.last = true
	send()
	if filesRead != nil { // A zip is closed when the next export is taken.
		select {
		case <-filesRead:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// add appends an event, unless its channel's rule keeps it out.
func (b *batch) add(event chat.Event, rules map[chat.ChannelID]Rule) {
	keep := true
	switch event := event.(type) {
	case chat.ChannelDescribed:
		keep = !rules[event.Channel.ID].Excluded
	case chat.MessageDeleted:
		keep = !rules[event.Message.Channel].Excluded
	case chat.ThreadTitled:
		rule := rules[event.Thread.Channel]
		keep = !rule.Excluded && !event.Time.Before(rule.Cutoff)
	case chat.ReactionsListed:
		rule := rules[event.Message.Channel]
		if keep = !rule.Excluded; keep && rule.Ignores != nil {
			b.events = append(b.events, event.Without(rule.Ignores))
			return
		}
	case chat.MessagePosted:
		switch rule := rules[event.Message.Conversation.Channel]; {
		case rule.Excluded:
			b.skipped["messages in channels that the access settings exclude"]++
			return
		case event.Message.Time.Before(rule.Cutoff):
			b.skipped["messages older than the retention period"]++
			b.tooOld[rule.MaxAge]++
			return
		}
		b.bytes += len(event.Message.Text)
		if details := event.Message.Details; details != nil && len(details.Files) > 0 {
			b.withFiles = append(b.withFiles, event.Message.Ref())
		}
	}
	if keep {
		b.events = append(b.events, event)
	}
}

// handOver sends the batch to the writer. If that is still busy, it prepares the batch meanwhile.
func (b *batch) handOver(ctx context.Context, store Store, batches chan<- batch) {
	select {
	case batches <- *b:
		return
	default:
	}
	b.prepare(store)
	select {
	case batches <- *b:
	case <-ctx.Done():
	}
}

// prepare does all that can be done before the batch's turn to be stored, unless that has been done.
func (b *batch) prepare(store Store) {
	if b.record != nil {
		return
	}
	for i, event := range b.events {
		if described, ok := event.(chat.ChannelDescribed); ok && described.Channel.Workspace == chat.UnnamedWorkspace {
			described.Channel.Workspace = ""
			b.events[i] = described
			b.unplaced = append(b.unplaced, described.Channel)
		}
	}
	b.record = store.PrepareRecord(storage.Imported, b.events)
}
