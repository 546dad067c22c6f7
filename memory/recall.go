package memory

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/when"
	"github.com/lorebot/lorebot/storage"
)

// Recall ranks messages by the clues in and around them. In chat the answer is
// often next to the words asked for, and a topic spreads over a stretch of talk.
//
// A clue is one term of the question in one message, a likeness of meaning, or
// an entry that cites the message. Its weight fades with distance, and a message
// takes each kind of clue from its strongest source, so that a place where all of
// the question's terms meet beats one where a single term repeats.
const (
	recallHits = 200
	// reach is how many messages away a clue still counts.
	reach = 32
	// The part of a clue's weight that reaches the message after it, the one before
	// it, and the rest of the stretch. See [shareAt].
	nextShare     = 0.7
	previousShare = 0.5
	stretchShare  = 0.3

	// Weights of clues, beside a term's BM25 score.
	nameWeight    = 0.2 // factor on a term that is an author's name
	askedWeight   = 0.3 // factor on a message that was itself a question to Lorebot
	entryWeight   = 0.2 // the best entry, against the best hit
	meaningWeight = 0.5 // the nearest vector, against the best hit

	// Factors on a message's score.
	authorBoost = 1.5 // the question names its author
	periodBoost = 2.0 // the question names its date
	// A message of slightBytes counts half: a short one rarely holds an answer.
	slightBytes = 50.0
	// A message of bulkyBytes counts half: it takes the room of several.
	bulkyBytes = 500.0
)

// clue is a reason to recall a message and those around it.
type clue struct {
	kind   int // a term's place in the query, or one of the two after those
	weight float64
}

// trail is the clues found for a question.
type trail struct {
	kinds    int
	messages []storage.Message
	clues    map[storage.Seq][]clue
}

func (t *trail) add(message storage.Message, c clue) {
	if t.clues[message.Seq] == nil {
		t.messages = append(t.messages, message)
	}
	if message.Addressed {
		c.weight *= askedWeight
	}
	t.clues[message.Seq] = append(t.clues[message.Seq], c)
}

// recall returns up to limit messages that may answer a question, best first. The
// entries that match it are further keys to their sources.
func (m *Memory) recall(ctx context.Context, in inquiry, entries []storage.Entry, limit int) ([]storage.Message, error) {
	t, err := m.findClues(ctx, in, entries)
	if err != nil {
		return nil, err
	}
	neighbours, err := m.store.Neighbours(t.messages, reach)
	if err != nil {
		return nil, err
	}
	// Only the likeliest are read, with some to spare for the factors that follow.
	candidates, scores, err := m.likeliest(t.spread(neighbours), 2*limit)
	if err != nil {
		return nil, err
	}
	during := m.periodOf(in)
	if candidates, err = m.addPeriod(candidates, scores, in, during, limit); err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(candidates, func(message storage.Message) bool { return isOwn(message) || in.isQuestion(message) })
	for _, message := range candidates {
		size := float64(min(len(message.Text), recalledLength))
		scores[message.Seq] *= size / (size + slightBytes) * bulkyBytes / (size + bulkyBytes)
		if in.names(message.Author) {
			scores[message.Seq] *= authorBoost
		}
		if during.covers(message.Time) {
			scores[message.Seq] *= periodBoost
		}
	}
	slices.SortFunc(candidates, func(a, b storage.Message) int {
		return cmp.Or(cmp.Compare(scores[b.Seq], scores[a.Seq]), inLogOrder(b, a), cmp.Compare(a.Seq, b.Seq))
	})
	return candidates[:min(len(candidates), limit)], nil
}

func (m *Memory) findClues(ctx context.Context, in inquiry, entries []storage.Entry) (*trail, error) {
	query := storage.Query{
		Terms: in.query(), Channels: in.scope.ids(), Limit: recallHits,
		Accept: func(message storage.Message) bool { return !in.isQuestion(message) },
	}
	hits, err := m.store.Search(query)
	if err != nil {
		return nil, err
	}
	byEntry, byMeaning := len(query.Terms), len(query.Terms)+1
	t := &trail{kinds: byMeaning + 1, clues: map[storage.Seq][]clue{}}
	m.addTermClues(t, in, query.Terms, hits)

	top := 1.0
	if len(hits) > 0 {
		top = hits[0].Score
	}
	for i, entry := range entries {
		sources, err := m.lookUp(entry.Conversation.Channel, entry.Source)
		if err != nil {
			return nil, err
		}
		for _, source := range sources {
			t.add(source, clue{byEntry, entryWeight * top * rankWeight(i)})
		}
	}
	if len(in.terms) == 0 {
		return t, nil // "And why?" means nothing by itself.
	}
	// Cosines differ in range from model to model, so only their order counts.
	const meaningHits = 50
	query.Limit = meaningHits
	near, err := m.nearest(ctx, in.Text, query)
	for i, hit := range near {
		t.add(hit.Message, clue{byMeaning, meaningWeight * top * rankWeight(i)})
	}
	return t, err
}

// addTermClues shares each hit's score out among its terms, the rarer taking more.
func (m *Memory) addTermClues(t *trail, in inquiry, terms []storage.Term, hits []storage.Hit) {
	held := make([][]int, len(hits)) // the places in the query of each hit's terms
	holders, names, seen := make([]float64, len(terms)), termSet{}, map[chat.Author]bool{}
	for i, hit := range hits {
		own := m.store.Terms(excerptHead(hit.Text))
		for kind, term := range terms {
			if slices.Contains(own, term.Text) {
				held[i] = append(held[i], kind)
				holders[kind]++
			}
		}
		if !seen[hit.Author] && in.names(hit.Author) {
			maps.Copy(names, m.termsOf(hit.Author.Name))
		}
		seen[hit.Author] = true
	}
	rarity := func(kind int) float64 { return terms[kind].Weight * math.Log(1+float64(len(hits))/holders[kind]) }
	for i, hit := range hits {
		if len(held[i]) == 0 { // Its terms lie deep in a long text.
			t.add(hit.Message, clue{0, hit.Score})
		}
		total := 0.0
		for _, kind := range held[i] {
			total += rarity(kind)
		}
		for _, kind := range held[i] {
			weight := hit.Score * rarity(kind) / total
			// People rarely say their own name, and others say it in passing.
			if names[terms[kind].Text] {
				weight *= nameWeight
			}
			t.add(hit.Message, clue{kind, weight})
		}
	}
}

// spread scores the messages that hold clues, and their neighbours.
func (t *trail) spread(neighbours [][]storage.Neighbour) []lead {
	most := len(t.messages)
	for _, near := range neighbours {
		most += len(near)
	}
	leads, places := make([]lead, 0, most), make(map[storage.Seq]int, most)
	strongest := make([]float64, most*t.kinds) // for each lead, a weight for each kind of clue
	credit := func(seq storage.Seq, clues []clue, share float64) {
		at, known := places[seq]
		if !known {
			at, places[seq] = len(leads), len(leads)
			leads = append(leads, lead{seq: seq})
		}
		for _, c := range clues {
			if best := &strongest[at*t.kinds+c.kind]; c.weight*share > *best {
				leads[at].score += c.weight*share - *best
				*best = c.weight * share
			}
		}
	}
	for i, message := range t.messages {
		clues := t.clues[message.Seq]
		credit(message.Seq, clues, 1)
		for _, near := range neighbours[i] {
			credit(near.Seq, clues, shareAt(near.Offset))
		}
	}
	return leads
}

// shareAt returns the part of a clue's weight that reaches a neighbour. What the
// nearest get beyond the stretch's share halves with each step, and the stretch's
// own share falls to half at the end of the reach.
func shareAt(offset int) float64 {
	adjacent, distance := nextShare, offset
	if offset < 0 {
		adjacent, distance = previousShare, -offset
	}
	return stretchShare*(1-float64(distance)/reach/2) + math.Ldexp(adjacent-stretchShare, 1-distance)
}

// lead is a message that clues point to.
type lead struct {
	seq   storage.Seq
	score float64
}

// likeliest reads the best of the leads, best first, and returns their scores.
func (m *Memory) likeliest(leads []lead, limit int) ([]storage.Message, map[storage.Seq]float64, error) {
	slices.SortFunc(leads, func(a, b lead) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(b.seq, a.seq)
	})
	var seqs []storage.Seq
	scores := map[storage.Seq]float64{}
	for _, l := range leads[:min(len(leads), limit)] {
		seqs, scores[l.seq] = append(seqs, l.seq), l.score
	}
	messages, err := m.store.Versions(seqs)
	return messages, scores, err
}

// period is the stretch of time that a question names, or zero.
type period struct{ from, to time.Time }

func (m *Memory) periodOf(in inquiry) period {
	from, to, _ := when.Period(excerptHead(in.Text), m.local(in.Time))
	return period{from, to}
}

// covers allows for people speaking of things a few days after they happen.
func (p period) covers(said time.Time) bool {
	const lag = 3 * 24 * time.Hour
	return !p.to.IsZero() && !said.Before(p.from) && said.Before(p.to.Add(lag))
}

// addPeriod adds what the channel said in a period, below all that has clues, for
// a question such as "what happened yesterday?".
func (m *Memory) addPeriod(candidates []storage.Message, scores map[storage.Seq]float64, in inquiry, p period, limit int) ([]storage.Message, error) {
	if p.to.IsZero() {
		return candidates, nil
	}
	said, err := m.store.Messages(in.Conversation.Channel.Main(), storage.Range{After: p.from.Add(-time.Microsecond), Before: p.to, Limit: limit, Newest: true})
	least := 1.0
	if len(candidates) > 0 {
		least = scores[candidates[len(candidates)-1].Seq]
	}
	for _, message := range said {
		if _, listed := scores[message.Seq]; !listed {
			scores[message.Seq], candidates = least, append(candidates, message)
		}
	}
	return candidates, err
}
