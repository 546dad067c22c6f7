package storage

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// FileState says how far the reading of a file has come.
type FileState uint8

// The states. Their values are part of the file format.
const (
	FileWaiting FileState = iota // queued, or being read
	FileRead                     // its passages are stored
	FileUnread                   // it could not be read
)

// Attachment is one file of one message, and what has become of it. It outlasts the
// edits that keep the file.
type Attachment struct {
	Message Message
	File    chat.File
	Arrival Arrival
	State   FileState
	// Attempts counts the deferrals so far, and NextTry is when the last of them ends, or zero.
	Attempts int
	NextTry  time.Time
	// Unfinished counts the calls of [Store.BeginFile] since an outcome was last stored.
	Unfinished int
	// Reason says why the file is unread, or why only a part of it was read. Otherwise it is "".
	Reason string
	// Passages lists the file's text in order. [Store.Versions] reads them.
	Passages []Seq
}

type attachmentRecord struct {
	// Number counts attachments in order of arrival.
	Number   uint64    `cbor:"1,keyasint"`
	Arrival  Arrival   `cbor:"2,keyasint,omitempty"`
	State    FileState `cbor:"3,keyasint,omitempty"`
	Attempts int       `cbor:"4,keyasint,omitempty"`
	NextTry  timestamp `cbor:"5,keyasint,omitempty"`
	Reason   string    `cbor:"6,keyasint,omitempty"`
	Passages []Seq     `cbor:"7,keyasint,omitempty"`
	// Bytes is the size of the passages' text.
	Bytes      int `cbor:"8,keyasint,omitempty"`
	Unfinished int `cbor:"9,keyasint,omitempty"`
}

// Attachments returns the files of a message, in its order; none if it is not in the log.
func (s *Store) Attachments(ref chat.MessageRef) ([]Attachment, error) {
	return read(s, func(t *txn) []Attachment { return t.attachments(ref) })
}

// Attachment returns one file of a message, unless the file or the message is gone.
func (s *Store) Attachment(ref chat.MessageRef, id chat.FileID) (_ Attachment, found bool, err error) {
	files, err := s.Attachments(ref)
	if at := slices.IndexFunc(files, func(file Attachment) bool { return file.File.ID == id }); at >= 0 {
		return files[at], true, err
	}
	return Attachment{}, false, err
}

func (t *txn) attachments(ref chat.MessageRef) []Attachment {
	m, _ := t.messageByID(t.channels.numbers[ref.Channel], ref.ID)
	return convert(attachedFiles(m), func(file chat.File) Attachment {
		return t.publicAttachment(m, file, t.attachment(t.attachmentKey(m, file.ID)))
	})
}

func (t *txn) publicAttachment(m messageRecord, file chat.File, r attachmentRecord) Attachment {
	return Attachment{
		Message: t.publicMessage(m), File: file, Arrival: r.Arrival, State: r.State,
		Attempts: r.Attempts, NextTry: r.NextTry.Time(), Unfinished: r.Unfinished, Reason: r.Reason, Passages: r.Passages,
	}
}

func (t *txn) messageByID(channel channelNumber, id chat.MessageID) (m messageRecord, found bool) {
	seq, _ := t.identity(channel, id)
	return t.message(seq)
}

// attachedFiles returns those of a message's files that have an attachment record: the
// first with each id. A file without an id can be neither fetched nor deleted.
func attachedFiles(m messageRecord) (files []chat.File) {
	if m.isAnswer() {
		return nil
	}
	for _, file := range m.Extra.Details.Files {
		if file.ID != "" && !slices.ContainsFunc(files, hasFileID(file.ID)) {
			files = append(files, chat.File(file))
		}
	}
	return files
}

func hasFileID(id chat.FileID) func(chat.File) bool {
	return func(file chat.File) bool { return file.ID == id }
}

func findFile(m messageRecord, id chat.FileID) (file chat.File, found bool) {
	files := attachedFiles(m)
	if at := slices.IndexFunc(files, hasFileID(id)); at >= 0 {
		return files[at], true
	}
	return file, false
}

// fileKey is a file's key in the deleted-files bucket, and the prefix of its attachments' keys.
func (t *txn) fileKey(platform chat.Platform, id chat.FileID) key {
	return kv.NewKey().Hash(t.in(attachmentsBucket).Hash(kv.HashOf(string(platform) + ":" + string(id))))
}

func (t *txn) fileKeyIn(m messageRecord, id chat.FileID) key {
	return t.fileKey(t.channels.records[t.channelOf(m.Conversation)].ID.Platform, id)
}

func (t *txn) attachmentKey(m messageRecord, id chat.FileID) key {
	return append(t.fileKeyIn(m, id), identityKey(t.channelOf(m.Conversation), m.ID)...)
}

// messageOfAttachment returns the message that an attachment's key names.
func (t *txn) messageOfAttachment(k key) messageRecord {
	seq, _ := t.identity(channelNumber(k.NumberAt(kv.HashSize)), messageIDIn(k[kv.HashSize:]))
	return t.indexedMessage(seq)
}

func (t *txn) attachment(k key) attachmentRecord {
	return kv.MustLoad[attachmentRecord](t.in(attachmentsBucket), k)
}

// saveAttachment stores a record, and keeps the queue in step with it.
func (t *txn) saveAttachment(k key, r attachmentRecord) {
	if old, found := kv.Load[attachmentRecord](t.in(attachmentsBucket), k); found {
		t.in(fileQueueBucket).Delete(old.queueKey(k))
	}
	kv.Save(t.in(attachmentsBucket), k, r)
	if r.State == FileWaiting {
		t.in(fileQueueBucket).Put(r.queueKey(k), nil)
	}
}

// attachFiles gives a record to each of a message's files that has none yet, and queues it
// unless its text came with it.
func (t *txn) attachFiles(m messageRecord, arrival Arrival) {
	for _, file := range attachedFiles(m) {
		if k := t.attachmentKey(m, file.ID); !t.in(attachmentsBucket).Has(k) {
			t.state.LastAttachment++
			r := attachmentRecord{Number: t.state.LastAttachment, Arrival: arrival}
			if file.Text != "" {
				t.addInlineText(m, file, &r)
			}
			t.saveAttachment(k, r)
		}
	}
}

// detachFiles deletes the records and passages of a message's files, except those that
// its next version keeps. A file whose inline text changes is not kept.
func (t *txn) detachFiles(m messageRecord, kept []chat.File) {
	for _, file := range attachedFiles(m) {
		if at := slices.IndexFunc(kept, hasFileID(file.ID)); at >= 0 && kept[at].Text == file.Text {
			continue
		}
		k := t.attachmentKey(m, file.ID)
		r := t.attachment(k)
		t.removePassages(&r)
		t.in(fileQueueBucket).Delete(r.queueKey(k))
		t.in(attachmentsBucket).Delete(k)
	}
}

// costOfDetaching prices the deletion of a message's files, as costOfDeleting does that of its text.
func (t *txn) costOfDetaching(m messageRecord) (cost budget) {
	for _, file := range attachedFiles(m) {
		r := t.attachment(t.attachmentKey(m, file.ID))
		cost += deleteCost*budget(len(r.Passages)) + budget(r.Bytes/bytesPerCost)
	}
	return cost
}

// deleteFile takes a file from every message that has it, for good, and reports whether that is news.
func (t *txn) deleteFile(event chat.FileDeleted) bool {
	k := t.fileKey(event.Platform, event.File)
	if event.File == "" || t.in(deletedFilesBucket).Has(k) {
		return false
	}
	kv.Save(t.in(deletedFilesBucket), k, true)
	for _, attachment := range t.in(attachmentsBucket).Keys(k) {
		old := t.messageOfAttachment(attachment)
		// Like an imported edit, this takes no message out of the backlog.
		t.replaceMessage(old, t.withoutDeletedFiles(old), Imported)
	}
	return true
}

func (t *txn) withoutDeletedFiles(m messageRecord) messageRecord {
	m.Extra.Details.Files = slices.DeleteFunc(slices.Clone(m.Extra.Details.Files), func(file attachedFile) bool {
		return t.in(deletedFilesBucket).Has(t.fileKeyIn(m, file.ID))
	})
	return m
}
