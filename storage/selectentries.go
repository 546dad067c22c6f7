package storage

import (
	"cmp"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// maxOfferedEntries is how many entries one selection offers to its Accept.
const maxOfferedEntries = 2000

// EntrySelection asks for entries of the given channels and their threads. Dormant ones
// are never selected.
type EntrySelection struct {
	Channels []chat.ChannelID
	Kinds    []Kind // nil for all
	Standing bool   // only standing entries
	// Today, as YYYY-MM-DD, makes Standing leave out the entries that have lapsed by then.
	Today string
	// Since, if set, leaves out the entries last Touched before it.
	Since time.Time
	// Accept, if set, is a last filter. It must not call the store. It is offered the 2,000
	// most recently Touched entries that pass the others, and the store looks no further.
	Accept func(Entry) bool
	// NoTotal lets the store stop offering entries once the page is full, at the price of an exact total.
	NoTotal bool

	Skip  int
	Limit int // zero for no limit
}

// EntryPage is a part of what an [EntrySelection] matches. Its total is as in [Page].
type EntryPage struct {
	Entries      []Entry
	Total        int
	TotalIsLeast bool
}

// SelectEntries returns a page of entries, the most recently Touched first. Without
// Accept it decodes only those that it returns.
func (s *Store) SelectEntries(q EntrySelection) (EntryPage, error) {
	return read(s, func(t *txn) EntryPage {
		var selected []dated[EntryID]
		for _, channel := range t.knownChannels(q.Channels) {
			// An EntryQuery's Since is exclusive.
			one := EntryQuery{Channel: channel.ID.id(), Kinds: q.Kinds, Standing: q.Standing, Today: q.Today, Since: q.Since.Add(-1)}
			for id, touched := range t.selectEntries(one) {
				selected = append(selected, dated[EntryID]{touched, id})
			}
		}
		sortNewestFirst(selected)
		if q.Accept == nil {
			p := newPager[dated[EntryID]](q.Skip, q.Limit)
			p.add(selected...)
			return EntryPage{Entries: convert(p.items, func(d dated[EntryID]) Entry { return t.publicEntry(d.id) }), Total: p.seen}
		}
		p := newPager[Entry](q.Skip, q.Limit)
		offered := 0
		for ; offered < min(len(selected), maxOfferedEntries) && (!q.NoTotal || !p.full()); offered++ {
			if entry := t.publicEntry(selected[offered].id); q.Accept(entry) {
				p.add(entry)
			}
		}
		return EntryPage{Entries: p.items, Total: p.seen, TotalIsLeast: offered < len(selected)}
	})
}

// dated is the id of a record, with the time by which an index lists it.
type dated[ID ~uint64] struct {
	at timestamp
	id ID
}

func sortNewestFirst[ID ~uint64](all []dated[ID]) { slices.SortFunc(all, compareNewestFirst) }

// compareNewestFirst puts the higher id first among equals.
func compareNewestFirst[ID ~uint64](a, b dated[ID]) int {
	if a.at != b.at {
		return cmp.Compare(b.at, a.at)
	}
	return cmp.Compare(b.id, a.id)
}
