package storage

import (
	"context"
	"fmt"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/index"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// audit works out every index and counter afresh from the records, and compares
// them with what the file holds. It also checks that nothing rests on what is gone,
// and that [Store.Verify] raises no false alarm.
func audit(t tester, s *Store) {
	t.Helper()
	succeeds(t, s.Verify(context.Background()))
	a := must(read(s, func(tx *txn) *auditor {
		a := &auditor{
			txn:     tx,
			counts:  map[conversationNumber]countsRecord{},
			last:    map[conversationNumber]timestamp{},
			covered: map[Seq]SummaryID{},
			corpora: map[channelNumber][corpusCount]index.Statistics{},
		}
		a.summaries()
		a.messages()
		a.files()
		a.entries()
		a.conversations()
		a.readIndexes()
		return a
	}))
	equal(t, "faults", a.faults, nil)
	if slices.Sort(a.got); !slices.Equal(a.got, distinct(slices.Clone(a.want))) {
		equal(t, "index rows", a.got, distinct(a.want))
	}
	totals := must(s.Totals())
	a.totals.Channels, a.totals.FileBytes = totals.Channels, totals.FileBytes
	a.totals.FormatVersion, a.totals.Encrypted = totals.FormatVersion, totals.Encrypted
	equal(t, "totals", totals, a.totals)
	checkChannelCounts(t, s)
}

type auditor struct {
	*txn
	got, want, faults []string

	totals  Totals
	counts  map[conversationNumber]countsRecord
	last    map[conversationNumber]timestamp
	covered map[Seq]SummaryID
	corpora map[channelNumber][corpusCount]index.Statistics
}

func row(b kv.BucketID, k key, value []byte) string {
	return fmt.Sprintf("%s %x %x", layouts[b].Name, []byte(k), value)
}

func (a *auditor) expect(b kv.BucketID, k key, value []byte) {
	a.want = append(a.want, row(b, k, value))
}

func (a *auditor) assert(ok bool, format string, args ...any) {
	if !ok {
		a.faults = append(a.faults, fmt.Sprintf(format, args...))
	}
}

func (a *auditor) restsOn(dependent node, nodes []node) {
	for _, n := range nodes {
		a.expect(dependentsBucket, edgeKey(n, dependent), nil)
		switch n.kind {
		case messageKind, summaryKind:
			_, found := a.locate(n)
			a.assert(found, "%v rests on %v, which is gone", dependent, n)
		case channelKind:
			a.assert(a.channels.records[n.id].forRule().IsPublic(), "%v rests on the closed channel %d", dependent, n.id)
		default:
			_, found := a.entry(EntryID(n.id))
			a.assert(found, "%v names %v, which is gone", dependent, n)
		}
	}
}

func (a *auditor) document(d document) {
	terms := a.store.Terms(d.text[:min(len(d.text), maxIndexedBytes)])
	if len(terms) == 0 {
		return
	}
	corpora := a.corpora[d.channel]
	corpora[d.corpus].Documents++
	corpora[d.corpus].Terms += len(terms)
	a.corpora[d.channel] = corpora
	frequencies := map[string]uint16{}
	for _, term := range terms {
		frequencies[term]++
	}
	for term, frequency := range frequencies {
		p := index.Posting{Document: d.id, Partition: index.Partition(d.channel), Frequency: frequency, Length: uint16(len(terms))}
		a.expect(postingsBucket, index.TermKey(d.corpus, d.id, a.in(postingsBucket).Hash(kv.HashOf(term))), fmt.Append(nil, p))
	}
}

func (a *auditor) summaries() {
	for k := range a.in(situationsBucket).Scan(nil) {
		r, _ := a.situation(channelNumber(k.NumberAt(0)))
		a.restsOn(situationNode(channelNumber(k.NumberAt(0))), r.nodes())
	}
	for k := range a.in(summariesBucket).Scan(nil) {
		r, _ := a.summary(SummaryID(k.FinalSerial()))
		a.totals.Summaries++
		a.restsOn(summaryNode(r.id), r.Basis.nodes())
		for _, seq := range r.Covers {
			a.assert(a.covered[seq] == 0 && a.allExist([]Seq{seq}), "message %d is gone or covered twice", seq)
			a.covered[seq] = r.id
		}
		for _, id := range r.Parts {
			part, _ := a.summary(id)
			a.assert(part.FoldedInto == r.id, "summary %d has lost its part %d", r.id, id)
		}
		if r.FoldedInto != 0 {
			fold, _ := a.summary(r.FoldedInto)
			a.assert(slices.Contains(fold.Parts, r.id), "summary %d has lost its fold", r.id)
			continue
		}
		var to key
		if c := a.conversation(r.Conversation); c.Thread != "" && r.Text != "" {
			a.expect(threadRootsBucket, channelKey(c.Channel).Timestamp(r.To).Serial(uint64(r.id)), to.Timestamp(r.From))
		} else if r.Text != "" {
			to = to.Timestamp(r.To)
		}
		a.expect(rootsBucket, conversationKey(r.Conversation).Timestamp(r.From).Serial(uint64(r.id)), to)
	}
}

func (a *auditor) messages() {
	for k := range a.in(messagesBucket).Scan(nil) {
		m := a.indexedMessage(Seq(k.FinalSerial()))
		a.expect(identitiesBucket, identityKey(a.channelOf(m.Conversation), m.ID), k)
		a.document(a.messageDocument(m))
		if m.isAnswer() {
			a.expect(answersBucket, k, nil)
			a.restsOn(messageNode(m.seq), kv.MustLoad[answerRecord](a.in(answersBucket), k).nodes())
		}
		counts := a.counts[m.Conversation]
		counts.Messages += m.count()
		counts.Bytes += len(m.Text)
		var cover []byte
		switch summary := a.covered[m.seq]; {
		case summary != 0:
			cover = kv.SerialKey(summary)
		case a.coveredBy(m) == skipped:
			cover = kv.SerialKey(skipped)
		case a.in(backlogBucket).Has(m.position()):
			a.expect(backlogBucket, m.position(), nil)
			counts.Pending++
			counts.Backlog++
		default:
			a.expect(pendingBucket, m.position(), nil)
			counts.Pending++
			counts.PendingBytes += len(m.Text)
		}
		a.expect(orderBucket, m.position(), cover)
		a.counts[m.Conversation] = counts
		a.last[m.Conversation] = max(a.last[m.Conversation], m.Time)
	}
}

func (a *auditor) entries() {
	for k := range a.in(entriesBucket).Scan(nil) {
		e := a.indexedEntry(EntryID(k.FinalSerial()))
		conversation := a.findConversation(e.Conversation)
		channel := a.channelOf(conversation)
		a.expect(ledgerBucket, channelKey(channel).Timestamp(kv.TimestampOf(e.Touched())).Serial(uint64(e.ID)), ledgerRowOf(conversation, e))
		cited := map[chat.MessageID]bool{e.Source: true}
		for _, note := range e.Notes {
			cited[note.Source.Message] = true
			a.restsOn(entryNode(e.ID), convert(note.Basis, messageNode))
			if note.Act == Replaced {
				a.expect(dependentsBucket, edgeKey(successorNode(note.Successor), entryNode(e.ID)), nil)
			}
		}
		delete(cited, "")
		for id := range cited {
			a.expect(citationsBucket, identityKey(channel, id).Serial(uint64(e.ID)), nil)
		}
		if !e.Dormant() {
			a.totals.Entries++
			a.document(a.entryDocument(e))
		}
	}
}

func (a *auditor) conversations() {
	for k := range a.in(conversationsBucket).Scan(nil) {
		c := a.conversation(conversationNumber(k.NumberAt(0)))
		counts := a.counts[c.number]
		a.assert(c.Counts == counts && c.Last == a.last[c.number], "conversation %+v should count %+v", c, counts)
		a.expect(threadsBucket, channelKey(c.Channel).Bytes(packID(c.Thread)), k)
		if tag := counts.waiting(); tag != 0 {
			a.expect(waitingBucket, key{tag}.Number(uint32(c.number)), nil)
		}
		if c.Thread != "" && counts.Pending > 0 {
			a.expect(waitingThreadsBucket, channelKey(c.Channel).Timestamp(c.Last).Number(uint32(c.number)), nil)
		}
		a.totals.Conversations += min(counts.Messages, 1)
		a.totals.Messages += counts.Messages
		a.totals.Pending += counts.Pending
		a.totals.Backlog += counts.Backlog
	}
	for _, c := range a.allChannels() {
		stored := kv.MustLoad[channelRecord](a.in(channelsBucket), channelKey(c.number))
		a.assert(c.Corpora == a.corpora[c.number], "channel %d has %v, not %v", c.number, c.Corpora, a.corpora[c.number])
		a.assert(stored.Corpora == c.Corpora && stored.public() == c.public(), "channel %d differs in memory", c.number)
	}
}

func (a *auditor) readIndexes() {
	for term, postings := range index.Blocks(a.in(postingsBucket)) { // which fails if one is beyond its block's bound
		for _, p := range postings {
			a.got = append(a.got, row(postingsBucket, term, fmt.Append(nil, p)))
		}
	}
	for b := range bucketCount {
		for k, value := range a.in(b).Scan(nil) {
			switch {
			case b == answersBucket:
				a.got = append(a.got, row(b, k, nil))
			case b == identitiesBucket && slices.Contains([]Seq{tombstone, idOnly}, Seq(key(value).SerialAt(0))):
			case !layouts[b].Encrypted:
				a.got = append(a.got, row(b, k, value))
			}
		}
	}
}
