package brief

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/test/fake/platformstub"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const (
	aDay     = 24 * time.Hour
	postgres = "We decided to use Postgres because it has row locks."
	stripe   = "We decided to use Stripe for payments because it is cheap."
)

var (
	general = platformstub.General
	quiet   = chat.ChannelID{Platform: general.Platform, ID: "quiet"}
	ben     = chat.Author{ID: "ben", Name: "Ben"}
)

// state is what the platform says of Ben, and how often it was asked.
type state struct {
	zone       string
	isGone     bool
	catchingUp chat.ChannelID
	lookUps    int
}

// stub runs a sender, for whom Ben has asked for a brief at 09:00 each day.
type stub struct {
	*platformstub.Stub
	people *person.Directory
	sender *Sender

	mu    sync.Mutex
	state state
}

func (s *stub) with(change func(*state)) state {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.state)
	return s.state
}

func (s *stub) Account(context.Context, chat.UserID) (chat.Account, error) {
	now := s.with(func(st *state) { st.lookUps++ })
	if now.isGone {
		return chat.Account{}, chat.ErrNoAccess
	}
	return chat.Account{Author: ben, Zone: now.zone}, nil
}

func (*stub) Access(_ context.Context, _ chat.UserID, _ chat.ChannelID, channels []chat.ChannelID) (chat.Access, error) {
	return chat.Access{Readable: channels}, nil
}

func (*stub) OpenDM(context.Context, chat.UserID) (chat.ConversationID, error) {
	return chat.ChannelID{Platform: general.Platform, ID: "dm"}.Main(), nil
}

func onStub(t *testing.T, zone string, test func(*stub)) {
	t.Helper()
	platformstub.Test(t, func(platform *platformstub.Stub) {
		s := &stub{Stub: platform, state: state{zone: zone}}
		s.people = &person.Directory{
			Name: general.Platform, Platform: s, Store: s.Store, Memory: platformstub.Must(memory.New(s.Store, memory.Options{})),
			Access: access.NewPolicy(access.Rules{}, s.Store), Location: time.UTC,
		}
		s.sender = New(Config{
			Platform: general.Platform, People: s.people, Store: s.Store, Log: slog.New(slog.DiscardHandler), Post: s.Post, Size: s.PageSize(),
			RenameCommands: func(markdown string) string { return markdown }, Connected: func() bool { return true },
			CatchingUp: func(id chat.ChannelID) bool { return id == s.with(func(*state) {}).catchingUp },
		})
		for _, id := range []chat.ChannelID{general, quiet} {
			s.Send(chat.ChannelDescribed{Channel: chat.Channel{ID: id, Name: id.ID, Audience: chat.Audience{Visibility: chat.Public}}})
		}
		s.Start(s.sender.Run)
		platformstub.Must(Enable(s.Store, general.Platform, platformstub.Must(s.people.Account(t.Context(), ben.ID)), storage.Digest{Hour: 9}))
		test(s)
	})
}

func (s *stub) say(text string) {
	s.Send(s.Message(text))
	platformstub.Must(s.people.Memory.Compact(s.T.Context(), memory.Job{}))
}

// until lets time pass to a few minutes after an hour, in UTC, on a day of January.
func (s *stub) until(day, hour int) {
	s.Pass(time.Until(time.Date(2000, time.January, day, hour, 2, 0, 0, time.UTC)))
}

// want checks that there is one brief for each text, which holds it.
func (s *stub) want(texts ...string) {
	s.T.Helper()
	var briefs []string
	for _, key := range slices.Sorted(maps.Keys(s.Posts())) {
		briefs = append(briefs, s.Posts()[key])
	}
	if !slices.EqualFunc(briefs, texts, strings.Contains) {
		s.T.Fatalf("at %s the briefs are %q, want ones with %q", time.Now().UTC(), briefs, texts)
	}
}

func TestABriefFollowsItsPersonsZone(t *testing.T) {
	onStub(t, "Europe/Berlin", func(s *stub) {
		s.say(postgres)
		s.until(1, 7)
		s.want()
		s.until(1, 8)
		s.want("Postgres")

		s.with(func(st *state) { st.zone = "America/New_York" })
		s.say(stripe)
		s.until(2, 13)
		s.want("Postgres")
		s.until(2, 14)
		s.want("Postgres", "Stripe")

		// A move to the east is noticed too late for one brief.
		s.with(func(st *state) { st.zone = "Europe/Berlin" })
		s.say("We decided to use Jira for tickets because sales has it.")
		s.until(3, 14)
		s.say("We decided to use Figma for designs because clients have it.")
		s.until(4, 8)
		s.want("Postgres", "Stripe", "Jira", "Figma")
	})
}

func TestABriefTellsLateNewsOnceAndStoresLittle(t *testing.T) {
	onStub(t, "", func(s *stub) {
		s.Send(s.Message(postgres))
		s.until(1, 10)
		s.say("Good morning.")
		s.until(6, 0)
		s.say(stripe)
		s.until(9, 10)
		s.want("Postgres", "Stripe")
		if told := platformstub.Must(s.Store.Agenda(general.Platform, ben.ID)).Brief.Told; len(told) != 1 {
			t.Errorf("it keeps the marks %q", told)
		}
	})
}

func TestARefusedBriefWaitsForTheNextAndAFailedOneIsTriedAgain(t *testing.T) {
	onStub(t, "", func(s *stub) {
		s.say(postgres)
		s.FailPosts(chat.ErrNoAccess)
		s.until(5, 8)
		if tries := s.with(func(*state) {}).lookUps - 1; tries != 4 {
			t.Errorf("four days took %d tries", tries)
		}
		s.FailPosts(platformstub.ErrOutage)
		s.until(5, 10)
		s.FailPosts(nil)
		s.Pass(time.Minute)
		s.want("Postgres")
	})
}

func TestABriefEndsWhenItsPersonIsGone(t *testing.T) {
	onStub(t, "", func(s *stub) {
		s.say(postgres)
		s.with(func(st *state) { st.isGone = true })
		s.Pass(aDay)
		s.want()
		if agendas := platformstub.Must(s.Store.Agendas(general.Platform)); len(agendas) > 0 {
			t.Errorf("%+v is left", agendas)
		}
	})
}

func TestABriefWaitsForACatchUp(t *testing.T) {
	onStub(t, "", func(s *stub) {
		s.say(postgres)
		s.with(func(st *state) { st.catchingUp = general })
		s.until(1, 12)
		s.want()
		s.with(func(st *state) { st.catchingUp = quiet })
		s.sender.CaughtUp()
		s.Pass(0)
		s.want("Postgres")

		// One that has nothing to tell yet may have after its catch-up, which is not awaited for ever.
		s.say(stripe)
		before := s.with(func(*state) {}).lookUps
		s.until(2, 9)
		s.Pass(longestWait - 5*time.Minute)
		s.want("Postgres")
		if asked := s.with(func(*state) {}).lookUps - before; asked != 1 {
			t.Errorf("the platform was asked %d times during the wait", asked)
		}
		s.until(2, 10)
		s.want("Postgres", "Stripe")
	})
}
