package recall

import (
	"slices"

	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

const (
	// selectedHits is how many matches are searched for within a question's focus, since
	// the best of all may lie outside it.
	selectedHits = 100
	// newestHits is how many are searched for by time, if it asks how things stand now.
	newestHits = 10
	// selectedOthers is how many of the focus's newest messages are recalled without
	// matching, if the question has a topic too.
	selectedOthers = 30
)

// searchFocus returns the best matches of some terms within a question's focus.
func (f Finder) searchFocus(q Query, terms []storage.Term) ([]storage.Hit, error) {
	if !q.Focus.Selects() || len(terms) == 0 {
		return nil, nil
	}
	selection := q.Focus.Selection()
	selection.Terms, selection.Limit = terms, selectedHits
	own, err := f.Store.Select(selection)
	if err != nil || q.Focus.People == nil || !q.Focus.HasPeriod() {
		return own.Hits, err
	}
	selection.Channels, selection.Authors = q.Focus.Scope.IDs(), nil // for what others said of them
	others, err := f.Store.Select(selection)
	return append(own.Hits, others.Hits...), err
}

// addSelectedHits adds the best matches within a question's focus to the best of all.
func (f Finder) addSelectedHits(hits, selected []storage.Hit, q Query) []storage.Hit {
	areAll := len(hits) < termHits
	if q.IsOnlyFocus() { // "What did Ben say in March?" is not about all who have written "say".
		hits = slices.DeleteFunc(hits, func(hit storage.Hit) bool {
			return !f.isSelected(q, hit.Message)
		})
	}
	if areAll {
		return hits
	}
	return addHits(hits, selected, q)
}

// isSelected reports whether a message is in a question's focus. For a person it is enough
// that it names them, as notes of a meeting do.
func (f Finder) isSelected(q Query, message storage.Message) bool {
	anyone := q.Focus.Filter
	anyone.People = nil
	isName := func(term string) bool { return q.Focus.names[term] }
	return anyone.Accepts(message) &&
		(q.Focus.People.Include(message.Author) || slices.ContainsFunc(f.Terms(transcript.Head(messages.Content(message))), isName))
}

// addNewestHits adds the newest messages that have all of a question's topic, if it asks
// how things stand now. They may match no better than hundreds of older ones.
func (f Finder) addNewestHits(hits []storage.Hit, q Query) ([]storage.Hit, error) {
	if !q.WantsLatest || len(q.Topic) == 0 || len(hits) < termHits {
		return hits, nil
	}
	selection := q.Focus.Selection()
	selection.Terms, selection.AllTerms, selection.Order, selection.Limit = q.Topic.Query(1), true, storage.NewestFirst, newestHits
	newest, err := f.Store.Select(selection)
	return addHits(hits, newest.Hits, q), err
}

// addHits adds those of more hits that are new, and are not the question.
func addHits(hits, more []storage.Hit, q Query) []storage.Hit {
	known := make(map[storage.Seq]bool, len(hits)+len(more))
	for _, hit := range hits {
		known[hit.Seq] = true
	}
	for _, hit := range more {
		if !known[hit.Seq] && !q.Is(hit.Message) {
			hits, known[hit.Seq] = append(hits, hit), true
		}
	}
	return hits
}

// listFocus returns up to limit of the newest messages of a question's focus, whatever their words.
func (f Finder) listFocus(q Query, limit int) (Page, error) {
	if !q.Focus.Selects() {
		return Page{}, nil
	}
	selection := q.Focus.Selection()
	selection.Order, selection.Limit = storage.NewestFirst, limit
	if !q.IsOnlyFocus() {
		selection.Limit = min(limit, selectedOthers)
	}
	return f.Select(selection)
}

// withShareFor moves selected messages up a ranking, so that however it is cut short, at
// least half of it is selected, as long as there are any.
func withShareFor(ranked []storage.Message, isSelected []bool) []storage.Message {
	var selected, others []int // places in the ranking
	for i := range ranked {
		if isSelected[i] {
			selected = append(selected, i)
		} else {
			others = append(others, i)
		}
	}
	merged, taken := make([]storage.Message, 0, len(ranked)), 0
	for len(merged) < len(ranked) {
		if len(others) == 0 || taken < len(selected) && (selected[taken] < others[0] || 2*taken < len(merged)) {
			merged, taken = append(merged, ranked[selected[taken]]), taken+1
		} else {
			merged, others = append(merged, ranked[others[0]]), others[1:]
		}
	}
	return merged
}
