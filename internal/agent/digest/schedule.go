package digest

import (
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/periodic"
	"github.com/lorebot/lorebot/internal/feature/news"
	"github.com/lorebot/lorebot/storage"
)

// Enable sets a channel's digest to the frequency, time and zone of the one given,
// and returns when the first is due, in that zone.
func Enable(store *storage.Store, channel chat.ChannelID, wanted storage.Digest, team *time.Location) (first time.Time, err error) {
	now := time.Now().In(periodic.Zone(wanted, team))
	err = store.UpdateRoutine(channel, func(routine *storage.Routine) {
		routine.Digest = periodic.Start(wanted, routine.Digest, now)
		first = routine.Digest.Next
	})
	return first, err
}

// Disable turns a channel's digest off, and reports whether it was on.
func Disable(store *storage.Store, channel chat.ChannelID) (wasOn bool, err error) {
	err = store.UpdateRoutine(channel, func(routine *storage.Routine) {
		wasOn, routine.Digest = !routine.Digest.Next.IsZero(), storage.Digest{}
	})
	return wasOn, err
}

// Preview returns what a channel's next digest would say if it were posted now, or "" if there
// is no news, and when it is due. If it is off, that time is zero, and the text is a first daily one's.
func Preview(reader news.Reader, channel chat.ChannelID, team *time.Location) (markdown string, due time.Time, err error) {
	routine, err := reader.Store.Routine(channel)
	if err != nil {
		return "", due, err
	}
	now := time.Now().In(periodic.Zone(routine.Digest, team))
	marks := news.NewMarks(periodic.Start(storage.Digest{Weekly: routine.Digest.Weekly}, routine.Digest, now))
	digest, err := reader.Digest(channel, marks, now)
	if marks.HasNews() {
		markdown = digest.Markdown()
	}
	return markdown, routine.Digest.Next.In(now.Location()), err
}
