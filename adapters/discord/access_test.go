package discord_test

import (
	"errors"
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/discordfake"
)

// readable asks about a person who is speaking in no channel.
func (w *world) readable(person string, channels []chat.ChannelID) []chat.ChannelID {
	w.t.Helper()
	access, err := w.adapter.Access(w.t.Context(), chat.UserID(person), chat.ChannelID{}, channels)
	check(w.t, err)
	equal(w.t, "admin", access.Admin, false)
	return access.Readable
}

func TestAccessFromNoChannelCoversEveryServer(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	other, secret := w.AddGuild("Other"), w.AddPrivateChannel("secret")
	other.Join(w.ada)
	all := []chat.ChannelID{id(w.general), id(other.AddChannel("there")), id(w.DM(w.ada)), id(secret)}
	guest := w.AddGuest("Gus", secret)
	w.start()
	equal(t, "a member of both", w.readable(w.ada, all), all[:3])
	equal(t, "a guest", w.readable(guest, all), all[3:])
	equal(t, "an owner", w.readable(other.Owner(), all), all[1:2])
	w.Kick(w.ada)
	w.costs("a second question", 2, math.MaxInt64, func() { equal(t, "after leaving one", w.readable(w.ada, all), all[1:3]) })
}

func TestOnlyPrivateThreadsUnderReadableChannelsCostARequest(t *testing.T) {
	simulate(t, func(w *world) {
		secret := w.AddPrivateChannel("secret")
		mine, archived := w.StartPrivateThread(w.general, "mine", w.ada), w.StartPrivateThread(w.general, "old", w.ada)
		w.Archive(archived)
		all := []chat.ChannelID{id(mine), id(archived), id(w.StartPrivateThread(w.general, "theirs"))}
		for range 20 {
			active, old := w.StartPrivateThread(secret, "active", w.ada), w.StartPrivateThread(secret, "old", w.ada)
			w.Archive(old)
			all = append(all, id(active), id(old))
		}
		ask := func() { equal(w.t, "readable", w.readable(w.ada, all), all[:2]) }
		const roles, memberships, archivedThreads, firstThread, guildAndLists = 1, 3, 21, 1, 3
		w.start()
		w.costs("at first", roles+memberships+archivedThreads, time.Second, ask)
		w.costs("again", roles+memberships, time.Second, ask)
		gaps["resumed"](w)
		w.costs("in a gap", roles+memberships+firstThread+guildAndLists, time.Second, ask)
	})
}

func TestARememberedThreadIsNotReadableOnceItIsClosed(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	admin := w.AddAdmin("Root")
	closed, deleted := w.StartPrivateThread(w.general, "closed", w.ada), w.StartPrivateThread(w.general, "deleted", w.ada)
	w.Archive(closed)
	w.Archive(deleted)
	both := []chat.ChannelID{id(closed), id(deleted)}
	w.start()
	equal(t, "at first", w.readable(admin, both), both)
	equal(t, "remembered", w.readable(admin, both), both)
	w.RemoveMember(closed, w.BotID())
	w.DeleteChannel(deleted)
	for range 5 {
		equal(t, "an admin", w.readable(admin, both), nil)
		equal(t, "a member", w.readable(w.ada, both), nil)
	}
	equal(t, "refusals", w.refusals(), 2)
}

func TestAnOutageDoesNotCostRetriesForEachChannel(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	var all []chat.ChannelID
	for range 50 {
		all = append(all, id(w.AddChannel("c")))
	}
	w.Fail(discordfake.Fault{Status: http.StatusBadGateway, Times: math.MaxInt})
	w.costs("access", 15, math.MaxInt64, func() {
		if access, err := w.adapter.Access(t.Context(), chat.UserID(w.ada), chat.ChannelID{}, all); err == nil || errors.Is(err, chat.ErrNoAccess) {
			t.Errorf("got %v and the error %v, want a failure that is no refusal", access, err)
		}
	})
}
