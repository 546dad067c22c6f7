package ledger

import (
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/storage"
)

// latestShown is how many entries [Ledger.Latest] returns.
const latestShown = 10

// Rebuild is one pass over a channel that is being derived again from its log.
// Outside a rebuild it is nil, and every method accepts a nil receiver.
//
// A rebuild starts by marking the channel's notes and summaries as outdated, in the
// store. Readers go on seeing them, but compaction acts as though they were gone. An
// outdated note is replaced when it is derived again, and the rest are dropped once
// the whole channel has been read.
type Rebuild struct {
	// origins says, for each message under an outdated summary, who wrote that summary.
	origins map[storage.Seq]storage.Origin
	// latest holds the entries that were last committed, newest first.
	latest []storage.EntryID
}

// ResumeRebuild returns a pass over a channel whose rebuild has been started.
func (l Ledger) ResumeRebuild(channel chat.ChannelID) (*Rebuild, error) {
	summaries, err := l.store.OutdatedSummaries(channel)
	r := &Rebuild{origins: map[storage.Seq]storage.Origin{}}
	for _, summary := range summaries {
		for _, seq := range summary.Covers {
			r.origins[seq] = summary.Origin
		}
	}
	return r, err
}

// View returns a copy of an entry as compaction sees it: in a rebuild, without its outdated notes.
func (r *Rebuild) View(entry storage.Entry) storage.Entry {
	entry.Notes = slices.DeleteFunc(slices.Clone(entry.Notes), func(note storage.Note) bool { return r != nil && note.Outdated })
	return entry
}

// IsOutdated reports whether a message is under an outdated summary.
func (r *Rebuild) IsOutdated(message storage.Message) bool {
	if r == nil {
		return false
	}
	_, outdated := r.origins[message.Seq]
	return outdated
}

// Committed tells the rebuild of the entries of a commit.
func (r *Rebuild) Committed(entries []storage.Entry) {
	if r == nil {
		return
	}
	for _, entry := range entries {
		r.latest = sliceutil.Union([]storage.EntryID{entry.ID}, r.latest)
	}
	r.latest = r.latest[:min(len(r.latest), 2*latestShown)]
}

// SearchRebuilt is [Ledger.Search] for one channel. It leaves out the entries that a
// rebuild has not derived again yet.
func (l Ledger) SearchRebuilt(r *Rebuild, channel chat.ChannelID, terms termset.Set, limit int) ([]storage.Entry, error) {
	const step, widest = 4, 16
	for wanted := limit; ; wanted *= step {
		entries, err := l.Search(terms.Query(1), []chat.ChannelID{channel}, wanted)
		if err != nil || r == nil {
			return entries, err
		}
		exhausted := len(entries) < wanted || wanted >= widest*limit
		entries = slices.DeleteFunc(entries, func(entry storage.Entry) bool { return r.View(entry).Dormant() })
		if exhausted || len(entries) >= limit {
			return entries[:min(len(entries), limit)], nil
		}
	}
}

// Latest returns a channel's standing entries that changed last, and had not lapsed by a day. In
// a rebuild the store's newest are those that it has not reached, so it goes by its own commits.
func (l Ledger) Latest(r *Rebuild, channel chat.ChannelID, day string) ([]storage.Entry, error) {
	if r == nil {
		return l.allSeen(l.store.Entries(storage.EntryQuery{Channel: channel, Standing: true, Today: day, Limit: latestShown}))
	}
	var latest []storage.Entry
	for _, id := range r.latest {
		entry, err := l.Entry(id)
		if err != nil {
			return nil, err
		}
		if seen := r.View(entry); seen.Conversation.Channel == channel && seen.Standing() && !seen.Lapsed(day) && len(latest) < latestShown {
			latest = append(latest, entry)
		}
	}
	return latest, nil
}

// Outdated says what a rebuild would replace by compacting some messages.
type Outdated struct {
	Notes     bool // there are outdated notes from them
	ModelText bool // a model wrote one of those, or a summary over them
}

// OutdatedBy returns what compacting some messages would replace, which outside a rebuild is nothing.
func (l Ledger) OutdatedBy(r *Rebuild, span []storage.Message) (Outdated, error) {
	var outdated Outdated
	if r == nil {
		return outdated, nil
	}
	outdated.ModelText = slices.ContainsFunc(span, func(message storage.Message) bool { return r.origins[message.Seq] == storage.ByModel })
	entries, err := l.Citing(span...)
	for _, entry := range entries {
		for _, note := range entry.Notes {
			if isOutdatedFrom(note, span) {
				outdated.Notes = true
				outdated.ModelText = outdated.ModelText || note.Origin == storage.ByModel
			}
		}
	}
	return outdated, err
}

func isOutdatedFrom(note storage.Note, span []storage.Message) bool {
	return note.Outdated && messages.Index(span, note.Basis[0]) >= 0
}

// RenewOutdated makes the outdated notes from some messages current again, so that
// the rebuild does not drop them although it has now read those messages.
func (c *Changeset) RenewOutdated(span []storage.Message) error {
	stored, err := c.ledger.Citing(span...)
	for _, entry := range stored {
		if !slices.ContainsFunc(entry.Notes, func(note storage.Note) bool { return isOutdatedFrom(note, span) }) {
			continue
		}
		working := c.open(entry)
		if _, stated := c.outdatedStatement(working); stated && !working.Has(storage.Stated) &&
			slices.ContainsFunc(span, func(message storage.Message) bool { return message.ID == entry.Source }) {
			c.kept++
		}
		for _, notes := range [][]storage.Note{working.Notes, c.outdated[entry.ID]} {
			for i, note := range notes {
				notes[i].Outdated = note.Outdated && !isOutdatedFrom(note, span)
			}
		}
		c.renewed[entry.ID] = true
	}
	return err
}

// outdatedStatement returns the note that stated an entry before the rebuild.
func (c *Changeset) outdatedStatement(entry *storage.Entry) (storage.Note, bool) {
	return storage.Entry{Notes: c.outdated[entry.ID]}.Latest(storage.Stated)
}

// withOutdated returns a working copy as it is to be stored: together with those of
// its outdated notes that no new note replaces.
func (c *Changeset) withOutdated(entry storage.Entry) storage.Entry {
	remaining := slices.DeleteFunc(slices.Clone(c.outdated[entry.ID]), func(old storage.Note) bool {
		return slices.ContainsFunc(entry.Notes, func(note storage.Note) bool {
			sameSource := note.Source.Message == old.Source.Message
			onlyOne := note.Act == storage.Stated || note.Act == storage.Replaced || note.Act == storage.Resolved
			return note.Act == old.Act && (sameSource || onlyOne) || note.Act == storage.Stated && sameSource
		})
	})
	entry.Notes = append(remaining, entry.Notes...)
	return entry
}

// existingInRebuild returns the entry, of those from an operation's message, that
// the operation derives again, or nil. One that a person erased or corrected is found
// even if it is now read as another kind.
func (c *Changeset) existingInRebuild(earlier []*storage.Entry, op Operation) *storage.Entry {
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(entry *storage.Entry) bool { return entry.Has(storage.Stated) })
	restates := func(entry *storage.Entry, same func(storage.Note) bool) bool {
		statement, stated := c.outdatedStatement(entry)
		byPerson := slices.ContainsFunc(entry.Notes, func(note storage.Note) bool { return note.Origin == storage.ByPerson })
		return stated && (entry.Kind == op.Kind || byPerson) && same(statement)
	}
	for _, matches := range []func(*storage.Entry) bool{ // the surest first
		func(e *storage.Entry) bool {
			return restates(e, func(statement storage.Note) bool { return termset.SameWords(statement.Text, op.Text) })
		},
		func(e *storage.Entry) bool {
			return restates(e, func(statement storage.Note) bool { return c.isSameStatement(statement, op) })
		},
		func(e *storage.Entry) bool { return e.Forgotten },
		func(e *storage.Entry) bool {
			return e.Kind == op.Kind && (len(earlier) == 1 || len(c.outdated[e.ID]) == 0)
		},
	} {
		if at := slices.IndexFunc(earlier, matches); at >= 0 {
			return earlier[at]
		}
	}
	return nil
}
