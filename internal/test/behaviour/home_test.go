package behaviour

import (
	"strings"
	"testing"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
)

// awaitHome waits until a person's Home tab has some text, or lacks it.
func (w *world) awaitHome(user chat.UserID, text string, has bool) chatfake.Post {
	w.t.Helper()
	w.await("a Home tab with or without "+text, func() bool { return strings.Contains(w.Home(user).Text, text) == has })
	return w.Home(user)
}

func TestTheHomeTabIsMadeForItsViewerAtEachOpening(t *testing.T) {
	t.Parallel()
	platform, _ := chatfake.NewSlack(slack.Options{})
	w := newWorld(t, platform)
	board := w.AddPrivateChannel("board", w.ana)
	w.start()
	w.decide(w.general, postgres)
	w.decide(board, "We decided to use Zanzibar for the office because it is warm.")
	certs := w.undertake(w.general, w.ana, "I'll renew the certs.")

	w.OpenHome(w.ana)
	w.OpenHome(w.ben)
	hers := w.awaitHome(w.ana, "How to ask", true)
	w.wantIn(hers.Text, "Your tasks", "certs", "Recent decisions", "Zanzibar", "it is warm", "Postgres", "row locks")
	w.wantNotIn(w.awaitHome(w.ben, "Postgres", true).Text, "Zanzibar", "certs")

	w.restart()
	w.check(hers.Press(w.ana, "Done "+certs.ID))
	done := w.awaitHome(w.ana, "no open tasks", true)
	w.wantIn(textOf(w.Posts(w.general)), "Ana marked", "certs")
	w.check(done.Press(w.ana, "Undo"))
	w.awaitHome(w.ana, "certs", true)

	w.Leave(board, w.ana)
	w.OpenHome(w.ana)
	w.awaitHome(w.ana, "Zanzibar", false)

	w.options.Access.DenyUsers = []string{string(w.ana)}
	w.restart()
	w.OpenHome(w.ana)
	w.wantIn(w.awaitHome(w.ana, "Postgres", false).Text, "not set up to serve you")
}
