// Package storage keeps Lorebot's memory in one file: the log of messages,
// its search index, and the ledger and summaries that derive from it.
//
// Each method of [Store] is one whole, atomic operation, except that a large
// erasure or expiry goes in batches, which resume after a crash. Callers never see a
// transaction, so none can be held open across a call to a model. A caller reads,
// thinks for as long as it likes, and then offers its result to [Store.Commit],
// which refuses it with [ErrStale] if what it rests on has changed.
//
// Derived text records its [Basis]. When a message is deleted or edited, all that
// rests on it goes in the same transaction, and what has thereby lost its summary
// becomes pending again. Commit states the rules.
//
// This package knows what the records mean. Below it, internal/kv has the file, its
// transactions and its encryption; internal/index has the search index; and
// internal/catalog has each message's author, channel and time, for [Store.Select].
//
// # Terms
//
// A message is pending until a summary covers it, or it is skipped. To withdraw derived text is to delete
// it because a source was deleted or edited. A tombstone is the stored id of a deleted
// message, and a cutoff a time before which nothing can be recorded; both keep an import
// from bringing back what was deleted.
//
// # Buckets
//
// Channels, conversations and authors appear in keys as small numbers, times as
// microseconds, and terms, user ids and file ids as 8-byte hashes. A position is (conversation, time, seq),
// and a segment is a run of 131,072 messages or entries.
// A value in brackets is a record: CBOR, or for postings and the catalog packed numbers, and
// encrypted when the store has a key.
//
//	lorebot:       name                      -> format version, id, salt, proof of the key
//	state:         "state"                   -> [totals, last ids, language, embedding cursor]
//	               "holds", "erasure " + id  -> [deletions that wait], [an erasure under way]
//	               "confirmed"               -> [when each platform confirmed its public channels]
//	channels:      channel                   -> [id, description, pauses, mode, index statistics, extent, sums]
//	conversations: conversation              -> [channel, thread, counts]
//	threads:       (channel, thread id)      -> conversation
//	waiting:       (live or backlog, conversation)
//	waiting-threads: (channel, time of the newest message, conversation)
//
//	messages:      seq                       -> [message and its details, or a thread's title]
//	identities:    (channel, message id)     -> seq, or a tombstone
//	order:         position                  -> the summary that covers it, if any, or a mark that it is skipped
//	pending:       position
//	backlog:       position
//	postings:      (segment, term, upper id)   -> [up to 128 postings]
//	catalog:       first seq                 -> [author, channel and second of 128 messages]
//	authors:       author                    -> [id, name, role, messages in each channel]
//	vectors:       (channel, seq)            -> [a signed byte for each dimension]
//	reactions:     seq                       -> [each emoji, and who reacted with it]
//	asks:          (channel, message id)     -> [where to answer, and the text of a command]
//	answers:       seq                       -> [basis]
//	people:        user                      -> [is Lorebot, erased up to]
//	spoke:         (user, channel)           -> [time]
//
//	attachments:   (file, channel, message id) -> [how far it is read, and its passages]
//	file-queue:    (live or imported, next try, number, attachment)
//	deleted-files: file                      -> [true]
//	passages:      seq                       -> [message, file, place and text]
//	passage-vectors: (channel, seq)          -> [as in vectors]
//
//	summaries:     summary                   -> [summary]
//	roots:         (conversation, from, summary) -> to, if it has text and is not a thread's
//	thread-roots:  (channel, to, summary)    -> from
//	situations:    channel                   -> [where things stand, and its basis]
//	entries:       entry                     -> [entry and its notes]
//	ledger:        (channel, touched, entry) -> conversation, kind, standing
//	citations:     (channel, message id, entry)
//	proposals:     (channel, time, seq)      -> [when its reactions changed, and if they are unread]
//	dependents:    (node, node that rests on it)
//	relics:        (channel, message id)     -> [an expired message from which notes were kept]
//
//	routines:      channel                   -> [routine]
//	agendas:       user                      -> [their reminders, brief and open offers]
//	access-tokens: SHA-256 of a token        -> [whose it is, and until when]
//	usage:         (day or channel, purpose) -> [calls and tokens]
package storage
