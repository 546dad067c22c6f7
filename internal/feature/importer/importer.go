// Package importer stores the history in Slack and Discord exports.
//
// [Find] tells what a path holds by its content, and hands each export to its
// platform's reader. [Import] cuts the readers' events into batches, and stores
// one batch while it reads the next. Whichever of the two has time to spare also
// prepares the batch, by masking it and finding its terms.
//
// A batch is one transaction and storing a message twice changes nothing, so an
// import can be stopped at any point and run again. After each batch, the files
// that the export holds of it are read.
package importer

import (
	"context"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/attachment"
	"github.com/lorebot/lorebot/storage"
)

const (
	// defaultBatch is large because a transaction rewrites the last index block
	// of every word in it, however few messages it holds.
	defaultBatch = 20_000
	// bytesPerEvent scales a batch's bound in events to one in bytes of text.
	bytesPerEvent = 400
)

// Export is one export.
type Export struct {
	// Events are as [chat.ExportOptions] describes them.
	Events iter.Seq2[chat.Event, error]
	// Files opens those that were saved with it, until the next export is taken. It may be nil.
	Files attachment.Source
}

// Store is the part of [storage.Store] that an import needs.
type Store interface {
	Channels() ([]storage.Channel, error)
	PrepareRecord(storage.Arrival, []chat.Event) (record func() ([]storage.Outcome, error))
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
	Files Files
}

// Rule says what to keep of a channel. The zero value keeps all.
type Rule struct {
	Excluded bool          // keep nothing
	Cutoff   time.Time     // keep no message from before it
	MaxAge   time.Duration // the retention period that Cutoff comes from, for the report
	// Ignores, if set, reports whether a person's reactions do not count.
	Ignores func(chat.UserID) bool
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
			if err := cut(ctx, store, export, options, batches); err != nil {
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
			if err := w.readFiles(ctx, b); err != nil {
				return err
			}
			close(b.done)
		}
		return nil
	})
	err := group.Wait()
	if err == nil {
		err = w.countLimits()
	}
	return w.report, err
}
