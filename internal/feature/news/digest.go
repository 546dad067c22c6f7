package news

import (
	"cmp"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// Digest returns a channel's digest, which everyone there may see. It is worth posting
// only if the marks then have news. Now is in the digest's time zone.
func (r Reader) Digest(channel chat.ChannelID, marks *Marks, now time.Time) (view.Digest, error) {
	digest := view.Digest{Weekly: marks.progress.Weekly, Day: now}
	scope, err := r.Memory.ChannelScope(channel)
	if err != nil {
		return digest, err
	}
	// Old entries are read too, since they lapse and fall due with no note.
	entries, err := r.Memory.Select(scope, memory.ListQuery{Channels: []chat.ChannelID{channel}})
	if err != nil {
		return digest, err
	}
	f := finder{marks: marks, now: now}
	items := f.itemsIn(entries)
	if digest.Updates, err = r.show(scope, append(items, f.openWork(entries, items)...)); err != nil {
		return digest, err
	}
	here := scope.Narrow(func(c storage.Channel) bool { return c.ID == channel })
	digest.Questions, err = r.newQuestions(here, chat.Author{}, marks, now)
	marks.tellQuestions(digest.Questions)
	return digest, err
}

// openWork returns the open problems, and the goals that are due soon or overdue, less those that are
// listed already. Every digest has them, but only a goal that has just become due or overdue is news.
func (f finder) openWork(entries []storage.Entry, listed []item) (work []item) {
	isListed := map[storage.EntryID]bool{}
	for _, it := range listed {
		isListed[it.entry.ID] = true
	}
	for _, entry := range entries {
		if !entry.Standing() || entry.Lapsed(f.now.Format(time.DateOnly)) {
			continue
		}
		it := item{entry: entry}
		if entry.Kind == storage.Problem {
			it.what = view.StillOpen
		}
		if entry.Kind == storage.Goal {
			if it.what, it.state = f.deadline(dueDay(entry)); it.what != 0 {
				f.marks.tell(entryMark(entry, it.state))
			}
		}
		if it.what != 0 && !isListed[entry.ID] {
			work = append(work, it)
		}
	}
	slices.SortFunc(work, func(a, b item) int { // The dates nearest today are first.
		byDate := cmp.Compare(a.state, b.state)
		if a.what == view.Overdue {
			byDate = -byDate
		}
		return cmp.Or(cmp.Compare(a.what, b.what), byDate, b.entry.Time().Compare(a.entry.Time()), cmp.Compare(b.entry.ID, a.entry.ID))
	})
	return work
}

func dueDay(entry storage.Entry) string {
	due, _ := entry.Latest(storage.Scheduled)
	return due.Text
}
