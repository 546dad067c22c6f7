// Package importer stores the history in Slack and Discord exports.
//
// [Find] tells what a path holds by its content, and hands each export to its
// platform's reader. [Import] cuts the readers' events into batches, and stores
// one batch while it reads the next. A batch is one transaction and storing a
// message twice changes nothing, so an import can be stopped at any point and
// run again.
package importer

import (
	"context"
	"errors"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

const (
	// defaultBatch is large because a transaction rewrites the last index block
	// of every word in it, however few messages it holds.
	defaultBatch = 20_000
	// bytesPerEvent scales a batch's bound in events to one in bytes of text.
	bytesPerEvent = 400
)

// Export is the events of one export, as [chat.ExportOptions] describes them.
type Export = iter.Seq2[chat.Event, error]

// Store is the part of [storage.Store] that an import needs.
type Store interface {
	Channels() ([]storage.Channel, error)
	Record(storage.Arrival, []chat.Event) ([]storage.Outcome, error)
}

// Options tunes an import. The zero value serves.
type Options struct {
	// Batch is the most events in one transaction.
	Batch int
	// Cutoff returns the time before which a channel's messages are not kept, or zero.
	Cutoff func(chat.Channel) time.Time
	// Progress is told how many messages have been dealt with, after each batch.
	Progress func(messages int)
	// Fault is told of each file or message that could not be read.
	Fault func(error)
}

// Import stores the exports. What cannot be read is counted and passed over; an
// error means that the store failed or ctx ended. Either way the report is true
// to what was stored.
func Import(ctx context.Context, store Store, exports iter.Seq[Export], options Options) (Report, error) {
	if options.Batch <= 0 {
		options.Batch = defaultBatch
	}
	batches := make(chan batch)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(batches)
		for export := range exports {
			if err := cut(ctx, export, options, batches); err != nil {
				return err
			}
		}
		return ctx.Err()
	})

	w := writer{store: store, options: options, channels: map[chat.ChannelID]bool{}}
	group.Go(func() error {
		for b := range batches {
			if err := w.write(b); err != nil {
				return err
			}
		}
		return nil
	})
	err := group.Wait()
	return w.report, err
}

// batch is a stretch of one export.
type batch struct {
	events  []chat.Event
	bytes   int
	skipped []chat.Skipped
	expired int
	faults  []error
	last    bool // of its export
}

func (b *batch) full(limit int) bool {
	// A fault ends its batch, so that it is told at once.
	return len(b.faults) > 0 || len(b.events) >= limit || b.bytes >= limit*bytesPerEvent
}

// cut sends an export's events in batches.
func cut(ctx context.Context, export Export, options Options, batches chan<- batch) error {
	var b batch
	cutoffs := map[chat.ChannelID]time.Time{}
	send := func() {
		select {
		case batches <- b:
		case <-ctx.Done():
		}
		b = batch{}
	}
	for event, err := range export {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if described, ok := event.(chat.ChannelDescribed); ok && options.Cutoff != nil {
			cutoffs[described.Channel.ID] = options.Cutoff(described.Channel)
		}
		posted, isMessage := event.(chat.MessagePosted)
		skipped, isSkipped := errors.AsType[*chat.Skipped](err)
		switch {
		case isSkipped:
			b.skipped = append(b.skipped, *skipped)
		case err != nil:
			b.faults = append(b.faults, err)
		case isMessage && posted.Message.Time.Before(cutoffs[posted.Message.Conversation.Channel]):
			b.expired++
		default:
			b.events = append(b.events, event)
			b.bytes += len(posted.Message.Text)
		}
		if b.full(options.Batch) {
			send()
		}
	}
	b.last = true
	send()
	return ctx.Err()
}

// writer stores batches and keeps count.
type writer struct {
	store    Store
	options  Options
	report   Report
	messages int
	channels map[chat.ChannelID]bool
	unplaced []chat.Channel // the present export's channels, if it names no workspace
}

func (w *writer) write(b batch) error {
	for i, event := range b.events {
		if described, ok := event.(chat.ChannelDescribed); ok {
			w.channels[described.Channel.ID] = true
			if described.Channel.Workspace == chat.UnnamedWorkspace {
				described.Channel.Workspace = ""
				b.events[i] = described
				w.unplaced = append(w.unplaced, described.Channel)
			}
		}
	}
	if len(b.events) > 0 {
		outcomes, err := w.store.Record(storage.Imported, b.events)
		if err != nil {
			return err
		}
		w.count(b.events, outcomes)
	}
	w.tell(b)
	if b.last {
		return w.place()
	}
	return nil
}

func (w *writer) count(events []chat.Event, outcomes []storage.Outcome) {
	w.report.Channels = len(w.channels)
	for i, event := range events {
		switch event.(type) {
		case chat.MessagePosted:
			w.messages++
			w.report.add(outcomes[i])
		case chat.MessageDeleted:
			w.report.skip("deleted messages", 1)
		}
	}
}

// tell reports what a batch left out, and the progress so far.
func (w *writer) tell(b batch) {
	for _, skipped := range b.skipped {
		w.report.skip(skipped.What, skipped.Count)
	}
	w.report.skip("messages older than the retention period", b.expired)
	for _, fault := range b.faults {
		w.report.Faults++
		if w.options.Fault != nil {
			w.options.Fault(fault)
		}
	}
	if w.options.Progress != nil {
		w.options.Progress(w.messages)
	}
}
