// Package recall finds the entries and messages that bear on a question or a search.
//
// Every way of finding takes a scope, and reads no channel outside it. What is found
// reaches a prompt only through package evidence.
//
// For a question, [Finder.Analyse] works out its terms (question.go) and the period, people
// and channels that it names (focus.go). [Finder.Recall] ranks the messages that have
// those terms together with those around them (rank.go), adds what the focus selects
// (selected.go), and how their threads ended (outcome.go). For a search that a person or a
// model typed, [Finder.Matches] returns just the matches (search.go). With an embedding
// model, both also match by meaning (vectors.go). The text of files is found apart (passages.go).
package recall

import (
	"fmt"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/teamtime"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// Finder searches one store.
type Finder struct {
	Store  *storage.Store
	Ledger ledger.Ledger
	Terms  termset.Analyzer
	Clock  teamtime.Clock
	// Vectors is nil if there is no embedding model.
	Vectors *Vectors

	embedded *queryVectors // nil unless they are kept
}

// ForOneAnswer returns a finder that embeds no text twice, however often the answer's
// prompt is written.
func (f Finder) ForOneAnswer() Finder {
	f.embedded = &queryVectors{byText: map[string][]float32{}}
	return f
}

// Hit is a message that was found, as it is shown to a person.
type Hit struct {
	Message storage.Message
	Excerpt string // of its own text, on one line
	// Details is what to show of its details, each on one line, or nil.
	Details *chat.Details
	// OutdatedBy is the label of the entry that outdates what the message states, or "".
	// EndedAs is set if that entry was withdrawn or has lapsed.
	OutdatedBy string
	EndedAs    ledger.Status
}

// hitLength is the length of a hit's excerpt, in characters.
const hitLength = 280

// Hits returns a hit for each message, with an excerpt that has some terms.
func (f Finder) Hits(found []storage.Message, terms termset.Set) ([]Hit, error) {
	today := f.Clock.Today()
	replacements, err := f.Ledger.Replacements(found, today)
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(found))
	excerpt := func(text string) string { return transcript.OneLine(f.Excerpt(text, terms, hitLength)) }
	for i, message := range found {
		hits[i] = Hit{Message: message, Excerpt: excerpt(message.Text), Details: transcript.Shorten(message.Details, excerpt)}
		if current, ok := replacements[message.Ref()]; ok {
			hits[i].OutdatedBy, hits[i].EndedAs = current.Label(), ledger.EndedAs(current, today)
		}
	}
	return hits, nil
}

// Excerpt returns a text of at most length characters whole, and a longer one
// from the sentence that has most of the terms.
func (f Finder) Excerpt(text string, terms termset.Set, length int) string {
	if len(text) <= length {
		return text
	}
	start, most := 0, 0
	for all := sentences.FromString(text); all.Next() && most < len(terms); {
		if count := terms.Shared(f.Terms.Of(all.Value())); count > most {
			start, most = all.Start(), count
		}
	}
	excerpt := fmt.Sprintf("%.*s", length, text[start:])
	if start+len(excerpt) < len(text) {
		excerpt += "…"
	}
	if start > 0 {
		excerpt = "…" + excerpt
	}
	return excerpt
}

// rankWeight is 1 for the first of a ranking, and half that ten places on.
func rankWeight(place int) float64 { return 10 / float64(10+place) }
