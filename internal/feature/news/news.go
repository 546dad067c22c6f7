// Package news decides what is worth telling of all that has changed in memory. It serves a
// channel's digest, a person's summary of all channels, and their brief, and calls no model.
//
// Each takes the same steps: select the stored entries of a period, find what happened to
// each (event.go), put that in order, and have memory show only those that will be told.
//
// An entry can reach the ledger long after it was said, so time cannot tell what a reader
// has heard. What is posted on a schedule therefore keeps [Marks].
package news

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// mostQuestions is how many questions one post lists. The rest wait for the next.
const mostQuestions = 5

// Reader reads the news of one memory.
type Reader struct {
	Memory *memory.Memory
	Store  *storage.Store // the memory's
}

// show returns items as people see them.
func (r Reader) show(scope memory.Scope, items []item) ([]view.Update, error) {
	var stored []storage.Entry
	for _, it := range items {
		stored = append(append(stored, it.entry), it.replaces...)
		if it.isReworded {
			stored = append(stored, beforeRewording(it.entry))
		}
	}
	views, err := r.Memory.View(scope, stored...)
	if err != nil {
		return nil, err
	}
	updates := make([]view.Update, len(items))
	for i, it := range items {
		updates[i] = view.Update{What: it.what, Entry: views[0], Replaces: views[1 : 1+len(it.replaces)]}
		if views = views[1+len(it.replaces):]; it.isReworded {
			updates[i].Was, views = views[0].Text, views[1:]
		}
	}
	return updates, nil
}

// newQuestions returns the questions with no reply that were not told before, newest
// first. The caller marks those that it has room for. Those told before keep their marks.
func (r Reader) newQuestions(scope memory.Scope, putTo chat.Author, marks *Marks, now time.Time) ([]memory.Source, error) {
	// A question outlasts the next post, in case that was too soon for it or had no room.
	const extraDays = 2
	since := slices.MaxFunc([]time.Time{marks.progress.Since, marks.progress.Widened, now.AddDate(0, 0, -marks.progress.Days()-extraDays)}, time.Time.Compare)
	asked, err := r.Memory.Unanswered(scope, since, putTo)
	asked = slices.DeleteFunc(asked, func(question memory.Source) bool {
		mark := questionMark(question)
		if marks.told[mark] {
			marks.add(mark)
		}
		return !marks.isNew(mark)
	})
	return asked[:min(len(asked), mostQuestions)], err
}
