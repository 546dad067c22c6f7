package storage

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

var (
	deployBot  = chat.Author{ID: "BDEPLOY1", Name: "Deploy bot", Role: chat.Bot}
	adaRenamed = chat.Author{ID: ada.ID, Name: "Ada Brennan"}
	nowhere    = chat.ChannelID{Platform: chat.Slack, ID: "CNOWHERE"}
)

// The methods named scan… answer as the indexed ones should, by reading everything.

func (f *fixture) scanLog(channels []chat.ChannelID) (all []Message) {
	for _, channel := range channels {
		for _, c := range must(f.Conversations(channel)) {
			all = append(all, must(f.Messages(c.ID, Range{}))...)
		}
	}
	return slices.DeleteFunc(all, func(m Message) bool { return m.Author.Role == chat.Self })
}

func pageOf[T any](all []T, skip, limit int) []T {
	rest := all[min(skip, len(all)):]
	return rest[:min(len(rest), orUnlimited(limit))]
}

func (f *fixture) scanSelect(q Selection) Page {
	hits := convert(f.scanLog(q.Channels), func(m Message) Hit { return Hit{Message: m} })
	if len(q.Terms) > 0 {
		hits = must(f.Search(Query{Terms: q.Terms, Channels: q.Channels}))
	}
	hits = slices.DeleteFunc(hits, func(h Hit) bool {
		lacks := func(t Term) bool { return !slices.Contains(f.Terms(h.Text), t.Text) }
		return q.Authors != nil && !slices.Contains(q.Authors, h.Author.ID) ||
			h.Time.Before(q.From) || !q.To.IsZero() && !h.Time.Before(q.To) ||
			q.NoApps && h.Author.Role == chat.Bot || q.NoReplies && h.Conversation.IsThread() ||
			q.AllTerms && slices.ContainsFunc(q.Terms, lacks) || q.Accept != nil && !q.Accept(h.Message)
	})
	slices.SortFunc(hits, func(a, b Hit) int {
		if q.Order == BestFirst && a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return cmp.Or(b.Time.Compare(a.Time), compareIDs(b.ID, a.ID), cmp.Compare(b.Seq, a.Seq))
	})
	if q.Order == OldestFirst {
		slices.Reverse(hits)
	}
	return Page{Hits: pageOf(hits, q.Skip, q.Limit), Total: len(hits)}
}

func (f *fixture) scanAuthors(channels []chat.ChannelID) []chat.Author {
	authors := convert(f.scanLog(channels), func(m Message) chat.Author { return m.Author })
	slices.SortFunc(authors, compareAuthors)
	return slices.Compact(authors)
}

func (f *fixture) scanSpokenIn(q Selection) (spoken []chat.ChannelID) {
	for _, channel := range q.Channels {
		if f.scanSelect(Selection{Channels: []chat.ChannelID{channel}, Authors: q.Authors, NoApps: q.NoApps}).Total > 0 && !slices.Contains(spoken, channel) {
			spoken = append(spoken, channel)
		}
	}
	return spoken
}

func (f *fixture) scanExtents(channels []chat.ChannelID) (extents []Extent) {
	for _, channel := range channels {
		if times := convert(f.scanLog([]chat.ChannelID{channel}), func(m Message) time.Time { return m.Time }); times != nil {
			extents = append(extents, Extent{channel, len(times), slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)})
		}
	}
	return extents
}

func (f *fixture) scanEntries(q EntrySelection) EntryPage {
	var all []Entry
	for _, channel := range q.Channels {
		all = append(all, must(f.Entries(EntryQuery{Channel: channel, Kinds: q.Kinds, Standing: q.Standing}))...)
	}
	all = slices.DeleteFunc(all, func(e Entry) bool { return e.Touched().Before(q.Since) || q.Accept != nil && !q.Accept(e) })
	slices.SortFunc(all, func(a, b Entry) int { return cmp.Or(b.Touched().Compare(a.Touched()), cmp.Compare(b.ID, a.ID)) })
	return EntryPage{Entries: pageOf(all, q.Skip, q.Limit), Total: len(all)}
}

func (f *fixture) scanSummaries(channels []chat.ChannelID, from, to time.Time, limit int) (all []Summary) {
	for _, channel := range channels {
		all = slices.Concat(all, must(f.Summaries(channel.Main())), must(f.ThreadSummaries(channel, 0)))
	}
	all = slices.DeleteFunc(all, func(s Summary) bool { return s.Text == "" || s.To.Before(from) || !to.IsZero() && !s.From.Before(to) })
	slices.SortFunc(all, func(a, b Summary) int { return cmp.Or(b.To.Compare(a.To), cmp.Compare(b.ID, a.ID)) })
	return pageOf(all, 0, limit)
}

// same is equal, but quick when it succeeds.
func same[T comparable](t tester, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		equal(t, what, got, want)
	}
}

// checkLookUps compares a random look-up of each kind with a scan.
func (f *fixture) checkLookUps(t *rapid.T, times *rapid.Generator[time.Time], words ...string) {
	channels := rapid.SampledFrom([][]chat.ChannelID{{general, ops}, {ops, nowhere, general}, {general}, {ops}, nil}).Draw(t, "channels")
	bound := rapid.OneOf(rapid.Just(time.Time{}), times)
	q := Selection{
		Channels: channels,
		Authors:  rapid.SampledFrom([][]chat.UserID{nil, nil, nil, {ada.ID}, {ben.ID, deployBot.ID, lorebot.ID}, {}}).Draw(t, "authors"),
		From:     bound.Draw(t, "from"), To: bound.Draw(t, "to"),
		NoApps: rapid.Bool().Draw(t, "no apps"), NoReplies: rapid.Bool().Draw(t, "no replies"),
		Terms:    f.query(strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 3).Draw(t, "words"), " ")).Terms,
		AllTerms: rapid.Bool().Draw(t, "all terms"),
		Order:    rapid.SampledFrom([]Order{BestFirst, NewestFirst, OldestFirst}).Draw(t, "order"),
		Skip:     rapid.IntRange(0, 20).Draw(t, "skip"), Limit: rapid.IntRange(0, 20).Draw(t, "limit"),
	}
	entries := EntrySelection{
		Channels: channels, Standing: q.NoApps, Since: q.From, Skip: q.Skip / 8, Limit: q.Limit,
		Kinds: rapid.SampledFrom([][]Kind{nil, {Goal, Decision}, {Fact}}).Draw(t, "kinds"),
	}
	if rapid.Bool().Draw(t, "accept") {
		q.Accept, entries.Accept = func(m Message) bool { return m.Seq%3 != 0 }, func(e Entry) bool { return e.ID%3 != 0 }
	}
	got, want := must(f.Select(q)), f.scanSelect(q)
	same(t, "hits", got.Hits, want.Hits)
	got.Hits, want.Hits = nil, nil
	equal(t, "total", got, want)
	same(t, "authors", must(f.Authors(channels)), f.scanAuthors(channels))
	same(t, "spoken in", must(f.SpokenIn(q)), f.scanSpokenIn(q))
	same(t, "extents", must(f.Extents(channels)), f.scanExtents(channels))
	equal(t, "entries", must(f.SelectEntries(entries)), f.scanEntries(entries))
	equal(t, "summaries", must(f.SummariesDuring(channels, q.From, q.To, q.Limit)), f.scanSummaries(channels, q.From, q.To, q.Limit))
}

// The messages fill several blocks of the catalog, arrive out of order, and share seconds and exact times.
func TestLookUpsAgreeWithAScan(t *testing.T) {
	f, words := newFixture(t), []string{"pear", "fig", "plum", "quince"}
	const count, step = 400, 300 * time.Millisecond
	random := newWorkspace().random
	var events []chat.Event
	for _, n := range random.Perm(count) {
		m := said(modelConversations[random.IntN(4)], n, words[random.IntN(2)]+" "+strings.Repeat(words[random.IntN(3)]+" ", random.IntN(3)))
		m.Time, m.Author = minute(0).Add(time.Duration(n/2)*step), []chat.Author{ada, adaRenamed, ben, deployBot}[random.IntN(4)]
		switch events = append(events, posted(m)); n % 25 {
		case 0:
			events = append(events, deleted(m))
		case 1:
			events = append(events, edited(m, 9, "quince"))
		}
	}
	f.imported(events...)
	for _, in := range modelConversations {
		for span := range slices.Chunk(must(f.Messages(in, Range{})), 30) {
			f.summarise(summaryOf(strings.Repeat("summary", int(span[0].Seq%3)), span...))
			f.decide(span[0])
		}
	}
	f.answer(general.Main(), 1000, Basis{})
	times := rapid.Custom(func(t *rapid.T) time.Time {
		return minute(0).Add(time.Duration(rapid.IntRange(0, count/2).Draw(t, "step"))*step + time.Duration(rapid.IntRange(-1, 1).Draw(t, "nanoseconds")))
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 12 {
			f.checkLookUps(t, times, words...)
		}
	})
}

func TestAChannelThatIsListedTwiceCountsOnce(t *testing.T) {
	f, twice := newFixture(t), []chat.ChannelID{general, general}
	m := f.say(general.Main(), 1, "once")
	f.decide(m)
	f.summarise(summaryOf("once", m))
	equal(t, "messages, entries, summaries and extents", []int{
		must(f.Select(Selection{Channels: twice})).Total, must(f.SelectEntries(EntrySelection{Channels: twice})).Total,
		len(must(f.SummariesDuring(twice, time.Time{}, time.Time{}, 0))), len(must(f.Extents(twice))),
	}, []int{1, 1, 1, 1})
}

func TestAcceptIsOfferedABoundedNumberAndThePageSaysSo(t *testing.T) {
	f, channels := newFixture(t), []chat.ChannelID{general}
	timeOf := func(n int) time.Time { return minute(0).Add(time.Duration(n) * 300 * time.Millisecond) } // Several share a second.
	var events []chat.Event
	const newest = maxOfferedEntries
	for n := range newest + 1 {
		m := said(general.Main(), n, "pear")
		m.Time = timeOf(n)
		events = append(events, posted(m))
	}
	f.imported(events...)
	succeeds(t, f.Commit(Change{Entries: convert(f.scanLog(channels), func(m Message) Entry { return f.newEntry(m) })}))
	for extra, stops := range []bool{false, true} {
		var offered []chat.MessageID
		accept := func(id chat.MessageID) bool {
			offered = append(offered, id)
			return len(offered)%2 == 0
		}
		check := func(bound, shown, total int, isLeast bool) {
			t.Helper()
			equal(t, "the first and the last offered", []chat.MessageID{offered[0], offered[len(offered)-1]}, []chat.MessageID{idOf(newest), idOf(newest - bound + 1)})
			equal(t, "offered, shown and total", []int{len(offered), shown, total}, []int{bound, 3, bound / 2})
			equal(t, "stopped looking", isLeast, stops)
			offered = nil
		}
		page := must(f.Select(Selection{
			Channels: channels, From: timeOf(newest - maxOfferedMessages + 1 - extra), Limit: 3, Accept: func(m Message) bool { return accept(m.ID) },
		}))
		check(maxOfferedMessages, len(page.Hits), page.Total, page.TotalIsLeast)
		entries := must(f.SelectEntries(EntrySelection{
			Channels: channels, Since: timeOf(newest - maxOfferedEntries + 1 - extra), Limit: 3, Accept: func(e Entry) bool { return accept(e.Source) },
		}))
		check(maxOfferedEntries, len(entries.Entries), entries.Total, entries.TotalIsLeast)
	}
	offered := 0
	page := must(f.SelectEntries(EntrySelection{Channels: channels, Limit: 3, NoTotal: true, Accept: func(Entry) bool {
		offered++
		return offered%2 == 0
	}}))
	equal(t, "without a total: offered, shown, and whether there may be more", []any{offered, len(page.Entries), page.TotalIsLeast}, []any{6, 3, true})
}

func TestANameGoesWithItsLastMessage(t *testing.T) {
	last := byBen(general.Thread("1"), 2, "hello")
	for name, remove := range map[string]func(*fixture){
		"deleted":       func(f *fixture) { f.live(deleted(last)) },
		"user erased":   func(f *fixture) { must(f.EraseUser(chat.Slack, ben.ID, minute(9))) },
		"thread erased": func(f *fixture) { must(f.EraseConversation(last.Conversation, minute(9))) },
		"expired":       func(f *fixture) { must(f.Expire(general, minute(3), true)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.live(posted(last), posted(byBen(ops.Main(), 3, "hello")), posted(said(general.Main(), 4, "hello")))
			f.live(deleted(said(ops.Main(), 3, "")), edited(last, 5, "hello again"))
			equal(t, "authors elsewhere", must(f.Authors([]chat.ChannelID{ops})), nil)
			equal(t, "authors before", must(f.Authors([]chat.ChannelID{general})), []chat.Author{ada, ben})
			remove(f)
			equal(t, "authors after", must(f.Authors([]chat.ChannelID{general})), []chat.Author{ada})
			succeeds(t, f.Vacuum(t.Context()))
			equal(t, "the file holds the name", fileHolds(f.path, ben.Name), false)
		})
	}
}

func TestAFailedWriteLeavesNoAuthorBehind(t *testing.T) {
	f, channels := newFixture(t), []chat.ChannelID{general}
	f.say(general.Main(), 1, "hello")
	f.db.LimitSize(int(must(f.Totals()).FileBytes))
	if _, err := f.Record(Live, []chat.Event{posted(byBen(general.Main(), 2, strings.Repeat("too long ", kv.GrowthStep)))}); err == nil {
		t.Fatal("the write succeeded")
	}
	f.db.LimitSize(0)
	equal(t, "authors after the failure", must(f.Authors(channels)), []chat.Author{ada})
	f.say(general.Main(), 3, "hello")
	equal(t, "authors after the next write", must(f.Authors(channels)), []chat.Author{ada})
}
