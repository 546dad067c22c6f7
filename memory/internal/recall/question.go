package recall

import (
	"maps"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

const (
	// A question of at most followUpTerms terms, such as "and why?", is a follow-up. It
	// borrows the terms of the turns before it, which then count for followUpWeight.
	followUpTerms  = 2
	followUpWeight = 0.5
	// frameWeight is the weight of a term that is not part of the question's topic.
	frameWeight = 0.3
	// mostEntries is how many entries a question gets for its words, and again for its focus.
	mostEntries = 12
)

// Question is something asked in a conversation.
type Question struct {
	Conversation chat.ConversationID
	// Message is the asking message, if that is in the log. It is never found.
	Message chat.MessageID
	Asker   chat.Author
	Text    string
	// About is the text that the question replies to or comes with, whose terms it borrows.
	About string
	Time  time.Time
}

// Ref returns the identity of the asking message.
func (q Question) Ref() chat.MessageRef {
	return chat.MessageRef{Channel: q.Conversation.Channel, ID: q.Message}
}

// Is reports whether a message is the one that asks.
func (q Question) Is(message storage.Message) bool {
	return q.Message != "" && message.Ref() == q.Ref()
}

// Query is a question, analysed for searching.
type Query struct {
	Question
	Scope scope.Scope
	// Terms are the question's own, and Borrowed those of the turns that it follows up.
	Terms, Borrowed termset.Set
	// Topic is those of its terms that say what it is about. In "What did Ben decide
	// about the kiln last week?" that is "kiln": the rest is its focus, a kind and a frame.
	Topic termset.Set
	Focus Focus
	// Kinds are the kinds of entry that it asks for.
	Kinds []storage.Kind
	// WantsLatest is set if it asks how things stand now.
	WantsLatest bool
	// AsksHow is set if it asks how to do something.
	AsksHow bool

	// frame holds the terms that only put the question, or name its period.
	frame termset.Set
}

// Analyse prepares a question for searching a scope. Before holds the turns that came
// before it, oldest first.
func (f Finder) Analyse(q Question, within scope.Scope, before []storage.Message) (query Query, err error) {
	text := transcript.Head(q.Text)
	query = Query{Question: q, Scope: within, Terms: f.Terms.Of(text)}
	query.WantsLatest, query.AsksHow = latestPattern.MatchString(text), howToPattern.MatchString(text)
	if query.Focus, err = f.focusOf(q, text, within); err != nil {
		return Query{}, err
	}
	query.Topic = f.Terms.Of(when.Without(text, f.Clock.Local(q.Time)))
	query.Topic.Remove(f.Terms.Of(frameWords))
	query.frame = maps.Clone(query.Terms)
	query.frame.Remove(query.Topic)

	query.Topic.Remove(query.Focus.names)
	for _, kind := range ledger.Kinds() {
		if asking := f.Terms.Of(kindWords[kind]); asking.Shared(query.Topic) > 0 {
			query.Kinds = append(query.Kinds, kind)
			query.Topic.Remove(asking)
		}
	}
	if len(query.Terms) <= followUpTerms || q.About != "" {
		if query.Borrowed = f.Terms.Of(transcript.Head(q.About)); q.About == "" {
			query.Borrowed = f.termsOfLastTurns(q, before)
		}
		query.Borrowed.Remove(query.Terms)
		query.Borrowed.Remove(f.Terms.Of(append(slices.Collect(maps.Values(kindWords)), frameWords)...))
	}
	return query, nil
}

// termsOfLastTurns takes from two turns that have terms, or from one that is a full question itself.
func (f Finder) termsOfLastTurns(q Question, before []storage.Message) termset.Set {
	const mostTurns = 2
	borrowed, turns := termset.Set{}, 0
	for _, message := range slices.Backward(before) {
		if messages.IsOwn(message) || message.Time.After(q.Time) {
			continue
		}
		if !q.Conversation.IsThread() && message.Seq != 0 && q.Time.Sub(message.Time) > lateAnswer {
			break
		}
		terms := f.Terms.Of(transcript.Head(messages.Content(message)))
		maps.Copy(borrowed, terms)
		if turns += min(len(terms), 1); turns == mostTurns || message.Addressed && len(terms) > followUpTerms {
			break
		}
	}
	return borrowed
}

// IsOnlyFocus reports whether a question asks for all of a period, a person or a channel.
func (q Query) IsOnlyFocus() bool { return q.Focus.Selects() && len(q.Topic) == 0 }

// weighted returns the terms to search for.
func (q Query) weighted() []storage.Term {
	own := maps.Clone(q.Terms)
	own.Remove(q.frame)
	terms := append(own.Query(1), q.Borrowed.Query(followUpWeight/float64(1+len(q.Terms)))...)
	if len(own) > 0 || q.Focus.Selects() { // By themselves they would find any talk at all.
		terms = append(terms, q.frame.Query(frameWeight)...)
	}
	return terms
}

// Entries returns the entries that bear on a question, best first: those in its focus
// that have its words, the others in its focus, and the others that have its words. A
// replaced one comes after the one that stands in its place.
func (f Finder) Entries(q Query) ([]storage.Entry, error) {
	matching, err := f.Ledger.Search(q.weighted(), q.Scope.IDs(), mostEntries)
	if err != nil {
		return nil, err
	}
	selected, err := f.SelectedEntries(q)
	if err != nil {
		return nil, err
	}
	if len(q.Topic) == 0 {
		matching = slices.Concat(selected, matching)
	} else {
		matching = slices.Concat(matching, selected)
	}
	entries, err := f.Ledger.Within(q.Scope.Contains).WithCurrent(matching)
	// A preference holds where it was stated, and nowhere else.
	return slices.DeleteFunc(entries, func(entry storage.Entry) bool { return entry.Preference }), err
}

// SelectedEntries returns the entries of a question's focus and kinds, whatever their
// words, the last changed first. There are none if it has a topic but no focus.
func (f Finder) SelectedEntries(q Query) ([]storage.Entry, error) {
	if !q.Focus.Selects() && (len(q.Topic) > 0 || len(q.Kinds) == 0) {
		return nil, nil
	}
	filter, today := q.Focus.Filter, f.Clock.Date(q.Time)
	selection := storage.EntrySelection{
		Channels: filter.Scope.IDs(), Kinds: q.Kinds, Standing: !filter.HasPeriod(), Today: today, Since: filter.From,
		Limit: mostEntries, NoTotal: true,
	}
	if len(q.Topic) == 0 {
		selection.Limit *= 3
	}
	wantsOverdue := overduePattern.MatchString(transcript.Head(q.Text))
	selection.Accept = func(entry storage.Entry) bool {
		// Someone's tasks are those that they own, not those that they gave to others.
		return !entry.Preference && filter.AcceptsEntry(entry) && (entry.Kind != storage.Goal || filter.People.Own(entry)) &&
			(!wantsOverdue || ledger.IsOverdue(entry, today))
	}
	page, err := f.Store.SelectEntries(selection)
	return page.Entries, err
}
