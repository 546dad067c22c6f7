package storage

import (
	"cmp"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// EraseUser deletes all that a user said on a platform up to a time, with what
// derives from it, their reactions, their own notes and their id as an owner. None of it can be
// recorded again. What they say from now on can, also if the time is in the future.
//
// Their access tokens are deleted.
// Forwards of their words are taken out of other people's messages. An account stands for
// everyone who posts through it: see [chat.UserID.Relayed].
//
// It reads the whole log, in batches between which other writes go on.
// After a crash the next [Open] finishes it.
func (s *Store) EraseUser(platform chat.Platform, user chat.UserID, upTo time.Time) (messages int, err error) {
	return s.erase(func(t *txn) []erasureRecord {
		id, cutoff := personID{platform, user}, t.cutoffAfter(upTo)
		person := t.person(id)
		person.Cutoff = max(person.Cutoff, cutoff)
		t.savePerson(id, person)
		e := t.newErasure(userErasure, kv.TimestampOf(upTo)+1, cutoff)
		e.Platform, e.User = platform, user
		for _, k := range t.in(spokeBucket).Keys(t.personKey(id)) {
			if kv.MustLoad[timestamp](t.in(spokeBucket), k) < e.Before {
				t.in(spokeBucket).Delete(k)
			}
		}
		t.eraseAgenda(id, upTo)
		t.eraseAccessTokens(id, upTo)
		return []erasureRecord{e}
	})
}

// EraseConversation deletes a thread, or a channel with its threads, private ones
// included: messages, entries, summaries and people's notes. Neither those messages
// nor anything else said there up to the given time, or up to now if that is earlier,
// can be recorded again.
//
// It works in batches, as [Store.EraseUser] does. From the first batch to the last, a
// channel's audience reads as unknown, so that nothing elsewhere draws on what is left.
func (s *Store) EraseConversation(id chat.ConversationID, upTo time.Time) (messages int, err error) {
	return s.erase(func(t *txn) []erasureRecord { return t.beginErasing(id, upTo) })
}

// cutoffAfter returns the cutoff that keeps out all up to a time, or up to now if that is earlier.
func (t *txn) cutoffAfter(upTo time.Time) timestamp {
	return min(kv.TimestampOf(upTo), t.store.clock.takeTimestamp()) + 1
}

// erasableAs returns the ids whose erasure takes an author's words. A name under which an
// app posts counts also where it was stored with the app's own id.
func erasableAs(author chat.Author) []chat.UserID {
	switch account := author.ID.Account(); {
	case account != author.ID:
		return []chat.UserID{author.ID, account}
	case author.Role == chat.Bot:
		return []chat.UserID{author.ID, account.Relayed(author.Name)}
	}
	return []chat.UserID{author.ID}
}

// isErased reports whether an erasure keeps out what an author said at a time.
func (t *txn) isErased(platform chat.Platform, author chat.Author, at timestamp) bool {
	return slices.ContainsFunc(erasableAs(author), func(id chat.UserID) bool { return at < t.person(personID{platform, id}).Cutoff })
}

func (t *txn) withoutErasedForwards(platform chat.Platform, m messageRecord) messageRecord {
	m.Extra.Details.Forwards = slices.DeleteFunc(slices.Clone(m.Extra.Details.Forwards), func(f forwardRecord) bool {
		return f.AuthorID != "" && t.isErased(platform, chat.Author{ID: f.AuthorID}, cmp.Or(f.Time, m.Time))
	})
	return m
}

// names reports whether the erasure is of an author, if they are on its platform.
func (e *erasureRecord) names(author chat.Author) bool {
	return slices.Contains(erasableAs(author), e.User)
}

func (t *txn) isOnPlatform(e *erasureRecord, channel channelNumber) bool {
	return t.channels.records[channel].ID.Platform == e.Platform
}

func (t *txn) eraseUsersMessages(e *erasureRecord, b *budget) bool {
	return t.visit(e, b, messagesBucket, nil, func(k key) bool {
		m, found := t.message(Seq(k.FinalSerial()))
		isTheirs, forwards := e.names(m.Author.public()), len(m.Extra.Details.Forwards)
		// The first tests spare most messages the look-up of their conversation.
		if !found || !isTheirs && forwards == 0 || !t.isOnPlatform(e, t.channelOf(m.Conversation)) {
			return true
		}
		if isTheirs && e.takes(m.seq, m.Time) {
			t.eraseMessage(m, b)
			e.Messages += m.count()
		} else if rest := t.withoutErasedForwards(e.Platform, m); len(rest.Extra.Details.Forwards) < forwards {
			*b -= t.costOfDeleting(m)
			t.replaceMessage(m, rest, Imported) // which takes no message out of the backlog
			t.withdrawInvalidated()
		}
		return true
	})
}

func (t *txn) eraseUsersExpiredSources(e *erasureRecord, b *budget) bool {
	return t.withdrawExpiredSources(e, b, nil, func(k key, expired expiredSourceRecord) bool {
		return e.names(chat.Author{ID: expired.Author}) && t.isOnPlatform(e, channelNumber(k.NumberAt(0))) && expired.Time < e.Before
	})
}

// eraseUsersNotes leaves Replaced notes to the next step, for the reason given at withdrawNotes.
func (t *txn) eraseUsersNotes(e *erasureRecord, b *budget) bool {
	return t.withdrawUsersNotes(e, b, func(act Act) bool { return act != Replaced })
}

func (t *txn) eraseUsersReplacements(e *erasureRecord, b *budget) bool {
	return t.withdrawUsersNotes(e, b, func(Act) bool { return true })
}

func (t *txn) withdrawUsersNotes(e *erasureRecord, b *budget, matches func(Act) bool) bool {
	return t.visit(e, b, entriesBucket, nil, func(k key) bool {
		entry, _ := t.entry(EntryID(k.FinalSerial()))
		isTheirs := func(note Note) bool {
			return matches(note.Act) && e.names(note.By) && entry.Conversation.Channel.Platform == e.Platform && kv.TimestampOf(note.At) < e.Before
		}
		*b -= budget(len(entry.Notes))
		if slices.ContainsFunc(entry.Notes, isTheirs) {
			t.withdrawNotes([]EntryID{entry.ID}, isTheirs)
			*b -= summaryCost
		}
		return true
	})
}

// eraseUsersOwnership takes their id from the notes in which others named them as an owner.
func (t *txn) eraseUsersOwnership(e *erasureRecord, b *budget) bool {
	return t.visit(e, b, entriesBucket, nil, func(k key) bool {
		record, _ := kv.Load[ownershipRecord](t.in(entriesBucket), k)
		*b -= budget(len(record.Notes))
		if slices.ContainsFunc(record.Notes, func(note ownershipNote) bool { return note.Owner != "" && e.names(chat.Author{ID: note.Owner}) }) {
			old := t.indexedEntry(EntryID(k.FinalSerial()))
			entry := old
			entry.Notes = t.withoutErasedOwners(old)
			t.saveEntry(old, entry)
			*b -= deleteCost
		}
		return true
	})
}

// eraseMessage withdraws what derives from a message before the next is deleted, so
// that if A was replaced by B and B by C, and B goes, A becomes replaced by C.
func (t *txn) eraseMessage(m messageRecord, b *budget) {
	*b -= t.costOfDeleting(m)
	t.deleteMessage(t.channelOf(m.Conversation), m.ID)
	t.withdrawInvalidated()
}

// beginErasing does the part of erasing a conversation that must not wait for a batch.
func (t *txn) beginErasing(id chat.ConversationID, upTo time.Time) (erasures []erasureRecord) {
	if id.Channel.ID == "" || len(id.Thread) > maxIDSize {
		return nil
	}
	cutoff := t.cutoffAfter(upTo)
	begin := func(channel channelNumber, thread conversationNumber, conversations ...*conversationRecord) {
		e := t.newErasure(conversationErasure, kv.Forever, cutoff)
		e.Channel, e.Thread = channel, thread
		for _, c := range conversations {
			e.Messages += c.Counts.Messages
		}
		t.closeAsks(channel, func(ask askRecord) bool { return e.covers(ask.AskedIn) || e.covers(ask.AnswerIn) })
		erasures = append(erasures, e)
	}
	if id.IsThread() {
		thread := t.editConversation(t.ensureConversation(id))
		thread.Cutoff = max(thread.Cutoff, cutoff)
		begin(thread.Channel, thread.number, thread)
		return erasures
	}
	for _, c := range append(t.privateThreads(id.Channel), t.channels.records[t.ensureChannel(id.Channel)]) {
		channel := t.editChannel(c.number)
		channel.Cutoff = max(channel.Cutoff, cutoff)
		channel.Erasures++
		t.withdrawLinks(c.number)
		t.invalidateDependents(channelNode(c.number))
		begin(c.number, 0, t.conversationsOf(c.number)...)
	}
	return erasures
}

// covers reports whether a conversation of the erasure's channel is being erased.
func (e *erasureRecord) covers(n conversationNumber) bool { return e.Thread == 0 || e.Thread == n }

// visitConversations is visit for the conversations that an erasure covers.
func (t *txn) visitConversations(e *erasureRecord, b *budget, work func(conversationNumber) (done bool)) bool {
	if e.Thread != 0 {
		return *b > 0 && work(e.Thread)
	}
	return t.visit(e, b, threadsBucket, channelKey(e.Channel), func(k key) bool {
		number, _ := t.in(threadsBucket).Get(k)
		return work(conversationNumber(key(number).NumberAt(0)))
	})
}

// nextToErase returns the oldest messages that an erasure takes from a conversation,
// no more than the budget could pay for.
func (t *txn) nextToErase(e *erasureRecord, b budget, conversation conversationNumber) (seqs []Seq, all bool) {
	for k := range t.positions(orderBucket, conversation, 0, e.Before, false) {
		if seq := Seq(k.FinalSerial()); e.takes(seq, timeIn(k)) {
			if b <= 0 {
				return seqs, false
			}
			seqs, b = append(seqs, seq), b-deleteCost
		}
	}
	return seqs, true
}

func (t *txn) eraseMessages(e *erasureRecord, b *budget) bool {
	return t.visitConversations(e, b, func(conversation conversationNumber) bool {
		seqs, all := t.nextToErase(e, *b, conversation)
		for _, seq := range seqs {
			if *b <= 0 {
				return false
			}
			if m, found := t.message(seq); found {
				t.eraseMessage(m, b)
			}
		}
		if all {
			t.invalidated = append(t.invalidated, convert(t.roots(conversation), summaryNode)...)
			t.withdrawInvalidated()
		}
		return all
	})
}

// eraseEntries goes by id, since an entry's place in the ledger bucket can change.
func (t *txn) eraseEntries(e *erasureRecord, b *budget) bool {
	var from EntryID
	if e.Cursor != nil {
		from = EntryID(e.Cursor.FinalSerial())
	}
	for _, id := range distinct(t.entriesOf(e.Channel)) {
		if id < from || id > e.LastEntry {
			continue
		}
		if *b <= 0 {
			e.Cursor = kv.SerialKey(id)
			return false
		}
		entry := t.indexedEntry(id)
		*b -= budget(1 + len(entry.Notes))
		if e.covers(t.findConversation(entry.Conversation)) {
			t.removeEntry(entry)
			*b -= deleteCost
		}
	}
	return true
}

func (t *txn) eraseExpiredSources(e *erasureRecord, b *budget) bool {
	return t.withdrawExpiredSources(e, b, channelKey(e.Channel), func(_ key, expired expiredSourceRecord) bool { return e.covers(expired.Conversation) })
}
