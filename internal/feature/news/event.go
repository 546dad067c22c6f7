package news

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/storage"
)

// mostReplaced is how many of the entries that one has replaced are shown with it.
const mostReplaced = 2

// event is something that happened to an entry.
type event struct {
	what view.UpdateKind
	// state names it in a mark, as "made" does in "D4 made". See [Marks].
	state string
	at    time.Time
	by    chat.UserID // empty if time alone did it
	// isReworded is set if it changed the entry's text.
	isReworded bool
}

func eventOf(what view.UpdateKind, state string, note storage.Note) event {
	return event{what: what, state: state, at: note.At, by: note.By.ID}
}

// repeatable is [eventOf] for what can happen to an entry more than once.
func repeatable(what view.UpdateKind, state string, note storage.Note) event {
	return eventOf(what, state+" "+strconv.FormatInt(note.At.Unix(), 10), note)
}

// item is an entry in the news, with the most important of its events.
type item struct {
	event
	entry    storage.Entry
	replaces []storage.Entry
}

// finder finds the news in entries.
type finder struct {
	marks *Marks
	// now is in the zone whose days count.
	now time.Time
	// reader, if set, is not told of what they did themselves.
	reader chat.UserID
}

// itemsIn returns the entries that have news, the latest first, and adds a mark for each of their events.
func (f finder) itemsIn(entries []storage.Entry) (items []item) {
	for _, entry := range entries {
		it := item{entry: entry}
		for _, e := range f.eventsOf(entry) {
			if f.reader != "" && e.by == f.reader || !f.marks.tell(entryMark(entry, e.state)) {
				continue
			}
			if it.what == 0 {
				it.event = e
			} else if it.what != view.Made { // A new entry is told as it is now.
				it.isReworded = it.isReworded || e.isReworded
			}
		}
		if it.what != 0 {
			items = append(items, it)
		}
	}
	slices.SortFunc(items, func(a, b item) int { return cmp.Or(b.at.Compare(a.at), cmp.Compare(b.entry.ID, a.entry.ID)) })
	return joinReplaced(items)
}

// eventsOf returns what has happened to an entry in the period, the most important first.
func (f finder) eventsOf(entry storage.Entry) (events []event) {
	if entry.Preference {
		return nil
	}
	statement, stated := entry.Latest(storage.Stated)
	if !stated {
		statement = entry.Wording()
	}
	made := eventOf(view.Made, "made", statement)
	if entry.Kind == storage.Problem {
		made.state = "open"
	}
	change, changed := f.lastStatusChange(entry)
	isStanding := !changed || change.what == view.Reopened
	if changed && f.covers(entry, change) {
		events = append(events, change)
		f.marks.add(entryMark(entry, made.state)) // That is old news from now on, also if it stands again.
	} else if isStanding {
		events = append(events, made)
	}
	if isStanding {
		events = append(events, changesOf(entry, statement)...)
	}
	return slices.DeleteFunc(events, func(e event) bool { return !f.covers(entry, e) })
}

// covers reports whether an event is late enough to be told. A schedule of format 1 has marks
// only for the events in wasAlwaysTold, so any other must also follow [storage.Digest.Widened].
func (f finder) covers(entry storage.Entry, e event) bool {
	progress := f.marks.progress
	wasAlwaysTold := e.what == view.Made && (entry.Kind == storage.Decision || entry.Kind == storage.Problem) ||
		e.what == view.Replaced && entry.Kind == storage.Decision
	return e.at.After(progress.Since) && (wasAlwaysTold || e.at.After(progress.Widened))
}

// lastStatusChange returns the event by which an entry last stopped holding, or came to hold again.
func (f finder) lastStatusChange(entry storage.Entry) (_ event, found bool) {
	if entry.Lapsed(f.now.Format(time.DateOnly)) {
		until, _ := entry.Latest(storage.Limited)
		day, _ := time.ParseInLocation(time.DateOnly, until.Text, f.now.Location())
		return event{what: view.Lapsed, state: "lapsed " + until.Text, at: day}, true
	}
	switch note, _ := entry.Ending(); note.Act {
	case storage.Replaced:
		return eventOf(view.Replaced, "replaced", note), true
	case storage.Resolved:
		return repeatable(view.Resolved, "resolved", note), true
	case storage.Withdrawn:
		return repeatable(view.Withdrawn, "withdrawn", note), true
	case storage.Reopened:
		return repeatable(view.Reopened, "reopened", note), true
	default:
		return event{}, false
	}
}

// changesOf returns an entry's latest change of wording, and its latest of owner or date.
func changesOf(entry storage.Entry, statement storage.Note) (changes []event) {
	if wording := entry.Wording(); wording.Act != statement.Act {
		change := repeatable(view.Changed, "reworded", wording)
		change.isReworded = beforeRewording(entry).Wording().Text != wording.Text // A correction may be of the reason alone.
		changes = append(changes, change)
	}
	var latest storage.Note
	for _, note := range entry.Notes {
		// An end date is taken away only as part of a reopening.
		setsValue := note.Act == storage.Assigned || note.Act == storage.Scheduled || note.Act == storage.Limited && note.Text != ""
		if setsValue && note.At.After(statement.At) && !note.At.Before(latest.At) {
			latest = note
		}
	}
	if latest.Act != 0 {
		changes = append(changes, repeatable(view.Changed, "changed", latest))
	}
	return changes
}

// beforeRewording returns an entry without the note that has its present text.
func beforeRewording(entry storage.Entry) storage.Entry {
	wording := entry.Wording()
	entry.Notes = slices.DeleteFunc(slices.Clone(entry.Notes), func(note storage.Note) bool { return note.Act == wording.Act && note.At.Equal(wording.At) })
	return entry
}

// joinReplaced makes one item of an entry and those that it replaced, directly or not.
func joinReplaced(items []item) []item {
	places := make(map[storage.EntryID]int, len(items))
	for i, it := range items {
		places[it.entry.ID] = i
	}
	joined := map[storage.EntryID]bool{}
	for i, it := range items {
		last := i
		for steps := 0; items[last].what == view.Replaced && steps < len(items); steps++ { // bounded, in case a chain is a loop
			ending, _ := items[last].entry.Ending()
			next, found := places[ending.Successor]
			if !found {
				break
			}
			last = next
		}
		if joined[it.entry.ID] = last != i; last != i && len(items[last].replaces) < mostReplaced {
			items[last].replaces = append(items[last].replaces, it.entry)
		}
	}
	return slices.DeleteFunc(items, func(it item) bool { return joined[it.entry.ID] })
}

// deadline returns Overdue for a due date that has passed, DueSoon for one that comes by the
// next post, and otherwise zero. The date is YYYY-MM-DD or empty. State is as in [event].
func (f finder) deadline(day string) (what view.UpdateKind, state string) {
	switch {
	case day == "" || day > f.now.AddDate(0, 0, f.marks.progress.Days()).Format(time.DateOnly):
		return 0, ""
	case day < f.now.Format(time.DateOnly):
		return view.Overdue, "overdue " + day
	}
	return view.DueSoon, "due " + day
}
