package slack_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

func TestAnAccountIsReadAnewEachTime(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	ada := chat.UserID(w.ada)
	for _, zone := range []string{"", "Asia/Tokyo"} {
		w.ChangeUser(w.ada, func(u *slackfake.User) { u.Zone = zone })
		got, err := w.adapter.Account(t.Context(), ada)
		check(t, err)
		equal(t, "account", got, chat.Account{Author: chat.Author{ID: ada, Name: "Ada"}, Zone: zone})
	}
}

func TestAnAccountIsGoneOnlyIfSlackSaysSo(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	for name, user := range map[string]string{
		"deactivated": w.AddUser(slackfake.User{Deleted: true}),
		"a bot":       slackfake.BotUser,
		"Slackbot":    w.AddUser(slackfake.User{ID: "USLACKBOT"}),
		"unknown":     "U0NONE",
	} {
		_, err := w.adapter.Account(t.Context(), chat.UserID(user))
		equal(t, name+" is gone", errors.Is(err, chat.ErrNoAccess), true)
	}
	for _, code := range []string{"missing_scope", "user_not_visible", "account_inactive", "internal_error"} {
		w.Fail("users.info", slackfake.Fault{Error: code, Times: slackfake.Always})
		_, err := w.adapter.Account(t.Context(), chat.UserID(w.ada))
		failsWith(t, err, code)
		equal(t, "gone after "+code, errors.Is(err, chat.ErrNoAccess), false)
		w.Heal()
	}
}

func TestADMIsOpenedOnceAndPostedToOnce(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	post := w.post("Renew the certs.")
	w.Fail("chat.postMessage", slackfake.Fault{Status: http.StatusGatewayTimeout, AfterEffect: true})
	for _, adapter := range []*slack.Adapter{w.adapter, w.adapter, slack.New(w.options)} { // the last as after a restart
		var err error
		post.Conversation, err = adapter.OpenDM(t.Context(), chat.UserID(w.ada))
		check(t, err)
		check(t, adapter.Post(t.Context(), post))
		post.TriedSince = time.Now()
	}
	equal(t, "posts", shown(w.Posts(w.DM(w.ada))), []string{"Renew the certs."})
	equal(t, "calls", w.Calls("conversations.open"), 2)
}

func TestOnlyARefusedDMIsNoAccess(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	for _, user := range []string{w.AddUser(slackfake.User{Deleted: true}), w.AddUser(slackfake.User{Bot: true}), "U0NONE"} {
		_, err := w.adapter.OpenDM(t.Context(), chat.UserID(user))
		equal(t, user+" is refused", errors.Is(err, chat.ErrNoAccess), true)
	}
	w.Fail("conversations.open", slackfake.Fault{Error: "internal_error", Times: slackfake.Always})
	_, err := w.adapter.OpenDM(t.Context(), chat.UserID(w.ada))
	failsWith(t, err, "internal_error")
	equal(t, "an outage is a refusal", errors.Is(err, chat.ErrNoAccess), false)

	w.Fail("chat.postMessage", slackfake.Fault{Error: "messages_tab_disabled"})
	err = w.adapter.Post(t.Context(), chat.Post{Conversation: id(w.DM(w.ada)).Main()})
	equal(t, "a post is refused", errors.Is(err, chat.ErrNoAccess), true)
}

func TestAnOlderAppReachesOnlyThoseWhoseDMExists(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.RevokeScope("im:write")
	w.SetPageSize(1)
	bo := w.AddUser(slackfake.User{})
	w.DM(w.ada)
	w.DM(bo, w.ada)
	_, err := w.adapter.OpenDM(t.Context(), chat.UserID(bo))
	failsWith(t, err, "lacks the scope im:write")
	equal(t, "is refused", errors.Is(err, chat.ErrNoAccess), true)

	want := id(w.DM(bo)).Main()
	got, err := w.adapter.OpenDM(t.Context(), chat.UserID(bo))
	check(t, err)
	equal(t, "once they have written", got, want)
}
