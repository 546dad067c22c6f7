package storage

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// EntryID identifies a ledger entry. Ids are never reused.
type EntryID uint64

// Kind is the section of the ledger that an entry belongs to. It prints as a word, and
// is a number in JSON and in the file.
type Kind uint8

// The kinds, in the order that they are shown. Their values are part of the
// file format.
const (
	Goal Kind = iota + 1
	Decision
	Constraint
	Problem
	TechStack
	Fact
)

// String returns the kind as a word, such as "decision".
func (k Kind) String() string {
	names := [...]string{Goal: "goal", Decision: "decision", Constraint: "constraint", Problem: "problem", TechStack: "tech stack", Fact: "fact"}
	if k == 0 || int(k) >= len(names) {
		return "Kind(" + strconv.Itoa(int(k)) + ")"
	}
	return names[k]
}

// Origin says who wrote a note or a summary.
type Origin uint8

// The origins. Their values are part of the file format.
const (
	ByModel   Origin = iota + 1
	ByQuoting        // the built-in engine
	ByPerson
)

// Act is what a note does to its entry.
type Act uint8

// The acts. Their values are part of the file format.
const (
	Stated    Act = iota + 1 // Text is the entry
	Explained                // Text is its reason
	Assigned                 // Text is its owner's name, and Owner their id
	Scheduled                // Text is its due date, as YYYY-MM-DD, or empty if it was put off without one
	Confirmed                // it was said again
	Resolved                 // the goal is done, or the problem solved; Text is any outcome
	Replaced                 // Successor takes its place
	Corrected                // Text is a person's wording, which is shown in place of Stated

	Proposed        // By proposed it
	Agreed          // By agreed to it, or people did by the Reaction
	Reworded        // Text is shown in place of Stated, unless a person has corrected it
	Limited         // Text is the day on which it lapses, as YYYY-MM-DD, or empty if it no longer does
	Withdrawn       // it was lifted or dropped, and nothing takes its place
	Reopened        // it stands again, after it was resolved or withdrawn
	ChangeExplained // Text is the reason for the change that the message About made
)

// Citation points at the words that a note rests on.
type Citation struct {
	Conversation chat.ConversationID
	Message      chat.MessageID
	Quote        string
}

// Note is one thing that is known about an entry, and where it is known from.
type Note struct {
	Act       Act
	Origin    Origin
	Text      string
	Successor EntryID
	// Owner is empty if an [Assigned] note has only a name. See also [ErasedOwner].
	Owner chat.UserID
	// About is the source of the note that a [ChangeExplained] one explains.
	About chat.MessageID
	// Reaction is set if the note rests on a reaction to its source, and names that.
	Reaction string
	// By and At are the author and time of the source message, or of the
	// person's change.
	By chat.Author
	At time.Time
	// Source is zero for a person's note.
	Source Citation
	// Basis lists the versions of the messages that the note derives from, its
	// source first. If one is deleted or edited, the note is withdrawn. A note that a
	// person made, or whose basis is empty because its source expired, is primary
	// data: it cannot be derived again, and so survives a rebuild.
	Basis []Seq
	// Outdated marks a note that an unfinished rebuild is to replace. See [Store.StartRebuild].
	Outdated bool
}

// RestsOnReactionTo reports whether the note goes if its Reaction to a message does.
func (n Note) RestsOnReactionTo(message chat.MessageRef) bool {
	return n.Reaction != "" && n.Source.Message == message.ID && n.Source.Conversation.Channel == message.Channel
}

// derived reports whether a note is not primary data.
func (n Note) derived() bool { return len(n.Basis) > 0 && n.Origin != ByPerson }

// Entry is a line of the ledger, kept as the notes that make it up, so that
// deleting a message takes back exactly what that message contributed.
type Entry struct {
	ID           EntryID
	Kind         Kind
	Conversation chat.ConversationID
	// Source is the message that first stated the entry. It outlives the notes,
	// so that an entry that is derived again gets its id and corrections back.
	Source chat.MessageID
	// Revision counts the entry's writes. It is zero for one not yet stored.
	Revision uint64
	// Preference marks a wish about how Lorebot should answer.
	Preference bool
	// Forgotten marks an entry that a person erased. It has no notes, and is not
	// derived again.
	Forgotten bool
	Notes     []Note
	// Links holds the notes that come from other channels, which no method but [Entry.Within]
	// looks at. The store's indexes count them all, as in whether an entry is standing.
	Links []Note
}

// Latest returns the most recent note of an act, by the time it was said.
func (e Entry) Latest(act Act) (latest Note, found bool) {
	for _, note := range e.Notes {
		if note.Act == act && (!found || !note.At.Before(latest.At)) {
			latest, found = note, true
		}
	}
	return latest, found
}

// Has reports whether the entry has a note of an act.
func (e Entry) Has(act Act) bool {
	return slices.ContainsFunc(e.Notes, func(note Note) bool { return note.Act == act })
}

// Dormant reports whether the entry has no text: it was forgotten, or what
// stated it was withdrawn.
func (e Entry) Dormant() bool { return !e.Has(Stated) && !e.Has(Corrected) }

// Standing reports whether the entry is in force: it has text, and no [Entry.Ending].
// It may still have lapsed, which depends on the day: see [Entry.Lapsed].
func (e Entry) Standing() bool {
	_, ended := e.Ending()
	return !e.Dormant() && !ended
}

// Label returns the entry's id as people and models see it: its kind's initial and its number, such as "D12".
func (e Entry) Label() string {
	return strings.ToUpper(e.Kind.String()[:1]) + strconv.FormatUint(uint64(e.ID), 10)
}

// Lapsed reports whether the entry would stand, but held only until a day that has come
// by today, which is given as YYYY-MM-DD.
func (e Entry) Lapsed(today string) bool { return e.IsPastLimit(today) && e.Standing() }

// IsPastLimit reports whether the entry held only until a day that has come by today,
// whether or not something else has ended it.
func (e Entry) IsPastLimit(today string) bool {
	until, _ := e.Latest(Limited)
	return until.Text != "" && until.Text <= today
}

// Ending returns the note that ended the entry: one that replaced it, or else one that
// resolved or withdrew it, unless it was reopened later.
func (e Entry) Ending() (ending Note, ended bool) {
	if replaced, ok := e.Latest(Replaced); ok {
		return replaced, true
	}
	for _, note := range e.Notes {
		if note.Act.setsStatus() && (ending.Act == 0 || !note.At.Before(ending.At)) {
			ending = note
		}
	}
	return ending, ending.Act == Resolved || ending.Act == Withdrawn
}

func (a Act) setsStatus() bool {
	return a == Replaced || a == Resolved || a == Withdrawn || a == Reopened
}

// isChange reports whether a [ChangeExplained] note can explain one of this act.
func (a Act) isChange() bool {
	return a.setsStatus() || a == Assigned || a == Scheduled || a == Limited || a == Reworded
}

// Wording returns the note that holds the entry's text.
func (e Entry) Wording() Note {
	for _, act := range []Act{Corrected, Reworded} {
		if note, ok := e.Latest(act); ok {
			return note
		}
	}
	statement, _ := e.Latest(Stated)
	return statement
}

// Time returns when the entry was first said.
func (e Entry) Time() time.Time {
	if statement, ok := e.Latest(Stated); ok {
		return statement.At
	}
	return e.Wording().At
}

// Touched returns the time of the entry's latest note.
func (e Entry) Touched() (latest time.Time) {
	for _, note := range e.Notes {
		if note.At.After(latest) {
			latest = note.At
		}
	}
	return latest
}
