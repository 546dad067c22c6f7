package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/lorebot/lorebot/internal/text/terms"
	"github.com/lorebot/lorebot/storage/internal/fault"
	"github.com/lorebot/lorebot/storage/internal/index"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// verifierCache bounds the terms that a verifier remembers.
const verifierCache = 1 << 16

// verifier works out every index and counter afresh from the records, and compares
// them with what the file holds. Its methods abort with damage.
//
// It keeps no rows. For each bucket it adds up the hashes of the rows that the records
// imply, and subtracts those of the rows that it finds, so that a sound bucket
// comes to zero. A counter with the value n is treated as n copies of one row.
type verifier struct {
	*txn
	ctx      context.Context
	analyzer *terms.Analyzer
	digests  map[kv.Hash]kv.Hash

	seed     maphash.Seed
	balances [bucketCount]uint64
	totals   stateRecord
	corpora  [][corpusCount]index.Statistics // by channel
	extents  []extentRecord                  // by channel
}

// verifyRecords checks all that a read-only transaction sees, whose pages are sound.
func verifyRecords(ctx context.Context, t *txn) {
	// The store's own analyzer may be that of a language that it is about to change to.
	analyzer, err := terms.New(t.state.Language)
	if err != nil {
		fault.Check(errNoLanguage)
	}
	v := &verifier{
		txn: t, ctx: ctx, analyzer: analyzer, digests: map[kv.Hash]kv.Hash{},
		seed: maphash.MakeSeed(), corpora: make([][corpusCount]index.Statistics, len(t.channels.records)),
		extents: make([]extentRecord, len(t.channels.records)),
	}
	v.checkConversations()
	v.checkMessages()
	v.checkFiles()
	v.checkCatalog()
	v.checkSummaries()
	v.checkSituations()
	v.checkEntries()
	v.checkReactions()
	v.checkOtherRecords()
	v.readIndexes()
	if t.state.Indexed {
		v.checkSearchIndex()
	}
	for b, balance := range v.balances {
		if balance != 0 && (t.state.Indexed || kv.BucketID(b) != postingsBucket) {
			fault.Check(fault.Damage(fmt.Sprintf("the bucket %s does not agree with the records that it derives from", layouts[b].Name)))
		}
	}
	counters := func(s stateRecord) [6]int {
		return [...]int{s.Messages, s.Conversations, s.Entries, s.Summaries, s.Pending, s.Backlog}
	}
	v.expect(counters(v.totals) == counters(t.state), stateBucket, key(stateKey), "its totals are wrong")
}

// rows yields all of a bucket's rows, authenticated.
func (v *verifier) rows(b kv.BucketID) iter.Seq2[key, []byte] {
	return func(yield func(key, []byte) bool) {
		for k, value := range v.in(b).Scan(nil) {
			fault.Check(v.ctx.Err())
			v.conversations.trim()
			if !yield(k, value) {
				return
			}
		}
	}
}

func (v *verifier) expect(ok bool, b kv.BucketID, k key, flaw string) {
	if !ok {
		v.in(b).Damaged(k, errors.New(flaw))
	}
}

// tally counts a row towards a bucket's balance: upwards if it is expected, and downwards if it is found.
func (v *verifier) tally(b kv.BucketID, k key, value []byte, times int) {
	hash := maphash.Comparable(v.seed, [2]uint64{maphash.Bytes(v.seed, k), maphash.Bytes(v.seed, value)})
	v.balances[b] += (hash | 1) * uint64(times) // An odd hash has no multiple that is zero.
}

// expectKeys notes the keys that one record gives an index, which holds each just once.
func (v *verifier) expectKeys(b kv.BucketID, keys ...key) {
	slices.SortFunc(keys, slices.Compare)
	for _, k := range slices.CompactFunc(keys, slices.Equal) {
		v.tally(b, k, nil, 1)
	}
}

func (v *verifier) expectEdges(dependent node, restsOn []node) {
	v.expectKeys(dependentsBucket, convert(restsOn, func(n node) key { return edgeKey(n, dependent) })...)
}

func (v *verifier) tallyCounts(n conversationNumber, c countsRecord, sign int) {
	for i, count := range [...]int{c.Messages, c.Bytes, c.Pending, c.Backlog, c.PendingBytes} {
		v.tally(conversationsBucket, conversationKey(n).Tag(byte(i)), nil, sign*count)
	}
}

// tallyPart counts the tie between a summary and a message or a summary under it, which both ends record.
func (v *verifier) tallyPart(part node, whole SummaryID, sign int) {
	v.tally(summariesBucket, part.key(), kv.SerialKey(whole), sign)
}

func (v *verifier) tallyPosting(term key, p index.Posting, times int) {
	v.tally(postingsBucket, term.Serial(p.Document).Number(uint32(p.Partition)).Number(uint32(p.Length)), nil, times)
}

// serialOf returns the id that is a record's whole key, which must have been given out.
func (v *verifier) serialOf(b kv.BucketID, k key, last uint64) uint64 {
	v.expect(len(k) == kv.SerialSize && k.FinalSerial() <= last, b, k, "its id was never given out")
	return k.FinalSerial()
}

func (v *verifier) checkConversations() {
	sums := make([]sumsRecord, len(v.channels.records))
	for k := range v.rows(conversationsBucket) {
		c := v.conversation(conversationNumber(k.NumberAt(0)))
		v.expect(c.number <= v.state.LastConversation, conversationsBucket, k, "its id was never given out")
		var last timestamp
		for position := range v.in(orderBucket).NewestFirst(conversationKey(c.number)) {
			last = timeIn(position)
			break
		}
		v.expect(c.Last == last, conversationsBucket, k, "its time is not that of its newest message")
		v.tallyCounts(c.number, c.Counts, -1)
		v.tally(threadsBucket, channelKey(c.Channel).Bytes(packID(c.Thread)), k, 1)
		if tag := c.Counts.waiting(); tag != 0 {
			v.expectKeys(waitingBucket, key{tag}.Number(uint32(c.number)))
		}
		if v.tx.Version() >= format2 {
			sums[c.Channel].add(c.Counts, +1)
			if row := c.waitingThreadKey(); row != nil {
				v.expectKeys(waitingThreadsBucket, row)
			}
		}
		v.totals.Conversations += min(c.Counts.Messages, 1)
		v.totals.Messages += c.Counts.Messages
		v.totals.Pending += c.Counts.Pending
		v.totals.Backlog += c.Counts.Backlog
	}
	for _, c := range v.allChannels() {
		v.expect(c.Sums == sums[c.number], channelsBucket, channelKey(c.number), "its sums are wrong")
	}
}

func (v *verifier) checkMessages() {
	for k, value := range v.rows(messagesBucket) {
		m := kv.Decode[messageRecord](v.in(messagesBucket), k, value)
		m.seq, m.ID = Seq(v.serialOf(messagesBucket, k, uint64(v.state.LastSeq))), m.PackedID.id()
		v.tally(identitiesBucket, identityKey(v.channelOf(m.Conversation), m.ID), k, 1)
		v.expectPostings(v.messageDocument(m))
		v.expectInCatalog(m)
		v.expectAttachments(m)
		if m.isAnswer() {
			v.expectKeys(answersBucket, k)
		}
		counts, position := countsRecord{Messages: m.count(), Bytes: len(m.Text)}, m.position()
		var cover key
		switch summary := v.coveredBy(m); {
		case summary == skipped:
			cover = kv.SerialKey(summary)
		case summary != 0:
			cover = kv.SerialKey(summary)
			v.tallyPart(messageNode(m.seq), summary, -1)
		case v.in(backlogBucket).Has(position):
			v.expectKeys(backlogBucket, position)
			counts.Pending, counts.Backlog = 1, 1
		default:
			v.expectKeys(pendingBucket, position)
			counts.Pending, counts.PendingBytes = 1, len(m.Text)
		}
		v.tally(orderBucket, position, cover, 1)
		v.tallyCounts(m.Conversation, counts, 1)
	}
	for k, value := range v.rows(answersBucket) {
		v.tally(answersBucket, k, nil, -1)
		v.expectEdges(messageNode(Seq(k.FinalSerial())), kv.Decode[answerRecord](v.in(answersBucket), k, value).nodes())
	}
}

func (v *verifier) checkSummaries() {
	for k := range v.rows(summariesBucket) {
		r, _ := v.summary(SummaryID(v.serialOf(summariesBucket, k, uint64(v.state.LastSummary))))
		v.conversation(r.Conversation) // which must exist
		v.totals.Summaries++
		v.expectEdges(summaryNode(r.id), r.Basis.nodes())
		for _, part := range append(convert(r.Covers, messageNode), convert(r.Parts, summaryNode)...) {
			v.tallyPart(part, r.id, 1)
		}
		if r.FoldedInto != 0 {
			v.tallyPart(summaryNode(r.id), r.FoldedInto, -1)
			continue
		}
		for _, row := range v.rootRows(r) {
			if v.tx.Version() < format2 {
				row.value = nil
			}
			v.tally(row.bucket, row.key, row.value, 1)
		}
	}
}

func (v *verifier) checkEntries() {
	for k := range v.rows(entriesBucket) {
		e := v.indexedEntry(EntryID(v.serialOf(entriesBucket, k, uint64(v.state.LastEntry))))
		conversation := v.findConversation(e.Conversation)
		channel := v.channelOf(conversation)
		v.tally(ledgerBucket, channelKey(channel).Timestamp(kv.TimestampOf(e.Touched())).Serial(uint64(e.ID)), ledgerRowOf(conversation, e), 1)
		var (
			citations []key
			restsOn   []node
		)
		if e.Source != "" {
			citations = append(citations, identityKey(channel, e.Source).Serial(uint64(e.ID)))
		}
		for _, note := range e.Notes {
			if n := v.channels.numbers[note.Source.Conversation.Channel]; n != 0 && note.Source.Message != "" {
				citations = append(citations, identityKey(n, note.Source.Message).Serial(uint64(e.ID)))
			}
			v.expect(!v.isForbiddenLink(e, note), entriesBucket, k, "it links channels that may not be linked")
			restsOn = append(restsOn, convert(note.Basis, messageNode)...)
			if note.Act == Replaced {
				restsOn = append(restsOn, successorNode(note.Successor))
			}
		}
		v.expectKeys(citationsBucket, citations...)
		v.expectEdges(entryNode(e.ID), append(restsOn, v.linkEnds(e)...))
		if !e.Dormant() {
			v.totals.Entries++
			v.expectPostings(v.entryDocument(e))
		}
	}
}

// checkOtherRecords reads the records from which nothing derives.
func (v *verifier) checkOtherRecords() {
	for k, value := range v.rows(stateBucket) {
		switch state := v.in(stateBucket); {
		case bytes.HasPrefix(k, []byte(erasurePrefix)):
			kv.Decode[erasureRecord](state, k, value)
		case string(k) == holdsKey:
			kv.Decode[Holds](state, k, value)
		default:
			kv.Decode[cbor.RawMessage](state, k, value)
		}
	}
	decodeAll[channelRecord](v, channelsBucket)
	decodeAll[personRecord](v, peopleBucket)
	decodeAll[timestamp](v, spokeBucket)
	decodeAll[expiredSourceRecord](v, expiredSourcesBucket)
	decodeAll[Routine](v, routinesBucket)
	decodeAll[Agenda](v, agendasBucket)
	decodeAll[AccessToken](v, accessTokensBucket)
	decodeAll[usageRecord](v, usageBucket)
	for k, value := range v.rows(asksBucket) {
		ask := kv.Decode[askRecord](v.in(asksBucket), k, value)
		v.conversation(ask.AnswerIn)
		v.expect(channelNumber(k.NumberAt(0)) == v.channelOf(ask.AskedIn), asksBucket, k, "it is in the wrong channel")
	}
	for k := range v.rows(vectorsBucket) {
		v.expect(v.in(messagesBucket).Has(kv.SerialKey(k.FinalSerial())), vectorsBucket, k, "its message is gone")
	}
}

func decodeAll[R any](v *verifier, b kv.BucketID) {
	for k, value := range v.rows(b) {
		kv.Decode[R](v.in(b), k, value)
	}
}

// readIndexes counts the rows that the buckets without records hold.
func (v *verifier) readIndexes() {
	for b := range bucketCount {
		if layouts[b].Encrypted {
			continue
		}
		for k, value := range v.rows(b) {
			// The id of a message that is not stored derives from nothing.
			if b != identitiesBucket || !slices.Contains([]Seq{tombstone, idOnly}, Seq(key(value).SerialAt(0))) {
				v.tally(b, k, value, -1)
			}
		}
	}
}

func (v *verifier) expectPostings(d document) {
	words := analyze(v.analyzer, d.text)
	if len(words) == 0 {
		return
	}
	v.corpora[d.channel][d.corpus].Add(1, len(words))
	if len(v.digests) > verifierCache {
		clear(v.digests)
	}
	posting := index.Posting{Document: d.id, Partition: index.Partition(d.channel), Length: uint16(len(words))}
	for _, word := range words {
		digest, known := v.digests[word]
		if !known {
			digest = v.in(postingsBucket).Hash(word)
			v.digests[word] = digest
		}
		v.tallyPosting(index.TermKey(d.corpus, d.id, digest), posting, 1)
	}
}

func (v *verifier) checkSearchIndex() {
	for term, postings := range index.Blocks(v.in(postingsBucket)) {
		fault.Check(v.ctx.Err())
		for _, p := range postings {
			v.tallyPosting(term, p, -int(p.Frequency))
		}
	}
	for _, c := range v.allChannels() {
		stored := kv.MustLoad[channelRecord](v.in(channelsBucket), channelKey(c.number))
		v.expect(stored.Corpora == v.corpora[c.number], channelsBucket, channelKey(c.number), "its search statistics are wrong")
	}
}
