package digest

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/test/fake/platformstub"
	"github.com/lorebot/lorebot/internal/test/story"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

var general = platformstub.General

var daily = storage.Digest{Hour: 9}

// stub runs a poster.
type stub struct {
	*platformstub.Stub
	poster     *Poster
	catchingUp atomic.Bool
}

func onStub(t *testing.T, test func(*stub)) {
	t.Helper()
	platformstub.Test(t, func(s *platformstub.Stub) { test(&stub{Stub: s}) })
}

func (s *stub) start() {
	s.poster = New(Config{
		Platform: general.Platform, Store: s.Store, Memory: platformstub.Must(memory.New(s.Store, memory.Options{})),
		Access: access.NewPolicy(access.Rules{}, s.Store), Location: time.UTC, Log: slog.New(slog.DiscardHandler),
		Post: s.Post, RenameCommands: func(markdown string) string { return markdown },
		CatchingUp: func(chat.ChannelID) bool { return s.catchingUp.Load() },
	})
	s.Start(s.poster.Run)
	s.Connect()
	s.poster.CaughtUp(general)
	s.Pass(0)
}

func (s *stub) scheduleDigest(digest storage.Digest) {
	s.start()
	platformstub.Must(Enable(s.Store, general, digest, time.UTC))
}

const aDay = 24 * time.Hour

func (s *stub) compactNow() {
	platformstub.Must(platformstub.Must(memory.New(s.Store, memory.Options{})).Compact(s.T.Context(), memory.Job{}))
}

func (s *stub) state(text string) {
	s.Send(s.Message(text))
	s.compactNow()
}

// wantDigests checks that there is one digest for each text, which holds it.
func (s *stub) wantDigests(want ...string) []string {
	s.T.Helper()
	var digests []string
	for _, key := range slices.Sorted(maps.Keys(s.Posts())) {
		if strings.HasPrefix(key, "digest") {
			digests = append(digests, s.Posts()[key])
		}
	}
	if !slices.EqualFunc(digests, want, strings.Contains) {
		s.T.Fatalf("the digests are %q, want ones with %q", digests, want)
	}
	return digests
}

func TestADigestComesAtItsTimeInItsZoneUntilTurnedOff(t *testing.T) {
	onStub(t, func(s *stub) {
		s.scheduleDigest(storage.Digest{Weekly: true, Hour: 17, Minute: 30, Zone: "Asia/Tokyo"})
		s.state("We decided to use Postgres because it has row locks.")
		s.Pass(2*aDay + 8*time.Hour + 28*time.Minute)
		s.wantDigests()
		s.Pass(3 * time.Minute)
		s.wantDigests("Weekly digest, Monday 3 Jan 2000")

		s.state("We decided to use Stripe for payments because it is cheap.")
		platformstub.Must(Disable(s.Store, general))
		s.Pass(8 * aDay)
		s.wantDigests("Postgres")
	})
}

func TestWhatIsCompactedAfterADigestComesInTheNext(t *testing.T) {
	onStub(t, func(s *stub) {
		s.scheduleDigest(daily)
		s.state("We decided to use Postgres because it has row locks.")
		s.Send(s.Message("We decided to use Stripe for payments because it is cheap."))
		old := s.Message("We decided to use Jira for tickets because sales has it.")
		old.Message.Time = old.Message.Time.AddDate(-1, 0, 0)
		s.Pass(aDay)
		s.Send(old)
		s.compactNow()
		s.Pass(2 * aDay)
		if second := s.wantDigests("Postgres", "Stripe")[1]; strings.Contains(second, "Postgres") || strings.Contains(second, "Jira") {
			t.Errorf("old news in %q", second)
		}
	})
}

func TestAGoalIsNewsWhenItIsSetWhenItFallsDueAndWhenItIsOverdue(t *testing.T) {
	onStub(t, func(s *stub) {
		s.scheduleDigest(daily)
		s.state("I will write the migration guide by 2000-01-04.")
		s.Pass(8 * aDay)
		s.wantDigests("NEW GOALS", "Monday 3 Jan 2000**\n\n**DUE SOON", "Wednesday 5 Jan 2000**\n\n**OVERDUE")
	})
}

func TestDigestsMissedWhileDownOrRefusedComeAsOne(t *testing.T) {
	for _, failure := range []error{errors.New("outage"), chat.ErrNoAccess} {
		onStub(t, func(s *stub) {
			s.scheduleDigest(daily)
			s.state("We decided to use Postgres because it has row locks.")
			s.Stop()
			s.Pass(50 * aDay)
			s.FailPosts(failure)
			s.start()
			s.wantDigests()
			s.FailPosts(nil)
			s.Pass(2 * aDay)
			s.wantDigests("Postgres")
		})
	}
}

func TestAClockThatWasWrongNeitherRepeatsNorStopsDigests(t *testing.T) {
	for _, shift := range []time.Duration{-aDay, 365 * aDay} {
		onStub(t, func(s *stub) {
			s.scheduleDigest(daily)
			s.state("We decided to use Postgres because it has row locks.")
			s.Pass(10 * time.Hour)
			if err := s.Store.UpdateRoutine(general, func(r *storage.Routine) { r.Digest.Next = r.Digest.Next.Add(shift) }); err != nil {
				t.Fatal(err)
			}
			s.Pass(time.Hour)
			s.state("We decided to use Stripe for payments because it is cheap.")
			s.Pass(aDay)
			s.wantDigests("Postgres", "Stripe")
		})
	}
}

func TestADigestTurnedOnWhileTheClockRanAheadReportsNews(t *testing.T) {
	onStub(t, func(s *stub) {
		s.scheduleDigest(daily)
		if err := s.Store.UpdateRoutine(general, func(r *storage.Routine) {
			r.Digest.Next, r.Digest.Since = r.Digest.Next.Add(400*aDay), r.Digest.Since.Add(400*aDay)
		}); err != nil {
			t.Fatal(err)
		}
		s.state("We decided to use Postgres because it has row locks.")
		s.Pass(2 * aDay)
		s.wantDigests("Postgres")
	})
}

func TestADigestWaitsForItsChannelsCatchUp(t *testing.T) {
	onStub(t, func(s *stub) {
		s.scheduleDigest(daily)
		s.state("We decided to use Postgres because it has row locks.")
		s.catchingUp.Store(true)
		s.Pass(10 * time.Hour)
		s.wantDigests()
		s.catchingUp.Store(false)
		s.poster.CaughtUp(general)
		s.Pass(0)
		s.wantDigests("Postgres")
	})
}

func TestAnUpgradeBringsOnlyTheGoalsSetSinceTheLastDigest(t *testing.T) {
	onStub(t, func(s *stub) {
		s.start()
		s.state("We decided to use Postgres because it has row locks.")
		s.state("I will write the migration guide by 2000-03-01.")
		s.Pass(3 * aDay)
		s.state("We decided to use Stripe for payments because it is cheap.")
		s.Pass(10 * time.Hour)
		s.state("I will renew the certificates by 2000-03-02.")
		// As format 1 left it after this morning's digest, for which Stripe was compacted too late.
		old := storage.Digest{Hour: 9, Next: time.Date(2000, 1, 5, 9, 0, 0, 0, time.UTC), Since: time.Now().AddDate(0, 0, -30), Told: []string{"D1 made"}}
		if err := s.Store.UpdateRoutine(general, func(r *storage.Routine) { r.Digest = old }); err != nil {
			t.Fatal(err)
		}
		s.Pass(4 * aDay)
		digest := s.wantDigests("certificates")[0]
		story.WantText(t, digest, "Stripe")
		story.WantNoText(t, digest, "Postgres", "migration")
	})
}
