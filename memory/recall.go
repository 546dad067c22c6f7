package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/when"
	"github.com/lorebot/lorebot/storage"
)

const (
	recallHits    = 200
	recallEntries = 12

	// followUpTerms is the most terms that a question can have and still lean on
	// the turns before it, whose terms then count for followUpWeight.
	followUpTerms  = 2
	followUpWeight = 0.5

	// Factors on a message's score.
	authorBoost = 1.5 // the question names its author
	periodBoost = 2.0 // the question names its date
	askedFactor = 0.3 // it was itself a question to Lorebot
)

// neighbourShares is the part of a hit's score that goes to the messages one and
// two places from it. In chat, the answer is often next to the words asked for.
var neighbourShares = []float64{0.45, 0.25}

// inquiry is a question, analysed for searching.
type inquiry struct {
	Question
	scope Scope
	// terms are the question's own, and borrowed those of the turns that it follows up.
	terms, borrowed termSet
}

func (m *Memory) inquire(q Question, scope Scope, recent []storage.Message) inquiry {
	in := inquiry{Question: q, scope: scope, terms: m.termsOf(excerptHead(q.Text))}
	if len(in.terms) > followUpTerms {
		return in
	}
	var turns []string
	for _, message := range slices.Backward(recent) {
		if len(turns) < 2 && !isOwn(message) && message.Time.Before(q.Time) {
			turns = append(turns, excerptHead(message.Text))
		}
	}
	in.borrowed = m.termsOf(turns...)
	maps.DeleteFunc(in.borrowed, func(term string, _ bool) bool { return in.terms[term] })
	return in
}

func (in inquiry) query() []storage.Term {
	return append(in.terms.query(1), in.borrowed.query(followUpWeight/float64(1+len(in.terms)))...)
}

// isQuestion reports whether a message is the one that asks.
func (q Question) isQuestion(message storage.Message) bool {
	return q.Message != "" && message.Ref() == chat.MessageRef{Channel: q.Conversation.Channel, ID: q.Message}
}

// relevantEntries returns the entries that bear on a question, best first. A
// replaced one comes after what stands in its place.
func (m *Memory) relevantEntries(in inquiry) ([]storage.Entry, error) {
	matching, err := m.matchingEntries(in.query(), in.scope.ids(), recallEntries)
	if err != nil {
		return nil, err
	}
	var relevant []storage.Entry
	for _, entry := range matching {
		current, err := m.withCurrent(entry)
		if err != nil {
			return nil, err
		}
		relevant = appendNew(relevant, current...)
	}
	// A preference holds where it was stated, and nowhere else.
	return slices.DeleteFunc(relevant, func(entry storage.Entry) bool { return entry.Preference }), nil
}

// recalled is a message and how likely it is to help.
type recalled struct {
	storage.Message
	score float64
}

// ranking adds up the evidence for each message.
type ranking map[storage.Seq]*recalled

func (r ranking) credit(message storage.Message, score float64) {
	if r[message.Seq] == nil {
		r[message.Seq] = &recalled{Message: message}
	}
	r[message.Seq].score += score
}

// recall returns the messages that may answer a question, best first. The
// entries that match it are further keys to their sources.
func (m *Memory) recall(_ context.Context, in inquiry, entries []storage.Entry) ([]storage.Message, error) {
	hits, err := m.store.Search(storage.Query{
		Terms: in.query(), Channels: in.scope.ids(), Limit: recallHits,
		Accept: func(message storage.Message) bool { return !in.isQuestion(message) },
	})
	if err != nil || len(hits) == 0 {
		return nil, err
	}
	ranks := ranking{}
	if err := m.creditHits(ranks, hits); err != nil {
		return nil, err
	}
	for i, entry := range entries {
		sources, err := m.lookUp(entry.Conversation.Channel, entry.Source)
		if err != nil {
			return nil, err
		}
		for _, source := range sources {
			ranks.credit(source, hits[0].Score/float64(4+2*i))
		}
	}
	m.boost(ranks, in)

	ranked := slices.SortedFunc(maps.Values(ranks), func(a, b *recalled) int {
		return cmp.Or(cmp.Compare(b.score, a.score), inLogOrder(b.Message, a.Message), cmp.Compare(a.Seq, b.Seq))
	})
	var messages []storage.Message
	for _, r := range ranked {
		if !isOwn(r.Message) && !in.isQuestion(r.Message) {
			messages = append(messages, r.Message)
		}
	}
	return messages, nil
}

// creditHits scores each hit and its neighbours.
func (m *Memory) creditHits(ranks ranking, hits []storage.Hit) error {
	messages := make([]storage.Message, len(hits))
	for i := range hits {
		if hits[i].Addressed {
			hits[i].Score *= askedFactor
		}
		messages[i] = hits[i].Message
	}
	stretches, err := m.store.Around(messages, len(neighbourShares))
	if err != nil {
		return err
	}
	for i, stretch := range stretches {
		at := slices.IndexFunc(stretch, func(message storage.Message) bool { return message.Seq == hits[i].Seq })
		for j, message := range stretch {
			if distance := max(j-at, at-j); distance == 0 {
				ranks.credit(message, hits[i].Score)
			} else {
				ranks.credit(message, hits[i].Score*neighbourShares[distance-1])
			}
		}
	}
	return nil
}

// boost favours the authors and the dates that the question names.
func (m *Memory) boost(ranks ranking, in inquiry) {
	from, to, dated := when.Period(in.Text, m.local(in.Time))
	named := map[string]bool{}
	for _, r := range ranks {
		name := r.Author.Name
		if _, seen := named[name]; !seen {
			named[name] = m.termsOf(name).shared(in.terms) > 0
		}
		if named[name] {
			r.score *= authorBoost
		}
		// People speak of things a few days after they happen.
		if dated && !r.Time.Before(from) && r.Time.Before(to.Add(3*24*time.Hour)) {
			r.score *= periodBoost
		}
	}
}
