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

func (q ListQuery) covers(scope Scope, channel chat.ChannelID) bool {
	return scope.Contains(channel) && (q.Channels == nil || slices.Contains(q.Channels, channel))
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

// List returns entries from every channel of a scope. It reads all that the query selects
// before Skip and Limit apply, so over many channels a Since makes it much quicker.
func (m *Memory) List(scope Scope, q ListQuery) (Listing, error) {
	entries, err := m.Select(scope, q)
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Total: len(entries), Today: m.clock.Today()}
	slices.SortFunc(entries, func(a, b storage.Entry) int { return ledger.Compare(b, a) })
	entries = entries[min(max(q.Skip, 0), len(entries)):]
	if q.Limit > 0 {
		entries = entries[:min(q.Limit, len(entries))]
	}
	for _, channel := range scope.channels.IDs() {
		if !q.covers(scope, channel) {
			continue
		}
		counts, err := m.store.ChannelCounts(channel)
		if err != nil {
			return Listing{}, err
		}
		listing.Uncompacted += counts.Pending
	}
	listing.Entries, err = m.View(scope, entries...)
	return listing, err
}

// Select is [Memory.List] for a caller that chooses among many entries, and then has
// [Memory.View] show a few. It returns them as stored, in no order, and ignores Skip and Limit.
func (m *Memory) Select(scope Scope, q ListQuery) ([]storage.Entry, error) {
	channels := slices.DeleteFunc(scope.channels.IDs(), func(id chat.ChannelID) bool { return !q.covers(scope, id) })
	return m.ledger.Within(scope.Contains).Select(storage.EntrySelection{
		Channels: channels, Kinds: q.Kinds, Standing: q.Standing, Today: m.clock.Today(), Since: q.Since,
	})
}

// View returns entries that [Memory.Select] gave for the same scope, as people see them.
func (m *Memory) View(scope Scope, entries ...storage.Entry) ([]Entry, error) {
	return m.views(scope.channels, entries...)
}
