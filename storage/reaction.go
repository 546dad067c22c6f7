package storage

import (
	"bytes"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/fault"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// ReactionCount says how many people reacted with an emoji, in any skin tone.
type ReactionCount struct {
	Emoji chat.Emoji
	Count int
}

// Reactions are those of one message, the most frequent first.
type Reactions []ReactionCount

// Count returns how many people reacted with an emoji.
func (r Reactions) Count(emoji chat.Emoji) int {
	for _, reaction := range r {
		if reaction.Emoji == emoji {
			return reaction.Count
		}
	}
	return 0
}

// Reactions returns the reactions of those of the messages that have any.
func (s *Store) Reactions(messages []Message) (map[Seq]Reactions, error) {
	return read(s, func(t *txn) map[Seq]Reactions {
		all := map[Seq]Reactions{}
		for _, m := range messages {
			if counts := t.reactionCounts(m.Seq); len(counts) > 0 {
				all[m.Seq] = counts
			}
		}
		return all
	})
}

// HasOthersReaction reports whether anyone but its author has reacted to a message.
// Someone whom the platform did not name counts as another.
func (s *Store) HasOthersReaction(m Message) (bool, error) {
	return read(s, func(t *txn) bool {
		r, _ := kv.Load[reactionsRecord](t.in(reactionsBucket), kv.SerialKey(m.Seq))
		return slices.ContainsFunc(r.Emoji, func(e emojiRecord) bool {
			return e.Unnamed > 0 || slices.ContainsFunc(e.present(), func(user chat.UserID) bool { return user != m.Author.ID })
		})
	})
}

func (t *txn) reactionCounts(seq Seq) Reactions {
	r, found := kv.Load[reactionsRecord](t.in(reactionsBucket), kv.SerialKey(seq))
	if !found {
		return nil
	}
	return r.counts()
}

func (t *txn) changeReaction(e chat.ReactionChanged) Outcome {
	at, person := kv.TimestampOf(e.Time), t.person(personID{e.Message.Channel.Platform, e.User})
	switch channel := t.channel(e.Message.Channel); {
	case channel == nil, person.Self, e.User == "":
		return Ignored
	case at < person.Cutoff:
		return Erased
	case channel.pausedAt(at) && !e.Removed:
		return Paused
	}
	return t.react(e.Message, at, func(_ messageRecord, r *reactionsRecord) {
		r.change(e.Emoji, reactorRecord{User: e.User, At: at, Removed: e.Removed})
	})
}

func (t *txn) clearReactions(e chat.ReactionsCleared) Outcome {
	at := kv.TimestampOf(e.Time)
	return t.react(e.Message, at, func(_ messageRecord, r *reactionsRecord) {
		if e.Emoji == "" {
			r.replace(nil, at)
		} else {
			r.clear(e.Emoji, at)
		}
	})
}

func (t *txn) listReactions(e chat.ReactionsListed) Outcome {
	at := kv.TimestampOf(e.Time)
	return t.react(e.Message, at, func(m messageRecord, r *reactionsRecord) {
		// A list does not say when each reaction was made. So it adds none that may be
		// from before its person was erased, or from a pause.
		list := e.Without(func(user chat.UserID) bool {
			person := t.person(personID{e.Message.Channel.Platform, user})
			return person.Self || m.Time < person.Cutoff && !r.hasReactionSince(user, person.Cutoff)
		}).Reactions
		if slices.ContainsFunc(t.channel(e.Message.Channel).Pauses, func(p pauseRecord) bool { return p.To > m.Time }) {
			list = r.capped(list)
		}
		if len(list) > 0 || len(r.Emoji) > 0 { // most messages have none, and need no row
			r.replace(list, at)
		}
	})
}

// react applies a change to the reactions of a message, if that is stored and is no answer.
func (t *txn) react(ref chat.MessageRef, at timestamp, change func(messageRecord, *reactionsRecord)) Outcome {
	if !usable(ref) {
		return Ignored
	}
	seq, _ := t.identity(t.channels.numbers[ref.Channel], ref.ID)
	m, found := t.message(seq)
	if !found || m.isAnswer() {
		return Ignored
	}
	if t.editReactions(m, at, func(r *reactionsRecord) { change(m, r) }) {
		return Updated
	}
	return Duplicate
}

// editReactions stores a change that was made at a time, and reports whether a count has changed.
func (t *txn) editReactions(m messageRecord, at timestamp, change func(*reactionsRecord)) bool {
	bucket, k := t.in(reactionsBucket), kv.SerialKey(m.seq)
	var r reactionsRecord
	stored, found := bucket.Get(k)
	if found {
		r = kv.Decode[reactionsRecord](bucket, k, stored)
		r.forgetTimesAfter(max(at, kv.TimestampOf(t.store.clock.now())) + timestamp(clockTolerance.Microseconds()))
	}
	before := r.counts()
	change(&r)
	value, err := kv.Marshal(r)
	fault.Check(err)
	if r.Listed == 0 && len(r.Emoji) == 0 {
		t.dropReactions(m.seq)
	} else if !bytes.Equal(value, stored) {
		bucket.Put(k, value)
	}
	after := r.counts()
	t.reviewReactions(m, before, after, at)
	return !slices.Equal(before, after)
}

// dropReactions deletes a message's reactions.
func (t *txn) dropReactions(seq Seq) {
	if k := kv.SerialKey(seq); t.in(reactionsBucket).Has(k) {
		t.in(reactionsBucket).Delete(k)
	}
}

// eraseUsersReactions is a step of an erasure.
func (t *txn) eraseUsersReactions(e *erasureRecord, b *budget) bool {
	isTheirs := func(reactor reactorRecord) bool { return reactor.User == e.User && reactor.At < e.Before }
	return t.visit(e, b, reactionsBucket, nil, func(k key) bool {
		r, _ := kv.Load[reactionsRecord](t.in(reactionsBucket), k)
		if !slices.ContainsFunc(r.Emoji, func(emoji emojiRecord) bool { return slices.ContainsFunc(emoji.Reactors, isTheirs) }) {
			return true
		}
		if m := t.indexedMessage(Seq(k.FinalSerial())); t.isOnPlatform(e, t.channelOf(m.Conversation)) {
			t.editReactions(m, 0, func(r *reactionsRecord) {
				for i := range r.Emoji {
					r.Emoji[i].Reactors = slices.DeleteFunc(r.Emoji[i].Reactors, isTheirs)
				}
				r.Emoji = slices.DeleteFunc(r.Emoji, func(emoji emojiRecord) bool { return emoji.Unnamed == 0 && len(emoji.Reactors) == 0 })
			})
			*b -= deleteCost
		}
		return true
	})
}

func (v *verifier) checkReactions() {
	for k, value := range v.rows(reactionsBucket) {
		kv.Decode[reactionsRecord](v.in(reactionsBucket), k, value)
		v.expect(v.in(messagesBucket).Has(k), reactionsBucket, k, "its message is gone")
	}
	for k, value := range v.rows(proposalsBucket) {
		kv.Decode[proposalRecord](v.in(proposalsBucket), k, value)
		m, found := v.message(Seq(k.FinalSerial()))
		v.expect(found && bytes.Equal(k, v.proposalKey(m)), proposalsBucket, k, "its message is gone")
	}
}
