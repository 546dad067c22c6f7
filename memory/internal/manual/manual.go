// Package manual makes the changes that people ask for by command: adding, editing,
// erasing and overruling an entry.
//
// Their notes have no basis in the log, and so are primary data: no deletion of a
// message and no rebuild takes them away. A person can edit any entry that they may
// see, but erase or overrule only those of the channel that they are speaking in.
package manual

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/quoting"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/memory/internal/builtin"
	"github.com/lorebot/lorebot/memory/internal/invalid"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/roster"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/memory/internal/teamtime"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// longestEntry bounds what a person enters, in characters, so that it always fits a prompt.
const longestEntry = 500

// Editor changes the entries of one store.
type Editor struct {
	Store  *storage.Store
	Ledger ledger.Ledger
	Scopes scope.Resolver
	Clock  teamtime.Clock
}

// Remember adds an entry, and returns its id. Its kind is read from its wording, or
// from a label such as "decision:", and is otherwise a fact. If the person has just
// added the same one, that one's id is returned, so that a command can be run again.
func (e Editor) Remember(in chat.ConversationID, by chat.Author, text string) (storage.EntryID, error) {
	entry, err := e.Draft(in, by, text)
	if err != nil {
		return 0, err
	}
	if id, err := e.justAdded(entry); id != 0 || err != nil {
		return id, err
	}
	entry.ID = e.Store.NewEntryID()
	return entry.ID, e.Store.Commit(storage.Change{Entries: []storage.Entry{entry}})
}

// Draft returns the entry that [Editor.Remember] would add, without an id.
func (e Editor) Draft(in chat.ConversationID, by chat.Author, text string) (storage.Entry, error) {
	text, err := checkText(text)
	if err != nil {
		return storage.Entry{}, err
	}
	entry := storage.Entry{Kind: storage.Fact, Conversation: in}
	var read quoting.Statement
	if statements := quoting.Statements(text); len(statements) > 0 {
		read = statements[0]
		entry.Kind, entry.Preference = builtin.KindOf(read), read.Preference
	}
	label, rest, labelled := strings.Cut(text, ": ")
	if kind, preference := ledger.ParseKind(label); labelled && kind != 0 {
		entry.Kind, entry.Preference, text = kind, preference, rest
	}
	entry.Notes = e.notesFor(entry, storage.Stated, by, text)
	if owner, named := builtin.OwnerOf(read, by); named && entry.Kind == storage.Goal {
		note := e.note(storage.Assigned, by, owner.Name)
		note.At = entry.Time() // A later one would be a handover.
		note.Owner, err = e.identify(owner, in.Channel, by)
		entry.Notes = append(entry.Notes, note)
	}
	return entry, err
}

// identify returns an owner's id, or else that of the one person who goes by their name
// among a speaker and the people of a channel and of those linked with it.
func (e Editor) identify(owner chat.Author, in chat.ChannelID, speaker chat.Author) (chat.UserID, error) {
	if owner.ID != "" {
		return owner.ID, nil
	}
	linked, err := e.Scopes.Linked(in)
	if err != nil {
		return "", err
	}
	people, err := roster.Load(e.Store, linked.IDs(), speaker)
	return people.Identify(owner.Name), err
}

// justAdded returns the id of a recent entry that is the same as one, or zero.
func (e Editor) justAdded(entry storage.Entry) (storage.EntryID, error) {
	const recent = 20
	latest, err := e.Store.Entries(storage.EntryQuery{
		Channel: entry.Conversation.Channel, Only: &entry.Conversation, Kinds: []storage.Kind{entry.Kind}, Standing: true, Limit: recent,
	})
	for _, earlier := range latest {
		if slices.EqualFunc(earlier.Notes, entry.Notes, isSameNote) {
			return earlier.ID, nil
		}
	}
	return 0, err
}

// isSameNote reports whether one person has said the same twice.
func isSameNote(a, b storage.Note) bool {
	return a.Act == b.Act && a.Origin == b.Origin && a.By.ID == b.By.ID && a.Text == b.Text
}

// Forget erases the entry with a typed id for good, and returns what is left of it.
// The messages that stated it stay in the log.
func (e Editor) Forget(in chat.ChannelID, id string) (storage.Entry, error) {
	return e.revise(only(in), id, func(entry *storage.Entry) (more []storage.Entry, _ error) {
		// The other messages about it are marked too, or a rebuild would add it from one of them.
		for _, note := range ledger.OtherStatements(*entry) {
			more = append(more, storage.Entry{
				ID: e.Store.NewEntryID(), Kind: entry.Kind, Conversation: note.Source.Conversation, Source: note.Source.Message, Forgotten: true,
			})
		}
		entry.Forgotten, entry.Notes = true, nil
		return more, nil
	})
}

// revise changes a stored entry, starting again if a compaction changes it first.
// The change returns any other entries to store with it.
func (e Editor) revise(visible func(chat.ChannelID) bool, id string, change func(*storage.Entry) ([]storage.Entry, error)) (storage.Entry, error) {
	const mostAttempts = 5
	for attempt := 1; ; attempt++ {
		entry, err := e.Ledger.Find(id, visible)
		if err != nil {
			return storage.Entry{}, err
		}
		more, err := change(&entry)
		if err != nil {
			return entry, err
		}
		err = e.Store.Commit(storage.Change{Entries: append(more, entry)})
		if !errors.Is(err, storage.ErrStale) || attempt == mostAttempts {
			return entry, err
		}
	}
}

func only(in chat.ChannelID) func(chat.ChannelID) bool {
	return func(channel chat.ChannelID) bool { return channel == in }
}

// checkText returns a person's text on one line, unless it is empty or too long.
func checkText(text string) (string, error) {
	text = transcript.OneLine(text)
	if text == "" {
		return "", invalid.Inputf("The entry's text is missing.")
	}
	if length := utf8.RuneCountInString(text); length > longestEntry {
		return "", invalid.Inputf("An entry holds at most %d characters, and that has %d. Split it into several.", longestEntry, length)
	}
	return text, nil
}

// notesFor returns a person's text as notes for an entry: the wording, and the reason
// and the date if it gives them. Only a goal, or an entry that has a date, takes one.
func (e Editor) notesFor(entry storage.Entry, wording storage.Act, by chat.Author, text string) []storage.Note {
	var details []storage.Note
	if day, ok := when.Deadline(text, e.Clock.Now()); ok {
		switch {
		case entry.Kind == storage.Goal || entry.Has(storage.Scheduled):
			details = append(details, e.note(storage.Scheduled, by, e.Clock.Date(day)))
		case entry.Has(storage.Limited):
			details = append(details, e.note(storage.Limited, by, e.Clock.Date(day)))
		}
	}
	if claim, reason, ok := strings.Cut(text, " because "); ok {
		text = strings.TrimRight(claim, ",;")
		details = append(details, e.note(storage.Explained, by, reason))
	}
	return append([]storage.Note{e.note(wording, by, when.Anchor(text, e.Clock.Now()))}, details...)
}

func (e Editor) note(act storage.Act, by chat.Author, text string) storage.Note {
	return storage.Note{Act: act, Origin: storage.ByPerson, Text: secret.Mask(text), By: by, At: e.Clock.Now()}
}
