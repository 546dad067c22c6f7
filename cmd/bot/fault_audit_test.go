package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/periodic"
	"github.com/lorebot/lorebot/storage"
)

// faults lists what an audit has found wrong.
type faults []string

func (f *faults) add(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

// audit compares the platform, and a store that has had time to settle, with what was said.
func (run *faultRun) audit(store *storage.Store) faults {
	f := slices.Concat(run.auditPosts(), run.auditLog(store), run.auditCompaction(store), run.Offences())
	for _, s := range run.said {
		f = append(f, auditSaying(store, s)...)
	}
	for _, c := range run.clubs {
		f = append(f, run.auditClub(store, c)...)
	}
	for _, waiting := range must(store.Waiting(true)) {
		f.add("%d messages of %s are not compacted", waiting.Pending, waiting.ID)
	}
	for _, ask := range must(store.Asks()) {
		f.add("%v still awaits its answer", ask.Message)
	}
	for _, agenda := range must(store.Agendas(run.Name())) {
		if len(agenda.Reminders)+len(agenda.Offers) > 0 || periodic.IsDue(agenda.Brief) {
			f.add("something is left to do: %+v", agenda)
		}
	}
	return append(f, run.secrets.audit()...)
}

// auditRemains checks what a kill has left. It reads a copy, so that the next
// server is the first to open the file itself.
func (run *faultRun) auditRemains() {
	remains := filepath.Join(run.dir, "remains.db")
	run.check(os.WriteFile(remains, must(os.ReadFile(run.path)), 0o600))
	store := must(storage.Open(remains, storage.Options{ReadOnly: true}))
	defer store.Close()
	run.want(append(run.auditCompaction(store), run.secrets.audit()...))

	for _, s := range run.said {
		if s.owed {
			_, err := store.Message(s.ref())
			s.owed = err != nil
		}
		if s.thumbOwed {
			thumbs, _ := countThumbs(store, s)
			s.thumbOwed = thumbs == 0
		}
	}
	if run.model.failsIn(run.life) {
		for _, in := range run.everywhere() {
			for _, post := range run.Posts(in) {
				run.excused[post.ID] = isQuotedForAFailure(post)
			}
		}
	}
	if len(must(store.Asks())) > 0 {
		run.tally.add(killsWithAnOpenMention, 1)
	}
	if s := run.committing; s != nil && len(entriesFrom(store, s)) == 0 {
		run.tally.add(killsBeforeCommit, 1)
	} else if s != nil {
		run.tally.add(killsAfterCommit, 1)
	}
	run.committing = nil
}

// auditLog wants each conversation's messages once, in order and as last edited.
func (run *faultRun) auditLog(store *storage.Store) (f faults) {
	said := map[chat.ConversationID][]string{}
	for _, s := range run.said {
		if !s.deleted {
			said[s.in] = append(said[s.in], s.text)
		}
	}
	for in, want := range said {
		var got []string
		for _, message := range must(store.Messages(in, storage.Range{})) {
			if message.Author.Role != chat.Self && !strings.Contains(message.Text, secretTopic) {
				got = append(got, message.Text)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			f.add("the log of %s (-said +stored):\n%s", in, diff)
		}
	}
	return f
}

// auditSaying wants a message's reactions, its file, and the entry that a thumbs-up makes of it.
func auditSaying(store *storage.Store, s *saying) (f faults) {
	if s.kind == proposal {
		if got, want := countNotes(store, s, storage.Stated), min(len(s.reactors), 1); got != want && !s.deleted || s.deleted && got > 0 {
			f.add("%q has %d thumbs, and is in the ledger %d times (deleted: %t)", s.text, len(s.reactors), got, s.deleted)
		}
	}
	if s.kind == upload && !isGivenUp(store, s) {
		term := storage.Term{Text: store.Terms("manual" + s.subject)[0], Weight: 1}
		hits := must(store.Search(storage.Query{Terms: []storage.Term{term}, Channels: []chat.ChannelID{s.in.Channel}, Passages: true}))
		if s.deleted && len(hits) > 0 || !s.deleted && len(hits) != 1 {
			f.add("the file of %q is found %d times (deleted: %t): %+v", s.text, len(hits), s.deleted, must(store.Attachments(s.ref())))
		}
	}
	if got, isStored := countThumbs(store, s); isStored && got != len(s.reactors) {
		f.add("%q has %d thumbs, and %d are stored", s.text, len(s.reactors), got)
	}
	return f
}

func countThumbs(store *storage.Store, s *saying) (thumbs int, isStored bool) {
	message, err := store.Message(s.ref())
	if err != nil {
		return 0, false
	}
	return must(store.Reactions([]storage.Message{message}))[message.Seq].Count(thumbsUp), true
}

// isGivenUp reports whether a file was being read at three kills, and is therefore taken for their cause.
func isGivenUp(store *storage.Store, s *saying) bool {
	files := must(store.Attachments(s.ref()))
	return !s.deleted && len(files) == 1 && files[0].Reason == "reading it was interrupted too often"
}

// auditClub wants each of a club's changes made once.
func (run *faultRun) auditClub(store *storage.Store, c *club) (f faults) {
	task, chore := entriesFrom(store, c.task), entriesFrom(store, c.chore)
	if len(task) != 1 || len(chore) != 1 {
		return faults{"the tasks of " + c.codeword + " are lost or doubled"}
	}
	owner, _ := task[0].Latest(storage.Assigned)
	changes := []int{countNotes(store, c.task, storage.Assigned), countNotes(store, c.task, storage.Resolved), countNotes(store, c.chore, storage.Resolved)}
	if owner.Owner != c.stayer.id || !slices.Equal(changes, []int{1, 1, 1}) {
		f.add("the tasks of %s are not changed once each: %+v and %+v", c.codeword, task, chore)
	}
	facts := must(store.Entries(storage.EntryQuery{Channel: run.general.Channel}))
	if facts = slices.DeleteFunc(facts, func(e storage.Entry) bool { return !strings.Contains(e.Wording().Text, c.fact()) }); len(facts) != 1 {
		f.add("%s is remembered %d times", c.fact(), len(facts))
	}
	if periodic.IsDue(must(store.Routine(c.channel.Channel)).Digest) {
		f.add("the digest of %s is still due", c.codeword)
	}
	return f
}

// auditCompaction checks what must hold at every instant: a message is either pending (perhaps
// as backlog) or under one summary, and a decision or a promise that is covered has one entry.
func (run *faultRun) auditCompaction(store *storage.Store) (f faults) {
	covered, stored := map[storage.Seq]int{}, map[chat.MessageRef]storage.Seq{}
	for _, channel := range must(store.Channels()) {
		for _, conversation := range must(store.Conversations(channel.ID)) {
			countCovers(store, must(store.Summaries(conversation.ID)), covered)
			pending := map[storage.Seq]int{}
			for _, message := range must(store.Pending(conversation.ID, storage.PendingQuery{Backlog: true, Limit: conversation.Messages})) {
				pending[message.Seq]++
			}
			for _, message := range must(store.Messages(conversation.ID, storage.Range{})) {
				if stored[message.Ref()] = message.Seq; covered[message.Seq]+pending[message.Seq] != 1 {
					f.add("%q is covered %d times and pending %d times", message.Text, covered[message.Seq], pending[message.Seq])
				}
			}
		}
	}
	for _, s := range run.said {
		seq, isStored := stored[s.ref()]
		if !isStored || s.kind != decision && s.kind != promise {
			continue // auditLog finds what is missing
		}
		notes := countNotes(store, s, storage.Stated, storage.Confirmed)
		if s.noted = s.noted || notes > 0; notes > 1 || notes < covered[seq] || notes == 0 && s.noted {
			f.add("%q is covered %d times, and noted %d times in the ledger", s.text, covered[seq], notes)
		}
	}
	return f
}

// countOutcomes adds to the report what an audit has found to be there once.
func (run *faultRun) countOutcomes(store *storage.Store) {
	for _, s := range run.said {
		if s.kind == proposal {
			run.tally.add(proposalsAgreed, countNotes(store, s, storage.Stated))
		} else if s.kind == decision && s.noted {
			run.tally.add(decisionsNoted, 1)
		}
	}
	files := must(store.CountFiles())
	run.tally.add(filesRead, files[storage.FileRead])
	run.tally.add(filesGivenUp, files[storage.FileUnread])
	run.tally.add(offersAccepted, len(run.clubs))
	for _, in := range run.everywhere() {
		for _, post := range run.Posts(in) {
			run.tally.add(run.classify(in, post), 1)
		}
	}
}

func countCovers(store *storage.Store, summaries []storage.Summary, covered map[storage.Seq]int) {
	for _, summary := range summaries {
		for _, seq := range summary.Covers {
			covered[seq]++
		}
		countCovers(store, must(store.SummariesByID(summary.Parts)), covered)
	}
}

func entriesFrom(store *storage.Store, s *saying) []storage.Entry {
	return must(store.EntriesFrom([]chat.MessageRef{s.ref()}))
}

// countNotes counts the notes with certain acts, in the entries that a message has stated.
func countNotes(store *storage.Store, s *saying, acts ...storage.Act) (n int) {
	for _, entry := range entriesFrom(store, s) {
		for _, note := range entry.Notes {
			if slices.Contains(acts, note.Act) {
				n++
			}
		}
	}
	return n
}
