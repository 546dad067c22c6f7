package storage

import (
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Routine is what Lorebot keeps about its own work in a channel. It holds no
// chat text. It is stored by field name, so fields may be added but not renamed.
type Routine struct {
	// Greeted is set once Lorebot has said that it keeps notes.
	Greeted bool
	// CaughtUp is the time up to which the channel's history has been read.
	CaughtUp time.Time
	// Joined is when Lorebot began to listen there.
	Joined time.Time
	// Oldest is the time before which no history is read.
	Oldest time.Time
	// Backfilled is set once the history from Oldest to Joined has been read.
	// Until then, BackfillCursor is the platform's mark of the next page.
	Backfilled     bool
	BackfillCursor string

	// Watching is set while proposals are checked against the ledger.
	Watching bool
	// Reminders holds the latest reminder of each entry that was given here.
	Reminders map[EntryID]Reminder
	// Digest is zero while the channel gets none.
	Digest Digest
}

// Reminder is one occasion on which Lorebot pointed to an entry unasked.
type Reminder struct {
	At time.Time
	// Thread is the thread that the proposal was in, or else the proposal itself.
	Thread chat.MessageID
}

// Digest is the schedule of a channel's digest or a person's brief, and how far it has got.
type Digest struct {
	Weekly       bool
	Hour, Minute int
	// Zone is the name of a time zone, or empty for the team's.
	Zone string
	// Next is when the next one is due. Nothing said before Since is news.
	Next, Since time.Time
	// Told lists what earlier digests have reported: ids and states, never text.
	Told []string
	// Widened is when digests began to report more than decisions, open problems and due
	// dates. Told has nothing else from before then. It is zero in one of format 1.
	Widened time.Time
	// OwnZone is the zone that a person was in when their brief's Next was worked out.
	OwnZone string
	// Tried is when the one that is due was first tried, or zero, and Telling is
	// what Told becomes once it is posted.
	Tried   time.Time
	Telling []string
}

// Days returns how many days apart the posts are.
func (d Digest) Days() int {
	if d.Weekly {
		return 7
	}
	return 1
}

// Routine returns a channel's routine, which is zero at first.
func (s *Store) Routine(channel chat.ChannelID) (Routine, error) {
	return read(s, func(t *txn) Routine {
		routine, _ := kv.Load[Routine](t.in(routinesBucket), channelKey(t.channels.numbers[channel]))
		return routine
	})
}

// UpdateRoutine changes a channel's routine atomically. The function must not call the store.
func (s *Store) UpdateRoutine(channel chat.ChannelID, update func(*Routine)) error {
	return s.UpdateRoutines([]chat.ChannelID{channel}, update)
}

// UpdateRoutines is [Store.UpdateRoutine] for several channels, in one transaction.
func (s *Store) UpdateRoutines(channels []chat.ChannelID, update func(*Routine)) error {
	if len(channels) == 0 {
		return nil
	}
	return s.write(func(t *txn) {
		for _, channel := range channels {
			k := channelKey(t.ensureChannel(channel))
			routine, _ := kv.Load[Routine](t.in(routinesBucket), k)
			update(&routine)
			kv.Save(t.in(routinesBucket), k, routine)
		}
	})
}
