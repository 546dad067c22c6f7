package manual

import (
	"errors"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/invalid"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

var (
	// ErrNotTask means that an entry is neither a goal nor a problem.
	ErrNotTask = errors.New("the entry is no goal or problem")
	// ErrUnchanged means that an entry is already as an edit would make it.
	ErrUnchanged = errors.New("the entry is so already")
)

// Edit is a person's change to one entry.
type Edit struct {
	Entry string // its id, as typed
	// Act is Resolved, Reopened, Assigned, Scheduled or Corrected. Text and Owner are as in a note of that act.
	Act   storage.Act
	Text  string
	Owner chat.UserID
	By    chat.Author
	// DryRun has nothing stored.
	DryRun bool
}

// Edit changes an entry of the visible channels, and returns it as it then is. It returns
// the entry also with [ErrUnchanged], [ErrNotTask] and [ErrNotStanding].
//
// The change is a note that is later than all the entry's others. So it holds against the
// older messages that a model may yet read, and gives way to later ones.
func (e Editor) Edit(visible func(chat.ChannelID) bool, edit Edit) (entry storage.Entry, err error) {
	if edit.Text, err = checkEditText(edit); err != nil {
		return storage.Entry{}, err
	}
	if !edit.DryRun {
		return e.revise(visible, edit.Entry, func(entry *storage.Entry) ([]storage.Entry, error) { return nil, e.apply(entry, edit) })
	}
	if entry, err = e.Ledger.Find(edit.Entry, visible); err == nil {
		err = e.apply(&entry, edit)
	}
	return entry, err
}

func checkEditText(edit Edit) (string, error) {
	text := transcript.OneLine(edit.Text)
	switch edit.Act {
	case storage.Reopened:
		return "", nil
	case storage.Scheduled:
		if _, err := time.Parse(time.DateOnly, text); err != nil && text != "" {
			return "", invalid.Inputf("A date is written like 2026-03-01.")
		}
		return text, nil
	case storage.Resolved:
		if text == "" {
			return "", nil
		}
		return checkText(text)
	case storage.Assigned, storage.Corrected:
		return checkText(text)
	default:
		return "", errors.New("a person cannot make that kind of change")
	}
}

func (e Editor) apply(entry *storage.Entry, edit Edit) error {
	if edit.Act == storage.Corrected {
		return e.correct(entry, edit)
	}
	today := e.Clock.Today()
	if err := checkApplies(*entry, edit, ledger.StatusOn(*entry, today)); err != nil {
		return err
	}
	note := e.note(edit.Act, edit.By, edit.Text)
	note.Owner = edit.Owner
	if touched := entry.Touched(); !note.At.After(touched) { // The platform's clock may be ahead.
		note.At = touched.Add(time.Microsecond)
	}
	entry.Notes = append(entry.Notes, note)
	if edit.Act == storage.Reopened && entry.IsPastLimit(today) {
		note.Act = storage.Limited
		entry.Notes = append(entry.Notes, note)
	}
	return nil
}

// checkApplies says why an edit, other than a correction, cannot be made to an entry.
func checkApplies(entry storage.Entry, edit Edit, status ledger.Status) error {
	reopens := edit.Act == storage.Reopened
	switch {
	case !reopens && !ledger.IsResolvable(entry.Kind):
		return ErrNotTask
	case reopens && status == ledger.Standing, edit.Act == storage.Resolved && status == ledger.Resolved:
		return ErrUnchanged
	case status == ledger.Replaced, !reopens && status != ledger.Standing:
		return ErrNotStanding
	case edit.Act != storage.Assigned && edit.Act != storage.Scheduled:
		return nil
	}
	// A value that was only read from talk is set again, so that it rests on the person's word.
	latest, has := entry.Latest(edit.Act)
	if latest.Text == edit.Text && latest.Owner == edit.Owner && (!has || latest.Origin == storage.ByPerson) {
		return ErrUnchanged
	}
	return nil
}

// correct replaces an entry's text. A reason in the new text replaces all the old reasons,
// and a date the old date; otherwise they stay.
func (e Editor) correct(entry *storage.Entry, edit Edit) error {
	notes := e.notesFor(*entry, storage.Corrected, edit.By, edit.Text)
	if !slices.ContainsFunc(notes, func(note storage.Note) bool {
		return !slices.EqualFunc(ledger.Notes(*entry, note.Act), []storage.Note{note}, isSameNote)
	}) {
		return ErrUnchanged
	}
	entry.Notes = slices.DeleteFunc(entry.Notes, func(old storage.Note) bool {
		return slices.ContainsFunc(notes, func(note storage.Note) bool { return note.Act == old.Act })
	})
	entry.Notes = append(entry.Notes, notes...)
	return nil
}
