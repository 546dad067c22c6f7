package storage

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
)

var benchMessages = flag.Int("messages", 100_000, "how many messages the benchmarks' store holds")

// workspace generates messages of 100 bytes in 200 channels. A quarter of them are
// replies, five to a thread, and their words follow Zipf's law.
type workspace struct {
	random   *rand.Rand
	ranks    *rand.Zipf
	channels []chat.ChannelID
	sent     int
}

func newWorkspace() *workspace {
	w := &workspace{random: rand.New(rand.NewPCG(1, 2))}
	// The offset flattens the head, as leaving out stop words does.
	w.ranks = rand.NewZipf(w.random, 1.2, 20, 500_000)
	for n := range 200 {
		w.channels = append(w.channels, chat.ChannelID{Platform: chat.Slack, ID: fmt.Sprintf("C%010d", n)})
	}
	return w
}

func (w *workspace) word() string {
	const consonants, vowels = "bdfgklmnprtvz", "aiou"
	var word []byte
	for n := w.ranks.Uint64() + 52; n > 0; n /= 52 {
		word = append(word, consonants[n%13], vowels[n/13%4])
	}
	return string(word)
}

func (w *workspace) text() string {
	fillers := []string{"the ", "and ", "that ", "with "}
	var text strings.Builder
	for text.Len() < 96 {
		text.WriteString(fillers[w.random.IntN(len(fillers))] + w.word() + " ")
	}
	return text.String()
}

// events returns the next messages, in runs of 20 to a channel.
func (w *workspace) events(count int) []chat.Event {
	id := func(n int) chat.MessageID { return chat.MessageID(fmt.Sprintf("%d.000100", 1_600_000_000+n)) }
	events := make([]chat.Event, count)
	for i := range events {
		n, user := w.sent, w.random.IntN(500)
		w.sent++
		in := w.channels[n/20%len(w.channels)].Main()
		if n%4 == 3 {
			in.Thread = id(n - n%20)
		}
		events[i] = posted(chat.Message{
			Conversation: in, ID: id(n), Time: time.Unix(1_600_000_000+int64(n), 100_000), Text: w.text(),
			Author: chat.Author{ID: chat.UserID(fmt.Sprintf("U%010d", user)), Name: fmt.Sprintf("Person %05d", user)},
		})
	}
	return events
}

func (w *workspace) query(s *Store) Query {
	q := Query{Channels: w.channels, Limit: 200}
	for _, term := range s.Terms(strings.Join([]string{w.word(), w.word(), w.word(), w.word(), w.word()}, " ")) {
		q.Terms = append(q.Terms, Term{term, 1})
	}
	return q
}

// load imports the benchmarks' messages, and returns the largest heap that it saw.
func (w *workspace) load(b *testing.B, s *Store) (heap uint64) {
	b.Helper()
	for w.sent < *benchMessages {
		b.StopTimer()
		events := w.events(min(20_000, *benchMessages-w.sent))
		b.StartTimer()
		must(s.Record(Imported, events))
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		heap = max(heap, memory.HeapSys)
	}
	return heap
}

func BenchmarkImport(b *testing.B) {
	for _, key := range [][]byte{nil, testKey} {
		b.Run(fmt.Sprint("encrypted=", key != nil), func(b *testing.B) {
			for b.Loop() {
				s := must(Open(filepath.Join(b.TempDir(), "lorebot.db"), Options{Key: key}))
				b.ReportMetric(float64(newWorkspace().load(b, s))/1e6, "heap-MB")
				b.StopTimer()
				reportSize(b, s, "pending-B/message")
				compactAll(b, s)
				reportSize(b, s, "compacted-B/message")
				succeeds(b, s.Close())
				b.StartTimer()
			}
		})
	}
}

func reportSize(b *testing.B, s *Store, unit string) {
	b.Helper()
	succeeds(b, s.Vacuum(b.Context()))
	b.ReportMetric(float64(must(s.Totals()).FileBytes)/float64(*benchMessages), unit)
}

// compactAll gives each span of up to 24 messages a summary, and each full span an entry.
func compactAll(b *testing.B, s *Store) {
	b.Helper()
	f := &fixture{s, b}
	for conversations := range slices.Chunk(must(s.Waiting(true)), 250) {
		var change Change
		for _, c := range conversations {
			for span := range slices.Chunk(must(s.Pending(c.ID, PendingQuery{Backlog: true})), 24) {
				change.Summaries = append(change.Summaries, summaryOf(strings.Repeat(span[0].Text, 1+len(span)/12), span...))
				if len(span) == 24 {
					change.Entries = append(change.Entries, f.newEntry(span[0]))
				}
			}
		}
		succeeds(b, s.Commit(change))
	}
}

// timeEach runs the benchmark on what prepare returns, and reports its percentiles.
func timeEach(b *testing.B, prepare func() (run func())) {
	b.Helper()
	var times []time.Duration
	for b.Loop() {
		run := prepare()
		start := time.Now()
		run()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}

func BenchmarkLoaded(b *testing.B) {
	w, path := newWorkspace(), filepath.Join(b.TempDir(), "lorebot.db")
	s := must(Open(path, Options{}))
	w.load(b, s)
	b.Run("search", func(b *testing.B) {
		timeEach(b, func() func() {
			q := w.query(s)
			return func() { must(s.Search(q)) }
		})
	})
	b.Run("around", func(b *testing.B) {
		timeEach(b, func() func() {
			hits := convert(must(s.Search(w.query(s))), func(h Hit) Message { return h.Message })
			return func() { must(s.Around(hits, 2)) }
		})
	})
	b.Run("waiting", func(b *testing.B) {
		timeEach(b, func() func() { return func() { must(s.Waiting(false)) } })
	})
	for _, group := range []int{1, 100, 500} {
		b.Run(fmt.Sprint("live=", group), func(b *testing.B) {
			timeEach(b, func() func() {
				events := w.events(group)
				return func() { must(s.Record(Live, events)) }
			})
		})
	}
	succeeds(b, s.Close())
	b.Run("open", func(b *testing.B) {
		timeEach(b, func() func() { return func() { succeeds(b, must(Open(path, Options{})).Close()) } })
	})
}
