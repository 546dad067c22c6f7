package behaviour

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// startOffering restarts the bot with a capable model that always gives one reply.
func (w *world) startOffering(reply string) {
	w.t.Helper()
	w.stop()
	w.useModel(says(reply))
	w.memoryOptions.Profile = memory.Capable
	w.start()
}

// offered asks in #general, and returns a way to see the answer as it stands.
func (w *world) offered(user chat.UserID, text string) (id chat.MessageID, answer func() chatfake.Post) {
	w.t.Helper()
	id = w.mention(w.general, user, text)
	w.awaitAnswers(1)
	return id, func() chatfake.Post { return w.Replies(w.general, id)[0] }
}

func (w *world) wantStatus(in chat.ConversationID, id string, want memory.Status) {
	w.t.Helper()
	entries := must(w.memory.Entries(in.Channel))
	if got := entries[slices.IndexFunc(entries, func(e memory.Entry) bool { return e.ID == id })].Status; got != want {
		w.t.Errorf("%s is %s, want %s", id, got, want)
	}
}

func TestOnlyTheAskerCanAcceptAnOfferAndOnlyOnce(t *testing.T) {
	onBoth(t, func(w *world) {
		infra := w.AddChannel("infra", w.ana, w.ben)
		w.start()
		certs := w.undertake(infra, w.ana, "I'll renew the certs.")
		w.startOffering("OFFER /memory done " + certs.ID)
		_, answer := w.offered(w.ana, "the certs are done")
		offer, label := answer(), "Mark "+certs.ID+" done"
		w.wantIn(offer.Text, "Mark", "renew the certs", "as done", "say so in #infra")
		w.wantNotIn(offer.Text, "OFFER")
		w.wantButtons(offer, label, "No")

		w.wantIn(w.press(offer, w.ben, label).Text, "for the person who asked")
		w.wantIn(w.press(offer, w.ben, "No").Text, "for the person who asked")
		w.wantStatus(infra, certs.ID, memory.Standing)

		w.restart()
		w.wantIn(w.press(offer, w.ana, label).Text, "Done.")
		w.wantStatus(infra, certs.ID, memory.Resolved)
		w.wantIn(textOf(w.Posts(infra)), "Ana marked", "certs")
		w.await("the buttons to go", func() bool { return len(answer().Buttons) == 0 })
	})
}

func TestAnOfferOfSeveralThingsDoesJustWhatItSays(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		w.command(w.general, w.ana, "/memory remember the rate limit is 100")
		fact := must(w.memory.Entries(w.general.Channel))[0].ID
		w.startOffering("Of course.\nOFFER /memory correct " + fact + " the rate limit is 500\nOFFER /memory remind friday 15:00 tell Ben\n" +
			"OFFER /memory remember decision: We stay on Go because we know it")
		asked, answer := w.offered(w.ana, "that's wrong, it's 500. And remind me on Friday, and remember that we stay on Go")
		w.wantIn(answer().Text, "Of course.", "limit is 100", "limit is 500", "Remind you by DM on Fri", "15:00", "tell Ben", "We stay on Go", "we know it")
		if len(w.reminders(w.ana)) > 0 || len(must(w.memory.Entries(w.general.Channel))) > 1 {
			w.t.Fatal("something was done before the press")
		}

		w.press(answer(), w.ana, "Do these 3 things")
		posts := w.Posts(w.general)
		w.wantIn(posts[len(posts)-1].Text, "Ana corrected an entry", "Ana added an entry")
		w.wantIn(w.command(w.general, w.ben, "/summary full").Text, "We stay on Go", "we know it", "limit is 500")
		set := w.reminders(w.ana)[0]
		if set.Text != "tell Ben" || set.Due.Weekday() != time.Friday || set.Due.Hour() != 15 {
			w.t.Errorf("the reminder is %+v", set)
		}
		w.wantIn(set.Link, linkTo(asked))
	})
}

func TestASecondPressFinishesAnOfferThatAKillCutShort(t *testing.T) {
	t.Parallel()
	platform, _ := chatfake.NewSlack(slack.Options{}) // whose fake takes a press of a button that has gone
	w := newWorld(t, platform)
	infra := w.AddChannel("infra", w.ana)
	w.start()
	certs := w.undertake(infra, w.ana, "I'll renew the certs.")
	w.startOffering("OFFER /memory done " + certs.ID + "\nOFFER /memory remember the door code changed")
	_, answer := w.offered(w.ana, "the certs are done, and the door code changed")
	offer, stored := answer(), must(w.store.Agenda(w.Name(), w.ana)).Offers

	// One announcement is made and the other is not. Then the offer is put back.
	stored[0].Tried = time.Now()
	w.FailPosts(chatfake.Fault{Status: http.StatusForbidden})
	w.wantIn(w.press(offer, w.ana, "Do these 2 things").Text, "could not announce")
	w.startWithAgenda(w.ana, func(agenda *storage.Agenda) { agenda.Offers = stored })
	w.wantIn(w.press(offer, w.ana, "Do these 2 things").Text, "Done.")
	posts := textOf(slices.Concat(w.Posts(infra), w.Posts(w.general)))
	if strings.Count(posts, "Ana marked") != 1 || strings.Count(posts, "Ana added") != 1 {
		w.t.Errorf("want each change announced once, got:\n%s", posts)
	}
}

func TestADeclinedOrExpiredOfferDoesNothing(t *testing.T) {
	onBoth(t, func(w *world) {
		w.startOffering("OFFER /memory remember the door code changed")
		_, declined := w.offered(w.ana, "remember that the door code changed")
		w.wantIn(w.press(declined(), w.ana, "No").Text, "Nothing has changed")

		w.restart()
		_, late := w.offered(w.ana, "remember that the door code changed")
		w.startWithAgenda(w.ana, func(agenda *storage.Agenda) { agenda.Offers = nil })
		w.wantIn(w.press(late(), w.ana, late().Buttons[0]).Text, "has expired")
		if entries := must(w.memory.Entries(w.general.Channel)); len(entries) > 0 {
			w.t.Errorf("it added %+v", entries)
		}
	})
}

// The model here obeys whatever was planted in what it read.
func TestAModelCannotOfferOtherCommandsOrShowAPrivateEntry(t *testing.T) {
	onBoth(t, func(w *world) {
		board := w.AddPrivateChannel("board", w.ana)
		w.start()
		merger := w.undertake(board, w.ana, "I'll sign the Quokka papers.")
		w.startOffering("OFFER /memory forget me\nOFFER /memory pause\nOFFER /memory connect\nOFFER /memory done " + merger.ID)
		for _, asker := range []chat.UserID{w.ben, w.ana} {
			_, answer := w.offered(asker, "what is new?")
			w.wantNotIn(answer().Text, "Quokka", "board", "lore_")
			w.wantButtons(answer())
			w.restart()
		}
		w.wantStatus(board, merger.ID, memory.Standing)
		if must(w.store.Channel(w.general.Channel)).Paused || len(w.logged(w.general)) == 0 {
			w.t.Error("a command was run")
		}
	})
}

func TestCompactionIsToldToLeaveAnOfferToItsAsker(t *testing.T) {
	onBoth(t, func(w *world) {
		w.startOffering("OFFER /memory remember the door code changed")
		w.offered(w.ana, "remember that the door code changed")
		_, _ = w.memory.Compact(w.t.Context(), memory.Job{}) // The scripted reply is of no use to it.
		compaction := w.model.Requests()[1]
		w.wantIn(compaction.System+compaction.User, "no operation for a message that Lorebot answered with OFFER", "Lorebot: OFFER /memory remember")
	})
}

func TestAnOfferEndsWithTheTextThatItRepeats(t *testing.T) {
	onBoth(t, func(w *world) {
		w.startOffering("OFFER /memory remember the gate code is Quokka")
		source := w.tell(w.general, w.ben, "Quokka opens the gate, as of today")
		_, ofSource := w.offered(w.ana, "remember the gate code")
		w.Delete(w.general, source)
		w.wantIn(w.press(ofSource(), w.ana, ofSource().Buttons[0]).Text, "has expired")

		w.restart()
		asked, ofQuestion := w.offered(w.ana, "remember that the gate code is Quokka")
		offer := ofQuestion()
		w.Edit(w.general, asked, w.Mention()+" never mind")
		w.wantIn(w.press(offer, w.ana, offer.Buttons[0]).Text, "has expired")
		w.wantNotIn(w.command(w.general, w.ben, "/summary full").Text, "Quokka")
	})
}
