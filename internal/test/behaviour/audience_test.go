package behaviour

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/feature/retention"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
	"github.com/lorebot/lorebot/storage"
)

const merger = "We decided to call the merger project Quokka because it is short."

func TestPrivateTalkReachesNoPublicPrompt(t *testing.T) {
	onBoth(t, func(w *world) {
		w.useModel(says("Noted."))
		board := w.AddPrivateChannel("board", w.ana)
		w.start()
		w.tell(board, w.ana, merger)
		w.ask(w.DM(w.ana), w.ana, "my name for the merger project is Wombat")

		w.ask(w.general, w.ana, "what is the merger project called?")
		w.wantNotIn(w.lastPrompt(), "Quokka", "Wombat")
		w.ask(board, w.ana, "what is the merger project called?")
		w.wantIn(w.lastPrompt(), "Quokka")
	})
}

func TestAPublicDecisionIsAnsweredElsewhereUntilItsChannelTurnsPrivate(t *testing.T) {
	onBoth(t, func(w *world) {
		infra := w.AddChannel("infra", w.ana)
		w.start()
		source := w.tell(infra, w.ana, postgres)
		w.wantIn(w.ask(w.general, w.ben, question), "Postgres", linkTo(source))

		w.MakePrivate(infra)
		w.await("the change of audience", func() bool {
			return must(w.store.Channel(infra.Channel)).Audience.Visibility != chat.Public
		})
		w.wantNotIn(w.ask(w.general, w.ben, question), "Postgres")
	})
}

func TestASearchShowsWhatItsReadersMayRead(t *testing.T) {
	onBoth(t, func(w *world) {
		board := w.AddPrivateChannel("board", w.ana)
		w.start()
		secret := w.decide(board, merger)
		w.tell(w.general, w.ben, "Any news of the merger?")

		w.wantNotIn(w.command(w.general, w.ben, "/memory search merger").Text, "Quokka")
		w.wantIn(w.command(w.general, w.ben, "/memory why "+secret).Text, "no entry with that id")
		w.wantIn(w.command(w.general, w.ben, "/memory correct "+secret+" Wombat").Text, "no entry with that id")

		found := w.command(w.general, w.ana, "/memory search merger")
		w.wantIn(found.Text, "Quokka", "board")
		w.wantIn(w.press(found, w.ana, "Share").Text, "Shared.")
		w.wantIn(w.press(w.command(w.general, w.ana, "/memory why "+secret), w.ana, "Share").Text, "everyone here may see")
		public := textOf(w.Posts(w.general))
		w.wantIn(public, "Any news", "Shared by Ana")
		w.wantNotIn(public, "Quokka", "board")
	})
}

func TestACommandTypedOnDiscordIsAnsweredForTheWholeChannel(t *testing.T) {
	t.Parallel()
	platform, _ := chatfake.NewDiscord()
	w := newWorld(t, platform)
	board := w.AddPrivateChannel("board", w.ana)
	w.start()
	w.tell(board, w.ana, merger)
	w.wantIn(w.typed(w.general, w.ana, "/memory search merger").Text, "Nothing matches")
}

func TestRemovalStopsRecallAtOnceAndErasesLater(t *testing.T) {
	onBoth(t, func(w *world) {
		infra := w.AddChannel("infra", w.ana)
		w.start()
		w.decide(infra, postgres)
		w.RemoveBot(infra)
		w.await("the removal", func() bool { return !must(w.store.Channel(infra.Channel)).Left.IsZero() })
		w.wantNotIn(w.ask(w.general, w.ben, question), "Postgres")
		w.wantLogged(infra, postgres)

		policy := retention.Policy{MaxAge: func(_, _ chat.Channel) time.Duration { return 0 }, EraseAfterRemoval: time.Microsecond}
		w.await("the erasure", func() bool {
			must(retention.New(w.store, policy, slog.New(slog.DiscardHandler)).Approve(w.t.Context()))
			return len(w.logged(infra)) == 0
		})
		if entries := must(w.memory.Entries(infra.Channel)); len(entries) > 0 {
			w.t.Errorf("entries outlived their channel: %+v", entries)
		}
		w.wantLogged(w.general, question)
	})
}

func TestADeletedChannelIsErased(t *testing.T) {
	onBoth(t, func(w *world) {
		infra := w.AddChannel("infra", w.ana)
		w.start()
		w.decide(infra, postgres)
		w.DeleteChannel(infra)
		w.await("the erasure", func() bool { return len(w.logged(infra)) == 0 })
		w.wantNotIn(w.ask(w.general, w.ben, question), "Postgres")
	})
}

func TestTheAudienceOfAnImportedChannelIsCheckedAndFailsClosed(t *testing.T) {
	t.Parallel()
	platform, workspace := chatfake.NewSlack(slack.Options{})
	w := newWorld(t, platform)
	open := workspace.AddChannel(slackfake.Channel{Name: "open", Members: []string{string(w.ana)}})
	closed := workspace.AddChannel(slackfake.Channel{Name: "closed", Private: true, Members: []string{string(w.ana)}})

	store := must(storage.Open(w.path, storage.Options{}))
	for id, text := range map[string]string{open: postgres, closed: "We decided to use the Quokka database."} {
		channel := chat.ChannelID{Platform: chat.Slack, ID: id}
		must(store.Record(storage.Imported, []chat.Event{
			chat.ChannelDescribed{Channel: chat.Channel{ID: channel, Workspace: slackfake.Team, Audience: chat.Audience{Visibility: chat.Public}}},
			chat.MessagePosted{Message: chat.Message{Conversation: channel.Main(), ID: "1.000001", Time: time.Unix(1, 0), Text: text}},
		}))
	}
	w.check(store.Close())

	w.start()
	w.await("both to be checked", func() bool {
		return must(w.store.Channel(chat.ChannelID{Platform: chat.Slack, ID: open})).Live &&
			must(w.store.Channel(chat.ChannelID{Platform: chat.Slack, ID: closed})).Live
	})
	answer := w.ask(w.general, w.ben, question)
	w.wantIn(answer, "Postgres")
	w.wantNotIn(answer, "Quokka")
	w.wantIn(w.command(chat.ChannelID{Platform: chat.Slack, ID: open}.Main(), w.ana, "/summary").Text, "Invite me")
}

func TestADeniedChannelIsNeitherRecordedNorRecalled(t *testing.T) {
	onBoth(t, func(w *world) {
		hr := w.AddChannel("hr", w.ana)
		w.start()
		w.tell(hr, w.ana, postgres)

		w.options.Access.DenyChannels = []string{"#HR"}
		w.whileStopped(func() { w.Say(hr, w.ana, "missed") })
		w.start()
		asked := w.mention(hr, w.ana, question)
		w.wantNotIn(w.ask(w.general, w.ana, question), "Postgres")
		w.wantNotIn(w.command(w.general, w.ana, "/memory search postgres").Text, "row locks")
		w.wantIn(w.command(hr, w.ana, "/summary").Text, "not set up to serve you")
		w.wantLogged(hr, postgres)
		w.wantReplies(hr, asked, 0)
	})
}

func TestOnlyAllowedPeopleAndChannelsAreServed(t *testing.T) {
	onBoth(t, func(w *world) {
		w.options.Access = agent.Access{AllowChannels: []string{w.general.Channel.ID}, AllowUsers: []string{string(w.ana)}}
		random := w.AddChannel("random", w.ana)
		w.start()
		w.Say(random, w.ana, "unlisted")
		w.Say(w.DM(w.ben), w.ben, "psst")
		refused := w.mention(w.general, w.ben, "hello")
		w.ask(w.general, w.ana, "hello too")

		w.wantLogged(random)
		w.wantLogged(w.DM(w.ben))
		w.wantLogged(w.general, "hello", "hello too")
		w.wantReplies(w.general, refused, 0)
		w.wantIn(w.command(w.general, w.ben, "/summary").Text, "not set up to serve you")
		w.wantIn(w.press(w.command(w.general, w.ben, "/memory forget me"), w.ben, "Erase").Text, "erased 1 message")
	})
}

func TestDirectMessagesCanBeTurnedOff(t *testing.T) {
	onBoth(t, func(w *world) {
		w.options.Access.NoDMs = true
		w.start()
		dm := w.DM(w.ana)
		id := w.Say(dm, w.ana, "psst")
		w.ask(w.general, w.ana, question)
		w.wantLogged(dm)
		w.wantReplies(dm, id, 0)
	})
}

func TestSomeoneOverTheRateLimitIsToldOnce(t *testing.T) {
	onBoth(t, func(w *world) {
		w.options.Access.AnswersPerMinute = 1
		w.useModel(says("Yes."))
		w.start()
		w.ask(w.general, w.ana, "one?")
		second, third := w.mention(w.general, w.ana, "two?"), w.mention(w.general, w.ana, "three?")
		w.await("both to be declined", func() bool { return w.seen.count(agent.Declined) == 2 })

		w.wantIn(w.ask(w.general, w.ben, "and me?"), "Yes.")
		w.wantIn(textOf(w.Replies(w.general, second)), "ask again in a minute")
		w.wantReplies(w.general, third, 0)
	})
}

func TestTheOperatorsInstructionsReachTheirChannelsSystemRole(t *testing.T) {
	onBoth(t, func(w *world) {
		w.options.Instructions, w.options.ChannelInstructions = "Be kind.", map[string]string{"support": "Use three sentences."}
		w.useModel(says("Yes."))
		support := w.AddChannel("support", w.ana)
		w.start()
		w.ask(support, w.ana, "ready?")
		w.ask(w.general, w.ana, "ready?")
		requests := w.model.Requests()
		w.wantIn(requests[0].System, "Be kind.", "Use three sentences.")
		if system := requests[1].System; !strings.HasSuffix(strings.TrimSpace(system), "Be kind.") {
			w.t.Errorf("another channel's instructions are:\n%s", system)
		}
	})
}
