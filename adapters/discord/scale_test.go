package discord_test

import (
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/discordfake"
)

// grow makes the world four servers of 500 channels, each with one old message.
func (w *world) grow() (channels []chat.ChannelID) {
	for _, g := range []*discordfake.Guild{w.Guild, w.AddGuild("Two"), w.AddGuild("Three"), w.AddGuild("Four")} {
		g.Join(w.ada)
		for range 500 {
			channel := w.general
			if len(channels) > 0 {
				channel = g.AddChannel("quiet")
			}
			w.SayAt(channel, w.ada, "long ago", time.Now().AddDate(0, -1, 0))
			channels = append(channels, id(channel))
		}
	}
	return channels
}

// costs fails if work takes more requests or more simulated time than it may.
func (w *world) costs(what string, calls int, limit time.Duration, work func()) {
	w.t.Helper()
	before, began := w.Calls(), time.Now()
	work()
	made, took := w.Calls()-before, time.Since(began)
	w.t.Logf("%s: %d requests in %v", what, made, took.Round(time.Millisecond))
	if made > calls || took > limit {
		w.t.Errorf("%s may take %d requests and %v", what, calls, limit)
	}
}

func TestTwoThousandChannels(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	simulate(t, func(w *world) {
		channels := w.grow()
		w.costs("a start", 3, time.Second, func() { equal(w.t, "channels", len(w.start().Channels), 2000) })
		w.costs("a mention", 0, 0, func() {
			w.Say(w.general, w.ada, w.Mention()+" why?")
			equal(w.t, "answer in", await[chat.MessagePosted](w).AnswerIn, id(w.general).Main())
		})
		time.Sleep(time.Minute)
		w.costs("a routine reconnect", 0, time.Second, func() {
			w.RequestReconnect()
			described, connected := until[chat.Connected](w)
			equal(w.t, "Disconnected and the descriptions", len(described), 1+2000)
			equal(w.t, "resumed", connected.Resumed, true)
		})
		w.costs("the history of every channel", 2020, time.Minute, func() {
			var found []string
			for _, channel := range channels {
				found = append(found, texts(w.history(chat.HistoryRequest{Conversation: channel.Main(), After: time.Now().Add(-time.Hour)}))...)
			}
			equal(w.t, "texts", found, []string{"why?"})
		})
		w.costs("access to every channel", 4, time.Second, func() {
			equal(w.t, "readable", len(w.readable(w.ada, channels)), 2000)
		})
		gaps["resumed"](w)
		w.costs("access to every channel while disconnected", 16, time.Second, func() {
			access, err := w.adapter.Access(w.t.Context(), chat.UserID(w.ada), id(w.general), channels)
			check(w.t, err)
			equal(w.t, "readable", len(access.Readable), 2000)
		})
	})
}

func TestWhatDiscordWouldRefuseIsNotAskedForAgain(t *testing.T) {
	simulate(t, func(w *world) {
		hidden, noHistory, thread := w.AddChannel("hidden"), w.AddChannel("no history"), w.StartPrivateThread(w.general, "quiet")
		w.RemoveMember(hidden, w.BotID())
		w.RemoveMember(thread, w.BotID())
		w.SetOverwrite(noHistory, w.BotID(), 0, discordfake.ReadHistory)
		w.start()
		for range 10 {
			for _, channel := range []string{hidden, thread} {
				_, err := w.adapter.Describe(w.t.Context(), id(channel))
				failsWith(w.t, err, "ccess")
			}
			for _, channel := range []string{hidden, noHistory, thread} {
				_, err := w.adapter.History(w.t.Context(), chat.HistoryRequest{Conversation: id(channel).Main()})
				failsWith(w.t, err, "ccess")
			}
		}
		equal(w.t, "refusals", w.refusals(), 1)

		w.AddMember(thread, w.BotID())
		await[chat.ChannelJoined](w)
		_, err := w.adapter.Describe(w.t.Context(), id(thread))
		check(w.t, err)
	})
}

func TestAChannelThatWasQuietIsReadOnceSomeoneSpeaks(t *testing.T) {
	simulate(t, func(w *world) {
		forum, lossy := w.AddForum("bugs"), w.AddChannel("lossy")
		old := w.StartThread(w.general, w.SayAt(w.general, w.ada, "starter", time.Now().Add(-time.Hour)), "t")
		w.Archive(old)
		time.Sleep(time.Minute)
		w.start()
		after := time.Now()
		read := func(channel string) chat.HistoryPage {
			return w.history(chat.HistoryRequest{Conversation: id(channel).Main(), After: after})
		}
		equal(w.t, "at first", read(w.general), chat.HistoryPage{})

		w.Say(w.general, w.ada, "news")
		w.Say(old, w.ada, "revived")
		w.StartPost(forum, w.ada, "Crash", "it crashed")
		w.drain()
		equal(w.t, "messages", texts(read(w.general)), []string{"news"})
		equal(w.t, "threads", read(w.general).Threads, []chat.ThreadActivity{{Thread: chat.MessageID(old), LastReply: time.Now().Truncate(time.Millisecond)}})
		equal(w.t, "posts", texts(read(forum)), []string{"it crashed"})

		w.HoldEvents()
		w.Say(lossy, w.ada, "its event is lost")
		time.Sleep(time.Minute)
		equal(w.t, "a minute later", texts(read(lossy)), []string{"its event is lost"})
	})
}

// The other tests rely on the fake to refuse a bot that asks too fast.
func TestTheFakeEnforcesTheGlobalRate(t *testing.T) {
	inMemory(t, func(t *testing.T, listener net.Listener) {
		s := discordfake.Serve(listener, discordfake.Options{GlobalRate: true})
		defer s.Close()
		for i := range 51 {
			response, err := http.Get(s.URL() + "gateway")
			check(t, err)
			response.Body.Close()
			equal(t, "refused", response.StatusCode == http.StatusTooManyRequests, i == 50)
		}
		equal(t, "calls and violations", []int{s.Calls(), len(s.Violations())}, []int{51, 1})
	})
}
