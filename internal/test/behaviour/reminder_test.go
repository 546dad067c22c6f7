package behaviour

import (
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/storage"
)

func (w *world) reminders(user chat.UserID) []storage.PersonalReminder {
	return must(w.store.Agenda(w.Name(), user)).Reminders
}

// startWithAgenda restarts the bot with a person's agenda changed.
func (w *world) startWithAgenda(user chat.UserID, change func(*storage.Agenda)) {
	w.t.Helper()
	w.stop()
	store := must(storage.Open(w.path, storage.Options{}))
	w.check(store.UpdateAgenda(w.Name(), user, change))
	w.check(store.Close())
	w.start()
}

func firstIsDue(agenda *storage.Agenda) { agenda.Reminders[0].Due = time.Now().Add(-time.Hour) }

func (w *world) awaitNoReminders(user chat.UserID) {
	w.t.Helper()
	w.await("the reminder", func() bool { return len(w.reminders(user)) == 0 })
}

func TestAReminderComesByDMAtItsTime(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		due := time.Now().Add(2 * time.Second).Truncate(time.Second)
		w.wantIn(w.command(w.general, w.ana, "/memory remind "+due.Format(time.RFC3339)+" to ping @everyone about *the* lease").Text, "I will remind you by DM")
		w.awaitNoReminders(w.ana)
		if time.Now().Before(due) {
			w.t.Error("it came early")
		}
		sent := textOf(w.Posts(w.DM(w.ana)))
		w.wantIn(sent, "Reminder:", "everyone about", "the", "lease")
		w.wantNotIn(sent+textOf(w.Posts(w.general)), "Sorry", "I will remind")
	})
}

func TestAReminderIsSetInThePersonsOwnZone(t *testing.T) {
	onBoth(t, func(w *world) {
		w.options.Location = must(time.LoadLocation("Europe/Lisbon"))
		zone := w.options.Location
		if w.SetZone(w.ana, "Asia/Tokyo") {
			zone = must(time.LoadLocation("Asia/Tokyo"))
		}
		w.start()
		w.wantIn(w.command(w.general, w.ana, "/memory remind friday 3pm to call the bank").Text, "Fri ", "15:00", zone.String(), "call the bank")
		if due := w.reminders(w.ana)[0].Due.In(zone); due.Weekday() != time.Friday || due.Hour() != 15 {
			w.t.Errorf("it is due at %v", due)
		}
	})
}

func TestAReminderComesOnceWhereverTheBotIsKilled(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		w.command(w.general, w.ana, "/memory remind tomorrow to renew the lease")
		var before storage.Agenda
		w.startWithAgenda(w.ana, func(agenda *storage.Agenda) {
			firstIsDue(agenda)
			before = *agenda
		})
		w.awaitNoReminders(w.ana)
		w.wantIn(textOf(w.Posts(w.DM(w.ana))), "renew the lease", "this was due on")

		// The store is put back as a kill just after the post would have left it.
		w.startWithAgenda(w.ana, func(agenda *storage.Agenda) {
			*agenda = before
			agenda.Reminders[0].Tried = time.Now().Add(-time.Minute)
		})
		w.awaitNoReminders(w.ana)
		if posts := w.Posts(w.DM(w.ana)); len(posts) != 1 {
			w.t.Errorf("got %d reminders:\n%s", len(posts), textOf(posts))
		}
	})
}

func TestRemindersAreListedAndCancelledByTheirOwnerAlone(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		w.command(w.general, w.ana, "/memory remind in 3 days to see the dentist")
		w.command(w.general, w.ana, "/memory remind tomorrow to buy flowers")
		w.wantIn(w.command(w.general, w.ana, "/memory reminders").Text, "2", "buy flowers", "1", "see the dentist")
		w.wantIn(w.command(w.general, w.ben, "/memory reminders").Text, "You have no reminders")
		w.wantIn(w.command(w.general, w.ben, "/memory reminders cancel 1").Text, "no reminder with that number")
		w.typed(w.general, w.ana, "/memory reminders")
		w.wantNotIn(textOf(w.Posts(w.general)), "dentist")

		w.wantIn(w.command(w.general, w.ana, "/memory reminders cancel 1").Text, "is cancelled")
		w.wantNotIn(w.command(w.general, w.ana, "/memory reminders").Text, "dentist")
		w.press(w.command(w.general, w.ana, "/memory forget me"), w.ana, "Erase")
		w.wantIn(w.command(w.general, w.ana, "/memory reminders").Text, "You have no reminders")
	})
}

func TestAReminderThatCannotBeSetSaysWhy(t *testing.T) {
	onBoth(t, func(w *world) {
		w.options.Access.NoDMs = true
		w.start()
		for arguments, want := range map[string]string{
			"sometime to call":                        "I cannot tell when",
			"yesterday to call":                       "That time has passed",
			"tomorrow to " + strings.Repeat("é", 501): "at most 500 characters",
			"tomorrow to call":                        "not allowed to send you a DM",
		} {
			w.wantIn(w.command(w.general, w.ana, "/memory remind "+arguments).Text, want)
		}
		w.awaitNoReminders(w.ana)
	})
}

func TestAReminderDoesNotFollowSomeoneWhoHasLeft(t *testing.T) {
	onBoth(t, func(w *world) {
		dm := w.DM(w.ana)
		w.start()
		w.command(w.general, w.ana, "/memory remind tomorrow to renew the lease")
		w.whileStopped(func() { w.RemoveUser(w.ana) })
		w.startWithAgenda(w.ana, firstIsDue)
		w.awaitNoReminders(w.ana)
		w.wantNotIn(textOf(w.Posts(dm)), "lease")
	})
}

func TestAReminderThatIsRefusedStaysInTheList(t *testing.T) {
	t.Parallel()
	platform, _ := chatfake.NewDiscord()
	w := newWorld(t, platform)
	w.start()
	w.command(w.general, w.ana, "/memory remind tomorrow to renew the lease")
	w.CloseDMs(w.ana)
	w.startWithAgenda(w.ana, firstIsDue)
	w.await("the refusal", func() bool { return w.reminders(w.ana)[0].Refused })
	w.wantIn(w.command(w.general, w.ana, "/memory reminders").Text, "renew the lease", "Not delivered")
}

func TestAReminderStaysOutOfTheMemoryOfItsDM(t *testing.T) {
	onBoth(t, func(w *world) {
		board, dm := w.AddPrivateChannel("board", w.ana), w.DM(w.ana)
		w.useModel(says("I do not know."))
		w.start()
		w.command(board, w.ana, "/memory remind tomorrow to sign the Zanzibar lease")
		w.startWithAgenda(w.ana, firstIsDue)
		w.awaitNoReminders(w.ana)
		w.restart() // so that it is met in the DM's history too
		w.ask(dm, w.ana, "which lease should I sign?")
		w.wantIn(textOf(w.Posts(dm)), "Zanzibar")
		w.wantNotIn(w.lastPrompt(), "Zanzibar")
	})
}

func TestAReminderThatWasSentIsNotSetAgainByItsRerunCommand(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		typed := chat.Message{
			Conversation: w.general, Author: chat.Author{ID: w.ana, Name: "Ana"}, Addressed: true,
			Text: "/memory remind in 1 minute to stir the soup", Time: time.Now().Add(-5 * time.Minute).Truncate(time.Second),
		}
		// Twice, the store is as a kill before the command was closed would have left it. The
		// first run deletes its message, so the second needs another id.
		for range 2 {
			w.whileStopped(func() { typed.ID = w.SayAt(w.general, w.ana, "stand-in", typed.Time) })
			store := must(storage.Open(w.path, storage.Options{}))
			must(store.RecordCommand(chat.MessagePosted{Message: typed, AnswerIn: w.general}))
			w.check(store.Close())
			w.start()
			w.awaitNoAsks()
			w.awaitNoReminders(w.ana)
		}
		if posts := w.Posts(w.DM(w.ana)); len(posts) != 1 {
			w.t.Errorf("got %d reminders:\n%s", len(posts), textOf(posts))
		}
	})
}
