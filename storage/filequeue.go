package storage

import (
	"cmp"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// passageBatchBytes is how much of a file's text one transaction stores, so that other
// writes need not wait for a whole document.
const passageBatchBytes = 32 << 10

// queueHeadSize is the length of what comes before the attachment's key in a queue key.
const queueHeadSize = 1 + kv.TimestampSize + kv.SerialSize

func (r attachmentRecord) queueKey(attachment key) key {
	return append(kv.NewKey().Tag(byte(r.Arrival)).Timestamp(r.NextTry).Serial(r.Number), attachment...)
}

// FileQuery selects waiting files. The zero one selects all.
type FileQuery struct {
	Platform chat.Platform // empty for any
	// DueBy, unless it is zero, leaves out the files whose next try is later.
	DueBy time.Time
	Limit int // zero for no limit
}

// WaitingFiles returns the files that are still to be read: live ones before imported ones,
// and then by their next try and their arrival. [Store.Record] queues each file that has an
// id and no text, in the transaction that stores its message. One with text is read there and then.
func (s *Store) WaitingFiles(q FileQuery) ([]Attachment, error) {
	return read(s, func(t *txn) (waiting []Attachment) {
		for _, arrival := range []Arrival{Live, Imported} {
			for row := range t.in(fileQueueBucket).Scan(key{byte(arrival)}) {
				if len(waiting) == orUnlimited(q.Limit) || !q.DueBy.IsZero() && row.TimestampAt(1) > kv.TimestampOf(q.DueBy) {
					break
				}
				if attachment, wanted := t.queued(row, q.Platform); wanted {
					waiting = append(waiting, attachment)
				}
			}
		}
		return waiting
	})
}

// queued returns the attachment of a row of the queue, unless it is of another platform.
func (t *txn) queued(row key, platform chat.Platform) (_ Attachment, wanted bool) {
	channel := channelNumber(row.NumberAt(queueHeadSize + kv.HashSize))
	if !t.hasChannelNumber(channel) {
		t.in(fileQueueBucket).Damaged(row, errBadReference)
	}
	if platform != "" && t.channels.records[channel].ID.Platform != platform {
		return Attachment{}, false
	}
	k := row[queueHeadSize:]
	m := t.messageOfAttachment(k)
	for _, file := range attachedFiles(m) {
		if slices.Equal(t.attachmentKey(m, file.ID), k) {
			return t.publicAttachment(m, file, t.attachment(k)), true
		}
	}
	t.in(fileQueueBucket).Damaged(row, ErrNotFound)
	return Attachment{}, false
}

// BeginFile notes that the reading of a file begins, so that a try counts even if the
// process does not survive it. It does nothing if the file has gone.
func (s *Store) BeginFile(message chat.MessageRef, file chat.FileID) error {
	return s.write(func(t *txn) {
		if m, attached := t.messageWithFile(message, file); attached {
			k := t.attachmentKey(m, file)
			r := t.attachment(k)
			r.Unfinished++
			t.saveAttachment(k, r)
		}
	})
}

// messageWithFile also finds a message whose channel has moved since its file was listed.
func (t *txn) messageWithFile(ref chat.MessageRef, file chat.FileID) (m messageRecord, attached bool) {
	channel, known := t.channels.numbers[ref.Channel]
	if !known {
		channel = t.channels.former[ref.Channel]
	}
	m, _ = t.messageByID(channel, ref.ID)
	_, attached = findFile(m, file)
	return m, attached
}

// FileOutcome is what came of one attempt to read a file.
type FileOutcome struct {
	Passages []Passage
	// Reason says why there are no passages, or why they hold only a part of the file. It is
	// shown to people, and so is short and plain: "it is encrypted".
	Reason string
	// NextTry, unless it is zero, defers the file until then, and the other fields are not used.
	NextTry time.Time
	// Uncounted keeps a deferral out of [Attachment.Attempts], since the file is not at fault.
	Uncounted bool
}

// RecordFile stores the outcome of reading one of a message's files. Credentials are masked.
// It does nothing, and that is no error, if the message or the file has gone meanwhile,
// or if the file has been read already. One that is [FileUnread] takes a new outcome.
//
// A long text goes in batches, between which other writes go on. The file waits until the
// last, so after a crash it is read again, and what was stored of it is then replaced.
func (s *Store) RecordFile(message chat.MessageRef, file chat.FileID, outcome FileOutcome) error {
	w := fileWriter{message: message, file: file, outcome: outcome, rest: storable(outcome.Passages)}
	for done := false; !done; {
		if err := s.write(func(t *txn) { done = w.writeBatch(t) }); err != nil {
			return err
		}
	}
	return nil
}

// UnreadFile is a file that is given up, and why.
type UnreadFile struct {
	Message chat.MessageRef
	File    chat.FileID
	Reason  string
}

// RecordUnreadFiles is [Store.RecordFile] for many files without text, in one transaction.
func (s *Store) RecordUnreadFiles(files []UnreadFile) error {
	return s.write(func(t *txn) {
		for _, f := range files {
			(&fileWriter{message: f.Message, file: f.File, outcome: FileOutcome{Reason: f.Reason}}).writeBatch(t)
		}
	})
}

// FilesToRead returns those files of some messages that are waiting or unread.
func (s *Store) FilesToRead(messages []chat.MessageRef) ([]Attachment, error) {
	return read(s, func(t *txn) (files []Attachment) {
		seen := map[chat.MessageRef]bool{}
		for _, ref := range messages {
			if !seen[ref] {
				seen[ref], files = true, append(files, t.attachments(ref)...)
			}
		}
		return slices.DeleteFunc(files, func(a Attachment) bool { return a.State == FileRead })
	})
}

// CountFiles returns how many files are in each state. It reads the record of every file.
func (s *Store) CountFiles() (map[FileState]int, error) {
	return read(s, func(t *txn) map[FileState]int {
		counts, b := map[FileState]int{}, t.in(attachmentsBucket)
		for k, value := range b.Scan(nil) {
			counts[kv.Decode[attachmentRecord](b, k, value).State]++
		}
		return counts
	})
}

func (t *txn) countWaitingFiles() (count int) {
	for range t.in(fileQueueBucket).Scan(nil) {
		count++
	}
	return count
}

// fileWriter stores one outcome, a transaction at a time.
type fileWriter struct {
	message chat.MessageRef
	file    chat.FileID
	outcome FileOutcome
	rest    []Passage // not stored yet
	last    Seq       // the last passage that is, or 0
}

func (w *fileWriter) writeBatch(t *txn) (done bool) {
	m, attached := t.messageWithFile(w.message, w.file)
	if !attached {
		return true
	}
	k := t.attachmentKey(m, w.file)
	r := t.attachment(k)
	if isOvertaken := w.last != 0 && !slices.Contains(r.Passages, w.last); isOvertaken || r.State == FileRead {
		return true
	}
	if w.last == 0 {
		t.removePassages(&r)
	}
	r.State, r.Reason = FileWaiting, ""
	if w.outcome.NextTry.IsZero() {
		w.addPassages(t, m, &r)
	} else {
		r.NextTry, w.rest = kv.TimestampOf(w.outcome.NextTry), nil
		if !w.outcome.Uncounted {
			r.Attempts++
		}
	}
	if done = len(w.rest) == 0; done {
		r.Unfinished = 0
	}
	t.saveAttachment(k, r)
	return done
}

// addPassages stores the next batch, and with the last ends the file's wait.
func (w *fileWriter) addPassages(t *txn, m messageRecord, r *attachmentRecord) {
	for end := r.Bytes + passageBatchBytes; len(w.rest) > 0 && r.Bytes < end; w.rest = w.rest[1:] {
		w.last = t.addPassage(m, w.file, r, w.rest[0])
	}
	if len(w.rest) == 0 {
		r.finish(secret.Mask(w.outcome.Reason))
	}
}

// finish ends a file's wait, once all its passages are stored.
func (r *attachmentRecord) finish(reason string) {
	r.State, r.NextTry, r.Reason = FileRead, 0, reason
	if len(r.Passages) == 0 {
		r.State, r.Reason = FileUnread, cmp.Or(reason, "it has no text")
	}
}
