package memory

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/storage"
)

// provisionalMessages is how many of the newest uncompacted messages are quoted from.
const provisionalMessages = 200

// provisional quotes the statements in the newest messages that are not compacted yet.
func (m *Memory) provisional(scope Scope, conversations []storage.Conversation, detail Detail, since time.Time) ([]Entry, error) {
	if m.options.Strategy != Ledger {
		return nil, nil
	}
	pending, err := m.newestPending(conversations, since)
	if err != nil {
		return nil, err
	}
	derived, err := m.store.EntriesFrom(refsOf(pending))
	if err != nil {
		return nil, err
	}
	var views []Entry
	shown := map[Kind]int{}
	for _, message := range pending {
		if slices.ContainsFunc(derived, func(entry storage.Entry) bool { return accountsFor(entry, message) }) {
			continue
		}
		for _, op := range m.quotedOperations(message) {
			if shown[op.kind]++; detail != DetailFull && shown[op.kind] > limits[detail].entries[op.kind] {
				continue
			}
			notes := append([]storage.Note{op.note(storage.Stated, op.text)}, op.details...)
			view := m.describe(scope, storage.Entry{Kind: op.kind, Conversation: message.Conversation, Notes: notes})
			view.ID, view.Provisional = "", true
			views = append(views, view)
		}
	}
	return views, nil
}

// accountsFor reports whether the ledger has dealt with a message already.
func accountsFor(entry storage.Entry, message storage.Message) bool {
	return entry.Source == message.ID && (entry.Forgotten || !entry.Dormant()) ||
		slices.ContainsFunc(notesOf(entry, storage.Confirmed), func(note storage.Note) bool { return note.Source.Message == message.ID })
}

// newestPending returns the newest uncompacted messages of some conversations, newest first.
func (m *Memory) newestPending(conversations []storage.Conversation, since time.Time) ([]storage.Message, error) {
	conversations = slices.DeleteFunc(slices.Clone(conversations), func(c storage.Conversation) bool {
		return c.Pending == 0 || !c.Last.After(since)
	})
	slices.SortFunc(conversations, func(a, b storage.Conversation) int { return b.Last.Compare(a.Last) })
	var newest []storage.Message
	for _, conversation := range conversations {
		if len(newest) == provisionalMessages && conversation.Last.Before(newest[len(newest)-1].Time) {
			break
		}
		pending, err := m.store.Pending(conversation.ID, storage.PendingQuery{Backlog: true, Limit: provisionalMessages, Newest: true})
		if err != nil {
			return nil, err
		}
		newest = append(newest, slices.DeleteFunc(pending, func(message storage.Message) bool { return !message.Time.After(since) })...)
		slices.SortFunc(newest, func(a, b storage.Message) int { return inLogOrder(b, a) })
		newest = newest[:min(len(newest), provisionalMessages)]
	}
	return newest, nil
}
