// Package terms turns text into the terms that search matches on.
//
// A message and a query pass through the same steps, so they meet however each
// was spelt: case, accents and width are folded, words are found by Unicode's
// rules (UAX #29), stop words are dropped and the rest are stemmed. An
// identifier yields itself and its parts, and a script written without spaces
// yields overlapping pairs of characters:
//
//	Zoë's deployments   zoe deploy
//	OPS-7741            ops-7741 op 7741
//	東京都              東 東京 京 京都 都
//
// Terms are stored in the index, so a change to any step changes the file format.
package terms

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
)

// maxBytes is the length of the longest term. It admits a SHA-256 in hex;
// anything longer is encoded data that nobody types into a search.
const maxBytes = 64

const (
	cacheSlots = 1 << 16
	// cachedBytes is the longest field that is remembered. It makes an entry one cache line.
	cachedBytes = 23
)

// Analyzer finds the terms of text in one language. It is safe for concurrent use.
type Analyzer struct {
	language language
	stop     map[string]bool

	// Most of chat is a few thousand words, so the terms of each field (the text
	// between spaces) are remembered. A field has one slot and evicts what is there,
	// which bounds the memory and needs no lock.
	seed  maphash.Seed
	cache [cacheSlots]atomic.Pointer[analyzed]
}

// analyzed is a field with its terms. The usual field, a short word with one term,
// lies wholly within it, since following pointers was most of an import's time.
type analyzed struct {
	field [cachedBytes]byte
	size  uint8
	terms []string
	one   [1]string
}

// Languages returns the names that [New] takes, in order.
func Languages() []string { return slices.Sorted(maps.Keys(languages())) }

// New returns an analyzer for a language, named in English: "english", "french"
// and so on. With "none" it neither stems nor drops stop words.
func New(name string) (*Analyzer, error) {
	language, ok := languages()[strings.ToLower(name)]
	if !ok {
		return nil, fmt.Errorf("unknown language %q; use one of %s", name, strings.Join(Languages(), ", "))
	}
	stop := make(map[string]bool)
	for word := range strings.FieldsSeq(language.stopWords) {
		stop[fold(word)] = true
	}
	return &Analyzer{language: language, stop: stop, seed: maphash.MakeSeed()}, nil
}

// Terms returns the terms of text in order, with repeats. Each is valid UTF-8
// of 1 to maxBytes bytes, without spaces or control characters.
func (a *Analyzer) Terms(text string) []string {
	return a.AppendTerms(make([]string, 0, min(len(text)/6+1, 1024)), text)
}

// AppendTerms appends what [Analyzer.Terms] returns.
func (a *Analyzer) AppendTerms(terms []string, text string) []string {
	for field := range strings.FieldsSeq(text) {
		terms = append(terms, a.fieldTerms(trimStops(field))...)
	}
	return terms
}

// trimStops removes the punctuation after a word. It is quicker at that than package strings.
func trimStops(field string) string {
	for ; field != ""; field = field[:len(field)-1] {
		if last := field[len(field)-1]; last != '.' && last != ',' && last != '!' && last != '?' {
			break
		}
	}
	return field
}

func (a *Analyzer) fieldTerms(field string) []string {
	if len(field) > cachedBytes {
		return a.analyze(nil, field)
	}
	slot := &a.cache[maphash.String(a.seed, field)%cacheSlots]
	entry := slot.Load()
	if entry == nil || string(entry.field[:entry.size]) != field {
		entry = &analyzed{size: uint8(len(field))}
		copy(entry.field[:], field)
		// The clone keeps the cache from holding the whole message alive.
		entry.terms = a.analyze(entry.one[:0], strings.Clone(field))
		slot.Store(entry)
	}
	return entry.terms
}
