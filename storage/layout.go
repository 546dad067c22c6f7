package storage

import (
	"context"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// The file's buckets. The package comment lists their keys.
const (
	stateBucket kv.BucketID = iota
	channelsBucket
	conversationsBucket
	threadsBucket
	waitingBucket
	messagesBucket
	identitiesBucket
	orderBucket
	pendingBucket
	backlogBucket
	postingsBucket
	asksBucket
	answersBucket
	peopleBucket
	spokeBucket
	summariesBucket
	rootsBucket
	threadRootsBucket
	entriesBucket
	ledgerBucket
	citationsBucket
	dependentsBucket
	expiredSourcesBucket
	routinesBucket
	usageBucket
	vectorsBucket
	catalogBucket
	authorsBucket
	reactionsBucket
	proposalsBucket
	situationsBucket
	attachmentsBucket
	fileQueueBucket
	deletedFilesBucket
	passagesBucket
	passageVectorsBucket
	agendasBucket
	accessTokensBucket
	waitingThreadsBucket
	bucketCount
)

var layouts = [bucketCount]kv.Layout{
	stateBucket:          {Name: "state", Encrypted: true},
	channelsBucket:       {Name: "channels", Encrypted: true},
	conversationsBucket:  {Name: "conversations", Encrypted: true, Appended: true},
	threadsBucket:        {Name: "threads", Appended: true},
	waitingBucket:        {Name: "waiting"},
	messagesBucket:       {Name: "messages", Encrypted: true, Appended: true, InOrder: true},
	identitiesBucket:     {Name: "identities", Appended: true},
	orderBucket:          {Name: "order", Appended: true},
	pendingBucket:        {Name: "pending"},
	backlogBucket:        {Name: "backlog", Appended: true},
	postingsBucket:       {Name: "postings", Encrypted: true, Hashed: true, HashOffset: kv.NumberSize, InOrder: true},
	asksBucket:           {Name: "asks", Encrypted: true},
	answersBucket:        {Name: "answers", Encrypted: true, Appended: true},
	peopleBucket:         {Name: "people", Encrypted: true, Hashed: true},
	spokeBucket:          {Name: "spoke", Encrypted: true, Hashed: true},
	summariesBucket:      {Name: "summaries", Encrypted: true, Appended: true},
	rootsBucket:          {Name: "roots"},
	threadRootsBucket:    {Name: "thread-roots"},
	entriesBucket:        {Name: "entries", Encrypted: true, Appended: true},
	ledgerBucket:         {Name: "ledger"},
	citationsBucket:      {Name: "citations"},
	dependentsBucket:     {Name: "dependents"},
	expiredSourcesBucket: {Name: "relics", Encrypted: true}, // the name is part of the format
	routinesBucket:       {Name: "routines", Encrypted: true},
	usageBucket:          {Name: "usage", Encrypted: true},
	vectorsBucket:        {Name: "vectors", Encrypted: true, Appended: true},
	catalogBucket:        {Name: "catalog", Since: format2, Encrypted: true, Appended: true},
	authorsBucket:        {Name: "authors", Since: format2, Encrypted: true},
	reactionsBucket:      {Name: "reactions", Since: format2, Encrypted: true, Appended: true},
	proposalsBucket:      {Name: "proposals", Since: format2, Encrypted: true},
	situationsBucket:     {Name: "situations", Since: format2, Encrypted: true},
	attachmentsBucket:    {Name: "attachments", Since: format2, Encrypted: true, Hashed: true},
	fileQueueBucket:      {Name: "file-queue", Since: format2, Hashed: true, HashOffset: queueHeadSize},
	deletedFilesBucket:   {Name: "deleted-files", Since: format2, Encrypted: true, Hashed: true},
	passagesBucket:       {Name: "passages", Since: format2, Encrypted: true, Appended: true, InOrder: true},
	passageVectorsBucket: {Name: "passage-vectors", Since: format2, Encrypted: true, Appended: true},
	agendasBucket:        {Name: "agendas", Since: format2, Encrypted: true, Hashed: true},
	accessTokensBucket:   {Name: "access-tokens", Since: format2, Encrypted: true},
	waitingThreadsBucket: {Name: "waiting-threads", Since: format2},
}

// schema describes the file to package kv. A new file is indexed in the given language.
func schema(language string, steps []kv.Migration) kv.Schema {
	return kv.Schema{
		Buckets:    layouts[:],
		Migrations: steps,
		Init: func(tx *kv.Tx) {
			kv.Save(tx.Bucket(stateBucket), key(stateKey), stateRecord{Language: language, Indexed: true})
		},
		// An empty Store has nothing cached, so all that is verified comes from the file.
		Verify: func(ctx context.Context, tx *kv.Tx) { verifyRecords(ctx, new(Store).begin(tx)) },
		Progress: func(tx *kv.Tx) uint64 {
			return uint64(kv.MustLoad[stateRecord](tx.Bucket(stateBucket), key(stateKey)).LastSeq)
		},
	}
}

// Channels and conversations are known inside the file by small numbers, which
// start at 1. That keeps keys short, and makes a change of id a change to one record.
type (
	channelNumber      uint32
	conversationNumber uint32
)

// Keys and timestamps are on nearly every line here, and so have short names.
type (
	key       = kv.Key
	timestamp = kv.Timestamp
)

// maxIDSize bounds the message ids that enter keys.
const maxIDSize = 255

func channelKey(n channelNumber) key { return kv.NewKey().Number(uint32(n)) }

func conversationKey(n conversationNumber) key { return kv.NewKey().Number(uint32(n)) }

// timeIn returns the time in a key, which follows the number of a channel or a conversation.
func timeIn(k key) timestamp { return k.TimestampAt(kv.NumberSize) }

// messageIDIn returns the message id in a key, which follows the number of a channel.
func messageIDIn(k key) chat.MessageID { return packedID(k.BytesAt(kv.NumberSize)).id() }
