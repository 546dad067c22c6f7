package storage

import (
	"crypto/rand"
	"errors"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/fault"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// An expiry or an erasure may be too large for one transaction, during which no other
// write could be made. So its first transaction sets the cutoff, the time before which
// nothing can be recorded any more, and does a batch of the work. If more is left, an erasureRecord says what, and further
// transactions carry on from it, in this process or the next.

// budget is the work that a transaction may still do, in rows read.
type budget int

const (
	batchBudget budget = 20_000
	deleteCost  budget = 20 // of a short message, or of rewriting an entry
	// summaryCost is that of withdrawing a summary, whose other messages become pending.
	summaryCost budget = 200
)

// bytesPerCost prices a message's text, whose terms must be found again to unindex it.
const bytesPerCost = 16

func (t *txn) costOfDeleting(m messageRecord) budget {
	cost := deleteCost + budget(min(len(m.searchText()), maxIndexedBytes)/bytesPerCost) + t.costOfDetaching(m)
	if t.coveredBy(m) != 0 {
		cost += summaryCost
	}
	return cost
}

type erasureKind uint8

// The kinds of erasure. Their values, and the order of their steps, are part of the file format.
const (
	userErasure erasureKind = iota + 1
	conversationErasure
	expiry
)

// erasureStep does what it can within a budget, and reports whether it is done.
type erasureStep func(*txn, *erasureRecord, *budget) (done bool)

func (k erasureKind) steps() []erasureStep {
	switch k {
	case userErasure:
		return []erasureStep{
			(*txn).eraseUsersMessages, (*txn).eraseUsersExpiredSources, (*txn).eraseUsersNotes, (*txn).eraseUsersReplacements,
			(*txn).eraseUsersReactions, (*txn).eraseUsersOwnership,
		}
	case conversationErasure:
		return []erasureStep{(*txn).eraseMessages, (*txn).eraseEntries, (*txn).eraseExpiredSources}
	case expiry:
		return []erasureStep{(*txn).expireExpiredSources, (*txn).expireMessages}
	}
	fault.Check(fault.Damage("an erasure is of an unknown kind"))
	return nil
}

// erasureRecord is an erasure or an expiry that is under way.
type erasureRecord struct {
	id string // follows erasurePrefix in its key

	Kind erasureKind `cbor:"1,keyasint"`
	// Step is the number of steps that are done, and Cursor the key at which the next goes on.
	Step   int `cbor:"2,keyasint,omitempty"`
	Cursor key `cbor:"3,keyasint,omitempty"`
	// Messages counts those deleted so far, or for a conversation all that it held.
	Messages int `cbor:"4,keyasint,omitempty"`

	// A message is deleted if it is older than Cutoff; or if it is older than Before
	// and was stored when the erasure began, so that its Seq is at most LastSeq.
	Before    timestamp `cbor:"5,keyasint,omitempty"`
	Cutoff    timestamp `cbor:"6,keyasint,omitempty"`
	LastSeq   Seq       `cbor:"7,keyasint,omitempty"`
	LastEntry EntryID   `cbor:"8,keyasint,omitempty"`

	Channel     channelNumber      `cbor:"9,keyasint,omitempty"`
	Thread      conversationNumber `cbor:"10,keyasint,omitempty"` // 0 for the whole channel
	Platform    chat.Platform      `cbor:"11,keyasint,omitempty"`
	User        chat.UserID        `cbor:"12,keyasint,omitempty"`
	KeepEntries bool               `cbor:"13,keyasint,omitempty"`
}

// erasurePrefix starts the keys of erasureRecords in the state bucket.
const erasurePrefix = "erasure "

func (t *txn) newErasure(kind erasureKind, before, cutoff timestamp) erasureRecord {
	return erasureRecord{id: rand.Text(), Kind: kind, Before: before, Cutoff: cutoff, LastSeq: t.state.LastSeq, LastEntry: t.state.LastEntry}
}

func (e *erasureRecord) takes(seq Seq, at timestamp) bool {
	return at < e.Cutoff || at < e.Before && seq <= e.LastSeq
}

// advance takes an erasure as far as the budget allows, stores how far that is, and
// reports whether it is done.
func (t *txn) advance(e *erasureRecord, b *budget) (done bool) {
	t.expiring = e.Kind == expiry
	for steps := e.Kind.steps(); e.Step < len(steps); e.Step, e.Cursor = e.Step+1, nil {
		if !steps[e.Step](t, e, b) {
			kv.Save(t.in(stateBucket), key(erasurePrefix+e.id), e)
			return false
		}
	}
	t.in(stateBucket).Delete(key(erasurePrefix + e.id))
	if e.Kind == conversationErasure && e.Thread == 0 {
		channel := t.editChannel(e.Channel)
		channel.Erasures = max(channel.Erasures-1, 0)
	}
	return true
}

// visit calls work for each key with a prefix, from the erasure's cursor on, and
// reports whether it reached the end. Work may change the bucket. It returns false to
// be called for the same key in the next batch.
func (t *txn) visit(e *erasureRecord, b *budget, in kv.BucketID, prefix key, work func(key) (done bool)) (done bool) {
	const chunk = 256
	if e.Cursor == nil {
		e.Cursor = prefix
	}
	for {
		var keys []key
		for k := range t.in(in).Ascend(prefix, e.Cursor) {
			if keys = append(keys, slices.Clone(k)); len(keys) == chunk {
				break
			}
		}
		for _, k := range keys {
			if e.Cursor = k; *b <= 0 || !work(k) {
				return false
			}
			*b--
			e.Cursor = k.Tag(0) // the least key after k
		}
		if len(keys) < chunk {
			return true
		}
	}
}

// batch does one transaction's share of some erasures. It returns those that are not
// done, and how many messages the others deleted in all their batches.
func (t *txn) batch(erasures []erasureRecord) (rest []erasureRecord, messages int) {
	b := t.store.batchBudget
	for _, e := range erasures {
		if t.advance(&e, &b) {
			messages += e.Messages
		} else {
			rest = append(rest, e)
		}
	}
	return rest, messages
}

// erase begins erasures and sees them through. It returns how many messages they deleted.
func (s *Store) erase(begin func(*txn) []erasureRecord) (messages int, err error) {
	rest, messages, err := s.firstBatch(begin)
	if err != nil {
		return 0, err
	}
	more, err := s.laterBatches(rest)
	return messages + more, err
}

// firstBatch begins some erasures and does their first batch. It marks the unfinished
// ones so that no other goroutine resumes them, and the caller must pass them to laterBatches.
func (s *Store) firstBatch(begin func(*txn) []erasureRecord) (rest []erasureRecord, messages int, err error) {
	err = s.write(func(t *txn) {
		rest, messages = t.batch(begin(t))
		for _, e := range rest {
			s.claimedErasures.Store(e.id, true)
		}
	})
	if err != nil {
		s.release(rest)
		return nil, 0, err
	}
	return rest, messages, nil
}

// laterBatches finishes claimed erasures. Other writes come between its transactions.
func (s *Store) laterBatches(erasures []erasureRecord) (messages int, err error) {
	defer s.release(erasures)
	for len(erasures) > 0 {
		var deleted int
		if err := s.write(func(t *txn) { erasures, deleted = t.batch(erasures) }); err != nil {
			return messages, err
		}
		messages += deleted
	}
	return messages, nil
}

func (s *Store) release(erasures []erasureRecord) {
	for _, e := range erasures {
		s.claimedErasures.Delete(e.id)
	}
}

// FinishErasures completes the erasures and expiries that a crash or a failed write
// has interrupted. [Open] tries that too, but does not fail if it cannot, so a server
// should call this from time to time. With nothing to finish it writes nothing.
//
// A read-only store cannot finish them, and fails if there are any: its reads would
// return what they have not reached.
func (s *Store) FinishErasures() error {
	var (
		interrupted []erasureRecord
		err         error
	)
	// No erasure may end between reading its record and claiming it.
	s.db.WithoutWrites(func() { interrupted, err = s.claimInterrupted() })
	for _, e := range interrupted { // one at a time, so that damage stops only those that meet it
		_, failure := s.laterBatches([]erasureRecord{e})
		err = errors.Join(err, failure)
	}
	return err
}

// claimInterrupted claims the stored erasures that no goroutine is working on.
func (s *Store) claimInterrupted() ([]erasureRecord, error) {
	stored, err := read(s, func(t *txn) (all []erasureRecord) {
		state := t.in(stateBucket)
		for k, value := range state.Scan(key(erasurePrefix)) {
			e := kv.Decode[erasureRecord](state, k, value)
			e.id = string(k[len(erasurePrefix):])
			all = append(all, e)
		}
		return all
	})
	if len(stored) > 0 && s.options.ReadOnly {
		return nil, s.located(errors.New("an erasure was cut short; `bot vacuum` or `bot serve` finishes it"))
	}
	return slices.DeleteFunc(stored, func(e erasureRecord) bool {
		_, claimed := s.claimedErasures.LoadOrStore(e.id, true)
		return claimed
	}), err
}
