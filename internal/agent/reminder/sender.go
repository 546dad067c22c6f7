package reminder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/storage"
)

// longestSleep is how soon a failed post is tried again, and a change of the clock is noticed.
const longestSleep = time.Minute

// Config is what a [Sender] needs.
type Config struct {
	Platform chat.Platform
	// People is nil on a platform where nobody can set a reminder.
	People *person.Directory
	Store  *storage.Store
	Log    *slog.Logger
	Post   func(context.Context, chat.Post) error
}

// Sender sends the reminders of one platform.
type Sender struct {
	cfg  Config
	wake worker.Signal
}

// New returns a sender that does nothing until [Sender.Run] is called.
func New(cfg Config) *Sender { return &Sender{cfg, worker.NewSignal()} }

// Wake has the reminders looked at now, since one was set or the platform is back.
func (s *Sender) Wake() { s.wake.Send() }

// Run sends each reminder when it is due, until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	for sleep := longestSleep; s.wake.Wait(ctx, sleep); {
		sleep = time.Until(s.sendDue(ctx))
	}
}

// sendDue returns when to look again.
func (s *Sender) sendDue(ctx context.Context) (next time.Time) {
	next = time.Now().Add(longestSleep)
	agendas, err := s.cfg.Store.Agendas(s.cfg.Platform)
	worker.Warn(ctx, s.cfg.Log, "the reminders could not be read", err)
	for _, agenda := range agendas {
		for _, reminder := range agenda.Reminders {
			if reminder.Due.After(time.Now()) {
				next = worker.Earlier(next, reminder.Due)
			} else if !reminder.Refused {
				worker.Warn(ctx, s.cfg.Log, "a reminder was not sent", s.send(ctx, agenda.User, reminder), "user", agenda.User)
			}
		}
	}
	return next
}

// send posts a reminder and removes it. After an error that may pass, it stays as it is.
func (s *Sender) send(ctx context.Context, user chat.UserID, reminder storage.PersonalReminder) error {
	switch err := s.post(ctx, user, reminder); {
	case errors.Is(err, person.ErrNoDM) || errors.Is(err, chat.ErrNoAccess):
		_, failure := s.update(user, reminder, func(r *storage.PersonalReminder) { r.Refused = true })
		return errors.Join(err, failure)
	case err != nil && !errors.Is(err, person.ErrGone):
		return err
	}
	_, err := Cancel(s.cfg.Store, s.cfg.Platform, user, reminder.Number)
	return err
}

func (s *Sender) post(ctx context.Context, user chat.UserID, reminder storage.PersonalReminder) error {
	account, err := s.cfg.People.Account(ctx, user)
	if err != nil {
		return err
	}
	dm, err := s.cfg.People.DM(ctx, user)
	if err != nil {
		return err
	}
	waiting, err := s.update(user, reminder, func(r *storage.PersonalReminder) {
		if r.Tried.IsZero() {
			r.Tried = time.Now()
		}
	})
	if !waiting {
		return err
	}
	return s.cfg.Post(ctx, chat.Post{
		Conversation: dm,
		Reply:        chat.Reply{Markdown: view.DueReminder(reminder, time.Now().In(account.Zone))},
		Key:          fmt.Sprintf("reminder %s %d", user, reminder.Set.UnixMicro()),
		TriedSince:   reminder.Tried,
	})
}

// update changes a stored reminder, and reports whether it is still there.
func (s *Sender) update(user chat.UserID, reminder storage.PersonalReminder, change func(*storage.PersonalReminder)) (found bool, err error) {
	err = s.cfg.Store.UpdateAgenda(s.cfg.Platform, user, func(agenda *storage.Agenda) {
		for i := range agenda.Reminders {
			if agenda.Reminders[i].Number == reminder.Number {
				change(&agenda.Reminders[i])
				found = true
			}
		}
	})
	return found && err == nil, err
}
