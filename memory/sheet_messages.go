package memory

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/tokens"
	"github.com/lorebot/lorebot/internal/when"
	"github.com/lorebot/lorebot/storage"
)

const (
	// recalledLength is how much of one recalled message is shown, in characters.
	recalledLength = 900
	// leastLineTokens is the least that a message worth showing costs.
	leastLineTokens = 5
	// burst is how long one turn lasts. People type a thought as several quick
	// messages, which are then shown under one name and one id.
	burst = time.Minute
)

// line is a message as a prompt shows it.
type line struct {
	message storage.Message
	text    string
	whole   bool
}

// block is the lines of one conversation and day, in order, under a heading.
type block struct {
	conversation chat.ConversationID
	heading      string
	lines        []line
	// framing is the cost of all but the lines' own text.
	framing allowance
}

// turns cuts lines into runs that share a name and an id.
func turns(lines []line) [][]line {
	var all [][]line
	for start, end := 0, 1; end <= len(lines); end++ {
		if end == len(lines) || !sameTurn(lines[start].message, lines[end].message) {
			all, start = append(all, lines[start:end]), end
		}
	}
	return all
}

func sameTurn(first, next storage.Message) bool {
	return first.Author == next.Author && !isOwn(first) && first.Seq != 0 && next.Seq != 0 && next.Time.Sub(first.Time) < burst
}

// chooseRecent takes the newest messages that fit. The last few, the thread's
// parent and the message replied to all get a place, long ones cut to make room.
func (s *sheet) chooseRecent(left *allowance) {
	latest := s.found.latest
	split := max(len(latest)-s.options.VerbatimMessages, 0)
	sure := slices.Concat(s.found.anchors, latest[split:])
	const lineTokens = 12 // for the id, the name and the mark of a cut
	limit := fairLimit(textsOf(sure), max(int(*left)-lineTokens*(len(sure)+2), len(sure)))

	for _, message := range slices.Backward(slices.Concat(latest[:split], sure)) {
		if _, chosen := s.messages[message.Seq]; chosen && message.Seq != 0 {
			continue
		}
		text := continued(message.Text)
		shown := clip(text, limit)
		if !s.chooseLine(&s.recent, line{message, shown, shown == text}, left) {
			break
		}
	}
}

// chooseRecalled takes the best of the recalled messages that fit.
func (s *sheet) chooseRecalled(outdated map[chat.MessageRef]storage.Entry, left *allowance) {
	const mostMisses = 8 // after so many that do not fit, the room is as good as full
	misses := 0
	for _, message := range s.found.ranked {
		if s.isShown(message) {
			continue
		}
		text := message.Text
		if s.found.wantsDate {
			// A small model cannot work out "yesterday" from a heading some lines above.
			text = when.Anchor(text, s.local(message.Time))
		}
		excerpt := s.excerpt(text, s.found.terms, recalledLength)
		next := line{message, continued(excerpt), excerpt == text}
		if successor, ok := outdated[message.Ref()]; ok {
			s.relevant = append(s.relevant, s.chooseEntries([]storage.Entry{successor}, left)...)
			next.text = fmt.Sprintf("(outdated by %s) %s", label(successor), next.text)
		}
		if !s.chooseLine(&s.recalled, next, left) {
			if misses++; misses == mostMisses {
				break
			}
		}
	}
}

// isShown reports whether the prompt holds what a message has for the question.
// A recent one may have been cut before the part that matches.
func (s *sheet) isShown(message storage.Message) bool {
	shown, ok := s.messages[message.Seq]
	if !ok {
		return false
	}
	asked := s.found.terms
	return asked.shared(s.termsOf(shown)) == asked.shared(s.termsOf(shown, s.excerpt(message.Text, asked, recalledLength)))
}

// chooseLine adds a line to a part if it fits, with what it adds to its block's framing.
func (s *sheet) chooseLine(part *[]block, next line, left *allowance) bool {
	grown := block{conversation: next.message.Conversation, heading: s.blockHeading(next.message)}
	at := slices.IndexFunc(*part, func(b block) bool { return b.conversation == grown.conversation && b.heading == grown.heading })
	if at >= 0 {
		grown = (*part)[at]
	}
	place, _ := slices.BinarySearchFunc(grown.lines, next, func(a, b line) int { return inLogOrder(a.message, b.message) })
	grown.lines = slices.Insert(slices.Clip(grown.lines), place, next)
	paid := grown.framing
	grown.framing = s.framing(grown)
	cost := grown.framing - paid + allowance(tokens.Count(" "+next.text+"\n"))
	if cost > *left {
		return false
	}
	*left -= cost
	s.messages[next.message.Seq] = next.text
	if at >= 0 {
		(*part)[at] = grown
	} else {
		*part = append(*part, grown)
	}
	return true
}

// framing returns the cost of a block's heading, ids, names and continuation marks.
func (s *sheet) framing(b block) allowance {
	cost := s.costOf(b.heading)
	for _, turn := range turns(b.lines) {
		cost += s.costOf("[m1] "+s.speakers.name(turn[0].message.Author)+":") + allowance(len(turn)-1)
	}
	return cost
}

// costOf counts the tokens of a text that recurs.
func (s *sheet) costOf(text string) allowance {
	if _, known := s.costs[text]; !known {
		s.costs[text] = allowance(tokens.Count(text))
	}
	return s.costs[text]
}

// blockHeading says where and on which day a run of messages was said.
func (s *sheet) blockHeading(message storage.Message) string {
	heading := s.weekday(message.Time) + s.place(message.Conversation.Channel)
	if message.Conversation.IsThread() && message.Conversation != s.found.Conversation {
		heading += ", a thread"
	}
	return heading + "\n"
}

// transcript writes blocks in time order, and gives each turn its id.
func (s *sheet) transcript(blocks []block) string {
	slices.SortStableFunc(blocks, func(a, b block) int { return inLogOrder(a.lines[0].message, b.lines[0].message) })
	var text strings.Builder
	for _, b := range blocks {
		text.WriteString(b.heading)
		for _, turn := range turns(b.lines) {
			start := s.identify(turn) + s.speakers.name(turn[0].message.Author) + ": "
			for _, next := range turn {
				text.WriteString(start + next.text + "\n")
				start = "| "
			}
		}
	}
	return text.String()
}

// identify notes that a turn is in the prompt, and returns the id to cite it by,
// which links to its first message. Lorebot's own words are no source, and get none.
func (s *sheet) identify(turn []line) string {
	first := turn[0].message
	if first.Seq == 0 {
		return "- "
	}
	var basis storage.Basis
	for _, shown := range turn {
		seen := messageMaterial(shown.message, shown.text)
		s.show(first.Conversation.Channel, seen)
		basis = joinBases(basis, seen.basis)
		if shown.whole {
			s.prompt.Messages = append(s.prompt.Messages, shown.message.Ref())
		}
	}
	if isOwn(first) {
		return "- "
	}
	id := fmt.Sprintf("m%d", len(s.citable)-len(s.entries)+1)
	s.citable[id] = citable{s.messageSource(s.found.scope, first), basis}
	return "[" + id + "] "
}
