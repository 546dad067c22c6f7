package storage

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

var writeSamples = flag.Bool("write-samples", false, "write the sample stores of the present format to testdata")

// Every later version must open the stores in testdata whole. A new format adds
// its own, with -write-samples, and leaves the earlier ones as they are.
func TestStoresOfEveryFormatOpenWhole(t *testing.T) {
	for name, options := range sampleOptions {
		for version := kv.FirstVersion; version <= presentFormat; version++ {
			path := samplePath(version, name)
			t.Run(filepath.Base(path), func(t *testing.T) {
				if *writeSamples && version == presentFormat {
					saveSample(t, path, options)
				}
				f := &fixture{t: t}
				f.open(written(t, readSample(version, name)), options)
				defer f.Close()
				equal(t, "format", must(f.Totals()).FormatVersion, presentFormat)
				audit(t, f.Store)
				if version >= format2 {
					checkSampleFiles(f)
					checkSampleReactions(f)
					checkSampleCompaction(f)
					equal(t, "agendas", must(f.Agendas(chat.Slack)), []Agenda{sampleAgenda()})
					equal(t, "access token", must(f.AccessToken(sampleAccessToken().Hash)), sampleAccessToken())
				}
				checkSample(f)
				audit(t, f.Store)
			})
		}
	}
}

func samplePath(version int, name string) string {
	return filepath.Join("testdata", fmt.Sprintf("format-%d-%s.db.gz", version, name))
}

func readSample(version int, name string) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(samplePath(version, name))))))))
}

func saveSample(t *testing.T, path string, options Options) {
	t.Helper()
	f := newFixtureWith(t, options)
	writeSample(f)
	succeeds(t, f.Vacuum(t.Context()))
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	must(w.Write(must(os.ReadFile(f.path))))
	succeeds(t, w.Close())
	succeeds(t, os.WriteFile(path, compressed.Bytes(), 0o644))
}

var (
	sampleChannel = chat.Channel{
		ID: general, Workspace: "TFICTION", Name: "general",
		Audience: chat.Audience{Visibility: chat.Public, MembersOnly: true},
		Links:    chat.Links{Message: "https://example.com/{digits}", Reply: "https://example.com/{thread}/{digits}"},
	}
	sampleQuestion = chat.Message{
		Conversation: general.Main(), ID: "40", Author: ada, Time: minute(40), Edited: minute(41),
		Text: "Zoë asks: is OPS-7741 deploying to 東京?", ReplyTo: "10", Addressed: true,
	}
	formerOps = chat.ChannelID{Platform: chat.Slack, ID: "GOPS"}
)

// writeSample fills a store with fiction, and every bucket with at least one row.
func writeSample(f *fixture) {
	thread := general.Thread("10")
	f.live(chat.ChannelDescribed{Channel: sampleChannel}, chat.ChannelJoined{Channel: general})
	old, chosen, reason := f.say(general.Main(), 1, "use postgres"), f.say(general.Main(), 10, "use sqlite"), f.say(thread, 11, "it is one file")
	first := f.decide(old)
	second := f.decide(chosen, noteFrom(reason, Explained, "one file"), personsNote(Assigned, "Ben"))
	f.annotate(first, replacedBy(chosen, second))
	summary := summaryOf("The reason", reason)
	summary.Basis = Basis{Messages: seqs(chosen), Entries: []EntryID{second}}
	fold := f.summarise(foldOf("Storage was settled", f.summarise(summary)))
	f.live(reacted(reason, ada, "+1", 12))
	succeeds(f.t, f.Commit(Change{Readings: []Reading{{Message: reason.Seq, Open: true}}}))
	succeeds(f.t, f.AddVectors("sample", reason.Seq, []Vector{{reason.Seq, []float32{3, -4}}}))
	must(f.Expire(general, minute(5), true))

	f.live(chat.MessagePosted{Message: sampleQuestion, AnswerIn: general.Thread("40")}, deleted(said(general.Main(), 12, "")))
	f.imported(posted(said(formerOps.Main(), 20, "backlog")))
	f.live(chat.ChannelMoved{From: formerOps, To: ops}, described(ops, chat.Private))
	f.answer(ops.Main(), 21, Basis{Summaries: []SummaryID{fold.ID}})
	must(f.EraseUser(chat.Slack, ben.ID, minute(30)))
	must(f.EraseConversation(ops.Thread("20"), minute(30)))
	succeeds(f.t, f.SetPaused(ops, true, minute(50)))
	succeeds(f.t, f.AddUsage("2020-03-02", general, Compacting, Usage{1, 200, 30}))
	succeeds(f.t, f.UpdateRoutine(general, func(r *Routine) { r.Greeted, r.CaughtUp = true, minute(40) }))
	succeeds(f.t, f.Commit(Change{Situation: sampleSituation(reason)}))
	must(f.Skip(seqs(must(f.Message(sampleQuestion.Ref())))))
	writeSampleFiles(f)
	writeSampleAgenda(f)
	must(f.AddAccessToken(sampleAccessToken(), 1))
	empty := must(read(f.Store, func(t *txn) (names []string) {
		for b := range bucketCount {
			if len(t.in(b).Keys(nil)) == 0 {
				names = append(names, layouts[b].Name)
			}
		}
		return names
	}))
	equal(f.t, "buckets that the sample leaves empty", strings.Join(empty, " "), "")
}

// checkSampleLookUps reads the sample through the indexes that format 2 added.
func checkSampleLookUps(f *fixture) {
	t, both := f.t, []chat.ChannelID{general, ops}
	page := must(f.Select(Selection{Channels: both, Authors: []chat.UserID{ada.ID}, From: minute(11), Order: OldestFirst}))
	equal(t, "selected", convert(page.Hits, func(h Hit) string { return h.Text }), []string{"it is one file", "backlog", sampleQuestion.Text})
	equal(t, "authors", must(f.Authors(both)), []chat.Author{ada})
	equal(t, "extents", must(f.Extents(both)), []Extent{{general, 3, minute(10), minute(40)}, {ops, 1, minute(20), minute(20)}})
	equal(t, "summaries of a period", must(f.SummariesDuring(both, minute(11), minute(12), 0)), must(f.SummariesByID([]SummaryID{2})))
	equal(t, "summaries before it", must(f.SummariesDuring(both, minute(1), minute(11), 0)), nil)
}

func checkSampleReactions(f *fixture) {
	reason := must(f.Messages(general.Thread("10"), Range{}))[0]
	equal(f.t, "reactions", f.reactions(reason), Reactions{{"+1", 1}})
	equal(f.t, "proposals", must(f.Proposals(general)), []Proposal{{reason, minute(11)}})
}

func sampleSituation(source Message) Situation {
	return Situation{
		Channel: general, Text: "Storage is one file", AsOf: minute(11), Lapses: "2020-04-01",
		Basis: Basis{Messages: seqs(source), Entries: []EntryID{2}},
	}
}

func checkSampleCompaction(f *fixture) {
	equal(f.t, "situation", must(f.Situation(general)), sampleSituation(must(f.Messages(general.Thread("10"), Range{}))[0]))
	equal(f.t, "pending beside a skipped message", f.pending(general.Main()), []string{"use sqlite"})
}

// checkSample reads back all that writeSample wrote, and then takes it apart.
func checkSample(f *fixture) {
	t, thread := f.t, general.Thread("10")
	checkSampleLookUps(f)
	equal(t, "channels", must(f.Channels()), []Channel{
		{Channel: sampleChannel, Live: true},
		{Channel: chat.Channel{ID: ops, Audience: chat.Audience{Visibility: chat.Private, MembersOnly: true}}, Live: true, Paused: true},
	})
	equal(t, "message", must(f.Message(sampleQuestion.Ref())).Message, sampleQuestion)
	equal(t, "asks", must(f.Asks()), []Ask{{Message: sampleQuestion.Ref(), AnswerIn: general.Thread("40"), Time: minute(40)}})
	equal(t, "log", f.log(ops.Main()), []string{"backlog", "answer 21"})
	equal(t, "pending", f.pending(ops.Main()), []string{"answer 21"})
	equal(t, "hits", f.find(f.query("zoe", general)), []string{sampleQuestion.Text})
	equal(t, "last spoke", must(f.LastSpoke(general, ada.ID)), minute(11))
	equal(t, "usage", must(f.ChannelUsage(general)), map[Purpose]Usage{Compacting: {1, 200, 30}})
	equal(t, "a day's usage", must(f.DayUsage("2020-03-02")), map[Purpose]Usage{Compacting: {1, 200, 30}})
	equal(t, "routine", must(f.Routine(general)), Routine{Greeted: true, CaughtUp: minute(40)})

	chosen, reason := must(f.Messages(general.Main(), Range{}))[0], must(f.Messages(thread, Range{}))[0]
	equal(t, "entry", must(f.SearchEntries(f.query("sqlite", general)))[0], Entry{
		ID: 2, Kind: Decision, Conversation: general.Main(), Source: "10", Revision: 1,
		Notes: []Note{noteFrom(chosen, Stated, "use sqlite"), noteFrom(reason, Explained, "one file"), personsNote(Assigned, "Ben")},
	})
	equal(t, "nearest", must(f.Nearest("sample", []float32{3, -4}, f.query("", general))), []Hit{{reason, 1}})
	equal(t, "predecessor", must(f.Predecessors(2))[0].Wording().Text, "use postgres")
	equal(t, "next id", f.NewEntryID(), 3)
	part := summaryOf("The reason", reason)
	part.ID, part.Basis = 1, Basis{Messages: seqs(chosen), Entries: []EntryID{2}}
	fold := foldOf("Storage was settled", part)
	fold.ID = 2
	equal(t, "summaries", append(must(f.SummariesByID(fold.Parts)), must(f.ThreadSummaries(general, 5))...), []Summary{part, fold})

	own := said(general.Main(), 60, "own")
	own.Author.ID = lorebot.ID
	outcomes := f.imported(posted(said(general.Main(), 2, "expired")), posted(said(general.Main(), 12, "deleted")),
		posted(byBen(general.Main(), 13, "erased")), posted(said(ops.Thread("20"), 22, "erased")),
		posted(said(formerOps.Main(), 20, "backlog")), posted(said(ops.Main(), 51, "paused")), posted(own))
	equal(t, "outcomes", outcomes, []Outcome{Erased, Erased, Erased, Erased, Duplicate, Paused, Ignored})

	f.live(deleted(said(general.Main(), 1, "")), deleted(chosen.Message))
	totals := must(f.Totals())
	equal(t, "entries and summaries after deleting their sources", totals.Entries+totals.Summaries, 0)
	equal(t, "log after deleting the answer's source", f.log(ops.Main()), []string{"backlog"})
}
