package memory

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/storage"
)

// ListQuery selects entries for [Memory.List]. Its zero value selects all.
type ListQuery struct {
	Channels []chat.ChannelID // nil for all those of the scope
	Kinds    []Kind           // nil for all
	Standing bool             // only those in force
	Since    time.Time        // only those that changed after it
	Skip     int              // how many of the newest to pass over
	Limit    int              // zero for no limit
}

func (q ListQuery) selects(entry storage.Entry, today string) bool {
	return (q.Kinds == nil || slices.Contains(q.Kinds, entry.Kind)) && entry.Touched().After(q.Since) &&
		(!q.Standing || ledger.StatusOn(entry, today) == ledger.Standing)
}

// Listing is a stretch of the ledgers of some channels.
type Listing struct {
	// Entries are ordered by when they were first said, newest first.
	Entries []Entry
	// Total counts the selected entries, before Skip and Limit.
	Total int
	// Uncompacted counts the messages that the ledgers do not reflect yet.
	Uncompacted int
	// Today is the team's date, as YYYY-MM-DD, by which entries have lapsed or are overdue.
	Today string
}

// List returns entries from every channel of a scope.
func (m *Memory) List(scope Scope, q ListQuery) (Listing, error) {
	var entries []storage.Entry
	today := m.clock.Today()
	listed := scope.channels.Narrow(func(c storage.Channel) bool { return q.Channels == nil || slices.Contains(q.Channels, c.ID) })
	for _, channel := range listed.IDs() {
		own, err := m.store.Entries(storage.EntryQuery{Channel: channel, Kinds: q.Kinds, Standing: q.Standing, Today: today, Since: q.Since})
		if err != nil {
			return Listing{}, err
		}
		// The store's indexes count the links that this reader cannot see, so linked entries are judged here.
		linked, _, err := m.ledger.Within(scope.Contains).Linked(channel)
		if err != nil {
			return Listing{}, err
		}
		entries = append(entries, slices.DeleteFunc(own, func(entry storage.Entry) bool { return len(entry.Links) > 0 })...)
		entries = append(entries, slices.DeleteFunc(linked, func(entry storage.Entry) bool { return !q.selects(entry, today) })...)
	}
	listing := Listing{Total: len(entries), Today: today}
	slices.SortFunc(entries, func(a, b storage.Entry) int { return ledger.Compare(b, a) })
	entries = entries[min(max(q.Skip, 0), len(entries)):]
	if q.Limit > 0 {
		entries = entries[:min(q.Limit, len(entries))]
	}
	waiting, err := m.store.Waiting(true)
	if err != nil {
		return Listing{}, err
	}
	for _, conversation := range waiting {
		if listed.Contains(conversation.ID.Channel) {
			listing.Uncompacted += conversation.Pending
		}
	}
	listing.Entries, err = m.views(scope.channels, entries...)
	return listing, err
}
