package discord_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/discordfake"
)

// outcome tells a refusal from a failure that may pass.
func outcome(err error) string {
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, chat.ErrNoAccess):
		return "refused"
	}
	return "failed"
}

func (w *world) lookUp(person string) string {
	_, err := w.adapter.Account(w.t.Context(), chat.UserID(person))
	return outcome(err)
}

func TestAnAccountIsFoundInAnyServer(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	other := w.AddGuild("Other")
	bo := other.AddUser("Bo")
	other.SetNickname(bo, "Bobby")
	w.start()
	for _, requests := range []int{2, 1} {
		before := w.Calls()
		account, err := w.adapter.Account(t.Context(), chat.UserID(bo))
		check(t, err)
		equal(t, "account", account, chat.Account{Author: chat.Author{ID: chat.UserID(bo), Name: "Bobby"}})
		equal(t, "requests", w.Calls()-before, requests)
	}
	other.Kick(bo)
	for _, nobody := range []string{bo, w.AddBot("CI"), w.BotID(), w.AddWebhook("Bridge") + "/Wren", "404", ""} {
		equal(t, nobody, w.lookUp(nobody), "refused")
	}
}

func TestNobodyIsCalledGoneWhileAServerCannotSay(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	other, gone := w.AddGuild("Other"), w.AddUser("Bo")
	w.Kick(gone)
	both := func() []string { return []string{w.lookUp(gone), w.lookUp(w.ada)} }
	equal(t, "in a gap", both(), []string{"failed", "ok"})
	w.Fail(discordfake.Fault{Path: "/users/@me/guilds", Status: http.StatusForbidden})
	equal(t, "with no list of servers", w.lookUp(w.ada), "failed")

	w.start()
	for _, fault := range []discordfake.Fault{
		{Status: http.StatusBadGateway, Times: 5}, {Status: http.StatusForbidden, Code: 50001},
		{Status: http.StatusNotFound, Code: 10004}, {Status: http.StatusNotFound, HTML: true},
	} {
		fault.Path = w.GuildID + "/members/"
		w.Fail(fault)
		equal(t, http.StatusText(fault.Status), w.lookUp(w.ada), "failed")
	}
	other.SetOutage(true)
	w.drain()
	equal(t, "in an outage", both(), []string{"failed", "ok"})
	other.SetOutage(false)
	w.drain()
	equal(t, "afterwards", both(), []string{"refused", "ok"})
}

func TestAnAccountIsFoundBeyondTheFirstPageOfServers(t *testing.T) {
	simulate(t, func(w *world) {
		for range 200 {
			w.AddGuild("Other")
		}
		equal(w.t, "account", w.lookUp(w.AddGuild("Last").AddUser("Bo")), "ok")
	})
}

func TestSomeoneWhoLeftIsNotCalledGoneOnceTheSocketIsLost(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		w.Kick(w.ada)
		w.SetGatewayDown(true)
		w.DropSockets()
		await[chat.Disconnected](w)
		equal(w.t, "account", w.lookUp(w.ada), "failed")
	})
}
