package smallmodel

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/quoting"
	"github.com/lorebot/lorebot/memory/internal/builtin"
	"github.com/lorebot/lorebot/memory/internal/extract"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/prompts"
	"github.com/lorebot/lorebot/storage"
)

// longestHint bounds a hint's quote, in tokens.
const longestHint = 30

// hint is an operation that the built-in engine would make or has doubts about, as the model is to write it.
type hint struct {
	message int
	kind    string
	quote   string
	action  ledger.Action
	target  string
}

func (h hint) String() string {
	line := fmt.Sprintf("- message %d, %s, %q, %s", h.message, h.kind, transcript.Clip(transcript.OneLine(h.quote), longestHint), h.action)
	return strings.TrimSpace(line+" "+h.target) + "\n"
}

// target is what a hint may be about: an entry that is shown, or an earlier hint.
type target struct {
	name string // an entry's label, or a message's number
	kind storage.Kind
	text string
}

// Closing lists as many hints as fit, for the model to accept, mend or add to, and
// then says what to do with them.
func (a Aids) Closing(s *extract.Span, prompt string, room int) (text string, hints int, err error) {
	const heading = "HINTS\n"
	// The number of hints is not known yet, so room is kept for the instruction with a high one.
	instruction, err := a.Prompts.Render(prompts.Hints, prompts.Data{Hints: len(s.Numbered)})
	if err != nil {
		return "", 0, err
	}
	left := transcript.Budget(room) - transcript.Cost(prompt+heading+instruction)
	var lines []string
	for _, h := range a.hints(s) {
		if line := h.String(); left.Take(line) {
			lines = append(lines, line)
		}
	}
	if len(lines) > 0 {
		text = heading + strings.Join(lines, "")
	}
	instruction, err = a.Prompts.Render(prompts.Hints, prompts.Data{Hints: len(lines)})
	return text + instruction, len(lines), err
}

// hints reads a span in the order that it was said, and returns its hints in the order of the prompt.
func (a Aids) hints(s *extract.Span) []hint {
	var targets []target
	for _, entry := range slices.SortedFunc(slices.Values(s.Known), ledger.Compare) {
		targets = append(targets, target{entry.Label(), entry.Kind, entry.Wording().Text})
	}
	var hints []hint
	said := slices.SortedStableFunc(slices.Values(s.Numbered), messages.Compare)
	// A thread's parent may be numbered twice.
	for _, message := range slices.CompactFunc(said, func(a, b storage.Message) bool { return a.Seq == b.Seq }) {
		number := 1 + messages.Index(s.Numbered, message.Seq)
		if sentence, ok := quoting.Resolution(message.Text); ok && message.Author.Role == chat.Person {
			if open, ok := resolvedBy(sentence, targets); ok {
				hints = append(hints, hint{number, ledger.KindName(open.kind), sentence, ledger.Resolve, open.name})
			}
		}
		for _, op := range a.Engine.Candidates(message) {
			h := hint{message: number, kind: ledger.KindName(op.Kind), quote: op.Quote}
			if op.Preference {
				h.kind = ledger.PreferenceName
			}
			if h.action, h.target = relate(op, targets); h.action != ledger.Confirm {
				targets = append(targets, target{strconv.Itoa(number), op.Kind, op.Text})
			}
			hints = append(hints, h)
		}
	}
	slices.SortStableFunc(hints, func(a, b hint) int { return cmp.Compare(a.message, b.message) })
	return hints
}

// relate returns what a statement does to the latest target on its matter, and that target's name.
func relate(op ledger.Operation, targets []target) (ledger.Action, string) {
	for _, t := range slices.Backward(targets) {
		switch builtin.Relation(t.kind, t.text, op.Kind, op.Text) {
		case quoting.Same:
			return ledger.Confirm, t.name
		case quoting.Rival:
			return ledger.Supersede, t.name
		case quoting.Unrelated:
		}
	}
	return ledger.Add, ""
}

// resolvedBy returns the goal or problem that a sentence names most plainly.
func resolvedBy(sentence string, targets []target) (best target, found bool) {
	most := 1
	for _, t := range targets {
		if shared := quoting.Names(sentence, t.text); ledger.IsResolvable(t.kind) && shared >= most {
			best, found, most = t, true, shared
		}
	}
	return best, found
}
