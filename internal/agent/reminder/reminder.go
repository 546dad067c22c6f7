// Package reminder sends people a DM with a text of their own, at the time that they chose.
//
// A reminder is in its person's agenda until it has been posted. It is marked as tried
// first and posted under a key, so that it comes once whenever the process is killed.
// One that falls due while Lorebot is down comes late, and says so.
package reminder

import (
	"errors"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage"
)

// MostWaiting is how many reminders one person may have.
const MostWaiting = 50

// ErrTooMany means that a person has [MostWaiting] reminders.
var ErrTooMany = errors.New("too many reminders")

// Set stores a reminder, and returns it with its number. If the same one is there
// already, that is returned, so that a command can be run again.
func Set(store *storage.Store, platform chat.Platform, user chat.UserID, wanted storage.PersonalReminder) (storage.PersonalReminder, error) {
	wanted.Text = secret.Mask(wanted.Text)
	err := store.UpdateAgenda(platform, user, func(agenda *storage.Agenda) {
		same := slices.IndexFunc(agenda.Reminders, func(r storage.PersonalReminder) bool { return r.Text == wanted.Text && r.Due.Equal(wanted.Due) })
		switch {
		case same >= 0:
			wanted.Number = agenda.Reminders[same].Number
		case len(agenda.Reminders) < MostWaiting:
			agenda.LastReminder++
			wanted.Number = agenda.LastReminder
			agenda.Reminders = append(agenda.Reminders, wanted)
			slices.SortStableFunc(agenda.Reminders, func(a, b storage.PersonalReminder) int { return a.Due.Compare(b.Due) })
		}
	})
	if err == nil && wanted.Number == 0 {
		err = ErrTooMany
	}
	return wanted, err
}

// Cancel removes a reminder, and reports whether it was there.
func Cancel(store *storage.Store, platform chat.Platform, user chat.UserID, number int) (found bool, err error) {
	err = store.UpdateAgenda(platform, user, func(agenda *storage.Agenda) {
		agenda.Reminders = slices.DeleteFunc(agenda.Reminders, func(r storage.PersonalReminder) bool {
			found = found || r.Number == number
			return r.Number == number
		})
	})
	return found, err
}
