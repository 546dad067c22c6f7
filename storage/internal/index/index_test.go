package index

import (
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/lorebot/lorebot/storage/internal/kv"
)

// must unwraps a result. Its panic fails the test, with the caller in the trace.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// openIndex returns a file whose only bucket is an index.
func openIndex(t *testing.T) *kv.DB {
	t.Helper()
	schema := kv.Schema{Buckets: []kv.Layout{{Name: "postings", InOrder: true}}, Init: func(*kv.Tx) {}}
	db := must(kv.Open(filepath.Join(t.TempDir(), "index.db"), schema, kv.Options{}))
	db.DisableSync()
	t.Cleanup(func() { succeeds(t, db.Close()) })
	return db
}

func apply(t *testing.T, db *kv.DB, change func(*Batch, Document), documents ...Document) {
	t.Helper()
	succeeds(t, db.Update(func(tx *kv.Tx) {
		batch := new(Batch)
		for _, d := range documents {
			change(batch, d)
		}
		batch.Flush(tx.Bucket(0))
	}))
}

func findPears(t *testing.T, db *kv.DB, corpus Corpus, partitions Filter) (ids []uint64) {
	t.Helper()
	q := Query{
		Corpus: corpus, LastDocument: 2 << SegmentBits, Terms: []Term{{"pear", 1}},
		Partitions: partitions, Statistics: Statistics{Documents: 1000, Terms: 2000},
	}
	succeeds(t, db.View(func(tx *kv.Tx) {
		ids = Best(Search(tx.Bucket(0), q), 0, func(m Match) (uint64, bool) { return m.Document, true })
	}))
	return ids
}

func TestASearchRanksOneCorpusInThePartitionsAsked(t *testing.T) {
	db := openIndex(t)
	const far = 1<<SegmentBits + 1
	twice := Document{ID: 1, Partition: 1, Terms: Hashes("pear", "pear")}
	apply(t, db, (*Batch).Add, twice,
		Document{ID: 2, Partition: 1, Terms: Hashes("pear", "fig")},
		Document{ID: 3, Partition: 2, Terms: Hashes("pear", "fig", "plum")},
		Document{ID: far, Partition: 1, Terms: Hashes("pear", "fig")},
		Document{Corpus: 2, ID: 4, Partition: 1, Terms: Hashes("pear")})
	equal(t, "everywhere", findPears(t, db, 0, nil), []uint64{1, far, 2, 3})
	equal(t, "in one partition", findPears(t, db, 0, Filter{2: true}), []uint64{3})
	equal(t, "in another corpus", findPears(t, db, 2, nil), []uint64{4})
	apply(t, db, (*Batch).Remove, twice)
	equal(t, "after a removal", findPears(t, db, 0, nil), []uint64{far, 2, 3})
}

func TestScoresAddUpAcrossWindows(t *testing.T) {
	db, random := openIndex(t), rand.New(rand.NewPCG(1, 2))
	var documents []Document
	for id := uint64(1); id < 5*windowSize; id += 1 + random.Uint64N(8) {
		documents = append(documents, Document{ID: id, Partition: 1, Terms: Hashes("pear", "fig", "plum")[random.IntN(3):][:1]})
		if random.IntN(3) == 0 {
			documents[len(documents)-1].Terms = Hashes("pear", "fig", "fig")
		}
	}
	apply(t, db, (*Batch).Add, documents...)
	scores := func(all bool, terms ...Term) map[uint64]float64 {
		found := map[uint64]float64{}
		q := Query{LastDocument: 5 * windowSize, Terms: terms, AllTerms: all, Statistics: Statistics{Documents: 9000, Terms: 20_000}}
		succeeds(t, db.View(func(tx *kv.Tx) {
			for m := range Search(tx.Bucket(0), q) {
				found[m.Document] = m.Score
			}
		}))
		return found
	}
	pear, fig := Term{"pear", 1}, Term{"fig", 2}
	pears, figs, either, both := scores(false, pear), scores(false, fig), map[uint64]float64{}, map[uint64]float64{}
	for _, d := range documents {
		if d.Terms[0] != kv.HashOf("plum") {
			either[d.ID] = pears[d.ID] + figs[d.ID]
		}
		if len(d.Terms) > 1 {
			both[d.ID] = either[d.ID]
		}
	}
	equal(t, "either term", scores(false, pear, fig), either)
	equal(t, "both terms", scores(true, pear, fig, Term{"plum", 0}), both)
}

func TestBlocksAreSplitWhenFullAndDeletedWhenEmpty(t *testing.T) {
	db := openIndex(t)
	var documents []Document
	for id := range uint64(2*BlockSize + 1) {
		documents = append(documents, Document{ID: id + 1, Partition: 1, Terms: Hashes("pear")})
	}
	sizes := func() (sizes []int) {
		succeeds(t, db.View(func(tx *kv.Tx) {
			for _, postings := range Blocks(tx.Bucket(0)) {
				sizes = append(sizes, len(postings))
			}
		}))
		return sizes
	}
	apply(t, db, (*Batch).Add, documents...)
	equal(t, "sizes", sizes(), []int{BlockSize, BlockSize, 1})
	apply(t, db, (*Batch).Remove, documents[:BlockSize+1]...)
	equal(t, "sizes after removals", sizes(), []int{BlockSize - 1, 1})
}

// The sample stores are too small to reach a second segment.
func TestSegmentsKeepTheirBounds(t *testing.T) {
	segments := []segment{segmentOf(0, 131_071), segmentOf(0, 131_072), segmentOf(1, 262_144)}
	equal(t, "segments", segments, []segment{0, 1, 0x1000002})
}

func TestMatchesComeInOrderHoweverFarTheyAreRead(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, maxTies + 2, 1000, 5000} {
		matches := make([]Match, count)
		for i, document := range random.Perm(count) {
			matches[i] = Match{uint64(document), float64(random.IntN(20))}
		}
		want := slices.SortedFunc(slices.Values(matches), byRank)
		for _, limit := range []int{0, 1, 200} {
			if got := slices.Collect(BestFirst(matches, limit)); !slices.Equal(got, want) {
				t.Errorf("%d matches with a limit of %d came out of order", count, limit)
			}
		}
	}
}

func FuzzPostingBlocks(f *testing.F) {
	f.Add(appendBlock(nil, []Posting{{1, 1, 1, 5}, {300, 200, 7, 9000}}))
	f.Add(appendBlock(nil, []Posting{{1, 3, 1, 5}, {2, 3, 2, 6}}))
	f.Add([]byte{1, 1, 1})
	f.Add([]byte{0x80})
	f.Fuzz(func(t *testing.T, block []byte) {
		postings, err := decodeBlock(nil, block, nil)
		if err == nil && !slices.Equal(must(decodeBlock(nil, appendBlock(nil, postings), nil)), postings) {
			t.Fatalf("%v changed on being stored", postings)
		}
	})
}
