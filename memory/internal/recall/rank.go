package recall

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/storage"
)

// In chat the answer is often next to the words asked for, and a topic spreads over a
// run of messages. So a message is ranked by the signals in it and around it.
//
// A signal is one of the question's terms in a message, a likeness of meaning, or a
// matching entry that cites the message. Its weight fades with distance. A message
// counts each kind of signal once, from its strongest source, so that a place where all
// of the question's terms meet beats one where a single term repeats.
const (
	// termHits and meaningHits are how many messages each search returns.
	termHits    = 200
	meaningHits = 50
	// reach is how many messages away a signal still counts. A few lone signals mark no
	// stretch of talk, so it is also at most reachPerHit for each message that has one.
	reach       = 32
	reachPerHit = 4
	// Outside a thread, a signal fades to nothing over sameTalk. The very next message
	// has lateAnswer.
	sameTalk   = time.Hour
	lateAnswer = 24 * time.Hour
	// The part of a signal's weight that reaches the message after it, the one before
	// it, and the rest within reach. See [shareOf].
	nextShare     = 0.7
	previousShare = 0.5
	stretchShare  = 0.3

	// Weights of signals, beside a term's BM25 score.
	nameWeight    = 0.2 // the least factor on a term that is a name in the focus
	askedWeight   = 0.3 // factor on a message that was itself a question to Lorebot
	entryWeight   = 0.2 // the best entry, against the best hit
	meaningWeight = 0.5 // the closest in meaning, against the best hit

	// restatedCost lowers a hit of a question that asks how things stand now, for each
	// doubling of the later hits that have all of its terms.
	restatedCost = 0.5

	// Factors on a message's score.
	authorBoost = 1.5 // the question names its author
	placeBoost  = 2.0 // the question names its date, and again its channel
	// A message of slightBytes counts half: a short one rarely holds an answer.
	slightBytes = 25.0
	// A message of bulkyBytes counts half: it takes the room of several.
	bulkyBytes = 300.0
)

// ShownLength is how much of one recalled message a prompt shows, in characters.
const ShownLength = 900

// Recall returns the entries that bear on a question, as [Finder.Entries] does, and up to
// limit messages that may answer it, best first.
func (f Finder) Recall(ctx context.Context, q Query, limit int) ([]storage.Entry, []storage.Message, error) {
	found, err := f.findLeads(ctx, q, limit)
	if err != nil {
		return nil, nil, err
	}
	ranked, err := f.rank(q, found, limit)
	return found.entries, ranked, err
}

// rank returns the best of the messages at and around some leads.
func (f Finder) rank(q Query, from leads, limit int) ([]storage.Message, error) {
	found, err := f.signalsOf(q, from)
	if err != nil {
		return nil, err
	}
	neighbours, err := sliceutil.InHalves(found.messages, func(half []storage.Message) ([][]storage.Neighbour, error) {
		return f.Store.Neighbours(half, min(reach, reachPerHit*len(found.messages)))
	})
	if err != nil {
		return nil, err
	}
	// Only the best are read, with some to spare for the factors that follow.
	r, err := f.readBest(found.spread(neighbours), 2*limit)
	if err != nil {
		return nil, err
	}
	r.addLast(from.inFocus.Messages)
	r.messages = slices.DeleteFunc(r.messages, func(message storage.Message) bool { return messages.IsOwn(message) || q.Is(message) })
	for _, message := range r.messages {
		size := float64(min(len(messages.Content(message)), ShownLength))
		r.scores[message.Seq] *= size / (size + slightBytes) * bulkyBytes / (size + bulkyBytes) * q.Focus.boost(message)
	}
	r.sort()
	ranked := r.messages
	if q.Focus.Selects() {
		isSelected := sliceutil.MapInHalves(ranked, func(message storage.Message) bool { return f.isSelected(q, message) })
		ranked = withShareFor(ranked, isSelected)
	}
	ranked, err = f.withOutcomes(ranked, q)
	return ranked[:min(len(ranked), limit)], err
}

// ranking is the messages that may be recalled, with their scores.
type ranking struct {
	messages []storage.Message
	scores   map[storage.Seq]float64
}

// addLast adds those of some messages that are new, with the lowest score so far.
func (r *ranking) addLast(more []storage.Message) {
	least := 1.0
	if len(r.messages) > 0 {
		least = r.scores[r.messages[len(r.messages)-1].Seq]
	}
	for _, message := range more {
		if _, listed := r.scores[message.Seq]; !listed {
			r.scores[message.Seq], r.messages = least, append(r.messages, message)
		}
	}
}

// sort puts the best first, and the later of two equals.
func (r ranking) sort() {
	slices.SortFunc(r.messages, func(a, b storage.Message) int {
		if byScore := cmp.Compare(r.scores[b.Seq], r.scores[a.Seq]); byScore != 0 {
			return byScore
		}
		return cmp.Or(messages.Compare(b, a), cmp.Compare(a.Seq, b.Seq))
	})
}

// readBest reads the messages with the highest scores, best first.
func (f Finder) readBest(all []scored, limit int) (best ranking, err error) {
	slices.SortFunc(all, func(a, b scored) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(b.seq, a.seq)
	})
	var seqs []storage.Seq
	best.scores = map[storage.Seq]float64{}
	for _, next := range all[:min(len(all), limit)] {
		seqs, best.scores[next.seq] = append(seqs, next.seq), next.score
	}
	best.messages, err = sliceutil.InHalves(seqs, f.Store.Versions)
	return best, err
}
