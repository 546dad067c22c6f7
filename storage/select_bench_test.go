package storage

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
)

var (
	benchChannels  = flag.Int("channels", 200, "how many channels the store of BenchmarkSelect has")
	benchStore     = flag.String("store", "", "a file in which BenchmarkSelect keeps its store between runs")
	benchEncrypted = flag.Bool("encrypted", false, "encrypt the store of BenchmarkSelect")
)

// history generates four years of a workspace with 3,000 authors, of whom every tenth
// is an app. A quarter of its messages are replies, five to a thread.
type history struct {
	*workspace
	activity *rand.Zipf
}

const (
	historyAuthors = 3000
	historyLength  = 4 * 365 * 24 * time.Hour
)

var historyStart = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func newHistory() history {
	w := newWorkspace()
	w.channels = nil
	for n := range *benchChannels {
		w.channels = append(w.channels, chat.ChannelID{Platform: chat.Slack, ID: fmt.Sprintf("C%010d", n)})
	}
	return history{w, rand.NewZipf(w.random, 1.1, 20, historyAuthors-1)}
}

func (h history) author() chat.Author {
	n := h.activity.Uint64()
	author := chat.Author{ID: chat.UserID(fmt.Sprintf("U%010d", n)), Name: fmt.Sprintf("Person %05d", n)}
	if n%10 == 9 {
		author.Role = chat.Bot
	}
	return author
}

// message returns the nth message of a channel.
func (h history) message(channel, n int) chat.Event {
	id := func(n int) chat.MessageID { return chat.MessageID(fmt.Sprintf("%d.000100", 1_600_000_000+n)) }
	in, gap := h.channels[channel].Main(), historyLength/time.Duration(*benchMessages/len(h.channels))
	if n%4 == 3 {
		in.Thread = id(n - n%20)
	}
	at := historyStart.Add(time.Duration(n)*gap + time.Duration(h.random.Int64N(int64(gap))))
	return posted(chat.Message{Conversation: in, ID: id(n), Author: h.author(), Time: at, Text: h.text()})
}

// load records the first two years channel by channel, as an import does, and the
// others with the channels mixed, as they arrive live. Then it compacts them.
func (h history) load(b *testing.B, s *Store) {
	b.Helper()
	var events []chat.Event
	add := func(channel, n int) {
		if events = append(events, h.message(channel, n)); len(events) == 20_000 {
			must(s.Record(Imported, events))
			events = nil
		}
	}
	each := *benchMessages / len(h.channels)
	for channel := range h.channels {
		for n := range each / 2 {
			add(channel, n)
		}
	}
	for n := each / 2; n < each; n++ {
		for _, channel := range h.random.Perm(len(h.channels)) {
			add(channel, n)
		}
	}
	must(s.Record(Imported, events))
	compactAll(b, s)
}

func (h history) period(length time.Duration) (from, to time.Time) {
	from = historyStart.Add(time.Duration(h.random.Int64N(int64(historyLength - length))))
	return from, from.Add(length)
}

// BenchmarkSelect times look-ups in the catalog. With -store it builds its file only once:
//
//	go test ./storage -run XXX -bench 'Select$' -messages 1000000 -store "$HOME/million.db"
func BenchmarkSelect(b *testing.B) {
	var options Options
	if *benchEncrypted {
		options.Key = testKey
	}
	s := must(Open(cmp.Or(*benchStore, filepath.Join(b.TempDir(), "lorebot.db")), options))
	defer s.Close()
	if must(s.Totals()).Messages == 0 {
		newHistory().load(b, s)
	}
	h := newHistory()
	const month = 30 * 24 * time.Hour
	words := func(text string) []Term { return (&fixture{Store: s}).query(text).Terms }
	parts := map[string]func(*Selection){
		"all":     func(*Selection) {},
		"oldest":  func(q *Selection) { q.Order = OldestFirst },
		"newest":  func(q *Selection) { q.Order = NewestFirst },
		"skip":    func(q *Selection) { q.Skip = 1000 },
		"channel": func(q *Selection) { q.Channels = h.channels[h.random.IntN(len(h.channels)):][:1] },
		"author":  func(q *Selection) { q.Authors = []chat.UserID{h.author().ID} },
		"month":   func(q *Selection) { q.From, q.To = h.period(month) },
		"posts":   func(q *Selection) { q.NoApps, q.NoReplies = true, true },
		"words":   func(q *Selection) { q.Terms = h.query(s).Terms },
		"rare":    func(q *Selection) { q.Terms = words("bababu") },
		"common":  func(q *Selection) { q.Terms = words("bada dada fada gada kada") }, // the five commonest
		"every":   func(q *Selection) { q.AllTerms = true },
		"accept":  func(q *Selection) { q.Accept = func(m Message) bool { return strings.Contains(m.Text, "the bada") } },
	}
	for _, name := range []string{
		"all", "oldest", "skip", "channel", "author", "month", "posts", "author+month", "channel+month+posts", "accept",
		"rare", "words", "words+author", "words+month", "words+newest",
		"common", "common+oldest+posts", "common+every", "common+accept",
	} {
		b.Run(name, func(b *testing.B) {
			var matches int
			timeEach(b, func() func() {
				q := Selection{Channels: h.channels, Limit: 200}
				for part := range strings.SplitSeq(name, "+") {
					parts[part](&q)
				}
				return func() { matches += must(s.Select(q)).Total }
			})
			b.ReportMetric(float64(matches/b.N), "matches")
		})
	}
	run := func(name string, work func()) {
		b.Run(name, func(b *testing.B) { timeEach(b, func() func() { return work }) })
	}
	run("authors", func() { must(s.Authors(h.channels)) })
	run("authors+channel", func() { must(s.Authors(h.channels[len(h.channels)-1:])) })
	run("extents", func() { must(s.Extents(h.channels)) })
	run("entries", func() { must(s.SelectEntries(EntrySelection{Channels: h.channels, Limit: 200})) })
	run("entries+accept", func() {
		isOwned := func(e Entry) bool {
			return slices.ContainsFunc(e.Notes, func(n Note) bool { return n.Act == Assigned })
		}
		must(s.SelectEntries(EntrySelection{Channels: h.channels, Accept: isOwned, Limit: 200}))
	})
	run("summaries", func() {
		from, to := h.period(month)
		must(s.SummariesDuring(h.channels, from, to, 200))
	})
}
