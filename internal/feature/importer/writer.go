package importer

import (
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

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
	b.prepare(w.store)
	w.unplaced = append(w.unplaced, b.unplaced...)
	if len(b.events) > 0 {
		outcomes, err := b.record()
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
	for i, event := range events {
		switch event := event.(type) {
		case chat.ChannelDescribed:
			w.channels[event.Channel.ID] = true
			w.report.Channels = len(w.channels)
		case chat.MessagePosted:
			w.messages++
			w.report.add(outcomes[i])
		case chat.MessageDeleted:
			w.report.skip("deleted messages", 1)
		}
	}
}

// countLimits completes the report, once all is stored.
func (w *writer) countLimits() error {
	stored, err := w.store.Channels()
	for _, channel := range stored {
		if w.channels[channel.ID] {
			w.report.countLimits(channel)
		}
	}
	return err
}

// tell reports what a batch left out, and the progress so far.
func (w *writer) tell(b batch) {
	for what, count := range b.skipped {
		w.report.skip(what, count)
	}
	for period, count := range b.tooOld {
		if w.report.TooOld == nil {
			w.report.TooOld = map[time.Duration]int{}
		}
		w.report.TooOld[period] += count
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
