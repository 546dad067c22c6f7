package storage

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/index"
)

func TestScoresAreBM25OverTheChannelsAsked(t *testing.T) {
	f := newFixture(t)
	f.say(general.Main(), 1, "kafka kafka broker")
	f.say(general.Thread("1"), 2, "redis broker")
	f.say(general.Main(), 3, "lunch")
	f.say(ops.Main(), 4, "kafka kafka kafka broker outage")

	// Three documents, of two terms on average.
	bm25 := func(holders, frequency, length float64) float64 {
		return math.Log(1+(3-holders+0.5)/(holders+0.5)) * frequency * 2.2 / (frequency + 1.2*(0.7+0.3*length/2))
	}
	hits := must(f.Search(Query{Terms: []Term{{"kafka", 0.5}, {"broker", 1}, {"lunch", 0}}, Channels: []chat.ChannelID{general, general}}))
	want := []float64{0.5*bm25(1, 2, 3) + bm25(2, 1, 3), bm25(2, 1, 2)}
	equal(t, "scores", fmt.Sprintf("%.9f", convert(hits, func(h Hit) float64 { return h.Score })), fmt.Sprintf("%.9f", want))
	equal(t, "in no channel", f.find(f.query("kafka")), nil)
}

func TestEqualHitsComeNewestFirstAndAcceptPrecedesTheLimit(t *testing.T) {
	f := newFixture(t)
	for _, n := range []int{14, 11, 13, 12} {
		f.say(general.Main(), n, fmt.Sprint("deploy ", n))
	}
	q := f.query("deploying", general)
	q.Limit = 2
	equal(t, "hits", f.find(q), []string{"deploy 14", "deploy 13"})
	q.Accept = func(m Message) bool { return m.Time.Before(minute(13)) }
	equal(t, "accepted hits", f.find(q), []string{"deploy 12", "deploy 11"})
}

func TestATermSpansManyBlocks(t *testing.T) {
	f := newFixtureWith(t, Options{Key: testKey})
	const count = 5 * index.BlockSize
	var posts, deletes []chat.Event
	for n := range count {
		m := said(general.Main(), n, "common")
		posts = append(posts, posted(m))
		if n/index.BlockSize == 1 || n/index.BlockSize == 4 || n%index.BlockSize == index.BlockSize-1 {
			deletes = append(deletes, deleted(m))
		}
	}
	f.live(posts[:100]...)
	f.live(posts[100:]...)
	equal(t, "hits", len(f.find(f.query("common", general))), count)
	f.live(deletes...)
	f.say(general.Main(), count, "common")
	equal(t, "hits", len(f.find(f.query("common", general))), count-len(deletes)+1)
}

func TestATermSpansSegments(t *testing.T) {
	for name, options := range map[string]Options{"plain": {}, "encrypted": {Key: testKey}} {
		t.Run(name, func(t *testing.T) {
			f := newFixtureWith(t, options)
			first := f.say(general.Main(), 1, "kafka 1")
			succeeds(t, f.write(func(t *txn) { t.state.LastSeq = 3<<index.SegmentBits - 2 }))
			f.live(posted(said(general.Main(), 2, "kafka 2")), posted(said(general.Main(), 3, "kafka 3")), posted(said(ops.Main(), 4, "kafka 4")))
			equal(t, "hits", f.find(f.query("kafka", general)), []string{"kafka 3", "kafka 2", "kafka 1"})
			f.live(deleted(first.Message), deleted(said(general.Main(), 3, "")))
			equal(t, "hits after deleting", f.find(f.query("kafka", general, ops)), []string{"kafka 4", "kafka 2"})
			audit(t, f.Store)
		})
	}
}

func TestALongMessageIsFoundByItsStart(t *testing.T) {
	f := newFixture(t)
	m := f.say(general.Main(), 1, strings.Repeat("filler ", 9000)+"needle "+strings.Repeat("filler ", 20000))
	equal(t, "hits", f.find(f.query("needle", general)), []string{m.Text})
}

func TestEntriesAreFoundByTheirPresentWording(t *testing.T) {
	f := newFixture(t)
	m := f.say(general.Main(), 1, "postgres it is")
	id := f.decide(m, noteFrom(m, Explained, "replication"))
	f.revise(id, func(e *Entry) { e.Notes[0].Text = "the database" })
	found := func(words string) (found []string) {
		for word := range strings.FieldsSeq(words) {
			for _, hit := range must(f.SearchEntries(f.query(word, general))) {
				equal(t, "entry", hit.ID, id)
				found = append(found, word)
			}
		}
		return found
	}
	const words = "postgres database replication sqlite"
	equal(t, "stated", found(words), []string{"postgres", "database", "replication"})
	equal(t, "elsewhere", must(f.SearchEntries(f.query(words, ops))), nil)
	f.annotate(id, personsNote(Corrected, "sqlite"))
	equal(t, "corrected", found(words), []string{"database", "replication", "sqlite"})
	f.revise(id, func(e *Entry) { e.Forgotten = true })
	equal(t, "forgotten", found(words), nil)
}

func TestAnotherLanguageIndexesAgain(t *testing.T) {
	f := newFixture(t)
	f.decide(f.say(general.Main(), 1, "les chevaux"))
	hits := func() int {
		q := f.query("cheval", general)
		return len(f.find(q)) + len(must(f.SearchEntries(q)))
	}
	f.reopen(Options{Language: "french", ReadOnly: true})
	equal(t, "hits while read-only", hits(), 0)
	f.reopen(Options{Language: "French"})
	equal(t, "hits in French", hits(), 2)

	// As a crash in the middle leaves it.
	succeeds(t, f.write(func(t *txn) {
		t.state.Indexed = false
		t.unindex(t.messageDocument(t.indexedMessage(1)))
	}))
	succeeds(t, f.Close())
	_, err := Open(f.path, Options{ReadOnly: true})
	fails(t, err, errUnindexed)
	f.reopen(Options{})
	equal(t, "hits in the file's own language", hits(), 2)
}

func TestRequiredTermsNarrowASearchBeforeAnythingIsRead(t *testing.T) {
	f := newFixture(t)
	f.say(general.Main(), 1, "red kite")
	f.say(general.Main(), 2, "red barn door")
	listed := f.say(general.Main(), 3, "barn door")
	q, read := f.query("red barn", general), 0
	q.Required, q.Accept = f.query("door barn").Terms, func(Message) bool { read++; return true }
	equal(t, "hits", f.find(q), []string{"red barn door", "barn door"})
	equal(t, "messages read", read, 2)
	q.Among = seqs(listed)
	equal(t, "hits among some", f.find(q), []string{"barn door"})
	q.Required = f.query("kite door").Terms
	equal(t, "hits if none has them all", len(f.find(q)), 0)
}
