package ledger

import (
	"math"
	"slices"

	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/storage"
)

// mostOfOneAct bounds an entry's reasons, and those who agreed, however long it is discussed.
const mostOfOneAct = 20

// Amend adds details to an entry. A later reason joins the first and never displaces it,
// and a detail that a person has corrected does not come back.
func (c *Changeset) Amend(entry *storage.Entry, details []storage.Note) {
	before := *entry // The details of one operation do not repeat each other.
	for _, detail := range details {
		if !c.knows(before, detail) && len(Notes(*entry, detail.Act)) < mostNotes(detail.Act) {
			c.addNote(entry, detail)
		}
	}
}

func mostNotes(act storage.Act) int {
	switch act {
	case storage.Proposed:
		return 1
	case storage.Explained, storage.Agreed:
		return mostOfOneAct
	default:
		return math.MaxInt // The latest of a change is the one that holds, so none can be refused.
	}
}

// knows reports whether a detail would add nothing to an entry.
func (c *Changeset) knows(entry storage.Entry, detail storage.Note) bool {
	if latest, has := entry.Latest(detail.Act); has && setsValue(detail) && sameValue(latest, detail) {
		return true
	}
	terms := c.ledger.terms
	return slices.ContainsFunc(Notes(entry, detail.Act), func(note storage.Note) bool {
		switch {
		case note.Origin == storage.ByPerson && detail.At.Before(note.At):
			return true
		case detail.Act == storage.Explained || detail.Act == storage.ChangeExplained:
			return note.About == detail.About &&
				(note.Text == detail.Text || note.Source == detail.Source || terms.Of(detail.Text).Within(terms.Of(note.Text)) > 0.5)
		case detail.Act == storage.Agreed:
			return note.By.ID == detail.By.ID && note.Reaction == detail.Reaction
		}
		return note.Source.Message == detail.Source.Message
	})
}

// setsValue reports whether a note gives something of which an entry has only one at a time.
func setsValue(note storage.Note) bool {
	return note.Act == storage.Assigned || note.Act == storage.Scheduled || note.Act == storage.Limited
}

// change applies an Amend, a Reword or a Postpone.
func (c *Changeset) change(entry *storage.Entry, op Operation) {
	details := op.Details
	if op.Action == Postpone && !slices.ContainsFunc(details, func(note storage.Note) bool { return note.Act == storage.Scheduled }) {
		details = append(slices.Clip(details), op.Note(storage.Scheduled, ""))
	}
	if op.Action == Reword && !termset.SameWords(entry.Wording().Text, op.Text) {
		details = append(slices.Clip(details), op.noteOfText(storage.Reworded))
	}
	if op.Action == Postpone || slices.ContainsFunc(details, func(note storage.Note) bool { return changesValue(*entry, note) }) {
		details = asDetailsOfChange(op, details)
	}
	c.Amend(entry, details)
}

// changesValue reports whether a note gives another text, owner or date than an entry had until then.
func changesValue(entry storage.Entry, note storage.Note) bool {
	entry.Notes = slices.DeleteFunc(slices.Clone(entry.Notes), func(old storage.Note) bool {
		return old.At.After(note.At) || old.Source.Message == note.Source.Message && old.Source.Message != entry.Source
	})
	previous, _ := entry.Latest(note.Act)
	return note.Act == storage.Reworded || setsValue(note) && !sameValue(previous, note)
}

// asDetailsOfChange returns an operation's details as those of a change. The reason for
// a change is not the reason for the entry, nor did those who agreed agree to the entry.
func asDetailsOfChange(op Operation, details []storage.Note) (ofChange []storage.Note) {
	for _, note := range details {
		if note.Act == storage.Proposed || note.Act == storage.Agreed {
			continue
		}
		if note.Act == storage.Explained {
			note.Act, note.About = storage.ChangeExplained, op.Source.ID
			note.Basis = sliceutil.Union(note.Basis, []storage.Seq{op.Source.Seq})
		}
		ofChange = append(ofChange, note)
	}
	return ofChange
}

// Resolve closes an entry, unless it has ended already.
func (c *Changeset) Resolve(entry *storage.Entry, op Operation) { c.end(entry, op, storage.Resolved) }

func (c *Changeset) end(entry *storage.Entry, op Operation, act storage.Act) {
	if entry.Standing() {
		c.setStatus(entry, op, act)
	}
}

// reopen makes an entry stand again if it was resolved, was withdrawn or had lapsed by then.
func (c *Changeset) reopen(entry *storage.Entry, op Operation) {
	if entry.Dormant() || entry.Has(storage.Replaced) || op.findsStanding(*entry) {
		return
	}
	if c.setStatus(entry, op, storage.Reopened); entry.IsPastLimit(op.Day) {
		c.Amend(entry, []storage.Note{op.Note(storage.Limited, "")})
	}
}

func (c *Changeset) setStatus(entry *storage.Entry, op Operation, act storage.Act) {
	c.Amend(entry, append([]storage.Note{op.noteOfText(act)}, asDetailsOfChange(op, op.Details)...))
}
