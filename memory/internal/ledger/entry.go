package ledger

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/storage"
)

// Kinds returns every kind, in the order that they are shown.
func Kinds() []storage.Kind {
	return []storage.Kind{storage.Goal, storage.Decision, storage.Constraint, storage.Problem, storage.TechStack, storage.Fact}
}

var kindNames = map[storage.Kind]struct{ heading, singular string }{
	storage.Goal:       {"GOALS", "goal"},
	storage.Decision:   {"DECISIONS", "decision"},
	storage.Constraint: {"CONSTRAINTS", "constraint"},
	storage.Problem:    {"PROBLEMS", "problem"},
	storage.TechStack:  {"TECH_STACK", "tech"},
	storage.Fact:       {"FACTS", "fact"},
}

// PreferenceName is what prompts and people call a fact about how Lorebot should answer.
const PreferenceName = "preference"

// Heading returns the name of a kind's section, such as "DECISIONS".
func Heading(kind storage.Kind) string { return kindNames[kind].heading }

// KindName returns a kind as prompts spell it, such as "decision".
func KindName(kind storage.Kind) string { return kindNames[kind].singular }

// ParseKind reads a kind's name, in any case. The kind is zero if there is no such name.
func ParseKind(name string) (kind storage.Kind, preference bool) {
	switch name = strings.ToLower(name); name {
	case PreferenceName:
		return storage.Fact, true
	case "tech_stack":
		return storage.TechStack, false
	}
	for kind, names := range kindNames {
		if names.singular == name {
			return kind, false
		}
	}
	return 0, false
}

// IsResolvable reports whether entries of a kind stay open until they are resolved.
func IsResolvable(kind storage.Kind) bool { return kind == storage.Goal || kind == storage.Problem }

// HasLabel reports whether a typed id, in any case and with or without brackets, is an entry's.
func HasLabel(entry storage.Entry, typed string) bool {
	return strings.EqualFold(strings.Join(termset.Words(typed), ""), entry.Label())
}

// Compare orders entries by when they were first said.
func Compare(a, b storage.Entry) int {
	return cmp.Or(a.Time().Compare(b.Time()), cmp.Compare(a.Source, b.Source), cmp.Compare(a.ID, b.ID))
}

// Contains reports whether a list has the entry with an id.
func Contains(entries []storage.Entry, id storage.EntryID) bool {
	return slices.ContainsFunc(entries, func(entry storage.Entry) bool { return entry.ID == id })
}

// Notes returns an entry's notes of one act, oldest first.
func Notes(entry storage.Entry, act storage.Act) []storage.Note {
	notes := slices.DeleteFunc(slices.Clone(entry.Notes), func(note storage.Note) bool { return note.Act != act })
	slices.SortStableFunc(notes, func(a, b storage.Note) int { return a.At.Compare(b.At) })
	return notes
}

// Statement returns the note that says who first stated an entry, and where. If that
// message is gone, it is the correction that keeps the entry alive.
func Statement(entry storage.Entry) storage.Note {
	if statement, ok := entry.Latest(storage.Stated); ok {
		return statement
	}
	return entry.Wording()
}

// Reason returns all the reasons given for an entry, the first one first.
func Reason(entry storage.Entry) string { return joinTexts(Notes(entry, storage.Explained)) }

// NotesExplaining returns the notes of the reasons for the change that a message made to an entry.
func NotesExplaining(entry storage.Entry, change chat.MessageID) []storage.Note {
	return slices.DeleteFunc(Notes(entry, storage.ChangeExplained), func(note storage.Note) bool { return note.About != change })
}

// joinTexts joins the texts of some notes. A reason with two quotes is two notes with one text.
func joinTexts(notes []storage.Note) string {
	var texts []string
	for _, note := range notes {
		texts = sliceutil.Union(texts, []string{note.Text})
	}
	for i := range max(len(texts)-1, 0) {
		texts[i] = strings.TrimSuffix(texts[i], ".")
	}
	return strings.Join(texts, "; ")
}

// OtherStatements returns a note for each other message than its source from which an entry
// could be derived again: those that state it, agree to it, reopen it, or give its owner or date.
func OtherStatements(entry storage.Entry) (notes []storage.Note) {
	listed := map[chat.MessageID]bool{entry.Source: true, "": true} // A person's own note cites none.
	for _, note := range entry.Notes {
		if (states(note) || setsValue(note) || note.Act == storage.Agreed || note.Act == storage.Reopened) && !listed[note.Source.Message] {
			notes, listed[note.Source.Message] = append(notes, note), true
		}
	}
	return notes
}

// IsConfirmedBy reports whether a message is on record as saying an entry again.
func IsConfirmedBy(entry storage.Entry, message chat.MessageID) bool {
	return slices.ContainsFunc(entry.Notes, func(note storage.Note) bool {
		return note.Act == storage.Confirmed && note.Source.Message == message
	})
}

// WordingAt returns an entry's text as it stood at a time. A message from before a
// correction is compared with the old wording, so that it cannot undo the correction.
func WordingAt(entry storage.Entry, at time.Time) string {
	if statement, ok := entry.Latest(storage.Stated); ok && at.Before(entry.Wording().At) {
		return statement.Text
	}
	return entry.Wording().Text
}
