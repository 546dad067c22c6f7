package storage

import (
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
)

func byBen(in chat.ConversationID, n int, text string) chat.Message {
	m := said(in, n, text)
	m.Author = ben
	return m
}

func TestErasingAUser(t *testing.T) {
	f := newFixture(t)
	server := chat.ChannelID{Platform: chat.Discord, ID: "1"}.Main()
	his := byBen(general.Main(), 2, "his")
	f.live(posted(his), posted(byBen(ops.Main(), 601, "later")), posted(byBen(server, 3, "same id, other platform")))
	hers := f.decide(f.say(general.Main(), 1, "hers"), personsNote(Corrected, "his wording"))
	derived := f.decide(must(f.Message(his.Ref())))

	equal(t, "erased", must(f.EraseUser(chat.Slack, ben.ID, minute(600))), 1)
	equal(t, "log", f.log(general.Main()), []string{"hers"})
	equal(t, "others", len(f.log(ops.Main()))+len(f.log(server)), 2)
	equal(t, "notes", [][]Act{f.acts(hers), f.acts(derived)}, [][]Act{{Stated}, nil})
	equal(t, "last spoke", must(f.LastSpoke(general, ben.ID)), time.Time{})
	outcomes := f.imported(posted(his), posted(byBen(ops.Main(), 600, "unseen")), posted(byBen(ops.Main(), 602, "new")))
	equal(t, "outcomes", outcomes, []Outcome{Erased, Erased, Stored})
}

func TestErasingAThreadLeavesItsChannel(t *testing.T) {
	f := newFixture(t)
	thread := general.Thread("1")
	kept := f.decide(f.say(general.Main(), 1, "parent"))
	erased := f.decide(f.say(thread, 20, "reply"), personsNote(Corrected, "a wording"))

	equal(t, "erased", must(f.EraseConversation(thread, minute(10))), 1)
	_, err := f.Entry(erased)
	fails(t, err, ErrNotFound)
	equal(t, "the channel's entry", f.acts(kept), []Act{Stated})
	outcomes := f.imported(posted(said(thread, 20, "reply")), posted(said(thread, 10, "unseen")), posted(said(thread, 11, "new")), posted(said(general.Main(), 2, "main")))
	equal(t, "outcomes", outcomes, []Outcome{Erased, Erased, Stored, Stored})
}

func TestDeletingAChannelTakesItsThreads(t *testing.T) {
	f := newFixture(t)
	private := chat.ChannelID{Platform: chat.Slack, ID: "PRIVATE"}
	f.live(described(general, chat.Public), described(ops, chat.Public), chat.ChannelDescribed{Channel: chat.Channel{ID: private, Parent: general}},
		chat.MessagePosted{Message: said(general.Main(), 1, "why"), AnswerIn: general.Thread("1")})
	reply := f.say(general.Thread("1"), 2, "reply")
	f.summarise(summaryOf("summary", reply))
	f.answer(ops.Main(), 3, Basis{Entries: []EntryID{f.decide(reply, personsNote(Corrected, "a wording"))}})
	f.say(private.Main(), 4, "private")

	f.live(chat.ConversationDeleted{Conversation: general.Main()})
	totals := must(f.Totals())
	equal(t, "what is left", totals.Messages+totals.Entries+totals.Summaries+len(must(f.Asks())), 0)
	equal(t, "outcomes", f.imported(posted(said(general.Thread("7"), 8, "unseen")), posted(said(private.Main(), 9, "unseen"))), []Outcome{Erased, Erased})
}

func TestExpiry(t *testing.T) {
	for name, keep := range map[string]bool{"keeping entries": true, "withdrawing them": false} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			in := general.Main()
			old, recent := f.say(in, 1, "old"), f.say(in, 5, "recent")
			f.say(general.Thread("1"), 2, "old reply")
			id := f.decide(old)
			f.summarise(summaryOf("both", old, recent))

			equal(t, "expired", must(f.Expire(general, minute(5), keep)), 2)
			equal(t, "pending", f.pending(in), []string{"recent"})
			equal(t, "outcomes", f.imported(posted(old.Message), posted(said(in, 3, "unseen"))), []Outcome{Erased, Erased})
			succeeds(t, f.Underive(general))
			var want []Note
			if keep {
				want = []Note{noteFrom(old, Stated, "old")}
				want[0].Basis = nil
			}
			equal(t, "notes", must(f.Entry(id)).Notes, want)
		})
	}
}

func TestANoteThatOutlivedItsSourceCanStillBeWithdrawn(t *testing.T) {
	source, context := said(general.Main(), 1, "that one"), byBen(general.Main(), 9, "sqlite")
	source.Edited = minute(2)
	for name, withdraw := range map[string]func(*fixture){
		"source deleted":       func(f *fixture) { f.live(deleted(source)) },
		"source edited":        func(f *fixture) { f.live(edited(source, 20, "neither")) },
		"author erased":        func(f *fixture) { must(f.EraseUser(chat.Slack, ada.ID, minute(20))) },
		"context deleted":      func(f *fixture) { f.live(deleted(context)) },
		"context edited":       func(f *fixture) { f.live(edited(context, 20, "mysql")) },
		"entries stop keeping": func(f *fixture) { must(f.Expire(general, minute(5), false)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.live(posted(source), posted(context))
			m := must(f.Messages(general.Main(), Range{}))
			id := f.decide(m[0])
			f.revise(id, func(e *Entry) { e.Notes[0].Basis = seqs(m...) })
			must(f.Expire(general, minute(5), true))
			f.imported(posted(source))
			equal(t, "notes after the same version came again", f.acts(id), []Act{Stated})
			withdraw(f)
			equal(t, "notes", f.acts(id), nil)
		})
	}
}

func TestErasingWholePages(t *testing.T) {
	f := newFixture(t)
	events := []chat.Event{posted(said(general.Main(), 0, "hers"))}
	for n := 1; n <= 1000; n++ {
		events = append(events, posted(byBen(general.Main(), n, "his")), posted(said(general.Thread("0"), 1000+n, "hers")))
	}
	f.live(events...)
	equal(t, "erased", must(f.EraseUser(chat.Slack, ben.ID, minute(1000))), 1000)
	equal(t, "the newest that is left", must(f.Conversation(general.Main())).Last, minute(0))
	equal(t, "erased", must(f.EraseConversation(general.Main(), minute(0))), 1001)
}

func TestErasingTheMiddleOfAChainOfDecisionsJoinsItsEnds(t *testing.T) {
	f := newFixture(t)
	in := general.Main()
	f.live(posted(said(in, 1, "a")), posted(byBen(in, 2, "b")), posted(byBen(in, 3, "c")), posted(said(in, 4, "d")))
	var ids []EntryID
	for i, m := range must(f.Messages(in, Range{})) {
		if ids = append(ids, f.decide(m)); i > 0 {
			f.annotate(ids[i-1], replacedBy(m, ids[i]))
		}
	}
	must(f.EraseUser(chat.Slack, ben.ID, minute(9)))
	equal(t, "predecessors of the last", must(f.Predecessors(ids[3])), []Entry{must(f.Entry(ids[0]))})
}
