package command

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/test/fake/platformstub"
	"github.com/lorebot/lorebot/memory"
)

// withTask has Ben speak, and adds G1, which is Ana's.
func (s *stub) withTask() {
	hello := s.Message("hello")
	hello.Message.Author = chat.Author{ID: "ben", Name: "Ben *Li*"}
	s.Send(hello)
	platformstub.Must(s.runner.cfg.Memory.Remember(general.Main(), ana, "goal: I'll renew the certs"))
}

func (s *stub) entries() []memory.Entry {
	return platformstub.Must(s.runner.cfg.Memory.Entries(general))
}

func (s *stub) describe(text string) (offer, error) {
	return s.runner.newRequest(Caller{Conversation: general.Main(), User: ana}, text).describe(s.T.Context())
}

func TestAnOfferSaysWhatItsCommandWillDoAndChangesNothing(t *testing.T) {
	for text, want := range map[string]offer{
		"done 1 by § hand": {"Mark G1 done", "Mark `G1` “I'll renew the certs” as done (by § hand), and say so here.", "/memory done G1 by § hand"},
		"assign g1 @ben":   {"Assign G1 to Ben *Li*", "Assign `G1` “I'll renew the certs” to Ben \\*Li\\*, and say so here.", "/memory assign G1 id:ben"},
		"due G1 monday":    {"Make G1 due Mon 3 Jan", "Make `G1` “I'll renew the certs” due on Mon 3 Jan 2000, and say so here.", "/memory due G1 2000-01-03"},
		"correct G1 Renew them tomorrow": {
			"Correct G1", "Change `G1` “I'll renew the certs” to “Renew them tomorrow (2000-01-02)”, and say so here.",
			"/memory correct G1 Renew them tomorrow (2000-01-02)",
		},
		"remember decision: Use Redis because it is quick": {
			"Remember it", "Add this decision to my notes, and say so here: “Use Redis” · Why: it is quick",
			"/memory remember decision: Use Redis because it is quick",
		},
	} {
		onStub(t, func(s *stub) {
			s.withTask()
			before := s.entries()
			got, err := s.describe("/memory " + text)
			if got != want || err != nil || !reflect.DeepEqual(s.entries(), before) || len(s.Posts()) > 0 {
				t.Errorf("%q gives\n%q, %v; want\n%q", text, got, err, want)
			}
			if reply := s.command(got.command).Markdown; reply != toldConversation {
				t.Errorf("%q got %q", got.command, reply)
			}
		})
	}
}

func TestAnEditThatCannotBeMadeIsExplainedAndNotOffered(t *testing.T) {
	onStub(t, func(s *stub) {
		s.withTask()
		platformstub.Must(s.runner.cfg.Memory.Remember(general.Main(), ana, "We decided to use Redis"))
		namesake := s.Message("hello")
		namesake.Message.Author = chat.Author{ID: "ben2", Name: "Ben Okafor"}
		s.Send(namesake)
		for text, want := range map[string]string{
			"done": "Usage", "reopen G1 now": "Usage", "assign G1": "Usage", "due G1": "Usage", "remember": "Usage",
			"done G9": "no entry with that id", "done certs": "not an entry's id", "done D2": "`D2` is a decision, and only a goal",
			"reopen G1": "nothing to reopen", "due G1 soonish": "cannot tell which day", "due G1 none": "says so already",
			"assign G1 Zed": "nobody called Zed", "assign G1 id:Zed": "nobody with that id", "assign G1 Ben": "2 people go by that name",
			"done G1 " + strings.Repeat("x", 501): "at most 500", "remember " + strings.Repeat("x", 501): "at most 500",
		} {
			if got := s.command("/memory " + text).Markdown; !strings.Contains(got, want) {
				t.Errorf("%.20q got %q, want %q", text, got, want)
			}
			if got, err := s.describe("/memory " + text); err == nil {
				t.Errorf("%.20q is offered as %q", text, got)
			}
		}
		if len(s.Posts()) > 0 {
			t.Errorf("posted %q", s.Posts())
		}
	})
}

func TestATypedEditThatIsRunAgainIsMadeOnceAndStillAnnounced(t *testing.T) {
	for text, want := range map[string]string{
		"done G1": "Ana marked", "due G1 tomorrow": "due on Sun 2 Jan", "assign G1 Ben": "Ana assigned", "correct G1 Renew tomorrow": "Ana corrected",
	} {
		onStub(t, func(s *stub) {
			s.withTask()
			s.Pass(time.Minute)
			typed := Typed{Message: s.Mention("/memory " + text).Message, Reply: chat.Post{Conversation: general.Main(), Key: "reply"}}
			s.FailPosts(platformstub.ErrOutage)
			if s.runner.InvokeTyped(t.Context(), typed) == nil {
				t.Fatal("the first run was announced")
			}
			first := s.entries()
			s.FailPosts(nil)
			s.Pass(24 * time.Hour)
			typed.Rerun = true
			if err := s.runner.InvokeTyped(t.Context(), typed); err != nil || !reflect.DeepEqual(s.entries(), first) || !strings.Contains(s.Posts()["reply"], want) {
				t.Errorf("%q posts %q, %v, and leaves %+v", text, s.Posts(), err, s.entries())
			}
		})
	}
}

func TestATerminalFindsTasksByName(t *testing.T) {
	onStub(t, func(s *stub) {
		s.withTask()
		cfg := s.runner.cfg
		cfg.Adapter = nil
		s.runner = New(cfg)
		s.command("/memory remember goal: Paint the door")
		s.command("/memory assign G2 Dev")
		for text, want := range map[string]string{
			"": "**Your tasks**: 1 open\n\n- `G1` I'll renew", "dev": "`G2` Paint the door", "ben": "no open tasks of Ben", "Zed": "nobody called Zed",
		} {
			if got := s.command("/memory tasks " + text); !strings.Contains(got.Markdown, want) || got.Items != nil {
				t.Errorf("%q got %+v, want %q", text, got, want)
			}
		}
	})
}

// openWorkspace is a platform on which everyone is Ana, and can read everything.
type openWorkspace struct{}

func (openWorkspace) Account(context.Context, chat.UserID) (chat.Account, error) {
	return chat.Account{Author: ana}, nil
}

func (openWorkspace) Access(_ context.Context, _ chat.UserID, _ chat.ChannelID, channels []chat.ChannelID) (chat.Access, error) {
	return chat.Access{Readable: channels}, nil
}

func (openWorkspace) OpenDM(context.Context, chat.UserID) (chat.ConversationID, error) {
	return chat.ConversationID{}, chat.ErrNoAccess
}

func TestDoneCanBePressedOutsideAnyConversation(t *testing.T) {
	onStub(t, func(s *stub) {
		s.withTask()
		s.Send(chat.ChannelDescribed{Channel: chat.Channel{ID: general, Name: "general", Audience: chat.Audience{Visibility: chat.Public}}})
		cfg := s.runner.cfg
		cfg.People = &person.Directory{
			Name: general.Platform, Platform: openWorkspace{}, Store: s.Store, Memory: cfg.Memory, Access: cfg.Access, Location: time.UTC,
		}
		var got replies
		err := New(cfg).Press(t.Context(), Caller{User: ana, Responder: &got}, taskItems(ana, s.entries(), time.Now())[0].Button.Action)
		if err != nil || !strings.HasPrefix(got[0].Markdown, "`G1` is done.\n\nYou have no open tasks") || len(s.Posts()) != 1 {
			t.Errorf("got %+v, %v, and the posts %q", got, err, s.Posts())
		}
	})
}

// nicknamed is a workspace in which everyone now has one name.
type nicknamed struct {
	openWorkspace
	name string
}

func (n nicknamed) Account(_ context.Context, id chat.UserID) (chat.Account, error) {
	return chat.Account{Author: chat.Author{ID: id, Name: n.name}}, nil
}

func TestAnIDGetsThePresentNameOnlyIfThatWasUsedHere(t *testing.T) {
	for present, want := range map[string]string{"Benedict": "Assign G1 to Benedict", "Night Owl": "Assign G1 to Ben *Li*"} {
		onStub(t, func(s *stub) {
			s.withTask()
			renamed := s.Message("hello again")
			renamed.Message.Author = chat.Author{ID: "ben", Name: "Benedict"}
			s.Send(renamed)
			cfg := &s.runner.cfg
			cfg.People = &person.Directory{Name: general.Platform, Platform: nicknamed{name: present}, Store: cfg.Store, Memory: cfg.Memory, Access: cfg.Access, Location: time.UTC}
			if got, err := s.describe("/memory assign G1 id:ben"); err != nil || got.label != want {
				t.Errorf("called %s, he gets %q, %v", present, got, err)
			}
		})
	}
}
