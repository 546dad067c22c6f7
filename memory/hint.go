package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/quoting"
	"github.com/lorebot/lorebot/storage"
)

// A small model cannot pick the few messages that matter out of fifty: it keeps
// all, or only the last. So a compaction prompt ends with what the built-in engine
// would do, as hints for the model to accept, mend or add to.

// longestHint bounds a hint's quote, in tokens.
const longestHint = 30

// hint is an operation as the model is to write it.
type hint struct {
	message int
	kind    string
	quote   string
	action  action
	entry   string
}

func (h hint) String() string {
	line := fmt.Sprintf("- message %d, %s, %q, %s", h.message, h.kind, clip(oneLine(h.quote), longestHint), actionNames[h.action])
	return strings.TrimSpace(line+" "+h.entry) + "\n"
}

// referent is what a hint may be about: an entry that is shown, or an earlier hint.
type referent struct {
	name string // an id, or a message's number
	kind storage.Kind
	text string
}

// hintLines returns the span's hints in message order, as many as fit.
func (m *Memory) hintLines(s *span, left allowance) []string {
	hints := m.hints(s)
	slices.SortStableFunc(hints, func(a, b hint) int { return cmp.Compare(a.message, b.message) })
	var lines []string
	for _, h := range hints {
		if line := h.String(); left.take(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// hints reads the span in the order that it was said.
func (m *Memory) hints(s *span) []hint {
	var referents []referent
	for _, entry := range slices.SortedFunc(slices.Values(s.known), bySaying) {
		referents = append(referents, referent{label(entry), entry.Kind, entry.Wording().Text})
	}
	var hints []hint
	said := slices.SortedStableFunc(slices.Values(s.numbered), inLogOrder)
	// A thread's parent may be numbered twice.
	for _, message := range slices.CompactFunc(said, func(a, b storage.Message) bool { return a.Seq == b.Seq }) {
		number := 1 + slices.IndexFunc(s.numbered, func(other storage.Message) bool { return other.Seq == message.Seq })
		if sentence, ok := quoting.Resolution(message.Text); ok && message.Author.Role == chat.Person {
			if open, ok := m.resolvedBy(sentence, referents); ok {
				hints = append(hints, hint{number, kindNames[open.kind].singular, sentence, resolve, open.name})
			}
		}
		for _, op := range m.quotedOperations(message) {
			h := hint{message: number, kind: kindNames[op.kind].singular, quote: op.quote}
			if op.preference {
				h.kind = "preference"
			}
			if h.action, h.entry = relate(op, referents); h.action != confirm {
				referents = append(referents, referent{strconv.Itoa(number), op.kind, op.text})
			}
			hints = append(hints, h)
		}
	}
	return hints
}

// relate returns what a statement does to the latest referent on its matter.
func relate(op operation, referents []referent) (does action, entry string) {
	for _, r := range slices.Backward(referents) {
		switch relationOf(r.kind, r.text, op.kind, op.text) {
		case quoting.Same:
			return confirm, r.name
		case quoting.Rival:
			return supersede, r.name
		case quoting.Unrelated:
		}
	}
	return add, ""
}

// resolvedBy returns the goal or problem that shares most words with a sentence, and at least two.
func (m *Memory) resolvedBy(sentence string, referents []referent) (best referent, found bool) {
	terms, most := m.termsOf(sentence), 2
	for _, r := range referents {
		if shared := terms.shared(m.termsOf(r.text)); isOpenable(r.kind) && shared >= most {
			best, found, most = r, true, shared
		}
	}
	return best, found
}
