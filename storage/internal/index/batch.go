package index

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
	"sort"

	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Batch is what a transaction adds to the index, and takes out of it. It only lists the
// documents, and groups their terms when it is flushed. The zero Batch is empty.
type Batch struct {
	changes     []change // in the order made
	occurrences int      // of terms, in all the changes
}

// change adds a document or, if its posting has no frequency, removes it.
type change struct {
	Posting
	segment segment
	terms   []kv.Hash
}

// occurrence is one term of one change. An import sorts millions, so it is small and has no pointer.
type occurrence struct {
	hash    kv.Hash
	segment segment
	change  int32
}

func compareTerms(a, b occurrence) int {
	if a.segment != b.segment {
		return cmp.Compare(a.segment, b.segment)
	}
	return cmp.Compare(a.hash, b.hash)
}

// Add indexes a document. It keeps the terms, which the caller must not change afterwards.
func (c *Batch) Add(d Document) {
	c.list(d, Posting{Document: d.ID, Partition: d.Partition, Frequency: 1, Length: uint16(len(d.Terms))})
}

// Remove takes a document out. It must have the terms that it was added with.
func (c *Batch) Remove(d Document) { c.list(d, Posting{Document: d.ID}) }

func (c *Batch) list(d Document, p Posting) {
	c.changes = append(c.changes, change{p, segmentOf(d.Corpus, d.ID), d.Terms})
	c.occurrences += len(d.Terms)
}

// groupByTerm returns the occurrences with those of each term together, in the order made,
// and the number of terms. A counting sort by the hash's first bits leaves bins that mostly
// hold one term, and so need no more sorting.
func (c *Batch) groupByTerm() (all []occurrence, terms int) {
	binBits := bits.Len(uint(c.occurrences / 4))
	binOf := func(hash kv.Hash) kv.Hash { return hash >> (64 - binBits) }
	next := make([]int32, 1<<binBits+1) // the place of each bin's next occurrence
	for _, change := range c.changes {
		for _, hash := range change.terms {
			next[binOf(hash)+1]++
		}
	}
	for bin := 1; bin < len(next); bin++ {
		next[bin] += next[bin-1]
	}
	all = make([]occurrence, c.occurrences)
	for i, change := range c.changes {
		for _, hash := range change.terms {
			all[next[binOf(hash)]] = occurrence{hash, change.segment, int32(i)}
			next[binOf(hash)]++
		}
	}
	var start int32
	for _, end := range next {
		bin := all[start:end]
		if start = end; len(firstTerm(bin)) < len(bin) {
			slices.SortStableFunc(bin, compareTerms)
		}
		for ; len(bin) > 0; terms++ {
			bin = bin[len(firstTerm(bin)):]
		}
	}
	return all, terms
}

// firstTerm returns the leading occurrences that are of one term.
func firstTerm(all []occurrence) []occurrence {
	for i, o := range all {
		if o.hash != all[0].hash || o.segment != all[0].segment {
			return all[:i]
		}
	}
	return all
}

// appendChanges appends the postings of one term's occurrences, by document and then in
// the order made. Another occurrence in the same document raises its frequency.
func (c *Batch) appendChanges(postings []Posting, occurrences []occurrence) []Posting {
	for _, o := range occurrences {
		p, last := c.changes[o.change].Posting, len(postings)-1
		if last >= 0 && postings[last].Document == p.Document && postings[last].Frequency > 0 && p.Frequency > 0 {
			postings[last].Frequency++
		} else {
			postings = append(postings, p)
		}
	}
	if !slices.IsSortedFunc(postings, compareDocuments) {
		slices.SortStableFunc(postings, compareDocuments)
	}
	return postings
}

func compareDocuments(a, b Posting) int { return cmp.Compare(a.Document, b.Document) }

// Flush applies the batch to the index, term by term in key order, so that each block
// is rewritten once. The batch must not be used afterwards.
func (c *Batch) Flush(b *kv.Bucket) {
	if c.occurrences == 0 {
		return
	}
	all, terms := c.groupByTerm()
	groups := make([][]occurrence, 0, terms)
	for len(all) > 0 {
		group := firstTerm(all)
		group[0].hash = b.Hash(group[0].hash) // The first stands for the term from here on.
		groups, all = append(groups, group), all[len(group):]
	}
	slices.SortFunc(groups, func(x, y []occurrence) int { return compareTerms(x[0], y[0]) })
	w := blockWriter{bucket: b}
	var changes []Posting
	for _, group := range groups {
		changes = c.appendChanges(changes[:0], group)
		for rest := changes; len(rest) > 0; {
			rest = w.rewrite(termKey(group[0].segment, group[0].hash), rest)
		}
	}
}

// blockWriter rewrites blocks, reusing its buffers.
type blockWriter struct {
	bucket      *kv.Bucket
	old, merged []Posting
	encoded     []byte
}

// rewrite applies the changes that fall into the same block as the first, and returns the rest.
// The keys that it makes share the array of prefix, and bbolt copies each.
func (w *blockWriter) rewrite(prefix kv.Key, changes []Posting) (rest []Posting) {
	bound := uint64(kv.MaxSerial)
	w.old = w.old[:0]
	if k, block, found := w.bucket.Ceiling(prefix, prefix.Serial(changes[0].Document)); found {
		bound = k.FinalSerial()
		w.old = readBlock(w.old, w.bucket, k, block, nil)
	}
	n := sort.Search(len(changes), func(i int) bool { return changes[i].Document > bound })
	if n == 0 {
		w.bucket.Damaged(prefix.Serial(bound), errBadBlock)
	}
	w.merged = mergePostings(w.merged[:0], w.old, changes[:n])

	postings := w.merged
	for ; len(postings) > BlockSize; postings = postings[BlockSize:] {
		w.write(prefix.Serial(postings[BlockSize-1].Document), postings[:BlockSize])
	}
	w.write(prefix.Serial(bound), postings)
	return changes[n:]
}

func (w *blockWriter) write(k kv.Key, postings []Posting) {
	if len(postings) == 0 {
		w.bucket.Delete(k)
		return
	}
	w.encoded = appendBlock(w.encoded[:0], postings)
	w.bucket.Put(k, bytes.Clone(w.encoded))
}

// mergePostings appends old with the changes applied. Of several changes to one
// document, the last counts.
func mergePostings(merged, old, changes []Posting) []Posting {
	for i, p := range changes {
		if i+1 < len(changes) && changes[i+1].Document == p.Document {
			continue
		}
		for ; len(old) > 0 && old[0].Document <= p.Document; old = old[1:] {
			if old[0].Document < p.Document {
				merged = append(merged, old[0])
			}
		}
		if p.Frequency > 0 {
			merged = append(merged, p)
		}
	}
	return append(merged, old...)
}
