package memory

import (
	"errors"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// ErrNotStanding means that an entry has been replaced or resolved already.
var ErrNotStanding = errors.New("the entry no longer stands")

// Overrule records a person's word that a proposal has been taken up. It returns
// the new entry, which replaces the one with the given id. That must be of the
// channel that the person is speaking in.
func (m *Memory) Overrule(in chat.ConversationID, by chat.Author, id string, proposal chat.MessageID) (Entry, error) {
	scope, err := m.ownScope(in.Channel)
	if err != nil {
		return Entry{}, err
	}
	old, err := m.entryIn(scope, id)
	if err != nil {
		return Entry{}, err
	}
	if !binds(old) {
		return Entry{}, ErrNotStanding
	}
	logged, err := m.lookUp(in.Channel, proposal)
	if err != nil {
		return Entry{}, err
	}
	// The proposal's words are its author's, and go when that message does. The
	// first note is the person's own, and is then what remains.
	entry := storage.Entry{ID: m.store.NewEntryID(), Kind: old.Kind, Conversation: in}
	entry.Notes = []storage.Note{m.manualNote(storage.Stated, by, label(old)+" no longer holds.")}
	for _, message := range logged {
		entry.Notes = append(entry.Notes, m.adoption(by, message)...)
	}
	replaced := m.manualNote(storage.Replaced, by, "")
	replaced.Successor = entry.ID
	old.Notes = append(old.Notes, replaced)
	if err := m.store.Commit(storage.Change{Entries: []storage.Entry{entry, old}}); err != nil {
		return Entry{}, err
	}
	return m.stored(entry)
}

// adoption returns the notes that quote a proposal, and its reason if it gives one.
func (m *Memory) adoption(by chat.Author, proposal storage.Message) []storage.Note {
	claim, reason, argued := strings.Cut(oneLine(clip(proposal.Text, watchTokens)), " because ")
	note := func(act storage.Act, text, quote string) storage.Note {
		note := m.manualNote(act, by, text)
		note.Source = storage.Citation{Conversation: proposal.Conversation, Message: proposal.ID, Quote: quote}
		note.Basis = []storage.Seq{proposal.Seq}
		return note
	}
	notes := []storage.Note{note(storage.Stated, "Agreed: “"+strings.TrimRight(claim, ",;")+"”", claim)}
	if argued {
		notes = append(notes, note(storage.Explained, reason, reason))
	}
	return notes
}
