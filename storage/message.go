package storage

import (
	"cmp"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Seq is the arrival number of one version of a message. An edit takes a new
// one, so whatever names a Seq names exact text. Zero is never used.
type Seq uint64

// Message is a message in the log, or a passage of one of its files.
type Message struct {
	chat.Message
	Seq Seq
	// Part is zero for a message. A passage has its own Seq and Text, and the conversation, id,
	// author and time of the message that shared the file. Only [Store.Versions],
	// [Store.Unembedded] and a [Query] for them return passages.
	Part FilePart
}

// IsPassage reports whether Text is from a file, and so is not its author's own words.
func (m Message) IsPassage() bool { return m.Part.Number > 0 }

type messageRecord struct {
	_   struct{} `cbor:",toarray"`
	seq Seq
	ID  chat.MessageID `cbor:"-"`

	Conversation conversationNumber
	PackedID     packedID
	Author       authorRecord
	Time, Edited timestamp
	Text         string
	ReplyTo      chat.MessageID
	Extra        extraRecord
}

type authorRecord struct {
	_    struct{} `cbor:",toarray"`
	ID   chat.UserID
	Name string
	Role chat.Role
}

func authorRecordOf(a chat.Author) authorRecord {
	return authorRecord{ID: a.ID, Name: a.Name, Role: a.Role}
}

func (a authorRecord) public() chat.Author { return chat.Author{ID: a.ID, Name: a.Name, Role: a.Role} }

func (t *txn) messageRecordOf(m chat.Message) messageRecord {
	record := maskedRecordOf(m)
	record.Conversation = t.ensureConversation(m.Conversation)
	return record
}

// maskedRecordOf returns a message's record but for its conversation, which takes a transaction to find.
func maskedRecordOf(m chat.Message) messageRecord {
	return messageRecord{
		ID:       m.ID,
		PackedID: packID(m.ID),
		Author:   authorRecordOf(m.Author),
		Time:     kv.TimestampOf(m.Time),
		Edited:   kv.TimestampOf(m.Edited),
		Text:     secret.Mask(m.Text),
		ReplyTo:  m.ReplyTo,
		Extra:    extraRecord{Addressed: m.Addressed, Details: detailsRecordOf(m.Details)},
	}
}

func (t *txn) publicMessage(m messageRecord) Message {
	return Message{Seq: m.seq, Message: chat.Message{
		Conversation: t.conversationID(m.Conversation),
		ID:           m.ID,
		Author:       m.Author.public(),
		Time:         m.Time.Time(),
		Edited:       m.Edited.Time(),
		Text:         m.Text,
		Details:      m.Extra.Details.public(),
		ReplyTo:      m.ReplyTo,
		Addressed:    m.Extra.Addressed,
	}}
}

func (m messageRecord) isAnswer() bool { return m.Author.Role == chat.Self }

// position is the message's key in the order, pending and backlog buckets.
func (m messageRecord) position() key {
	return conversationKey(m.Conversation).Timestamp(m.Time).Serial(uint64(m.seq))
}

// compareIDs puts shorter ids first, so that numeric ones sort by value.
func compareIDs(a, b chat.MessageID) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func compareMessages(a, b messageRecord) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), compareIDs(a.ID, b.ID))
}

// The identities bucket holds a message's present Seq, or one of these.
const (
	tombstone Seq = 0            // it was deleted
	idOnly    Seq = kv.MaxSerial // only its id is kept: it is a command, or was said or edited during a pause
)

func identityKey(channel channelNumber, id chat.MessageID) key {
	return channelKey(channel).Bytes(packID(id))
}

func (t *txn) identity(channel channelNumber, id chat.MessageID) (seq Seq, known bool) {
	value, known := t.in(identitiesBucket).Get(identityKey(channel, id))
	if !known {
		return 0, false
	}
	return Seq(key(value).SerialAt(0)), true
}

func (t *txn) setIdentity(channel channelNumber, id chat.MessageID, seq Seq) {
	t.in(identitiesBucket).Put(identityKey(channel, id), kv.SerialKey(seq))
}

func (t *txn) message(seq Seq) (m messageRecord, found bool) {
	messages, k := t.in(messagesBucket), kv.SerialKey(seq)
	value, found := messages.Get(k)
	if found && !m.readQuickly(value) {
		m = kv.Decode[messageRecord](messages, k, value)
	}
	m.seq, m.ID = seq, m.PackedID.id()
	return m, found
}

// indexedMessage returns a message that an index lists.
func (t *txn) indexedMessage(seq Seq) messageRecord {
	m, found := t.message(seq)
	if !found {
		t.in(messagesBucket).Damaged(kv.SerialKey(seq), ErrNotFound)
	}
	return m
}

func (t *txn) allExist(seqs []Seq) bool {
	return !slices.ContainsFunc(seqs, func(seq Seq) bool { return !t.in(messagesBucket).Has(kv.SerialKey(seq)) })
}

func (t *txn) channelOf(n conversationNumber) channelNumber { return t.conversation(n).Channel }

// addMessage gives a version of a message its Seq, and writes all its rows.
func (t *txn) addMessage(m messageRecord, queue kv.BucketID) Seq {
	t.state.LastSeq++
	m.seq = t.state.LastSeq
	conversation := t.editConversation(m.Conversation)
	conversation.Counts.Messages += m.count()
	conversation.Counts.Bytes += len(m.Text)
	conversation.Last = max(conversation.Last, m.Time)
	kv.Save(t.in(messagesBucket), kv.SerialKey(m.seq), m)
	t.setIdentity(conversation.Channel, m.ID, m.seq)
	t.enqueue(m, queue)
	t.index(t.messageDocument(m))
	t.addToCatalog(m)
	return m.seq
}

// removeMessage deletes a message with its files.
func (t *txn) removeMessage(m messageRecord) {
	t.detachFiles(m, nil)
	t.removeVersion(m)
}

// removeVersion is the one place where a version of a message loses its rows. It
// leaves a tombstone, and invalidates all that derives from the text.
func (t *txn) removeVersion(m messageRecord) {
	conversation := t.editConversation(m.Conversation)
	conversation.Counts.Messages -= m.count()
	conversation.Counts.Bytes -= len(m.Text)
	conversation.lostNewest = conversation.lostNewest || m.Time == conversation.Last
	if summary := t.coveredBy(m); summary != 0 {
		t.invalidate(summaryNode(summary))
	}
	t.dequeue(m)
	t.in(orderBucket).Delete(m.position())
	t.in(messagesBucket).Delete(kv.SerialKey(m.seq))
	t.in(vectorsBucket).Delete(vectorKey(conversation.Channel, m.seq))
	t.setIdentity(conversation.Channel, m.ID, tombstone)
	t.unindex(t.messageDocument(m))
	t.removeFromCatalog(m)
	t.dropReactions(m.seq)
	t.dropProposal(m)
	if m.isAnswer() {
		t.dropAnswerBasis(m.seq)
	}
	t.invalidateDependents(messageNode(m.seq))
}
