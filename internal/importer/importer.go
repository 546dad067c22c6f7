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
	// Rule says what to keep of a channel.
	Rule func(chat.Channel) Rule
	// Progress is told how many messages have been dealt with, after each batch.
	Progress func(messages int)
	// Fault is told of each file or message that could not be read.
	Fault func(error)
}

// Rule says what to keep of a channel. The zero value keeps all.
type Rule struct {
	Excluded bool      // keep nothing
	Cutoff   time.Time // keep no message from before it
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
	skipped map[string]int
	fault   error // ends the batch, so that it is told at once
	last    bool  // of its export
}

func newBatch() batch { return batch{skipped: map[string]int{}} }

// cut sends an export's events in batches.
func cut(ctx context.Context, export Export, options Options, batches chan<- batch) error {
	b, rules := newBatch(), map[chat.ChannelID]Rule{}
	send := func() {
		select {
		case batches <- b:
		case <-ctx.Done():
		}
		b = newBatch()
	}
	for event, err := range export {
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
	case chat.MessagePosted:
		switch rule := rules[event.Message.Conversation.Channel]; {
		case rule.Excluded:
			b.skipped["messages in channels that the access settings exclude"]++
			return
		case event.Message.Time.Before(rule.Cutoff):
			b.skipped["messages older than the retention period"]++
			return
		}
		b.bytes += len(event.Message.Text)
	}
	if keep {
		b.events = append(b.events, event)
	}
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
	for what, count := range b.skipped {
		w.report.skip(what, count)
	}
	if b.fault != nil {
		w.report.Faults++
		if w.options.Fault != nil {
			w.options.Fault(b.fault)
		}
	}
	if w.options.Progress != nil {
		w.options.Progress(w.messages)
	}
}
