package memory

import (
	"cmp"
	"errors"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/manual"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/storage"
)

// Remember adds a person's own entry to a conversation's ledger. Its kind is read
// from its wording, or from a label such as "decision:", and is otherwise a fact.
// If they have just added the same one, that is returned, so a command can be run again.
func (m *Memory) Remember(in chat.ConversationID, by chat.Author, text string) (Entry, error) {
	id, err := m.editor.Remember(in, by, text)
	return m.changedEntry(in.Channel, id, err)
}

// Draft returns the entry that [Memory.Remember] would add, without an id, and stores nothing.
func (m *Memory) Draft(in chat.ConversationID, by chat.Author, text string) (Entry, error) {
	entry, err := m.editor.Draft(in, by, text)
	if err != nil {
		return Entry{}, exportError(err)
	}
	draft := m.view(scope.Of(), entry)
	draft.ID = ""
	return draft, nil
}

// Correct replaces the text of an entry of the channel that a person is speaking
// in. A reason in the new text replaces all the old ones; otherwise they stay.
func (m *Memory) Correct(in chat.ConversationID, by chat.Author, id, text string) (Entry, error) {
	isHere := func(channel chat.ChannelID) bool { return channel == in.Channel }
	entry, err := m.editor.Edit(isHere, manual.Edit{Entry: id, Act: storage.Corrected, Text: text, By: by})
	if errors.Is(err, ErrUnchanged) {
		err = nil
	}
	return m.changedEntry(in.Channel, entry.ID, err)
}

// Edit is a person's change to one entry.
type Edit struct {
	Entry string // its id, such as "G4"
	// Act is [storage.Resolved], [storage.Reopened], [storage.Assigned], [storage.Scheduled]
	// or [storage.Corrected]. Text and Owner are as in a [storage.Note] of that act.
	Act   storage.Act
	Text  string
	Owner chat.UserID
	By    chat.Author
	// DryRun has nothing stored.
	DryRun bool
}

// Why an edit or an overrule is not made.
var (
	ErrUnchanged   = manual.ErrUnchanged   // the entry is so already
	ErrNotTask     = manual.ErrNotTask     // only a goal or a problem is done, assigned or due
	ErrNotStanding = manual.ErrNotStanding // the entry has ended or lapsed
)

// Edit changes an entry of a scope. The change survives a rebuild, and holds until later
// talk changes it. Edit returns the entry's conversation, and the entry as both the scope's
// reader and that conversation may see it. It does so also with the three errors above.
func (m *Memory) Edit(scope Scope, edit Edit) (Entry, chat.ConversationID, error) {
	entry, failure := m.editor.Edit(scope.Contains, manual.Edit(edit))
	if entry.ID == 0 {
		return Entry{}, chat.ConversationID{}, exportError(failure)
	}
	linked, err := m.scopes.Linked(entry.Conversation.Channel)
	if err != nil {
		return Entry{}, chat.ConversationID{}, err
	}
	views, err := m.views(linked.Narrow(func(c storage.Channel) bool { return scope.Contains(c.ID) }), entry)
	if err != nil {
		return Entry{}, chat.ConversationID{}, err
	}
	return views[0], entry.Conversation, failure
}

// Forget erases an entry of the channel that a person is speaking in, for good.
// The messages that stated it stay in the log.
func (m *Memory) Forget(in chat.ConversationID, by chat.Author, id string) error {
	entry, err := m.editor.Forget(in.Channel, id)
	if err == nil {
		m.options.Logger.Info("entry forgotten", "entry", entry.Label(), "user", by.ID)
	}
	return exportError(err)
}

// Overrule records a person's word that a proposal has been taken up. It returns
// the new entry, which replaces the one with the given id. That must be of the
// channel that the person is speaking in.
func (m *Memory) Overrule(in chat.ConversationID, by chat.Author, id string, proposal chat.MessageID) (Entry, error) {
	successor, err := m.editor.Overrule(in, by, id, proposal)
	return m.changedEntry(in.Channel, successor, err)
}

// changedEntry returns an entry as the store has it after a change, with credentials
// masked, unless the change failed.
func (m *Memory) changedEntry(in chat.ChannelID, id storage.EntryID, failure error) (Entry, error) {
	if failure != nil {
		return Entry{}, exportError(failure)
	}
	within, err := m.scopes.Linked(in)
	if err != nil {
		return Entry{}, err
	}
	entry, err := m.ledger.Entry(id)
	if err != nil || entry.Dormant() {
		return Entry{}, cmp.Or(err, ErrNoEntry)
	}
	views, err := m.views(within, entry)
	if err != nil {
		return Entry{}, err
	}
	return views[0], nil
}
