package brief

import (
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/periodic"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/storage"
)

// Enable sets a person's brief to the frequency, time and zone of the one given,
// and returns when the first is due, in that zone.
func Enable(store *storage.Store, platform chat.Platform, account person.Account, wanted storage.Digest) (first time.Time, err error) {
	now := time.Now().In(periodic.Zone(wanted, account.Zone))
	wanted.OwnZone = account.Zone.String()
	err = store.UpdateAgenda(platform, account.ID, func(agenda *storage.Agenda) {
		agenda.Brief = periodic.Start(wanted, agenda.Brief, now)
		first = agenda.Brief.Next
	})
	return first, err
}

// Disable turns a person's brief off, and reports whether it was on.
func Disable(store *storage.Store, platform chat.Platform, user chat.UserID) (wasOn bool, err error) {
	err = store.UpdateAgenda(platform, user, func(agenda *storage.Agenda) {
		wasOn, agenda.Brief = !agenda.Brief.Next.IsZero(), storage.Digest{}
	})
	return wasOn, err
}
