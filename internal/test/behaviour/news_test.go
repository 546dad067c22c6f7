package behaviour

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const zanzibar = "We decided to use Zanzibar for the office because it is warm."

// tellEarlier is [world.tell] for something that was said a while ago.
func (w *world) tellEarlier(in chat.ConversationID, user chat.UserID, text string, ago time.Duration) chat.MessageID {
	w.t.Helper()
	id := w.SayAt(in, user, text, time.Now().Add(-ago))
	w.await("a message to be stored", func() bool { return w.holds(in, id) })
	return id
}

func (w *world) briefOf(user chat.UserID) storage.Digest {
	return must(w.store.Agenda(w.Name(), user)).Brief
}

// startWithBrief restarts the bot with a person's brief changed, and waits until that has been dealt with.
func (w *world) startWithBrief(user chat.UserID, change func(*storage.Digest)) {
	w.t.Helper()
	w.stop()
	store := must(storage.Open(w.path, storage.Options{}))
	w.check(store.UpdateAgenda(w.Name(), user, func(agenda *storage.Agenda) { change(&agenda.Brief) }))
	w.check(store.Close())
	w.start()
	w.await("the brief", func() bool { next := w.briefOf(user).Next; return next.IsZero() || next.After(time.Now()) })
}

func (w *world) wantBriefs(user chat.UserID, n int) []chatfake.Post {
	w.t.Helper()
	briefs := slices.DeleteFunc(w.Posts(w.DM(user)), func(post chatfake.Post) bool { return !strings.Contains(post.Text, "Daily brief") })
	if len(briefs) != n {
		w.t.Fatalf("got %d briefs, want %d:\n%s", len(briefs), n, textOf(briefs))
	}
	return briefs
}

func TestASummaryOfAllShowsWhatItsAskerCanReadNow(t *testing.T) {
	onBoth(t, func(w *world) {
		board := w.AddPrivateChannel("board", w.ana, w.ben)
		lobby := w.AddChannel("lobby", w.ana)
		guest := w.AddGuest("Gus", lobby.Channel.Main())
		w.start()
		w.tell(lobby, w.ana, "I will write the migration guide by tomorrow.")
		must(w.memory.Compact(t.Context(), memory.Job{}))
		said := w.tell(w.general, w.ana, postgres)
		must(w.memory.Compact(t.Context(), memory.Job{}))
		w.decide(board, zanzibar)

		reply := w.command(w.general, w.ben, "/summary all")
		w.wantIn(reply.Text, "What changed since", "#board", "Zanzibar", "#general", "Postgres", linkTo(said), "row locks", "#lobby", "new goal")
		if len(reply.Buttons) > 0 {
			t.Errorf("it has the buttons %q", reply.Buttons)
		}
		w.wantIn(w.typed(w.DM(w.ben), w.ben, "what did I miss?").Text, "What changed since", "Zanzibar", "Postgres")
		w.wantIn(w.typed(w.general, w.ben, "what did I miss?").Text, "Memory of #general")
		if typed := w.typed(w.general, w.ben, "summary all").Text; w.Name() == chat.Discord { // where everyone sees the reply
			w.wantNotIn(typed, "Zanzibar", "board")
		}
		forGuest := w.command(lobby, guest, "/summary all since 2d").Text
		w.wantIn(forGuest, "migration guide")
		w.wantNotIn(forGuest, "Postgres", "Zanzibar")

		w.Leave(board, w.ben)
		w.tell(w.general, w.ana, "Ben has left the board.")
		w.wantNotIn(w.command(w.general, w.ben, "/summary all").Text, "Zanzibar", "board")
	})
}

func TestASummaryOfAllGoesBackToWhenItsAskerLastSpoke(t *testing.T) {
	onBoth(t, func(w *world) {
		const day = 24 * time.Hour
		w.start()
		w.tellEarlier(w.general, w.ana, zanzibar, 25*day)
		w.tellEarlier(w.general, w.ben, "I am off on leave.", 20*day)
		w.tellEarlier(w.general, w.ana, postgres, 12*day)
		w.decide(w.general, "We decided to use Stripe for payments because it is cheap.")

		forBen := w.command(w.general, w.ben, "/summary all").Text
		w.wantIn(forBen, "Stripe", "Postgres")
		w.wantNotIn(forBen, "Zanzibar")
		forAna := w.command(w.general, w.ana, "/summary all").Text
		w.wantIn(forAna, "Stripe")
		w.wantNotIn(forAna, "Postgres")
		w.wantIn(w.command(w.general, w.ana, "/summary all since 26d").Text, "Zanzibar")
		w.wantIn(w.command(w.general, w.ana, "/summary all since whenever").Text, "I cannot tell when")
	})
}

func TestALongSummaryOfAllHasPagesThatEachEndWithAnEntry(t *testing.T) {
	onBoth(t, func(w *world) {
		var channels []chat.ConversationID
		for _, name := range numbered("team%d", 23) {
			channels = append(channels, w.AddChannel(name, w.ana))
		}
		w.start()
		for _, channel := range channels {
			must(w.memory.Remember(channel, chat.Author{ID: w.ana, Name: "Ana"}, "decision: Use Postgres because "+strings.Repeat("it has row locks, ", 20)))
		}
		var all strings.Builder
		for page := w.command(w.DM(w.ben), w.ben, "/summary since me"); ; page = w.press(page, w.ben, "Next") {
			if all.WriteString(page.Text); strings.Count(page.Text, "(new decision)") < strings.Count(page.Text, "#team")-strings.Count(page.Text, "(1)") {
				t.Errorf("a channel's name is parted from its news:\n%s", page.Text)
			}
			if !slices.Contains(page.Buttons, "Next") {
				break
			}
		}
		w.wantIn(all.String(), "#team23", "Page 1 of", "Also in #team3 (1), #team2 (1), #team1 (1).")
	})
}

func TestAPreviewShowsTheNextDigestAndChangesNothing(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		w.wantIn(w.command(w.general, w.ben, "/memory digest preview").Text, "Nothing is new", "is off")
		w.tellEarlier(w.general, w.ana, postgres, 4*time.Hour)
		asked := w.tellEarlier(w.general, w.ben, "Who has the key to the shed?", 3*time.Hour)
		must(w.memory.Compact(t.Context(), memory.Job{}))
		w.wantIn(w.command(w.general, w.ben, "/memory digest preview").Text, "is off", "Postgres", "NO REPLY YET", "the shed", linkTo(asked))

		w.command(w.general, w.ana, "/memory digest daily")
		before := must(w.store.Routine(w.general.Channel)).Digest
		w.wantIn(w.command(w.general, w.ben, "/memory digest preview").Text, "is due on", "Postgres", "the shed")
		if diff := cmp.Diff(before, must(w.store.Routine(w.general.Channel)).Digest); diff != "" {
			t.Errorf("the preview changed the digest:\n%s", diff)
		}
		w.wantDigests(0)

		w.startWithDigest(dueSince(time.Hour))
		w.wantIn(w.wantDigests(1)[0].Text, "Postgres", "the shed")
		w.wantIn(w.command(w.general, w.ben, "/memory digest preview").Text, "Nothing is new")
	})
}

func TestABriefTellsWhatItsPersonCanReadWhenItIsSent(t *testing.T) {
	onBoth(t, func(w *world) {
		board := w.AddPrivateChannel("board", w.ana, w.ben)
		w.start()
		zone := "UTC"
		if w.SetZone(w.ben, "Asia/Tokyo") {
			zone = "Asia/Tokyo"
		}
		w.options.Location = time.UTC
		w.restart()
		w.wantIn(w.command(w.general, w.ben, "/memory brief daily").Text, "every day", "at 09:00 ("+zone+")")
		w.tellEarlier(w.general, w.ben, "I will renew the certificates by tomorrow.", 5*time.Hour)
		w.tellEarlier(w.general, w.ben, "We decided to use Jira for tickets because sales has it.", 4*time.Hour)
		asked := w.tellEarlier(w.general, w.ana, w.Tag(w.ben)+" do you have the key to the shed?", 3*time.Hour)
		w.decide(w.general, postgres)
		w.decide(board, zanzibar)

		w.startWithBrief(w.ben, dueSince(3*time.Hour))
		first := w.wantBriefs(w.ben, 1)[0].Text
		w.wantIn(first, "Waiting for your reply", "the shed", linkTo(asked), "Your tasks", "certificates", "#board", "Zanzibar", "#general", "Postgres", "row locks")
		w.wantNotIn(first, "Jira")

		w.decide(board, "We decided to use Lisbon for the retreat because it is near.")
		w.Leave(board, w.ben)
		w.startWithBrief(w.ben, dueSince(2*time.Hour))
		w.wantBriefs(w.ben, 1)

		w.wantIn(w.command(w.general, w.ben, "/memory brief off").Text, "Your brief is off.")
		w.wantIn(w.command(w.general, w.ben, "/memory brief off").Text, "off already")
	})
}

func TestABriefComesOnceWhereverAKillFalls(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		w.command(w.general, w.ben, "/memory brief daily")
		first := w.decide(w.general, postgres)

		// The store is as a kill between storing and posting would have left it.
		var stored storage.Digest
		w.decide(w.general, "We decided to use Stripe for payments because it is cheap.")
		w.startWithBrief(w.ben, func(brief *storage.Digest) {
			dueSince(2 * time.Hour)(brief)
			brief.Tried, brief.Telling = time.Now(), []string{first + " made"}
			stored = *brief
		})
		w.wantNotIn(w.wantBriefs(w.ben, 1)[0].Text, "Stripe")

		// And as one just after the post. Under a new key, so that Discord's brief memory of keys cannot help.
		w.startWithBrief(w.ben, func(brief *storage.Digest) {
			if *brief = stored; w.Name() == chat.Discord {
				brief.Next = brief.Next.Add(-time.Hour)
			}
		})
		w.wantIn(w.wantBriefs(w.ben, 1)[0].Text, "Postgres")

		w.startWithBrief(w.ben, dueSince(time.Hour))
		second := w.wantBriefs(w.ben, 2)[1].Text
		w.wantIn(second, "Stripe")
		w.wantNotIn(second, "Postgres")
	})
}

func TestABriefNeedsADMAndEndsWithItsPerson(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		if w.CloseDMs(w.ana) {
			w.wantIn(w.command(w.general, w.ana, "/memory brief weekly").Text, "send you a DM")
			if brief := w.briefOf(w.ana); !brief.Next.IsZero() {
				t.Errorf("a brief that cannot be sent is on: %+v", brief)
			}
		}
		w.command(w.general, w.ben, "/memory brief daily 07:30 Europe/Berlin")
		dm := w.DM(w.ben)
		w.decide(w.general, postgres)
		w.RemoveUser(w.ben)
		w.startWithBrief(w.ben, dueSince(time.Hour))
		if w.wantNotIn(textOf(w.Posts(dm)), "Postgres"); !w.briefOf(w.ben).Next.IsZero() {
			t.Error("the brief of someone who has left is still on")
		}
	})
}

func TestABriefStaysOutOfItsDMsMemory(t *testing.T) {
	onBoth(t, func(w *world) {
		board, dm := w.AddPrivateChannel("board", w.ana, w.ben), w.DM(w.ben)
		w.start()
		w.command(w.general, w.ben, "/memory brief daily")
		w.decide(board, zanzibar)
		w.startWithBrief(w.ben, dueSince(time.Hour))
		brief := w.wantBriefs(w.ben, 1)[0]
		w.wantIn(brief.Text, "Zanzibar")
		w.wantIn(w.typed(dm, w.ben, "what did I miss?").Text, "Zanzibar")

		w.useModel(says("I do not know."))
		w.restart() // which reads the DM's history again
		w.ask(dm, w.ben, "where will the office be?")
		w.wantNotIn(w.lastPrompt(), "Zanzibar", "warm")

		w.Reply(dm, brief.ID, w.ben, "why was that office chosen?")
		w.awaitAnswers(2)
		w.wantIn(w.lastPrompt(), "why was that office chosen?")
		w.wantNotIn(w.lastPrompt(), "Zanzibar", "warm")
	})
}

func TestAPublicSummaryDoesNotTellWhenItsAskerSpokeInPrivate(t *testing.T) {
	t.Parallel()
	platform, _ := chatfake.NewDiscord()
	w := newWorld(t, platform)
	w.options.Location = time.UTC
	board := w.AddPrivateChannel("board", w.ana)
	w.start()
	spoke := time.Now().UTC().AddDate(0, 0, -2).Truncate(24 * time.Hour).Add(3*time.Hour + 17*time.Minute)
	w.tellEarlier(board, w.ana, "I cannot sleep.", time.Since(spoke))
	w.wantIn(w.command(w.general, w.ana, "/summary all since me").Text, "03:1")
	w.wantNotIn(w.typed(w.general, w.ana, "/summary all since me").Text, "03:1")
}
