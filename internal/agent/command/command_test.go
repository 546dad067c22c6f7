package command

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/agent/periodic"
	"github.com/lorebot/lorebot/internal/test/fake/platformstub"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

var general, ana = platformstub.General, platformstub.Ana

// stub has a runner, in a channel that Lorebot has joined.
type stub struct {
	*platformstub.Stub
	runner *Runner
}

func onStub(t *testing.T, test func(*stub)) {
	t.Helper()
	platformstub.Test(t, func(s *platformstub.Stub) {
		s.Connect()
		if err := s.Store.UpdateRoutine(general, func(r *storage.Routine) { r.Joined = time.Now() }); err != nil {
			t.Fatal(err)
		}
		test(&stub{s, New(Config{
			Store: s.Store, Memory: platformstub.Must(memory.New(s.Store, memory.Options{})),
			Access: access.NewPolicy(access.Rules{}, s.Store), Location: time.UTC, Log: slog.New(slog.DiscardHandler),
			Confirm: func(context.Context, chat.ChannelID) {}, Adapter: s,
		})})
	})
}

func (s *stub) command(text string) chat.Reply { return s.call(s.runner.Invoke, text) }
func (s *stub) press(action string) chat.Reply { return s.call(s.runner.Press, action) }

func (s *stub) call(run func(context.Context, Caller, string) error, text string) chat.Reply {
	var got replies
	if err := run(s.T.Context(), Caller{Conversation: general.Main(), User: ana, Responder: &got}, text); err != nil {
		s.T.Fatal(err)
	}
	return got[0]
}

func TestTheLongestNameSelectsTheCommand(t *testing.T) {
	for text, want := range map[string][2]string{
		"/memory forget D4":            {"/memory forget", "D4"},
		"/MEMORY\u00a0Forget  ME":      {"/memory forget me", ""},
		"/memory forget memo":          {"/memory forget", "memo"},
		"/memory remember two\n lines": {"/memory remember", "two\n lines"},
		"/memory":                      {"/memory", ""},
		"/memory frobnicate":           {"/memory", "frobnicate"},
	} {
		if found, arguments := newCommandTable().parse(text); [2]string{found.name, arguments} != want {
			t.Errorf("%q gives %q and %q, want %q", text, found.name, arguments, want)
		}
	}
}

// FuzzCommand checks that talk runs no command that writes, that a digest which
// is accepted has a time of day, and that a command comes back unchanged from a button.
func FuzzCommand(f *testing.F) {
	for _, seed := range []string{"/summary full since 3d", "/memory search a|b", "/memory forget me", "/memory digest weekly 17:30 UTC", "summary", "page|1||/summary", "\xff"} {
		f.Add(seed)
	}
	runner := New(Config{})
	f.Fuzz(func(t *testing.T, text string) {
		parseAction(text)
		if command, ok := (chat.Message{Text: text, Addressed: true}).Command(); ok {
			text = command
		} else if found, _ := runner.commands.parse(text); found.changes {
			t.Fatalf("%q is no command, yet would run %s", text, found.name)
		} else {
			return
		}
		first := runner.newRequest(Caller{}, text)
		if wanted, err := parseSchedule(first.arguments); err == nil {
			now := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
			next := periodic.NextTime(wanted, now)
			if next.Hour() != wanted.Hour || next.Minute() != wanted.Minute || !next.After(now) || next.After(now.AddDate(0, 0, map[bool]int{false: 1, true: 7}[wanted.Weekly])) {
				t.Fatalf("%q at %v schedules %v", text, now, next)
			}
		}
		pressed, ok := parseAction(first.button("", action{verb: share}).Action)
		again := runner.newRequest(Caller{}, pressed.command)
		if !ok || again.command.name != first.command.name || again.arguments != first.arguments {
			t.Fatalf("%q came back as %q", text, pressed.command)
		}
	})
}

// replies is a responder that keeps what it is given.
type replies []chat.Reply

func (r *replies) Respond(_ context.Context, reply chat.Reply) error {
	*r = append(*r, reply)
	return nil
}

func (r *replies) Replace(ctx context.Context, reply chat.Reply) error { return r.Respond(ctx, reply) }

func TestAnOldOrMalformedButtonChangesNothing(t *testing.T) {
	onStub(t, func(s *stub) {
		s.Send(s.Message("hello"))
		offer := s.command("/memory forget me").Buttons[0].Action
		s.Pass(confirmWithin + time.Second)
		for _, action := range []string{offer, "", "page|0|ana|/memory pause", "share|0|ana|/memory remember this"} {
			if reply := s.press(action); !strings.Contains(reply.Markdown, "expired") {
				t.Errorf("%q got %q", action, reply.Markdown)
			}
		}
		s.WantLogged("hello")
	})
}

func TestACommandTooLongForAButtonGetsNone(t *testing.T) {
	onStub(t, func(s *stub) {
		s.Send(s.Message("the locker"))
		if reply := s.command("/memory search locker"); len(reply.Buttons) != 1 {
			t.Errorf("a short search got %+v", reply)
		}
		if reply := s.command("/memory search" + strings.Repeat(" locker", 20)); len(reply.Buttons) > 0 || !strings.Contains(reply.Markdown, "locker") {
			t.Errorf("a long search got %+v", reply)
		}
	})
}

func TestAChangeThatCannotBeAnnouncedIsShownToItsMaker(t *testing.T) {
	onStub(t, func(s *stub) {
		s.FailPosts(chat.ErrNoAccess)
		if got := s.command("/memory pause").Markdown; !strings.Contains(got, "could not post") || !strings.Contains(got, "Ana paused") {
			t.Errorf("got %q", got)
		}
	})
}

func TestAFailedCommandGetsOnePlainSentence(t *testing.T) {
	onStub(t, func(s *stub) {
		s.Store.Close()
		if got := s.command("/summary").Markdown; got != "Sorry, something went wrong, and I could not do that." {
			t.Errorf("got %q", got)
		}
	})
}

func TestAMistypedScheduleIsExplained(t *testing.T) {
	for arguments, want := range map[string]string{
		"hourly": "usage", "": "usage", "daily 25:00": "24-hour", "daily 9am": "24-hour",
		"daily 09:00 Mars/Olympus": "time zone", "daily Local": "time zone", "daily UTC 09:00": "After the time",
	} {
		if _, err := parseSchedule(arguments); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", arguments, err, want)
		}
	}
}

func TestADigestIsScheduledAsTypedAndTurnedOff(t *testing.T) {
	onStub(t, func(s *stub) {
		next := func() time.Time { return platformstub.Must(s.Store.Routine(general)).Digest.Next }
		for arguments, want := range map[string]time.Time{
			"daily":                   time.Date(2000, time.January, 1, 9, 0, 0, 0, time.UTC),
			"weekly 17:30 Asia/Tokyo": time.Date(2000, time.January, 3, 8, 30, 0, 0, time.UTC),
		} {
			if s.command("/memory digest " + arguments); !next().Equal(want) {
				t.Errorf("%q is due at %v, want %v", arguments, next(), want)
			}
		}
		if s.command("/memory digest off"); !next().IsZero() {
			t.Errorf("still due at %v", next())
		}
	})
}
