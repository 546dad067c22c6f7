package storage

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// checkChannelCounts compares the reads that pass over threads with what reading every thread gives.
func checkChannelCounts(t tester, s *Store) {
	t.Helper()
	for _, channel := range must(s.Channels()) {
		var (
			counts  ChannelCounts
			pending []Message
		)
		all := must(s.Conversations(channel.ID))
		for _, c := range all {
			counts = ChannelCounts{counts.Conversations + 1, counts.Messages + c.Messages, counts.Bytes + c.Bytes, counts.Pending + c.Pending}
			pending = append(pending, must(s.Pending(c.ID, PendingQuery{Backlog: true}))...)
		}
		equal(t, "a channel's counts", must(s.ChannelCounts(channel.ID)), counts)

		slices.SortFunc(pending, func(a, b Message) int { return cmp.Or(b.Time.Compare(a.Time), compareIDs(b.ID, a.ID)) })
		const limit = 3
		equal(t, "newest pending", seqs(must(s.NewestPending(channel.ID.Main(), time.Time{}, limit))...), seqs(pending[:min(len(pending), limit)]...))
		waiting := must(s.WaitingSince([]chat.ChannelID{channel.ID}, time.Time{}))
		equal(t, "waiting", len(waiting), len(slices.DeleteFunc(all, func(c Conversation) bool { return c.Pending == 0 })))
	}
}

func TestTheNewestPendingMessagesComeFromAllOfAChannelsThreads(t *testing.T) {
	f := newFixture(t)
	first, second := general.Thread("1"), general.Thread("2")
	tied := said(general.Main(), 8, "tied")
	tied.Time = minute(6)
	f.imported(posted(tied), posted(said(general.Main(), 1, "one")), posted(said(first, 3, "three")), posted(said(second, 4, "four")))
	f.live(posted(said(second, 6, "six")), posted(said(ops.Main(), 7, "elsewhere")))
	f.summarise(summaryOf("Nine", f.say(first, 9, "compacted")))

	newest := func(id chat.ConversationID, after time.Time, limit int) []string {
		return texts(must(f.NewestPending(id, after, limit)))
	}
	equal(t, "all", newest(general.Main(), time.Time{}, 0), []string{"tied", "six", "four", "three", "one"})
	equal(t, "of a tie, the higher id", newest(general.Main(), time.Time{}, 1), []string{"tied"})
	equal(t, "after a time", newest(general.Main(), minute(3), 9), []string{"tied", "six", "four"})
	equal(t, "of a thread", newest(second, time.Time{}, 9), []string{"six", "four"})
	equal(t, "waiting after the tie", must(f.WaitingSince([]chat.ChannelID{general}, minute(6))), []Conversation{must(f.Conversation(first))})
	equal(t, "an unknown channel", must(f.ChannelCounts(formerOps)), ChannelCounts{})
}
