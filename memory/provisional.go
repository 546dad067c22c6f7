package memory

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/storage"
)

// provisionalMessages is how many of the newest uncompacted messages are quoted from.
const provisionalMessages = 200

// provisional quotes the sure statements in the newest messages that are not compacted yet.
// It counts those that only a fuller level shows.
func (m *Memory) provisional(within scope.Scope, conversation chat.ConversationID, detail Detail, since time.Time, shows func(storage.Entry) bool) (views []Entry, omitted int, err error) {
	if !m.strategy.KeepsLedger() {
		return nil, 0, nil
	}
	pending, err := m.store.NewestPending(conversation, since, provisionalMessages)
	if err != nil {
		return nil, 0, err
	}
	derived, err := m.ledger.Citing(pending...)
	if err != nil {
		return nil, 0, err
	}
	pending = slices.DeleteFunc(pending, func(message storage.Message) bool {
		return slices.ContainsFunc(derived, func(entry storage.Entry) bool { return accountsFor(entry, message) })
	})
	shown := map[Kind]int{}
	for _, op := range slices.Concat(sliceutil.MapInHalves(pending, m.engine.Statements)...) {
		entry := op.Entry()
		entry.Notes = append(entry.Notes, op.Details...)
		if !shows(entry) || detail != DetailFull && shown[op.Kind] == limits[detail].entries[op.Kind] {
			omitted++
			continue
		}
		shown[op.Kind]++
		view := m.view(within, entry)
		view.ID, view.Provisional = "", true
		views = append(views, view)
	}
	return views, omitted, nil
}

// accountsFor reports whether the ledger has dealt with a message already.
func accountsFor(entry storage.Entry, message storage.Message) bool {
	return entry.Source == message.ID && (entry.Forgotten || !entry.Dormant()) || ledger.IsConfirmedBy(entry, message.ID)
}
