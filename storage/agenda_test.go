package storage

import (
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
)

func sampleAgenda() Agenda {
	return Agenda{
		Platform: chat.Slack, User: ada.ID, LastReminder: 2,
		Reminders: []PersonalReminder{{Number: 2, Text: "water the plants", Link: "https://example.com/40", Set: minute(40), Due: minute(90)}},
		Brief:     Digest{Hour: 9, Next: minute(100), Since: minute(1), Told: []string{"D2 made"}},
		Offers:    []Offer{{Question: "40", Conversation: general.Main(), Commands: []string{"/memory done G1"}, Made: minute(42)}},
	}
}

func writeSampleAgenda(f *fixture) {
	succeeds(f.t, f.UpdateAgenda(chat.Slack, ada.ID, func(a *Agenda) { *a = sampleAgenda() }))
}

func TestAnAgendaIsOnePersonsAndGoesWhenItIsEmpty(t *testing.T) {
	f := newFixture(t)
	writeSampleAgenda(f)
	equal(t, "on their platform", must(f.Agendas(chat.Slack)), []Agenda{sampleAgenda()})
	equal(t, "on another", must(f.Agendas(chat.Discord)), nil)
	equal(t, "someone else's", must(f.Agenda(chat.Slack, ben.ID)), Agenda{Platform: chat.Slack, User: ben.ID})

	succeeds(t, f.UpdateAgenda(chat.Slack, ada.ID, func(a *Agenda) { *a = Agenda{} }))
	equal(t, "once it is empty", must(f.Agendas(chat.Slack)), nil)
}

func TestErasingAPersonTakesTheTextOfTheirAgenda(t *testing.T) {
	f := newFixture(t)
	writeSampleAgenda(f)
	want := sampleAgenda()
	must(f.EraseUser(chat.Slack, ada.ID, minute(41)))
	want.Reminders = []PersonalReminder{}
	equal(t, "after the reminder was set", must(f.Agenda(chat.Slack, ada.ID)), want)
	must(f.EraseUser(chat.Slack, ada.ID, minute(42)))
	want.Offers = []Offer{}
	equal(t, "after the offer was made", must(f.Agenda(chat.Slack, ada.ID)), want)
}

func TestCredentialsInAnAgendaAreMasked(t *testing.T) {
	f := newFixture(t)
	const text = "rotate postgres://app:hunter2hunter2@db.example.com/app"
	succeeds(t, f.UpdateAgenda(chat.Slack, ada.ID, func(a *Agenda) {
		a.Reminders, a.Offers = []PersonalReminder{{Text: text}}, []Offer{{Commands: []string{text}}}
	}))
	stored := must(f.Agenda(chat.Slack, ada.ID))
	for _, got := range []string{stored.Reminders[0].Text, stored.Offers[0].Commands[0]} {
		if !strings.HasPrefix(got, "rotate") || strings.Contains(got, "hunter2") {
			t.Errorf("stored %q", got)
		}
	}
}
