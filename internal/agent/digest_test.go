package agent

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const aDay = 24 * time.Hour

// scheduleDigest starts the bot and types the command, at midnight on Saturday 1 January 2000.
func (s *stub) scheduleDigest(arguments string) {
	s.start()
	s.send(s.mention("/memory digest " + arguments))
}

func (s *stub) compactNow() {
	must(must(memory.New(s.store, memory.Options{})).Compact(s.t.Context(), memory.Job{}))
}

func (s *stub) state(text string) {
	s.send(s.message(text))
	s.compactNow()
}

// wantDigests checks that there is one digest for each text, which holds it.
func (s *stub) wantDigests(want ...string) []string {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	var digests []string
	for _, key := range slices.Sorted(maps.Keys(s.posts)) {
		if strings.HasPrefix(key, "digest") {
			digests = append(digests, s.posts[key])
		}
	}
	if !slices.EqualFunc(digests, want, strings.Contains) {
		s.t.Fatalf("the digests are %q, want ones with %q", digests, want)
	}
	return digests
}

func TestADigestComesAtItsTimeInItsZoneUntilTurnedOff(t *testing.T) {
	onStub(t, func(s *stub) {
		s.scheduleDigest("weekly 17:30 Asia/Tokyo")
		s.state("We decided to use Postgres because it has row locks.")
		s.pass(2*aDay + 8*time.Hour + 28*time.Minute)
		s.wantDigests()
		s.pass(3 * time.Minute)
		s.wantDigests("Weekly digest, Monday 3 Jan 2000")

		s.state("We decided to use Stripe for payments because it is cheap.")
		s.send(s.mention("/memory digest off"))
		s.pass(8 * aDay)
		s.wantDigests("Postgres")
	})
}

func TestWhatIsCompactedAfterADigestComesInTheNext(t *testing.T) {
	onStub(t, func(s *stub) {
		s.scheduleDigest("daily")
		s.state("We decided to use Postgres because it has row locks.")
		s.send(s.message("We decided to use Stripe for payments because it is cheap."))
		old := s.message("We decided to use Jira for tickets because sales has it.")
		old.Message.Time = old.Message.Time.AddDate(-1, 0, 0)
		s.pass(aDay)
		s.send(old)
		s.compactNow()
		s.pass(2 * aDay)
		if second := s.wantDigests("Postgres", "Stripe")[1]; strings.Contains(second, "Postgres") || strings.Contains(second, "Jira") {
			t.Errorf("old news in %q", second)
		}
	})
}

func TestAGoalIsNewsWhenItFallsDueAndWhenItIsOverdue(t *testing.T) {
	onStub(t, func(s *stub) {
		s.scheduleDigest("daily")
		s.state("I will write the migration guide by 2000-01-04.")
		s.pass(8 * aDay)
		s.wantDigests("Monday 3 Jan 2000**\n\n**DUE SOON", "Wednesday 5 Jan 2000**\n\n**OVERDUE")
	})
}

func TestDigestsMissedWhileDownOrRefusedComeAsOne(t *testing.T) {
	for _, failure := range []error{errors.New("outage"), chat.ErrNoAccess} {
		onStub(t, func(s *stub) {
			s.scheduleDigest("daily")
			s.state("We decided to use Postgres because it has row locks.")
			s.stop()
			s.pass(50 * aDay)
			s.failPosts(failure)
			s.start()
			s.wantDigests()
			s.failPosts(nil)
			s.pass(2 * aDay)
			s.wantDigests("Postgres")
		})
	}
}

func TestAClockThatWasWrongNeitherRepeatsNorStopsDigests(t *testing.T) {
	for _, shift := range []time.Duration{-aDay, 365 * aDay} {
		onStub(t, func(s *stub) {
			s.scheduleDigest("daily")
			s.state("We decided to use Postgres because it has row locks.")
			s.pass(10 * time.Hour)
			if err := s.store.UpdateRoutine(general, func(r *storage.Routine) { r.Digest.Next = r.Digest.Next.Add(shift) }); err != nil {
				t.Fatal(err)
			}
			s.pass(time.Hour)
			s.state("We decided to use Stripe for payments because it is cheap.")
			s.pass(aDay)
			s.wantDigests("Postgres", "Stripe")
		})
	}
}

func TestEachDayHasOneDigestWhateverItsClocksDo(t *testing.T) {
	for _, name := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe"} {
		zone := must(time.LoadLocation(name))
		for _, hour := range []int{0, 1, 2, 9, 23} {
			now := time.Date(2025, time.December, 31, 23, 59, 0, 0, zone)
			for day := 1; day <= 365; day++ {
				now = nextDigest(storage.Digest{Hour: hour, Minute: 30}, now)
				if now.YearDay() != day || now.Hour() < hour-1 || now.Hour() > hour+1 {
					t.Fatalf("%s at %d:30: digest %d is due at %s", name, hour, day, now)
				}
			}
		}
	}
}

func TestAMistypedScheduleIsExplained(t *testing.T) {
	for arguments, want := range map[string]string{
		"hourly": "usage", "": "usage", "daily 25:00": "24-hour", "daily 9am": "24-hour",
		"daily 09:00 Mars/Olympus": "time zone", "daily Local": "time zone", "daily UTC 09:00": "After the time",
	} {
		if _, err := parseDigest(arguments); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", arguments, err, want)
		}
	}
}
