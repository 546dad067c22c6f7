package behaviour

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// undertake has someone state a goal, compacts it, and returns its entry.
func (w *world) undertake(in chat.ConversationID, user chat.UserID, text string) memory.Entry {
	w.t.Helper()
	said := w.tell(in, user, "Goal: "+text)
	must(w.memory.Compact(w.t.Context(), memory.Job{Conversation: &in}))
	goals := must(w.memory.Entries(in.Channel, storage.Goal))
	at := slices.IndexFunc(goals, func(goal memory.Entry) bool { return goal.Source.Message == said })
	if at < 0 {
		w.t.Fatalf("%q gave no goal", text)
	}
	return goals[at]
}

func (w *world) wantButtons(post chatfake.Post, want ...string) {
	w.t.Helper()
	if !slices.Equal(post.Buttons, want) {
		w.t.Errorf("the buttons are %q, want %q", post.Buttons, want)
	}
}

func TestTasksAreListedFromAllThatTheirReaderCanRead(t *testing.T) {
	onBoth(t, func(w *world) {
		infra, board := w.AddChannel("infra", w.ana, w.ben), w.AddPrivateChannel("board", w.ana, w.ben)
		guest := w.AddGuest("Gus", infra)
		w.start()
		certs := w.undertake(infra, w.ana, "I'll renew the certs.")
		merger := w.undertake(board, w.ana, "I'll sign the Quokka papers by tomorrow.")
		late := w.undertake(w.general, w.ana, "I'll paint the door.")
		w.command(w.general, w.ana, "/memory due "+late.ID+" 2020-03-02")
		w.wantIn(w.command(w.general, w.ben, "/memory tasks").Text, "You have no open tasks", "/memory assign")

		own := w.command(w.DM(w.ana), w.ana, "/memory tasks")
		w.wantIn(own.Text, "3 open, 1 overdue", "paint the door", "Overdue", "2 Mar 2020", "Quokka", "board", "certs")
		w.wantIn(own.Markup, linkTo(certs.Source.Message))
		w.wantButtons(own, "Done "+late.ID, "Done "+merger.ID, "Done "+certs.ID)

		hers := "/memory tasks " + w.Tag(w.ana)
		w.wantIn(w.command(w.general, w.ben, hers).Text, "Tasks of Ana", "Quokka")
		w.Leave(board, w.ben)
		w.await("Ben to be out of the board", func() bool { return !strings.Contains(w.command(w.general, w.ben, hers).Text, "Quokka") })
		w.wantIn(w.command(w.general, w.ben, "/memory done "+merger.ID).Text, "no entry with that id")
		w.wantButtons(w.command(infra, guest, hers), "Done "+certs.ID)
		w.wantIn(w.command(infra, guest, "/memory done "+late.ID).Text, "no entry with that id")

		w.wantIn(w.typed(w.general, w.ana, "/memory tasks").Text, "certs")
		w.wantNotIn(textOf(w.Posts(w.general)), "Quokka", "board")
	})
}

func TestDoneShowsTheListAgainAndCanBeUndoneAfterARestart(t *testing.T) {
	onBoth(t, func(w *world) {
		infra := w.AddChannel("infra", w.ana, w.ben)
		w.start()
		certs, door := w.undertake(infra, w.ana, "I'll renew the certs.").ID, w.undertake(infra, w.ana, "I'll paint the door.").ID
		list, stale := w.command(w.general, w.ana, "/memory tasks"), w.command(w.general, w.ana, "/memory tasks")

		after := w.press(list, w.ana, "Done "+certs)
		w.wantIn(after.Text, certs, "is done.", "1 open", "paint the door")
		w.wantButtons(after, "Done "+door, "Undo")
		again := w.press(stale, w.ana, "Done "+certs)
		w.wantIn(again.Text, "done already", "1 open")
		w.wantButtons(again, "Done "+door)

		w.restart()
		w.wantIn(w.press(after, w.ana, "Undo").Text, "open again", "2 open")
		if posts := w.Posts(infra); len(posts) != 2 || len(w.Posts(w.general)) > 0 {
			w.t.Errorf("want two announcements, both in #infra, got: %s", textOf(posts))
		}
		w.wantIn(textOf(w.Posts(infra)), "Ana marked", "renew the certs", "as done", "Ana reopened")
	})
}

func TestALongListOfTasksComesInPagesThatHoldEachOnce(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		ana := chat.Author{ID: w.ana, Name: "Ana"}
		for i, text := range numbered("goal: I'll mend oar %d", 23) {
			must(w.memory.Remember(w.general, ana, text+strings.Repeat(" and *varnish* it", i%14)))
		}
		var seen []string
		page := w.command(w.general, w.ana, "/memory tasks")
		for {
			done := slices.DeleteFunc(slices.Clone(page.Buttons), func(label string) bool { return !strings.HasPrefix(label, "Done") })
			if seen = append(seen, done...); len(done) > 10 || strings.Count(page.Text, "mend oar") != len(done) {
				w.t.Errorf("a page has the buttons %q, and the text:\n%s", done, page.Text)
			}
			if !slices.Contains(page.Buttons, "Next") {
				break
			}
			page = w.press(page, w.ana, "Next")
		}
		if slices.Reverse(seen); !slices.Equal(seen, numbered("Done G%d", 23)) {
			w.t.Errorf("the pages hold %q", seen)
		}
		w.wantIn(strings.Join(w.press(page, w.ana, "Done G1").Buttons, ","), "Done G2,Previous,Undo")
	})
}

func TestATaskIsChangedFromElsewhereAndOutlastsARestartAndARebuild(t *testing.T) {
	onBoth(t, func(w *world) {
		infra, cleo := w.AddChannel("infra", w.ana, w.ben), w.AddUser("Cleo") // who never speaks
		zone := time.UTC
		if w.options.Location = zone; w.SetZone(w.ben, "Pacific/Kiritimati") {
			zone = must(time.LoadLocation("Pacific/Kiritimati"))
		}
		w.start()
		certs, door := w.undertake(infra, w.ana, "I'll renew the certs.").ID, w.undertake(infra, w.ana, "I'll paint the door.").ID
		dm := w.DM(w.ben)
		w.wantIn(w.command(dm, w.ben, "/memory assign "+certs+" "+w.Tag(cleo)).Text, "You assigned", "to Cleo", "said so in", "infra")
		w.command(dm, w.ben, "/memory correct "+certs+" Renew the wildcard cert")
		w.command(dm, w.ben, "/memory done "+door+" it is crimson")
		tomorrow := func() string { return time.Now().In(zone).AddDate(0, 0, 1).Format(time.DateOnly) }
		before := tomorrow()
		w.command(dm, w.ben, "/memory due "+certs+" tomorrow")
		if due := must(w.memory.Entries(infra.Channel))[0].Due; due != before && due != tomorrow() {
			w.t.Errorf("it is due on %s, want %s", due, before)
		}
		w.wantIn(textOf(w.Posts(infra)), "Ben assigned", "to Cleo", "Ben corrected", "Ben marked", "crimson", "Ben made", "due on")

		w.restart()
		must(w.memory.Compact(w.t.Context(), memory.Job{Rebuild: true}))
		w.wantIn(w.command(w.general, w.ana, "/memory tasks").Text, "no open tasks")
		list := w.command(w.general, w.ana, "/memory tasks "+w.Tag(cleo))
		w.wantIn(list.Text, "Tasks of Cleo", "wildcard cert", "Due")
		w.wantIn(w.press(list, w.ana, "Done "+certs).Text, "is done.", "no open tasks of Cleo")
	})
}

func TestAChangeTypedInPublicSaysNothingOfAPrivateTask(t *testing.T) {
	onBoth(t, func(w *world) {
		board := w.AddPrivateChannel("board", w.ana)
		w.start()
		thread := w.Thread(board, w.tell(board, w.ana, "About the merger"))
		id := w.undertake(thread, w.ana, "I'll sign the Quokka papers.").ID
		w.whileStopped(func() { w.mention(w.general, w.ana, "/memory done "+id) })
		w.start()
		// Its reply comes after its announcement, and must not be taken for the next command's.
		w.await("the command to finish", func() bool { return len(w.Posts(thread)) > 0 && len(must(w.store.Asks())) == 0 })
		w.typed(w.general, w.ana, "/memory due "+id+" friday")
		w.typed(w.general, w.ana, "/memory correct "+id+" Sign them")

		w.wantNotIn(textOf(w.Posts(w.general)), "Quokka", "board", "resolved", "thread")
		w.wantIn(textOf(w.Posts(thread)), "Ana marked", "Quokka", "Ana corrected")
		w.wantNotIn(textOf(w.Posts(thread)), "general")
	})
}

func TestATaskWhoseChannelIsPausedMuteOrLeft(t *testing.T) {
	onBoth(t, func(w *world) {
		infra := w.AddPrivateChannel("infra", w.ana)
		w.start()
		id := w.undertake(infra, w.ana, "I'll renew the certs.").ID
		w.command(infra, w.ana, "/memory pause")
		w.wantIn(w.command(w.general, w.ana, "/memory done "+id).Text, "I have said so")
		w.wantLogged(infra, "Goal: I'll renew the certs.")

		w.FailPosts(chatfake.Fault{Status: http.StatusForbidden})
		w.wantIn(w.command(w.general, w.ana, "/memory reopen "+id).Text, "You reopened", "could not say so in")
		list := w.command(w.general, w.ana, "/memory tasks")

		w.RemoveBot(infra)
		w.await("the bot to have left", func() bool { return !must(w.store.Channel(infra.Channel)).Left.IsZero() })
		w.wantIn(w.press(list, w.ana, "Done "+id).Text, "no entry with that id", "no open tasks")
	})
}

func TestATaskInOnesOwnDMIsListedAndClosedWithoutAnAnnouncement(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		dm := w.DM(w.ana)
		w.command(dm, w.ana, "/memory remember goal: I'll book the dentist")
		w.wantNotIn(w.command(w.general, w.ben, "/memory tasks "+w.Tag(w.ana)).Text, "dentist")
		posts := len(w.Posts(dm))
		w.wantIn(w.press(w.command(w.general, w.ana, "/memory tasks"), w.ana, "Done G1").Text, "is done.")
		if got := w.Posts(dm); len(got) != posts {
			w.t.Errorf("the DM has: %s", textOf(got))
		}
	})
}

func TestAnIDNamesOnlyThoseWhoShareAChannel(t *testing.T) {
	onBoth(t, func(w *world) {
		infra, vendor := w.AddChannel("infra", w.ana), w.AddChannel("vendor", w.ana)
		gus, vera := w.AddGuest("Gus", infra), w.AddGuest("Vera", vendor)
		w.start()
		certs := w.undertake(infra, w.ana, "I'll renew the certs.")
		w.undertake(vendor, w.ana, "I'll paint the door.")
		veras := "/memory tasks id:" + string(vera)
		w.wantIn(w.typed(vendor, w.ana, veras).Text, "no open tasks of Vera")
		w.wantIn(w.typed(infra, gus, veras).Text, "nobody with that id")
		w.command(infra, w.ana, "/memory assign "+certs.ID+" "+w.Tag(vera))
		w.wantIn(w.typed(infra, gus, veras).Text, "Tasks of Vera", "certs")
	})
}
