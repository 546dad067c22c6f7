package discord_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/adapters/discord"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/fake/discordfake"
)

func TestReconnectsAfterEachKindOfBreak(t *testing.T) {
	for name, breakIt := range map[string]func(*world){
		"drop":            (*world).DropSockets,
		"opcode 7":        (*world).RequestReconnect,
		"opcode 9":        (*world).InvalidateSession,
		"close code 4009": func(w *world) { w.CloseSockets(4009) },
		"half open":       (*world).HalfOpen,
		"failed delivery": func(w *world) { w.refuseNext.Store(true); w.Say(w.general, w.ada, "lost") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, discordfake.Options{Heartbeat: 200 * time.Millisecond})
			w.start()
			breakIt(w)
			await[chat.Disconnected](w)
			await[chat.Connected](w)
			w.Say(w.general, w.ada, "back")
			equal(t, "text", await[chat.MessagePosted](w).Message.Text, "back")
			equal(t, "identifies", w.Identifies(), 2)
			eventually(t, "one socket", func() bool { return w.OpenSockets() == 1 })
		})
	}
}

func TestManyDropsLeaveOneSocket(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.start()
	for range 15 {
		w.DropSockets()
		await[chat.Connected](w)
	}
	eventually(t, "one socket", func() bool { return w.OpenSockets() == 1 })
}

func TestSurvivesAHandshakeThatHangsTheLibrary(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.options.Timeout = time.Second
	w.InterruptHandshake()
	w.start()
	eventually(t, "one socket", func() bool { return w.OpenSockets() == 1 })
}

func TestSessionsKeepTheirDistance(t *testing.T) {
	w := newWorld(t, discordfake.Options{RateWindow: 200 * time.Millisecond})
	w.options.ReconnectDelay = 200 * time.Millisecond
	w.start()
	w.DropSockets()
	await[chat.Connected](w)
	equal(t, "identifies", w.Identifies(), 2)
}

func TestLeavesTheLastSessionsOfTheDayUnused(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.SetIdentifiesLeft(3)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	check(t, w.adapter.Run(ctx, w.deliver))
	equal(t, "identifies", w.Identifies(), 0)
}

func TestStopsWithARemedy(t *testing.T) {
	t.Run("bad token", func(t *testing.T) {
		w := newWorld(t, discordfake.Options{})
		w.options.Token = "wrong"
		failsWith(t, discord.New(w.options).Run(t.Context(), w.deliver), "discord.token")
		equal(t, "requests", len(w.Requests()), 1)
	})
	t.Run("intent off", func(t *testing.T) {
		w := newWorld(t, discordfake.Options{NoMessageContent: true})
		failsWith(t, w.adapter.Run(t.Context(), w.deliver), "Message Content Intent")
		equal(t, "identifies", w.Identifies(), 1)
	})
	t.Run("token reset while connected", func(t *testing.T) {
		w := newWorld(t, discordfake.Options{})
		done := make(chan error)
		go func() { done <- w.adapter.Run(t.Context(), w.deliver) }()
		await[chat.Connected](w)
		w.Refuse(4004)
		failsWith(t, <-done, "discord.token")
	})
}

func TestCheck(t *testing.T) {
	w := newWorld(t, discordfake.Options{NoMessageContent: true})
	findings := w.adapter.Check(t.Context())
	equal(t, "results", []bool{findings[0].OK, findings[1].OK}, []bool{true, false})
	equal(t, "invite", findings[2].Detail,
		"https://discord.com/oauth2/authorize?client_id="+w.BotID()+"&scope=bot+applications.commands&permissions=274877975552")

	w.Fail(discordfake.Fault{Status: http.StatusUnauthorized})
	if findings = w.adapter.Check(t.Context()); len(findings) != 1 || !strings.Contains(findings[0].Remedy, "discord.token") {
		t.Errorf("a refused token gave %+v", findings)
	}
}
