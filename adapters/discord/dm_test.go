package discord_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/lorebot/lorebot/adapters/discord"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/discordfake"
)

func (w *world) tell(person string, post chat.Post) (err error) {
	if post.Conversation, err = w.adapter.OpenDM(w.t.Context(), chat.UserID(person)); err != nil {
		return err
	}
	return w.adapter.Post(w.t.Context(), post)
}

func (w *world) refusals() (n int) {
	for _, request := range w.Requests() {
		if request.Status == http.StatusForbidden {
			n++
		}
	}
	return n
}

func TestADMIsOpenedOnce(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	for range 2 {
		dm, err := w.adapter.OpenDM(t.Context(), chat.UserID(w.ada))
		check(t, err)
		equal(t, "DM", dm, id(w.DM(w.ada)).Main())
	}
	equal(t, "requests", w.Calls(), 1)
	for _, nobody := range []string{w.BotID(), "404", "12/Wren"} {
		equal(t, nobody, outcome(w.tell(nobody, w.post("hi"))), "refused")
	}
	w.Fail(discordfake.Fault{Path: "/users/@me/channels", Status: http.StatusForbidden, Code: 40003})
	equal(t, "opened too fast", outcome(w.tell(w.AddUser("Bo"), w.post("hi"))), "failed")
}

func TestADMIsSentOnceAcrossLostAnswersAndARestart(t *testing.T) {
	simulate(t, func(w *world) {
		post, began := w.post("Call Bo"), time.Now()
		post.Key = "reminder 1"
		w.Fail(discordfake.Fault{Path: "/messages", Status: http.StatusBadGateway, AfterEffect: true})
		check(w.t, w.tell(w.ada, post))

		time.Sleep(time.Hour)
		w.adapter, post.TriedSince = discord.New(w.options), began
		check(w.t, w.tell(w.ada, post))
		equal(w.t, "after the restart", contents(w.Posts(w.DM(w.ada))), []string{"Call Bo"})

		post.Key, post.TriedSince = "reminder 2", time.Now()
		check(w.t, w.tell(w.ada, post))
		equal(w.t, "a later one in the same words", len(w.Posts(w.DM(w.ada))), 2)
	})
}

func TestAClosedDMIsLeftAloneForAWhile(t *testing.T) {
	simulate(t, func(w *world) {
		gone := w.AddUser("Bo")
		w.Kick(gone)
		w.SetDMsClosed(w.ada, true)
		w.start()
		for range 10 {
			equal(w.t, "closed", outcome(w.tell(w.ada, w.post("hi"))), "refused")
			equal(w.t, "gone", outcome(w.tell(gone, w.post("hi"))), "refused")
		}
		equal(w.t, "refusals", w.refusals(), 2)

		w.Join(gone)
		w.SetDMsClosed(w.ada, false)
		check(w.t, w.Command(w.general, w.ada, "/memory brief daily"))
		await[chat.CommandInvoked](w)
		equal(w.t, "after a command", outcome(w.tell(w.ada, w.post("hi"))), "ok")
		time.Sleep(time.Minute)
		equal(w.t, "a minute later", outcome(w.tell(gone, w.post("hi"))), "ok")
	})
}
