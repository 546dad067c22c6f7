package recall

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/lorebot/lorebot/internal/text/terms"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/memory/internal/invalid"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

const (
	longestSearch = 1000 // bytes
	searchEntries = 5
	// resorted is how many of the best matches are read when they have to be put in another order.
	resorted = 200
	// goodMatch is the part of the best match's score that a good one has.
	goodMatch = 0.5
)

// Search is a typed search, parsed.
type Search struct {
	Filter
	// Text is what was typed, without the filters.
	Text  string
	Terms termset.Set
	// AllWords has a message match only if it has every term.
	AllWords bool
	// Order, unless it is best first, also leaves out the poor matches.
	Order storage.Order

	phrases     []terms.Phrase
	phraseTerms termset.Set
}

var (
	filterPattern = regexp.MustCompile(`(?i)(?:^|\s)(from|in|before|after):(?:["“]([^"”]*)["”]|(\S+))`)
	phrasePattern = regexp.MustCompile(`["“]([^"“”]+)["”]`)
)

// ParseSearch reads words, "quoted phrases", and the filters from:NAME, in:CHANNEL,
// before:DATE and after:DATE, with quotes around a value that has spaces.
func (f Finder) ParseSearch(within scope.Scope, typed string) (s Search, err error) {
	if len(typed) > longestSearch {
		return Search{}, invalid.Inputf("A search holds at most %d bytes. Use a few words.", longestSearch)
	}
	text := transcript.OneLine(filterPattern.ReplaceAllString(typed, " "))
	s = Search{Filter: Filter{Scope: within}, Text: text, Terms: f.Terms.Of(text)}
	var quoted []string
	for _, match := range phrasePattern.FindAllStringSubmatch(text, -1) {
		s.phrases, quoted = append(s.phrases, terms.NewPhrase(match[1])), append(quoted, match[1])
	}
	s.phraseTerms = f.Terms.Of(quoted...)
	for _, match := range filterPattern.FindAllStringSubmatch(typed, -1) {
		switch name, value := foldName(match[1]), match[2]+match[3]; name {
		case "from":
			s.People, err = f.PeopleNamed(within, value)
		case "in":
			s.Scope, err = within.Named(value)
		case "before":
			s.To, err = f.filterTime(name, value)
		case "after":
			s.From, err = f.filterTime(name, value)
		}
		if err != nil {
			return Search{}, err
		}
	}
	if len(s.Terms) == 0 && (text != "" || !filterPattern.MatchString(typed)) {
		return Search{}, invalid.Inputf(`Give a word to search for. Very common words, such as "the", are not indexed.`)
	}
	return s, nil
}

func (f Finder) filterTime(name, value string) (time.Time, error) {
	at, err := when.Since(value, f.Clock.Now())
	if err != nil {
		return time.Time{}, invalid.Inputf("%s: %v", name, err)
	}
	return at, nil
}

func (s Search) hasPhrases(text string) bool {
	return !slices.ContainsFunc(s.phrases, func(phrase terms.Phrase) bool { return !phrase.IsIn(text) })
}

// Search finds up to limit messages, and a few entries and passages, for a text that
// [Finder.ParseSearch] reads. The best come first, and passages after messages.
// Filters alone list the newest messages.
func (f Finder) Search(ctx context.Context, within scope.Scope, text string, limit int) ([]storage.Entry, []Hit, error) {
	s, err := f.ParseSearch(within, text)
	if err != nil {
		return nil, nil, err
	}
	limit = max(limit, 1)
	if f.embedded == nil {
		f = f.ForOneAnswer() // Messages and passages share the text's vector.
	}
	entries, err := f.MatchingEntries(s)
	if err != nil {
		return nil, nil, err
	}
	page, err := f.Matches(ctx, s, 0, limit)
	if err != nil {
		return nil, nil, err
	}
	f.Ledger = f.Ledger.Within(s.Scope.Contains)
	passages, err := f.MatchingPassages(ctx, s, min(limit, SearchPassages))
	if err != nil {
		return nil, nil, err
	}
	hits, err := f.Hits(page.Messages, s.Terms)
	return entries[:min(len(entries), limit)], append(hits, f.PassageHits(passages, s.Terms)...), err
}

// MatchingEntries returns the few entries that match a search best, best first.
func (f Finder) MatchingEntries(s Search) ([]storage.Entry, error) {
	entries, err := f.Ledger.Search(s.Terms.Query(1), s.Scope.IDs(), 10*searchEntries)
	entries = slices.DeleteFunc(entries, func(entry storage.Entry) bool {
		text := entry.Wording().Text + "\n" + ledger.Reason(entry)
		return !s.People.Include(ledger.Statement(entry).By) || !s.covers(entry.Time()) || !s.hasPhrases(text) ||
			s.AllWords && s.Terms.Within(f.Terms.Of(text)) < 1
	})
	return entries[:min(len(entries), searchEntries)], err
}

// Page is a part of a list of messages.
type Page struct {
	Messages []storage.Message
	// Total is the length of the list, or with TotalIsLeast the least that it can be.
	Total        int
	TotalIsLeast bool
}

// Select returns a page of what the store selects.
func (f Finder) Select(selection storage.Selection) (Page, error) {
	found, err := f.Store.Select(selection)
	return Page{Messages: messagesOf(found.Hits), Total: found.Total, TotalIsLeast: found.TotalIsLeast}, err
}

func messagesOf(hits []storage.Hit) []storage.Message {
	found := make([]storage.Message, len(hits))
	for i, hit := range hits {
		found[i] = hit.Message
	}
	return found
}

// Cut returns up to limit of a page's messages, after the first skip.
func (p Page) Cut(skip, limit int) Page {
	rest := p.Messages[min(skip, len(p.Messages)):]
	p.Messages = rest[:min(limit, len(rest))]
	return p
}

// Matches returns up to limit of the messages that match a search, after the first skip.
func (f Finder) Matches(ctx context.Context, s Search, skip, limit int) (Page, error) {
	selection := s.Selection()
	selection.Terms, selection.AllTerms, selection.Order = s.Terms.Query(1), s.AllWords, s.Order
	selection.Skip, selection.Limit = skip, limit
	if len(s.phrases) > 0 {
		selection.Accept = func(message storage.Message) bool { return s.hasPhrases(messages.Content(message)) }
	}
	switch {
	case len(s.Terms) == 0 || s.AllWords:
		return f.Select(selection)
	case len(s.phraseTerms) > 0:
		return f.phraseMatches(s, selection)
	case s.Order != storage.BestFirst:
		return f.goodMatchesInOrder(selection)
	}
	return f.bestMatches(ctx, s, selection)
}

// phraseMatches returns the messages that have a search's phrases. Any other words only rank them.
func (f Finder) phraseMatches(s Search, selection storage.Selection) (Page, error) {
	selection.Terms, selection.AllTerms = s.phraseTerms.Query(1), true
	if len(s.phraseTerms) == len(s.Terms) || s.Order != storage.BestFirst {
		return f.Select(selection)
	}
	skip, limit := selection.Skip, selection.Limit
	selection.Skip, selection.Limit = 0, max(resorted, skip+limit)
	page, err := f.Select(selection)
	shared := map[storage.Seq]int{}
	for _, message := range page.Messages {
		shared[message.Seq] = s.Terms.Shared(f.Terms.Of(transcript.Head(messages.Content(message))))
	}
	slices.SortStableFunc(page.Messages, func(a, b storage.Message) int { return cmp.Compare(shared[b.Seq], shared[a.Seq]) })
	return page.Cut(skip, limit), err
}

// goodMatchesInOrder returns, in order of time, the messages that have all of the terms.
// If none has, it returns those that match about as well as the best.
func (f Finder) goodMatchesInOrder(selection storage.Selection) (Page, error) {
	selection.AllTerms = true
	if page, err := f.Select(selection); err != nil || page.Total > 0 {
		return page, err
	}
	best := selection
	best.AllTerms, best.Order, best.Skip, best.Limit = false, storage.BestFirst, 0, resorted
	found, err := f.Store.Select(best)
	if err != nil || len(found.Hits) == 0 {
		return Page{}, err
	}
	least := goodMatch * found.Hits[0].Score
	good := messagesOf(slices.DeleteFunc(found.Hits, func(hit storage.Hit) bool { return hit.Score < least }))
	if slices.SortFunc(good, messages.Compare); selection.Order == storage.NewestFirst {
		slices.Reverse(good)
	}
	return Page{Messages: good, Total: len(good), TotalIsLeast: len(good) == resorted}.Cut(selection.Skip, selection.Limit), nil
}

// bestMatches fuses the ranking by words with that by meaning, by reciprocal rank. Of two
// equals, the one that has the words comes first.
func (f Finder) bestMatches(ctx context.Context, s Search, selection storage.Selection) (Page, error) {
	skip, limit := selection.Skip, selection.Limit
	selection.Skip, selection.Limit = 0, skip+limit
	byWords, err := f.Store.Select(selection)
	if err != nil {
		return Page{}, err
	}
	byMeaning, err := f.similar(ctx, s.Text, storage.Query{Channels: selection.Channels, Limit: selection.Limit, Accept: func(message storage.Message) bool {
		return s.Accepts(message) && s.hasPhrases(messages.Content(message))
	}})
	found := fused(byWords.Hits, byMeaning)
	return Page{Messages: found, Total: max(byWords.Total, len(found)), TotalIsLeast: byWords.TotalIsLeast}.Cut(skip, limit), err
}

// fused merges rankings by reciprocal rank. Of two equals, that of the earlier ranking comes first.
func fused(rankings ...[]storage.Hit) (found []storage.Message) {
	scores := map[storage.Seq]float64{}
	for _, ranking := range rankings {
		for i, hit := range ranking {
			if scores[hit.Seq] == 0 {
				found = append(found, hit.Message)
			}
			scores[hit.Seq] += rankWeight(i)
		}
	}
	slices.SortStableFunc(found, func(a, b storage.Message) int { return cmp.Compare(scores[b.Seq], scores[a.Seq]) })
	return found
}
