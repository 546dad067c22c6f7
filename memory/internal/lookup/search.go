package lookup

import (
	"context"
	"strings"

	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/storage"
)

const (
	usualMatches = 15
	// matchLength is how much of a long match is shown, in characters.
	matchLength = 500
	// onlyFiles, in a query, has passages listed in the place of messages.
	onlyFiles = "is:file"
)

type searchArguments struct {
	Query    string `json:"query"`
	AllWords bool   `json:"all_words,string"`
	Order    string `json:"order"`
	Person   string `json:"person"`
	NoApps   bool   `json:"no_apps,string"`
	place
	paging
}

func (r Reader) search(ctx context.Context, a searchArguments) (Result, error) {
	query := strings.ReplaceAll(a.Query, onlyFiles, " ")
	s, err := r.Finder.ParseSearch(r.Scope, query)
	if err != nil {
		return Result{}, err
	}
	s.AllWords, s.NoApps = a.AllWords, a.NoApps
	if s.Order, err = parseOrder(a.Order, storage.BestFirst); err != nil {
		return Result{}, err
	}
	if s.Filter, err = r.narrow(s.Filter, a.place); err != nil {
		return Result{}, err
	}
	if a.Person != "" {
		if s.People, err = r.authors(a.Person); err != nil {
			return Result{}, err
		}
	}
	excerpt := func(text string) string { return r.Finder.Excerpt(text, s.Terms, matchLength) }
	activity := withDetail("Searching for "+quoteWords(s.Text), ", ", r.describe(s.Filter, a.place))
	if query != a.Query {
		passages, err := r.Finder.MatchingPassages(ctx, s, 0)
		page := passages[min(a.Skip, len(passages)):]
		return Result{
			Activity: activity, Listed: "passages that match best", PagesPassages: true,
			Messages: withExcerpts(page[:min(len(page), a.limit(usualMatches))], excerpt), Skip: a.Skip, Total: len(passages),
		}, err
	}
	earlier := s
	if earlier.Filter, err = r.beforeQuestion(s.Filter); err != nil {
		return Result{}, err
	}
	page, err := r.Finder.Matches(ctx, earlier, a.Skip, a.limit(usualMatches))
	if err != nil {
		return Result{}, err
	}
	result, err := r.resultOf(page, a.Skip, excerpt)
	if err != nil {
		return Result{}, err
	}
	result.Activity, result.Listed = activity, "matching messages, "+orderName(s.Order)
	if a.Skip == 0 {
		passages, err := r.Finder.MatchingPassages(ctx, s, recall.SearchPassages+1)
		if err != nil {
			return Result{}, err
		}
		shown := min(len(passages), a.limit(usualMatches), recall.SearchPassages)
		if shown < len(passages) {
			result.Note = "More passages match. To list them, add " + onlyFiles + " to the query."
		}
		result.setPassages(passages[:shown], excerpt)
	}
	if result.Total+len(result.Passages) == 0 {
		result.Note = "Try other words, fewer filters, or browse."
	}
	if a.Skip == 0 {
		result.Entries, err = r.Finder.MatchingEntries(s)
	}
	return result, err
}
