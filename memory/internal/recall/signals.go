package recall

import (
	"math"
	"slices"

	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// signal is a reason to recall a message and those around it.
type signal struct {
	kind   int // a term's index in the query; the two after the last are for entries and for meaning
	weight float64
}

// signals is all the signals found for a question.
type signals struct {
	kinds     int
	inFocus   int // how many messages the question's focus holds
	messages  []storage.Message
	byMessage map[storage.Seq][]signal
}

func (s *signals) add(message storage.Message, found signal) {
	if s.byMessage[message.Seq] == nil {
		s.messages = append(s.messages, message)
	}
	if message.Addressed {
		found.weight *= askedWeight
	}
	s.byMessage[message.Seq] = append(s.byMessage[message.Seq], found)
}

// signalsOf turns leads into signals. An entry points to the message that stated it.
func (f Finder) signalsOf(q Query, from leads) (*signals, error) {
	terms, hits := q.weighted(), from.byWords
	byEntry, byMeaning := len(terms), len(terms)+1
	found := &signals{kinds: byMeaning + 1, inFocus: from.inFocus.Total, byMessage: map[storage.Seq][]signal{}}
	f.addTermSignals(found, q, terms, hits)

	top := 1.0
	if len(hits) > 0 {
		top = hits[0].Score
	}
	for i, entry := range from.entries {
		sources, err := messages.Find(f.Store, entry.Conversation.Channel, entry.Source)
		if err != nil {
			return nil, err
		}
		for _, source := range sources {
			found.add(source, signal{byEntry, entryWeight * top * rankWeight(i)})
		}
	}
	// Cosines differ in range from model to model, so only their order counts.
	for i, hit := range from.byMeaning {
		found.add(hit.Message, signal{byMeaning, meaningWeight * top * rankWeight(i)})
	}
	return found, nil
}

// addTermSignals shares each hit's score out among its terms, the rarer taking more.
func (f Finder) addTermSignals(found *signals, q Query, terms []storage.Term, hits []storage.Hit) {
	// For each hit, the indexes of the query's terms that it has.
	held := sliceutil.MapInHalves(hits, func(hit storage.Hit) (kinds []int) {
		own := f.Terms(transcript.Head(messages.Content(hit.Message)))
		for kind, term := range terms {
			if slices.Contains(own, term.Text) {
				kinds = append(kinds, kind)
			}
		}
		return kinds
	})
	holders := make([]float64, len(terms))
	for _, kind := range slices.Concat(held...) {
		holders[kind]++
	}
	rarity := func(kind int) float64 { return terms[kind].Weight * math.Log(1+float64(len(hits))/holders[kind]) }
	for i, hit := range hits {
		if q.WantsLatest {
			hit.Score /= 1 + restatedCost*math.Log2(1+float64(restatements(i, hits, held)))
		}
		if len(held[i]) == 0 { // Its terms lie deep in a long text.
			found.add(hit.Message, signal{0, hit.Score})
		}
		total := 0.0
		for _, kind := range held[i] {
			total += rarity(kind)
		}
		for _, kind := range held[i] {
			weight := hit.Score * rarity(kind) / total
			// Others say a name in passing, which tells little of someone who says much themselves.
			if q.Focus.names[terms[kind].Text] {
				weight *= max(nameWeight, holders[kind]/(holders[kind]+float64(found.inFocus)))
			}
			found.add(hit.Message, signal{kind, weight})
		}
	}
}

// restatements counts the later hits that have all the query's terms that one has.
func restatements(at int, hits []storage.Hit, held [][]int) (count int) {
	for i, later := range hits {
		if later.Time.After(hits[at].Time) && !slices.ContainsFunc(held[at], func(kind int) bool { return !slices.Contains(held[i], kind) }) {
			count++
		}
	}
	return count
}

// scored is a message that has not been read yet, with its score.
type scored struct {
	seq   storage.Seq
	score float64
}

// spread scores the messages that have signals, and their neighbours.
func (s *signals) spread(neighbours [][]storage.Neighbour) []scored {
	most := len(s.messages)
	for i := range neighbours {
		neighbours[i] = slices.DeleteFunc(neighbours[i], func(near storage.Neighbour) bool { return shareOf(near) <= 0 })
		most += len(neighbours[i])
	}
	all, places := make([]scored, 0, most), make(map[storage.Seq]int, most)
	strongest := make([]float64, most*s.kinds) // for each message, a weight for each kind of signal
	credit := func(seq storage.Seq, from []signal, share float64) {
		at, known := places[seq]
		if !known {
			at, places[seq] = len(all), len(all)
			all = append(all, scored{seq: seq})
		}
		for _, next := range from {
			if best := &strongest[at*s.kinds+next.kind]; next.weight*share > *best {
				all[at].score += next.weight*share - *best
				*best = next.weight * share
			}
		}
	}
	for i, message := range s.messages {
		own := s.byMessage[message.Seq]
		credit(message.Seq, own, 1)
		for _, near := range neighbours[i] {
			credit(near.Seq, own, shareOf(near))
		}
	}
	return all
}

// shareOf returns the part of a signal's weight that reaches a neighbour. It is the sum
// of two parts: stretchShare, which falls to half at the end of the reach, and an extra
// for the closest messages, which halves with each step. Both fade with the time between,
// except for the very next message, which may answer the next morning.
func shareOf(near storage.Neighbour) float64 {
	adjacent, distance := nextShare, near.Offset
	if near.Offset < 0 {
		adjacent, distance = previousShare, -near.Offset
	}
	share := stretchShare*(1-float64(distance)/reach/2) + math.Ldexp(adjacent-stretchShare, 1-distance)
	if near.Offset == 1 && near.Apart <= lateAnswer {
		return share
	}
	return share * (1 - float64(near.Apart)/float64(sameTalk))
}
