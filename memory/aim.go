package memory

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// aim finds what an operation is about: an entry that the model was shown, or one
// that an earlier operation of the same reply states, and that has no id yet.
func (m *Memory) aim(s *span, op *operation, p proposedOperation) error {
	if op.action == add {
		return nil
	}
	if at := slices.IndexFunc(s.known, func(entry storage.Entry) bool { return names(p.Entry, entry) }); at >= 0 {
		op.target = new(s.known[at])
	} else if earlier, ok := m.statedEarlier(s, *op, p); ok {
		op.target = &storage.Entry{Kind: earlier.kind, Source: earlier.source.ID, Notes: []storage.Note{earlier.note(storage.Stated, earlier.text)}}
	} else if op.action == supersede || op.action == confirm && p.Entry == strconv.Itoa(int(p.Message)) {
		op.action = add // whatever it replaces, or if it confirms itself, the statement must not be lost
		return nil
	} else {
		return errUnknownEntry
	}
	if op.action != supersede || op.kind == 0 {
		op.kind = op.target.Kind
	}
	if op.action == resolve && (!isOpenable(op.target.Kind) || op.source.Time.Before(op.target.Time())) {
		return errCannotResolve
	}
	return nil
}

// isOpenable reports whether entries of a kind stay open until they are resolved.
func isOpenable(kind storage.Kind) bool { return kind == storage.Goal || kind == storage.Problem }

// statedEarlier returns the earlier statement of the reply that an operation means.
// The model names it by its message's number. Failing that, it is the one that
// shares most words with the operation, if it shares enough.
func (m *Memory) statedEarlier(s *span, op operation, p proposedOperation) (meant operation, found bool) {
	number, _ := strconv.Atoi(strings.Trim(p.Entry, "[] "))
	terms, most := m.termsOf(p.Text, op.quote), 1
	for _, earlier := range s.stated {
		if inLogOrder(earlier.source, op.source) >= 0 || op.action == resolve && !isOpenable(earlier.kind) {
			continue
		}
		score := 0
		if earlier.kind == op.kind || op.action == resolve {
			score = terms.shared(m.termsOf(earlier.text))
		}
		if number >= 1 && number <= len(s.numbered) && s.numbered[number-1].Seq == earlier.source.Seq {
			score += len(terms) + 2
		}
		if score > most {
			meant, found, most = earlier, true, score
		}
	}
	return meant, found
}

// aimedAt returns the working copy of an operation's target. That is nil if the
// target is of the same reply and came to nothing, having been forgotten before.
func (d *draft) aimedAt(op operation) *storage.Entry {
	if op.target.ID != 0 {
		return d.open(*op.target)
	}
	if entry := d.statements[statementKey{op.target.Source, op.target.Wording().Text}]; entry != nil && !entry.Forgotten {
		return entry
	}
	return nil
}

// statementKey identifies a statement of one reply.
type statementKey struct {
	source chat.MessageID
	text   string
}
