package storage

import (
	"testing"

	"github.com/lorebot/lorebot/chat"
)

func TestAnExportOnlyFillsInAChannel(t *testing.T) {
	f := newFixture(t)
	_, err := f.Channel(general)
	fails(t, err, ErrNotFound)

	known := chat.Channel{ID: general, Workspace: "T1", Name: "general", Links: chat.Links{Message: "m", Reply: "r"}}
	f.imported(chat.ChannelDescribed{Channel: known})
	withGuests := chat.Channel{ID: general, Audience: chat.Audience{Visibility: chat.Private}}
	f.imported(described(general, chat.Public), chat.ChannelDescribed{Channel: withGuests})
	wider := chat.Channel{ID: general, Workspace: chat.UnnamedWorkspace, Audience: chat.Audience{Visibility: chat.Public, MembersOnly: true}}
	equal(t, "outcomes", f.imported(chat.ChannelDescribed{Channel: wider}, described(general, chat.UnknownVisibility)), []Outcome{Duplicate, Duplicate})
	known.Audience = withGuests.Audience
	equal(t, "imported", must(f.Channel(general)), Channel{Channel: known})

	live := chat.ChannelDescribed{Channel: wider}
	equal(t, "outcomes", f.live(live, live), []Outcome{Updated, Duplicate})
	f.imported(chat.ChannelDescribed{Channel: known})
	f.reopen(Options{})
	equal(t, "live", must(f.Channels()), []Channel{{Channel: wider, Live: true}})
}

func TestLeavingAndJoining(t *testing.T) {
	f := newFixture(t)
	dm := chat.ChannelID{Platform: chat.Slack, ID: "D1"}
	archive := chat.ChannelID{Platform: chat.Slack, ID: "CARCHIVE"}
	server := chat.ChannelID{Platform: chat.Discord, ID: "1"}
	left := func() (ids []chat.ChannelID) {
		for _, c := range must(f.Channels()) {
			if !c.Left.IsZero() {
				ids = append(ids, c.ID)
			}
		}
		return ids
	}
	f.live(described(dm, chat.Direct), described(archive, chat.Public), chat.ChannelJoined{Channel: server},
		chat.Connected{Channels: []chat.ChannelID{general, ops, dm}, Complete: true},
		chat.Connected{Channels: []chat.ChannelID{general}})
	equal(t, "after a partial list", left(), nil)
	f.live(chat.Connected{Channels: []chat.ChannelID{general}, Complete: true})
	equal(t, "after a complete list", left(), []chat.ChannelID{ops})
	equal(t, "outcomes", f.live(chat.ChannelLeft{Channel: ops}, chat.ChannelLeft{Channel: general}), []Outcome{Duplicate, Updated})
	f.live(chat.ChannelJoined{Channel: general}, chat.Connected{Channels: []chat.ChannelID{ops}})
	equal(t, "after joining", left(), nil)
}

func TestAMovedChannelReadsBackUnderItsNewID(t *testing.T) {
	f := newFixture(t)
	m, removed := f.say(general.Thread("1"), 2, "use sqlite"), f.say(general.Main(), 3, "removed")
	id := f.decide(m)
	f.summarise(summaryOf("storage", m))
	f.live(described(ops, chat.Private), chat.MessageDeleted{Message: chat.MessageRef{Channel: ops, ID: removed.ID}},
		chat.ChannelMoved{From: general, To: ops})

	for range 2 {
		want := Channel{Channel: chat.Channel{ID: ops, Audience: chat.Audience{Visibility: chat.Private, MembersOnly: true}}, Live: true}
		equal(t, "channels", must(f.Channels()), []Channel{want})
		equal(t, "log", f.log(ops.Thread("1")), []string{"use sqlite"})
		equal(t, "summaries", f.rootTexts(ops.Thread("1")), []string{"storage"})
		equal(t, "citation", must(f.Entry(id)).Notes[0].Source.Conversation, ops.Thread("1"))
		equal(t, "hits", f.find(f.query("sqlite", ops)), []string{"use sqlite"})
		equal(t, "an export from before", f.imported(posted(m.Message), posted(removed.Message)), []Outcome{Duplicate, Erased})
		f.reopen(Options{})
	}
}

func TestMovingOntoAChannelInUseCountsAsLeaving(t *testing.T) {
	f := newFixture(t)
	f.say(general.Main(), 1, "old")
	f.say(ops.Main(), 2, "new")
	f.live(chat.ChannelMoved{From: general, To: ops})
	equal(t, "left", must(f.Channel(general)).Left.IsZero(), false)
	equal(t, "log", f.log(ops.Main()), []string{"new"})
}

func TestAnswersElsewhereGoWhenAChannelCloses(t *testing.T) {
	for name, event := range map[string]chat.Event{
		"made private": described(general, chat.Private),
		"left":         chat.ChannelLeft{Channel: general},

		"the asking channel gains guests": chat.ChannelDescribed{Channel: chat.Channel{ID: ops, Audience: chat.Audience{Visibility: chat.Public}}},
		"its audience is no longer known": described(ops, chat.UnknownVisibility),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.live(described(general, chat.Public), described(ops, chat.Public))
			m := f.say(general.Main(), 1, "use sqlite")
			bases := []Basis{{Messages: seqs(m)}, {Entries: []EntryID{f.decide(m)}}, {Summaries: []SummaryID{f.summarise(summaryOf("storage", m)).ID}}}
			for i, basis := range bases {
				f.answer(ops.Main(), 10+i, basis)
			}
			here := f.answer(general.Thread("1"), 20, bases[0])
			equal(t, "answers elsewhere", len(f.log(ops.Main())), 3)

			f.live(event)
			f.answer(ops.Main(), 30, bases[0])
			equal(t, "answers elsewhere", f.log(ops.Main()), nil)
			equal(t, "the answer in the channel stays", f.holds(here), true)
		})
	}
}
