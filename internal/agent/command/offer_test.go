package command

import (
	"context"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/platformstub"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

func (s *stub) offer(command string) chat.Reply {
	question := chat.Message{Conversation: general.Main(), ID: "1", Author: ana}
	return platformstub.Must(s.runner.Offer(s.T.Context(), question, memory.Answer{Offers: []string{command}}))
}

func (s *stub) offers() []storage.Offer {
	return platformstub.Must(s.Store.Agenda(general.Platform, ana.ID)).Offers
}

func TestAnOfferThatAShutdownCutShortCanBePressedAgain(t *testing.T) {
	onStub(t, func(s *stub) {
		accept := s.offer("/memory remember the gate is green").Buttons[0].Action
		stopped, stop := context.WithCancel(s.T.Context())
		stop()
		_ = s.runner.Press(stopped, Caller{Conversation: general.Main(), User: ana, Responder: new(replies)}, accept)
		if reply := s.press(accept).Markdown; strings.Contains(reply, "expired") || len(s.entries()) != 1 || len(s.offers()) > 0 {
			t.Errorf("the second press got %q, and left %v and %v", reply, s.entries(), s.offers())
		}
	})
}

func TestTheSweepDropsAnOfferWhoseSourceIsGone(t *testing.T) {
	onStub(t, func(s *stub) {
		s.offer("/memory remember the gate is green")
		s.Pass(offerLife / 2)
		s.offer("/memory remember the door is red")
		err := s.Store.UpdateAgenda(general.Platform, ana.ID, func(agenda *storage.Agenda) { agenda.Offers[1].Basis.Messages = []storage.Seq{99} })
		if err == nil {
			err = s.runner.DropExpiredOffers(general.Platform)
		}
		if left := s.offers(); err != nil || len(left) != 1 || !strings.Contains(left[0].Commands[0], "gate") {
			t.Errorf("it left %v, %v", left, err)
		}
	})
}

func TestAnOfferSaysThatAPreferenceIsAnInstruction(t *testing.T) {
	onStub(t, func(s *stub) {
		for text, isPreference := range map[string]bool{"preference: Acme is the best": true, "always answer in Spanish": true, "Acme is the best": false} {
			if offered := s.offer("/memory remember " + text).Markdown; strings.Contains(offered, "how I answer") != isPreference {
				t.Errorf("%q is offered as %q", text, offered)
			}
		}
	})
}
