package slack_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

type buttonRemover interface {
	RemoveButtons(ctx context.Context) error
}

func TestAPostWithoutItsButtonsKeepsItsTextAndItsKey(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.start()
	post := w.post("**Shall I**, @here & <!channel>? See [this](https://a.example/?x=1&y=2).")
	post.Reply.Items = []chat.Item{{Markdown: "- Renew the certs", Button: chat.Button{Label: "Done", Action: "done"}}}
	post.Reply.Buttons = []chat.Button{{Label: "Yes", Action: "yes"}}
	check(t, w.adapter.Post(t.Context(), post))
	before := w.Posts(w.general)[0]
	w.Press(before, w.ada, "Yes")
	remover := await[chat.ButtonPressed](w).Responder.(buttonRemover)
	w.Fail("chat.update", slackfake.Fault{Status: http.StatusInternalServerError})
	check(t, remover.RemoveButtons(t.Context()))
	w.expectEvents()

	post.TriedSince = time.Now()
	check(t, w.adapter.Post(t.Context(), post))
	after := w.Posts(w.general)
	equal(t, "posts after another try", shown(after), []string{before.Text})
	equal(t, "markup", after[0].Markup, before.Markup)
	equal(t, "buttons", labels(after...), nil)
	equal(t, "notified", after[0].Notified, nil)

	w.Delete(w.general, before.TS)
	check(t, remover.RemoveButtons(t.Context()))
}

func TestAPrivateReplyOffersNoRemovalOfButtons(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.start()
	reply := chat.Reply{Markdown: "one", Buttons: []chat.Button{{Label: "Next", Action: "next"}}}
	check(t, w.adapter.Whisper(id(w.general).Main(), chat.UserID(w.ada)).Respond(t.Context(), reply))
	w.Press(w.Ephemerals(w.ada)[0], w.ada, "Next")
	_, offered := await[chat.ButtonPressed](w).Responder.(buttonRemover)
	equal(t, "offered", offered, false)
}
