package slack_test

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

func TestOnlyTheHomeTabIsReportedAsOpened(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.start()
	w.OpenTab(w.ada, "messages")
	w.OpenTab(w.ada, "home")
	w.expectEvents(chat.HomeOpened{User: chat.Author{ID: chat.UserID(w.ada), Name: "Ada"}})
}

func TestTheHomeTabShowsItsSectionsAndReportsAPress(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.start()
	section := func(text, id string) chat.Reply {
		return chat.Reply{
			Markdown: text,
			Items:    []chat.Item{{Markdown: "- " + id, Button: chat.Button{Label: "Done " + id, Action: "done " + id}}},
			Buttons:  []chat.Button{{Label: "More " + id, Action: "more"}},
		}
	}
	ada := chat.UserID(w.ada)
	w.Fail("views.publish", slackfake.Fault{Status: http.StatusTooManyRequests})
	check(t, w.adapter.ShowHome(t.Context(), ada, []chat.Reply{section("# Tasks", "G1"), {}, section("@here <!channel>", "G2")}))
	home := w.Home(w.ada)
	equal(t, "text", home.Text, "*Tasks*\n\n• G1\n\n@here <!channel>\n\n• G2")
	equal(t, "buttons", labels(home), []string{"Done G1", "More G1", "Done G2", "More G2"})
	equal(t, "notified", home.Notified, nil)

	w.Press(home, w.ada, "Done G2")
	press := await[chat.ButtonPressed](w)
	failsWith(t, press.Responder.Respond(t.Context(), chat.Reply{}), "Home tab")
	failsWith(t, press.Responder.Replace(t.Context(), chat.Reply{}), "Home tab")
	press.Responder = nil
	equal(t, "press", press, chat.ButtonPressed{User: chat.Author{ID: ada, Name: "Ada"}, Action: "done G2"})

	check(t, w.adapter.ShowHome(t.Context(), ada, nil))
	equal(t, "an empty page", w.Home(w.ada).Text, "…")
}

func TestAHomeTabIsCutToSlacksLimits(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	for name, test := range map[string]struct {
		items int
		text  string
		isCut bool
	}{
		"just fits":       {100, "short", false},
		"too many blocks": {101, "short", true},
		"too many bytes":  {40, strings.Repeat("語", 2900), true},
	} {
		items := slices.Repeat([]chat.Item{{Markdown: "- " + test.text}}, test.items)
		check(t, w.adapter.ShowHome(t.Context(), chat.UserID(w.ada), []chat.Reply{{Items: items}}))
		text := w.Home(w.ada).Text
		equal(t, name+": has its start", strings.HasPrefix(text, "• "), true)
		equal(t, name+": is cut", strings.HasSuffix(text, "does not fit on this page._"), test.isCut)
	}
}

func TestAnAppWithoutTheHomeTabIsToldHowToGetIt(t *testing.T) {
	older := bytes.Replace(slack.Manifest(slack.Options{}), []byte(`"home_tab_enabled": true`), []byte(`"home_tab_enabled": false`), 1)
	w := newWorld(t, slackfake.Options{Manifest: older})
	failsWith(t, w.adapter.ShowHome(t.Context(), chat.UserID(w.ada), nil), "not_enabled; paste the output of `bot manifest`")
}
