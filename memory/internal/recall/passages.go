package recall

import (
	"cmp"
	"context"
	"slices"

	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// The passages of files are ranked apart from messages, and shown in a list of their own.
// So however long a document is, it takes no message's place.
const (
	// passageHits is how many passages are read for their words, and similarPassages for their meaning.
	passageHits     = 200
	similarPassages = 3
	// passagesOfOneFile is how many of a file's passages rank before the other files' best.
	passagesOfOneFile = 2
	// SearchPassages is how many passages a search lists beside its messages, and recalledPassages how many a question gets.
	SearchPassages   = 5
	recalledPassages = 12
)

// Passages returns the passages that bear on a question's topic, best first.
func (f Finder) Passages(ctx context.Context, q Query) ([]storage.Message, error) {
	if len(q.Topic)+len(q.Borrowed) == 0 {
		return nil, nil
	}
	return f.variedPassages(ctx, q.Text, storage.Query{Terms: q.topicTerms(), Channels: q.Scope.IDs()}, recalledPassages)
}

// variedPassages returns up to limit of a query's good matches, with the best of every file
// first. It reads no more of them than it must.
func (f Finder) variedPassages(ctx context.Context, text string, query storage.Query, limit int) ([]storage.Message, error) {
	// Unless meaning reorders them, later matches cannot displace the best of enough different files.
	if first := 2 * limit; f.Vectors == nil && first < passageHits {
		found, err := f.bestPassages(ctx, text, query, first)
		if err != nil || len(found) < first || countFiles(found) >= limit {
			return varied(found, limit), err
		}
	}
	found, err := f.bestPassages(ctx, text, query, passageHits)
	return varied(found, limit), err
}

func countFiles(passages []storage.Message) int {
	files := map[messages.FileRef]bool{}
	for _, passage := range passages {
		files[messages.PassageRefOf(passage).FileRef] = true
	}
	return len(files)
}

// PassagesOf returns up to limit of one file's passages: first the few that bear on a
// question's topic, and then the others from the file's start.
func (f Finder) PassagesOf(ctx context.Context, q Query, file storage.Attachment, limit int) ([]storage.Message, error) {
	if len(file.Passages) == 0 {
		return nil, nil
	}
	query := storage.Query{Terms: q.topicTerms(), Channels: q.Scope.IDs(), Among: file.Passages}
	best, err := f.bestPassages(ctx, q.Text, query, passageHits)
	if err != nil {
		return nil, err
	}
	start, err := f.Store.Versions(file.Passages[:min(len(file.Passages), limit)])
	all := messages.Distinct(append(best[:min(len(best), recalledPassages)], start...))
	return all[:min(len(all), limit)], err
}

// topicTerms leaves out the words that only put a question, which any long document has.
func (q Query) topicTerms() []storage.Term {
	return append(q.Topic.Query(1), q.Borrowed.Query(followUpWeight/float64(1+len(q.Terms)))...)
}

// MatchingPassages returns the passages that match a search well, best first: up to limit, or
// with zero as many as are read. A file counts as being from whoever shared it, and of that time.
func (f Finder) MatchingPassages(ctx context.Context, s Search, limit int) ([]storage.Message, error) {
	query := storage.Query{Terms: s.Terms.Query(1), Channels: s.Scope.IDs(), Required: s.phraseTerms.Query(1), Accept: func(passage storage.Message) bool {
		return s.Accepts(passage) && s.hasPhrases(passage.Text) && (!s.AllWords || s.Terms.Within(f.Terms.Of(passage.Part.Place, passage.Text)) == 1)
	}}
	if s.AllWords {
		query.Required = query.Terms
	}
	if s.People != nil {
		// The index knows a passage's channel, but only reading it tells who shared it.
		var err error
		if query.Channels, err = f.Store.SpokenIn(s.Selection()); err != nil {
			return nil, err
		}
	}
	return f.variedPassages(ctx, s.Text, query, cmp.Or(limit, passageHits+similarPassages))
}

// bestPassages fuses the good matches among so many hits of a query's terms with the closest in
// meaning to a text, by reciprocal rank.
func (f Finder) bestPassages(ctx context.Context, text string, query storage.Query, hits int) ([]storage.Message, error) {
	// Where no file has text, the embedding model is not asked on its account.
	if hasText, err := f.Store.HasPassages(query.Channels); err != nil || !hasText || len(query.Terms) == 0 {
		return nil, err
	}
	query.Passages, query.Limit = true, hits
	byWords, err := f.Store.Search(query)
	if err != nil {
		return nil, err
	}
	if len(byWords) > 0 {
		least := goodMatch * byWords[0].Score
		byWords = slices.DeleteFunc(byWords, func(hit storage.Hit) bool { return hit.Score < least })
	}
	query.Limit = similarPassages
	byMeaning, err := f.similar(ctx, text, query)
	return fused(byWords, byMeaning), err
}

// varied returns up to limit of some ranked passages, with the best of every file before the rest of any.
func varied(ranked []storage.Message, limit int) []storage.Message {
	counts, turns := map[messages.FileRef]int{}, map[storage.Seq]int{}
	for _, passage := range ranked {
		file := messages.PassageRefOf(passage).FileRef
		turns[passage.Seq] = counts[file] / passagesOfOneFile
		counts[file]++
	}
	slices.SortStableFunc(ranked, func(a, b storage.Message) int { return cmp.Compare(turns[a.Seq], turns[b.Seq]) })
	return ranked[:min(len(ranked), limit)]
}

// PassageHits is [Finder.Hits] for passages, which state no entry and so are never outdated.
func (f Finder) PassageHits(passages []storage.Message, terms termset.Set) (hits []Hit) {
	for _, passage := range passages {
		hits = append(hits, Hit{Message: passage, Excerpt: transcript.OneLine(f.Excerpt(passage.Text, terms, hitLength))})
	}
	return hits
}
