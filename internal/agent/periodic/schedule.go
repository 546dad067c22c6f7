package periodic

import (
	"time"

	"github.com/lorebot/lorebot/storage"
)

// furthest is further ahead than a correct clock schedules any post.
const furthest = 15 * 24 * time.Hour

// Start returns a schedule with the frequency and time of the one wanted, from now on and
// in now's zone. It goes on from the old one, which may be zero.
func Start(wanted, old storage.Digest, now time.Time) storage.Digest {
	wanted.Next, wanted.Since = NextTime(wanted, now), now.AddDate(0, 0, -wanted.Days())
	wanted.Widened = wanted.Since
	if !old.Next.IsZero() { // a new time neither repeats news nor skips any
		old = repair(old, now)
		wanted.Since, wanted.Widened, wanted.Told = old.Since, old.Widened, old.Told
	}
	return wanted
}

// repair fills in what a schedule of format 1 lacks, and resets the times that lie in the future.
func repair(schedule storage.Digest, now time.Time) storage.Digest {
	const longAgo = -30 // days
	if schedule.Widened.IsZero() {
		schedule.Widened = schedule.Next.AddDate(0, 0, -schedule.Days()) // when the last post was due
	}
	if schedule.Since.After(now) { // it was set by a clock that ran ahead
		schedule.Since = now.AddDate(0, 0, longAgo)
	}
	if schedule.Widened.After(now) {
		schedule.Widened = now.AddDate(0, 0, -schedule.Days())
	}
	return schedule
}

// IsDue reports whether a schedule is on, and its time has come or was set by a wrong clock.
func IsDue(schedule storage.Digest) bool {
	wait := time.Until(schedule.Next)
	return !schedule.Next.IsZero() && (wait <= 0 || wait >= furthest)
}

// Zone returns the time zone that a schedule names, if this machine knows it, or else the usual one.
func Zone(schedule storage.Digest, usual *time.Location) *time.Location {
	if zone, err := time.LoadLocation(schedule.Zone); err == nil && schedule.Zone != "" {
		return zone
	}
	return usual
}

// NextTime returns the first time of a schedule after now, in now's zone. Each
// day has exactly one, also when its clocks skip that time or show it twice,
// which is why this is not a cron schedule.
func NextTime(schedule storage.Digest, now time.Time) time.Time {
	for day := now.Day(); ; day++ {
		on := func(hour, minute int) time.Time {
			return time.Date(now.Year(), now.Month(), day, hour, minute, 0, 0, now.Location())
		}
		noon, at := on(12, 0), on(schedule.Hour, schedule.Minute)
		if at.Day() != noon.Day() && at.Before(noon) { // the day began after a gap at midnight
			_, at = at.ZoneBounds()
		}
		if at.After(now) && (!schedule.Weekly || noon.Weekday() == time.Monday) {
			return at
		}
	}
}
