package agent

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/history"
	"github.com/lorebot/lorebot/internal/test/fake/platformstub"
	"github.com/lorebot/lorebot/memory"
)

func TestACommandThatDoesNotRunIsNotKeptAsTalk(t *testing.T) {
	const command = "/memory remember We decided to use port 8443"
	edited := func(posted chat.MessagePosted) chat.MessagePosted {
		posted.Message.Text, posted.Message.Addressed, posted.Message.Edited = command, true, time.Now()
		return chat.MessagePosted{Message: posted.Message}
	}
	for name, happen := range map[string]func(*stub){
		"from someone who is not served": func(s *stub) {
			s.options.Access.DenyUsers = []string{string(ana.ID)}
			s.start()
			s.Send(s.Mention(command))
		},
		"from long before joining": func(s *stub) {
			s.options.CatchUp.Backfill, s.options.CatchUp.StaleAfter = 2*history.MentionBeforeJoining, 0
			s.SetHistory(platformstub.Showing(s.Mention(command), edited(s.Mention("ready?"))))
			s.Pass(history.MentionBeforeJoining)
			s.start()
		},
		"made of talk by an edit": func(s *stub) {
			s.start()
			talk := s.Message("the port is 80")
			s.Send(talk)
			s.Send(edited(talk))
		},
		"made of talk by an edit that was missed": func(s *stub) {
			s.start()
			talk := s.Message("the port is 80")
			s.Send(talk)
			s.Stop()
			s.Pass(2 * time.Hour)
			s.SetHistory(platformstub.Showing(edited(talk)))
			s.start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			onStub(t, func(s *stub) {
				happen(s)
				s.WantLogged()
				if len(s.Posts()) > 0 {
					s.T.Errorf("posted %q", s.Posts())
				}
			})
		})
	}
}

func TestAShutdownLetsACommandFinish(t *testing.T) {
	onStub(t, func(s *stub) {
		s.PostDelay = time.Second
		s.start()
		command := s.Mention("/memory remember The port is 8443")
		s.Send(command)
		s.Stop()
		if got := s.reply(command); !strings.Contains(got, "Ana added") {
			t.Errorf("the reply is %q", got)
		}
	})
}

func TestATypedCommandThatIsCutShortRunsOnceAtTheNextStart(t *testing.T) {
	for _, paused := range []bool{false, true} {
		onStub(t, func(s *stub) {
			s.PostDelay = time.Minute
			s.start()
			if err := s.Store.SetPaused(general, paused, time.Now()); err != nil {
				t.Fatal(err)
			}
			command := s.Mention("/memory remember The port is 8443")
			s.Send(command)
			s.Stop()
			s.WantLogged()

			s.PostDelay = 0
			s.start()
			s.Send(command)
			if got := s.reply(command); !strings.Contains(got, "Ana added") {
				t.Errorf("paused %v: the reply is %q", paused, got)
			}
			if entries, asks := platformstub.Must(s.Store.Totals()).Entries, platformstub.Must(s.Store.Asks()); entries != 1 || len(asks) > 0 {
				t.Errorf("paused %v: %d entries, and still open: %v", paused, entries, asks)
			}
		})
	}
}

func TestAChangeWhoseAnnouncementWasCutShortIsAnnouncedAtTheNextStart(t *testing.T) {
	for _, c := range []struct{ before, command, want string }{
		{"/memory help", "/memory pause", "Ana paused"},
		{"/memory pause", "/memory resume", "Ana resumed"},
		{"/memory digest daily", "/memory digest off", "Ana turned the digest off"},
		{"/memory watch on", "/memory watch off", "Ana turned the decision watch off"},
		{"/memory remember The port is 8443", "/memory forget 1", "Ana erased the entry 1"},
		{"/memory remember The port is 8443", "/memory forget 2", "I have no entry"},
	} {
		onStub(t, func(s *stub) {
			s.model = platformstub.ModelFunc(func(context.Context, memory.Request) (string, error) { return "", nil })
			s.start()
			s.Send(s.Mention(c.before))
			s.Stop()

			s.PostDelay = time.Minute
			s.start()
			command := s.Mention(c.command)
			s.Send(command)
			s.Stop()

			s.PostDelay = 0
			s.start()
			if got := s.reply(command); !strings.Contains(got, c.want) {
				t.Errorf("%s got %q, want %q", c.command, got, c.want)
			}
		})
	}
}

func TestACommandThatWasCutShortRunsBeforeANewerOne(t *testing.T) {
	onStub(t, func(s *stub) {
		s.PostDelay = time.Minute
		s.start()
		pause := s.Mention("/memory pause")
		s.Send(pause)
		s.Stop()

		s.PostDelay = 0
		caughtUp := make(chan struct{})
		s.SetHistory(func(chat.HistoryRequest) (chat.HistoryPage, error) {
			<-caughtUp
			return chat.HistoryPage{}, nil
		})
		s.start()
		s.Send(s.Mention("/memory resume"))
		close(caughtUp)
		s.Pass(time.Minute)
		if paused := platformstub.Must(s.Store.Channel(general)).Paused; paused || !strings.Contains(s.reply(pause), "Ana paused") {
			t.Errorf("paused is %v, after the posts %q", paused, s.Posts())
		}
	})
}

func TestAMissedCommandThatChangesNothingIsNotAnnounced(t *testing.T) {
	onStub(t, func(s *stub) {
		s.start()
		s.Stop()
		command := s.Mention("/memory resume")
		s.SetHistory(platformstub.Showing(command))
		s.start()
		if got := s.reply(command); got != "Recording is not paused." {
			t.Errorf("got %q", got)
		}
	})
}
