package agent

import (
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

func TestTheAccessRulesHoldWhileAChannelCannotBeLookedUp(t *testing.T) {
	unknown := chat.ChannelDescribed{Channel: chat.Channel{ID: general}}
	hr := chat.Channel{ID: general, Name: "hr", Audience: chat.Audience{Visibility: chat.Public}}
	dm := chat.Channel{ID: general, Audience: chat.Audience{Visibility: chat.Direct}}
	for name, c := range map[string]struct {
		access  Access
		channel chat.Channel
		served  bool
	}{
		"denied by name":    {Access{DenyChannels: []string{"hr"}}, hr, false},
		"DMs are off":       {Access{NoDMs: true}, dm, false},
		"allowed by name":   {Access{AllowChannels: []string{"hr"}}, hr, true},
		"another denied":    {Access{DenyChannels: []string{"pay"}}, hr, true},
		"a DM beside those": {Access{DenyChannels: []string{"pay"}}, dm, true},
	} {
		t.Run(name, func(t *testing.T) {
			onStub(t, func(s *stub) {
				s.options.Access = c.access
				s.start()
				first := s.message("first")
				s.setHistory(showing(first))
				s.send(unknown, first)
				s.wantLogged()

				s.pass(time.Second)
				s.send(chat.ChannelDescribed{Channel: c.channel})
				s.send(unknown)
				s.send(s.message("second"))
				if c.served {
					s.wantLogged("first", "second")
				} else {
					s.wantLogged()
				}
			})
		})
	}
}

func TestAPrivateThreadHasTheInstructionsOfItsChannel(t *testing.T) {
	store := openStore(t)
	thread, other := chat.ChannelID{Platform: general.Platform, ID: "T1"}, chat.ChannelID{Platform: general.Platform, ID: "C9"}
	must(store.Record(storage.Live, []chat.Event{
		chat.ChannelDescribed{Channel: chat.Channel{ID: general, Name: "support"}},
		chat.ChannelDescribed{Channel: chat.Channel{ID: thread, Name: "refund", Parent: general}},
	}))
	bot := &Bot{store: store, options: Options{ChannelInstructions: map[string]string{"#support": "Be brief."}}}
	for channel, want := range map[chat.ChannelID]string{general: "Be brief.", thread: "Be brief.", other: ""} {
		if got := bot.Instructions(channel); got != want {
			t.Errorf("%s has the instructions %q, want %q", channel, got, want)
		}
	}
}
