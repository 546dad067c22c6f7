package storage

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Agenda is what one person has asked Lorebot to do for them later. Only those who have
// asked for something have one. It is stored by field name, so fields may be added but not renamed.
type Agenda struct {
	Platform chat.Platform
	User     chat.UserID

	Reminders []PersonalReminder
	// LastReminder is the highest number that a reminder has had. None is used twice.
	LastReminder int
	// Brief is zero while they get none.
	Brief  Digest
	Offers []Offer
}

// PersonalReminder is a text that is to be sent to a person at a time.
type PersonalReminder struct {
	Number int
	Text   string
	// Link is the address of the message that asked for it, or empty.
	Link     string
	Set, Due time.Time
	// Tried is when it was first tried, or zero.
	Tried time.Time
	// Refused is set if it could not be sent, and will not be tried again.
	Refused bool
}

// Offer is some commands that a model proposed, which run only if the person confirms them.
type Offer struct {
	// Question is the message that the model was answering.
	Question chat.MessageID
	// Conversation is where the commands run.
	Conversation chat.ConversationID
	Commands     []string
	Made         time.Time
	// Basis is that of the answer which made it. Once any of that is gone, it must not be run.
	Basis Basis
	// Tried is when it was first accepted, or zero. It stays until all of it is done.
	Tried time.Time
}

func (a Agenda) isEmpty() bool {
	return len(a.Reminders)+a.LastReminder+len(a.Offers) == 0 && a.Brief.Next.IsZero()
}

// Agenda returns a person's agenda, which is empty at first.
func (s *Store) Agenda(platform chat.Platform, user chat.UserID) (Agenda, error) {
	return read(s, func(t *txn) Agenda { return t.agenda(personID{platform, user}) })
}

// Agendas returns those of a platform that are not empty, in no order.
func (s *Store) Agendas(platform chat.Platform) ([]Agenda, error) {
	return read(s, func(t *txn) (agendas []Agenda) {
		for k, value := range t.in(agendasBucket).Scan(nil) {
			if agenda := kv.Decode[Agenda](t.in(agendasBucket), k, value); agenda.Platform == platform {
				agendas = append(agendas, agenda)
			}
		}
		return agendas
	})
}

// UpdateAgenda changes a person's agenda atomically, and masks the credentials in it.
// The function must not call the store.
func (s *Store) UpdateAgenda(platform chat.Platform, user chat.UserID, update func(*Agenda)) error {
	return s.write(func(t *txn) { t.updateAgenda(personID{platform, user}, update) })
}

func (t *txn) agenda(id personID) Agenda {
	agenda, _ := kv.Load[Agenda](t.in(agendasBucket), t.personKey(id))
	agenda.Platform, agenda.User = id.platform, id.user
	return agenda
}

func (t *txn) updateAgenda(id personID, update func(*Agenda)) {
	agenda := t.agenda(id)
	if update(&agenda); agenda.isEmpty() {
		t.in(agendasBucket).Delete(t.personKey(id))
		return
	}
	for i, reminder := range agenda.Reminders {
		agenda.Reminders[i].Text = secret.Mask(reminder.Text)
	}
	for _, offer := range agenda.Offers {
		for i, command := range offer.Commands {
			offer.Commands[i] = secret.Mask(command)
		}
	}
	kv.Save(t.in(agendasBucket), t.personKey(id), agenda)
}

// eraseAgenda removes the text that a person gave up to a time. Their brief holds none, and goes on.
func (t *txn) eraseAgenda(id personID, upTo time.Time) {
	t.updateAgenda(id, func(agenda *Agenda) {
		agenda.Reminders = slices.DeleteFunc(agenda.Reminders, func(r PersonalReminder) bool { return !r.Set.After(upTo) })
		agenda.Offers = slices.DeleteFunc(agenda.Offers, func(o Offer) bool { return !o.Made.After(upTo) })
	})
}
