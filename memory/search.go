package memory

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/lorebot/lorebot/internal/when"
	"github.com/lorebot/lorebot/storage"
)

const (
	longestQuery  = 1000 // bytes
	searchEntries = 5
	excerptLength = 280 // characters
)

// Results is what a search found, best first.
type Results struct {
	Entries  []Entry `json:"entries"`
	Messages []Hit   `json:"messages"`
}

// Hit is a message that a search found. Its source's quote is an excerpt.
type Hit struct {
	Source Source `json:"source"`
	// OutdatedBy is the id of the entry that replaced what the message states.
	OutdatedBy string `json:"outdated_by,omitempty"`
}

// Search finds up to limit messages, and a few entries, within a scope. The query
// may hold the filters from:NAME, in:CHANNEL, before:DATE and after:DATE, with
// quotes around a value that has spaces. Filters alone list the newest messages.
func (m *Memory) Search(ctx context.Context, scope Scope, query string, limit int) (Results, error) {
	f, err := m.parseQuery(scope, query)
	if err != nil {
		return Results{}, err
	}
	entries, err := m.matchingEntries(f.terms.query(1), f.scope.ids(), 10*searchEntries)
	if err != nil {
		return Results{}, err
	}
	entries = slices.DeleteFunc(entries, func(entry storage.Entry) bool {
		return !f.accepts(statementOf(entry).By.Name, entry.Time())
	})
	limit = max(limit, 1)
	var results Results
	if results.Entries, err = m.views(scope, entries[:min(len(entries), searchEntries, limit)]...); err != nil {
		return Results{}, err
	}
	messages, err := m.matches(ctx, f, limit)
	if err != nil {
		return Results{}, err
	}
	results.Messages, err = m.hits(scope, messages, f.terms)
	return results, err
}

// matches fuses the ranking by words with that by meaning, by reciprocal rank. A
// message that has the words comes first of two equals.
func (m *Memory) matches(ctx context.Context, f filter, limit int) ([]storage.Message, error) {
	if len(f.terms) == 0 {
		return m.latestMatches(f, limit)
	}
	query := storage.Query{
		Terms: f.terms.query(1), Channels: f.scope.ids(), Limit: limit,
		Accept: func(message storage.Message) bool { return f.accepts(message.Author.Name, message.Time) },
	}
	byWords, err := m.store.Search(query)
	if err != nil {
		return nil, err
	}
	byMeaning, err := m.nearest(ctx, f.text, query)
	var messages []storage.Message
	scores := map[storage.Seq]float64{}
	for _, ranking := range [][]storage.Hit{byWords, byMeaning} {
		for i, hit := range ranking {
			if scores[hit.Seq] == 0 {
				messages = append(messages, hit.Message)
			}
			scores[hit.Seq] += rankWeight(i)
		}
	}
	slices.SortStableFunc(messages, func(a, b storage.Message) int { return cmp.Compare(scores[b.Seq], scores[a.Seq]) })
	return messages[:min(len(messages), limit)], err
}

// rankWeight is 1 for the first of a ranking, and half that ten places on.
func rankWeight(place int) float64 { return 10 / float64(10+place) }

func (m *Memory) hits(scope Scope, messages []storage.Message, terms termSet) ([]Hit, error) {
	outdated, err := m.outdated(messages)
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(messages))
	for i, message := range messages {
		hits[i].Source = m.messageSource(scope, message)
		hits[i].Source.Quote = oneLine(m.excerpt(message.Text, terms, excerptLength))
		if successor, ok := outdated[message.Ref()]; ok {
			hits[i].OutdatedBy = label(successor)
		}
	}
	return hits, nil
}

// excerpt returns a text of at most length characters whole, and a longer one
// from the sentence that has most of the terms.
func (m *Memory) excerpt(text string, terms termSet, length int) string {
	if len(text) <= length {
		return text
	}
	start, most := 0, 0
	for all := sentences.FromString(text); all.Next() && most < len(terms); {
		if count := terms.shared(m.termsOf(all.Value())); count > most {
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

// filter is a parsed query.
type filter struct {
	text          string // without the filters
	terms         termSet
	scope         Scope
	author        string // in lower case
	after, before time.Time
}

func (f filter) accepts(author string, said time.Time) bool {
	return strings.Contains(strings.ToLower(author), f.author) &&
		!said.Before(f.after) && (f.before.IsZero() || said.Before(f.before))
}

var filterPattern = regexp.MustCompile(`(?i)(?:^|\s)(from|in|before|after):(?:["“]([^"”]*)["”]|(\S+))`)

func (m *Memory) parseQuery(scope Scope, query string) (filter, error) {
	if len(query) > longestQuery {
		return filter{}, &InputError{fmt.Sprintf("A search holds at most %d bytes. Use a few words.", longestQuery)}
	}
	text := oneLine(filterPattern.ReplaceAllString(query, " "))
	f := filter{scope: scope, text: text, terms: m.termsOf(text)}
	for _, match := range filterPattern.FindAllStringSubmatch(query, -1) {
		var err error
		switch name, value := strings.ToLower(match[1]), match[2]+match[3]; name {
		case "from":
			f.author = strings.ToLower(strings.TrimPrefix(value, "@"))
		case "in":
			f.scope, err = scope.named(value)
		case "before":
			f.before, err = m.filterTime(name, value)
		case "after":
			f.after, err = m.filterTime(name, value)
		}
		if err != nil {
			return filter{}, err
		}
	}
	if len(f.terms) == 0 && (text != "" || !filterPattern.MatchString(query)) {
		return filter{}, &InputError{"Give a word to search for. Very common words, such as \"the\", are not indexed."}
	}
	return f, nil
}

func (m *Memory) filterTime(name, value string) (time.Time, error) {
	at, err := when.Since(value, m.now())
	if err != nil {
		return time.Time{}, &InputError{fmt.Sprintf("%s: %v", name, err)}
	}
	return at, nil
}

// named narrows a scope to the channels with a name or an id. A channel outside
// the scope gets the same error as one that does not exist.
func (s Scope) named(name string) (Scope, error) {
	narrowed := s.Narrow(func(c storage.Channel) bool {
		return strings.EqualFold(c.Name, strings.TrimPrefix(name, "#")) || c.ID.ID == name || c.ID.String() == name
	})
	if len(narrowed.channels) == 0 {
		return Scope{}, &InputError{fmt.Sprintf("No channel named %q can be searched from here.", name)}
	}
	return narrowed, nil
}
