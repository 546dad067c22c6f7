package storage

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
)

var (
	lease = chat.File{ID: "FLEASE", Name: "lease.pdf", MediaType: "application/pdf", Size: 9000}
	photo = chat.File{ID: "FPHOTO", Name: "kiln.png"}

	leaseText = FileOutcome{Passages: []Passage{{Place: "page 1", Text: "The rent is 900"}, {Place: "page 2", Text: "Notice takes a quarter"}}}
)

// sharing returns message n, with files.
func sharing(in chat.ConversationID, n int, files ...chat.File) chat.Message {
	m := said(in, n, "here it is")
	m.Details = &chat.Details{Files: files}
	return m
}

// shareLease records message n with the lease, reads that, and returns its passages.
func (f *fixture) shareLease(in chat.ConversationID, n int) (chat.Message, []Message) {
	m := sharing(in, n, lease)
	f.live(posted(m))
	succeeds(f.t, f.RecordFile(m.Ref(), lease.ID, leaseText))
	return m, f.passages(m)
}

func (f *fixture) passages(m chat.Message) (all []Message) {
	for _, attachment := range must(f.Attachments(m.Ref())) {
		all = append(all, must(f.Versions(attachment.Passages))...)
	}
	return all
}

func (f *fixture) findPassages(text string, channels ...chat.ChannelID) []string {
	q := f.query(text, channels...)
	q.Passages = true
	return f.find(q)
}

func (f *fixture) waitingFiles(q FileQuery) []string {
	return convert(must(f.WaitingFiles(q)), func(a Attachment) string { return fmt.Sprint(a.Message.ID, " ", a.File.Name, " ", a.Attempts) })
}

func TestFilesWaitInOrderUntilTheyHaveAnOutcome(t *testing.T) {
	f := newFixtureWith(t, Options{Key: testKey})
	old, m := sharing(general.Main(), 1, lease), sharing(general.Main(), 2, lease, photo, lease, chat.File{Name: "no id"})
	f.imported(posted(old))
	f.live(posted(m), posted(m))
	equal(t, "waiting", f.waitingFiles(FileQuery{}), []string{"2 lease.pdf 0", "2 kiln.png 0", "1 lease.pdf 0"})
	equal(t, "the first", f.waitingFiles(FileQuery{Platform: chat.Slack, Limit: 1}), []string{"2 lease.pdf 0"})
	equal(t, "on another platform", f.waitingFiles(FileQuery{Platform: chat.Discord}), nil)

	succeeds(t, f.RecordFile(m.Ref(), lease.ID, FileOutcome{NextTry: minute(8)}))
	succeeds(t, f.RecordFile(m.Ref(), lease.ID, FileOutcome{NextTry: minute(9), Uncounted: true}))
	succeeds(t, f.RecordFile(m.Ref(), photo.ID, FileOutcome{Reason: "it is broken"}))
	f.reopen(Options{Key: testKey})
	equal(t, "due early", f.waitingFiles(FileQuery{DueBy: minute(8)}), []string{"1 lease.pdf 0"})
	equal(t, "due later", f.waitingFiles(FileQuery{DueBy: minute(9)}), []string{"2 lease.pdf 1", "1 lease.pdf 0"})
	equal(t, "still waiting", anyWaiting(must(f.Attachments(m.Ref()))), true)

	succeeds(t, f.RecordFile(m.Ref(), lease.ID, leaseText))
	succeeds(t, f.RecordFile(m.Ref(), lease.ID, FileOutcome{Reason: "a late failure"}))
	equal(t, "waiting once read", anyWaiting(must(f.Attachments(m.Ref()))), false)
	equal(t, "states", convert(must(f.Attachments(m.Ref())), func(a Attachment) string { return fmt.Sprint(a.State, a.Reason, len(a.Passages)) }),
		[]string{fmt.Sprint(FileRead, "", 2), fmt.Sprint(FileUnread, "it is broken", 0)})
}

func TestAPassageIsNoMessage(t *testing.T) {
	f := newFixture(t)
	m, passages := f.shareLease(general.Main(), 1)
	want := Message{Seq: 3, Message: said(general.Main(), 1, "Notice takes a quarter"), Part: FilePart{File: lease.ID, Name: "lease.pdf", Number: 2, Place: "page 2"}}
	equal(t, "passage", passages[1], want)
	equal(t, "passages found", f.findPassages("rent", general), []string{"The rent is 900"})
	equal(t, "found by the kind of place, or elsewhere", append(f.findPassages("page", general), f.findPassages("rent", ops)...), nil)
	equal(t, "messages found", f.find(f.query("rent", general)), nil)
	equal(t, "pending", f.pending(general.Main()), []string{m.Text})
	equal(t, "counted", must(f.Totals()).Messages, 1)
	equal(t, "selected", must(f.Select(Selection{Channels: []chat.ChannelID{general}})).Total, 1)
	fails(t, f.Commit(Change{Entries: []Entry{f.newEntry(passages[0])}}), ErrStale)

	f.say(general.Main(), 2, "thanks")
	equal(t, "to embed", seqs(must(f.Unembedded("model", 3))...), []Seq{1, 2, 3})
	succeeds(t, f.AddVectors("model", 3, []Vector{{3, []float32{1, 0}}}))
	q := f.query("", general)
	equal(t, "nearest messages", must(f.Nearest("model", []float32{1, 0}, q)), nil)
	q.Passages = true
	equal(t, "nearest passages", must(f.Nearest("model", []float32{1, 0}, q)), []Hit{{want, 1}})
	f.live(deleted(m)) // The audit then finds any vector that is left.
}

func TestAFilesTextGoesWithTheAnswersThatRestOnIt(t *testing.T) {
	for name, remove := range map[string]func(*fixture, chat.Message){
		"deletion":          func(f *fixture, m chat.Message) { f.live(deleted(m)) },
		"edit":              func(f *fixture, m chat.Message) { f.live(edited(said(m.Conversation, 1, ""), 5, m.Text)) },
		"the file's end":    func(f *fixture, _ chat.Message) { f.live(chat.FileDeleted{Platform: chat.Slack, File: lease.ID}) },
		"user's erasure":    func(f *fixture, _ chat.Message) { must(f.EraseUser(chat.Slack, ada.ID, minute(5))) },
		"thread's deletion": func(f *fixture, m chat.Message) { f.live(chat.ConversationDeleted{Conversation: m.Conversation}) },
		"expiry":            func(f *fixture, _ chat.Message) { must(f.Expire(general, minute(2), true)) },
		"edit in a pause": func(f *fixture, m chat.Message) {
			succeeds(f.t, f.SetPaused(general, true, minute(4)))
			f.live(edited(m, 5, "new words"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			m, passages := f.shareLease(general.Thread("0"), 1)
			answer := f.answer(general.Main(), 3, Basis{Messages: seqs(passages[1])})
			equal(t, "the answer is stored", f.holds(answer), true)
			remove(f, m)
			f.imported(posted(m))
			succeeds(t, f.RecordFile(m.Ref(), lease.ID, leaseText))
			equal(t, "the answer stays", f.holds(answer), false)
			equal(t, "attachments", must(f.Attachments(m.Ref())), nil)
			succeeds(t, f.Vacuum(t.Context()))
			equal(t, "the store holds its text or name", fileHolds(f.path, "quarter") || fileHolds(f.path, lease.Name), false)
		})
	}
}

func TestAnEditThatKeepsAFileCostsNoReading(t *testing.T) {
	f := newFixture(t)
	m, passages := f.shareLease(general.Main(), 1)
	answer := f.answer(general.Main(), 3, Basis{Messages: seqs(passages...)})
	f.live(edited(sharing(general.Main(), 1, photo, lease), 5, "and a photo"))
	equal(t, "passages", f.passages(m), passages)
	equal(t, "waiting", f.waitingFiles(FileQuery{}), []string{"1 kiln.png 0"})
	equal(t, "the answer stays", f.holds(answer), true)
}

func TestADeletedFileLeavesEveryMessageForGood(t *testing.T) {
	f := newFixture(t)
	email := chat.File{ID: "FEMAIL", Name: "Invoice", Text: "Pay by Friday"}
	first, second, late := sharing(general.Main(), 1, email, photo), sharing(ops.Main(), 2, email), sharing(ops.Main(), 3, email)
	f.live(posted(first), posted(second))
	equal(t, "inline text", f.findPassages("pay", general, ops), []string{email.Text, email.Text})
	f.summarise(summaryOf("Ada shared the Invoice", must(f.Message(first.Ref()))))

	gone := chat.FileDeleted{Platform: chat.Slack, File: email.ID}
	equal(t, "outcomes", f.live(gone, gone), []Outcome{Updated, Duplicate})
	equal(t, "imported again", f.imported(posted(first), posted(late)), []Outcome{Duplicate, Stored})
	equal(t, "found by its name", len(must(f.Search(Query{Channels: []chat.ChannelID{general, ops}, Terms: []Term{{Text: f.Terms(email.Name)[0], Weight: 1}}}))), 0)
	equal(t, "files left", must(f.Message(first.Ref())).Details.Files, []chat.File{photo})
	equal(t, "waiting", f.waitingFiles(FileQuery{}), []string{"1 kiln.png 0"})
	succeeds(t, f.Vacuum(t.Context()))
	equal(t, "the store holds its text or name", fileHolds(f.path, email.Text) || fileHolds(f.path, email.Name), false)
}

func TestAPausedChannelQueuesNothing(t *testing.T) {
	f := newFixture(t)
	succeeds(t, f.SetPaused(general, true, minute(0)))
	f.live(posted(sharing(general.Main(), 1, lease)))
	equal(t, "waiting", f.waitingFiles(FileQuery{}), nil)
}

func TestALongFileIsStoredInBatchesThatACrashOrADeletionCanInterrupt(t *testing.T) {
	f := newFixture(t)
	m, text := sharing(general.Main(), 1, lease), strings.Repeat("Clause after clause. ", passageBatchBytes/8)
	long := FileOutcome{Passages: []Passage{{Place: "page 1", Text: text}}}
	f.live(posted(m))
	slow := fileWriter{message: m.Ref(), file: lease.ID, outcome: long, rest: storable(long.Passages)}
	step := func() (done bool) {
		succeeds(t, f.write(func(tx *txn) { done = slow.writeBatch(tx) }))
		audit(t, f.Store)
		return done
	}
	equal(t, "done after one batch", step(), false)
	equal(t, "waiting meanwhile", anyWaiting(must(f.Attachments(m.Ref()))), true)

	succeeds(t, f.RecordFile(m.Ref(), lease.ID, long))
	equal(t, "done once overtaken", step(), true)
	equal(t, "text", strings.Join(texts(f.passages(m)), ""), text)
	f.live(deleted(m))
	equal(t, "done once deleted", step(), true)
}

func TestCredentialsInFilesAreMaskedEvenAcrossPassages(t *testing.T) {
	f := newFixture(t)
	m, line := sharing(general.Main(), 1, lease), strings.Repeat("QUJD", 16)
	f.live(posted(m))
	succeeds(t, f.RecordFile(m.Ref(), lease.ID, FileOutcome{Passages: []Passage{
		{Text: "key: -----BEGIN PRIVATE " + "KEY-----\n" + line}, {Text: line}, {Text: line + "\n-----END PRIVATE KEY----- at db://ana:hunter2@host"},
	}}))
	equal(t, "text", texts(f.passages(m)), []string{"key: [masked]", "[masked]", "[masked] at db://ana:[masked]@host"})
}

func TestInlineTextIsCutAtItsLimit(t *testing.T) {
	f := newFixture(t)
	m := sharing(general.Main(), 1, chat.File{ID: "FLOG", Text: strings.Repeat("語", maxInlineBytes/3+1)})
	f.live(posted(m))
	equal(t, "reason", must(f.Attachments(m.Ref()))[0].Reason, "it has more than 128 KB of text")
	equal(t, "text", strings.Join(texts(f.passages(m)), ""), strings.Repeat("語", maxInlineBytes/3))
}

func writeSampleFiles(f *fixture) {
	m := sharing(general.Thread("70"), 69, lease, photo)
	m.Addressed = true
	f.live(posted(m), chat.FileDeleted{Platform: chat.Slack, File: "FGONE"})
	succeeds(f.t, f.RecordFile(m.Ref(), lease.ID, FileOutcome{Passages: []Passage{{"page 1", "The rent is 900", true}}, Reason: "it is long"}))
	succeeds(f.t, f.RecordFile(m.Ref(), photo.ID, FileOutcome{NextTry: minute(75)}))
	succeeds(f.t, f.AddVectors("sample", 0, []Vector{{f.passages(m)[0].Seq, []float32{4, 3}}}))
}

// checkSampleFiles reads back what writeSampleFiles wrote, and deletes it.
func checkSampleFiles(f *fixture) {
	m, q := sharing(general.Thread("70"), 69, chat.File{ID: "FGONE"}), Query{Channels: []chat.ChannelID{general}, Passages: true}
	equal(f.t, "passages", f.findPassages("rent", general), []string{"The rent is 900"})
	equal(f.t, "nearest passage", must(f.Nearest("sample", []float32{4, 3}, q))[0].Part, FilePart{lease.ID, "lease.pdf", 1, "page 1", true})
	equal(f.t, "why it was cut", must(f.Attachments(m.Ref()))[0].Reason, "it is long")
	equal(f.t, "waiting", f.waitingFiles(FileQuery{DueBy: minute(75)}), []string{"69 kiln.png 1"})
	f.live(edited(m, 71, "a deleted file"))
	equal(f.t, "attachments", must(f.Attachments(m.Ref())), nil)
	f.live(deleted(m))
}

func (a *auditor) files() {
	for k := range a.in(attachmentsBucket).Scan(nil) {
		r := a.attachment(k)
		if r.State == FileWaiting {
			a.expect(fileQueueBucket, r.queueKey(k), nil)
			a.totals.WaitingFiles++
		}
		for _, seq := range r.Passages {
			a.document(a.passageDocument(a.indexedPassage(seq)))
		}
	}
}

func anyWaiting(files []Attachment) bool {
	return slices.ContainsFunc(files, func(a Attachment) bool { return a.State == FileWaiting })
}
