package view

import (
	"time"

	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/storage"
)

// lateAfter is the delay from which a reminder says when it was due.
const lateAfter = 10 * time.Minute

// Moment spells a time in its zone, and names that, as in "Fri 6 Mar 2026 at 09:00 (Europe/Berlin)".
func Moment(at time.Time) string {
	return at.Format("Mon "+dayLayout+" at 15:04") + " (" + markdown.Escape(at.Location().String()) + ")"
}

// DueReminder is the DM that reminds a person, whose zone is that of now.
func DueReminder(reminder storage.PersonalReminder, now time.Time) string {
	text := "**Reminder:** " + markdown.Escape(reminder.Text)
	if reminder.Link != "" {
		text += " — " + markdown.Link("where you asked", reminder.Link)
	}
	if now.Sub(reminder.Due) > lateAfter {
		text += "\n\n*Sorry, this was due on " + Moment(reminder.Due.In(now.Location())) + ".*"
	}
	return text
}
