package builtin

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/internal/text/quoting"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/storage"
)

// mostCompared is how many entries a statement is compared with.
const mostCompared = 40

// linker relates quoted statements to the ledger. A statement either says an entry
// again, or is a new entry. Two entries that contradict each other are rivals, and
// the later one replaces the earlier.
type linker struct {
	changes *ledger.Changeset
	terms   termset.Analyzer
}

// add records a statement as a confirmation or as a new entry.
func (l linker) add(op ledger.Operation) error {
	existing, err := l.changes.Existing(op)
	if err != nil {
		return err
	}
	if existing == nil {
		same, rivals, err := l.related(op.Entry())
		if err != nil {
			return err
		}
		for _, entry := range same {
			if heldUntil(*entry, op.Source.Time, rivals) {
				l.changes.Confirm(entry, op)
				return nil
			}
		}
	}
	if entry := l.changes.State(existing, op); !entry.Forgotten {
		return l.relinkAround(entry)
	}
	return nil
}

// relinkAround revises the links that a new entry may have come between.
func (l linker) relinkAround(entry *storage.Entry) error {
	_, rivals, err := l.related(*entry)
	if err != nil || len(rivals) == 0 {
		return err
	}
	affected := sliceutil.Union([]*storage.Entry{entry}, rivals)
	for _, rival := range rivals {
		if ledger.Compare(*rival, *entry) > 0 {
			_, theirs, err := l.related(*rival)
			if err != nil {
				return err
			}
			affected = sliceutil.Union(affected, theirs)
		}
	}
	for _, next := range affected {
		if err := l.relink(next); err != nil {
			return err
		}
	}
	return nil
}

// relink gives an entry its successor: the first later rival that has no nearer
// rival of the entry's kind. A vague "we're switching to X" contradicts many entries.
// It replaces only the latest of each kind, since wrongly hiding an entry that
// stands is the worse mistake. A link that a model or a person made is left alone.
func (l linker) relink(entry *storage.Entry) error {
	link, linked := entry.Latest(storage.Replaced)
	if linked && link.Origin != storage.ByQuoting {
		return nil
	}
	_, rivals, err := l.related(*entry)
	if err != nil {
		return err
	}
	for _, later := range rivals {
		if ledger.Compare(*later, *entry) < 0 {
			continue
		}
		_, theirs, err := l.related(*later)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(theirs, func(other *storage.Entry) bool {
			return other.Kind == entry.Kind && ledger.Compare(*entry, *other) < 0 && ledger.Compare(*other, *later) < 0
		}) {
			l.changes.Replace(entry, later)
			return nil
		}
	}
	if linked && slices.ContainsFunc(rivals, func(rival *storage.Entry) bool { return rival.ID == link.Successor }) {
		l.changes.Reinstate(entry)
	}
	return nil
}

// related returns the entries of other messages that say the same as one, and
// those that contradict it, oldest first.
func (l linker) related(to storage.Entry) (same, rivals []*storage.Entry, err error) {
	matching, err := l.changes.Search(l.terms.Of(to.Wording().Text), mostCompared)
	if err != nil {
		return nil, nil, err
	}
	candidates := l.changes.Select(matching, func(entry *storage.Entry) bool {
		return (l.changes.IsNew(entry.ID) || ledger.Contains(matching, entry.ID)) &&
			entry.ID != to.ID && (entry.Source != to.Source || to.Source == "") && areComparable(entry.Kind, to.Kind)
	})
	slices.SortFunc(candidates, func(a, b *storage.Entry) int { return ledger.Compare(*a, *b) })
	for _, entry := range candidates {
		switch Relation(entry.Kind, ledger.WordingAt(*entry, to.Time()), to.Kind, ledger.WordingAt(to, entry.Time())) {
		case quoting.Same:
			same = append(same, entry)
		case quoting.Rival:
			rivals = append(rivals, entry)
		case quoting.Unrelated:
		}
	}
	return same, rivals, nil
}

// Relation compares a statement with a known one. Only one of the same kind
// restates it, and no problem replaces another.
func Relation(knownKind storage.Kind, known string, kind storage.Kind, text string) quoting.Relation {
	if !areComparable(knownKind, kind) {
		return quoting.Unrelated
	}
	relation := quoting.Compare(known, text)
	if relation == quoting.Same && knownKind != kind || relation == quoting.Rival && kind == storage.Problem {
		return quoting.Unrelated
	}
	return relation
}

// areComparable reports whether entries of two kinds can be on the same matter.
func areComparable(a, b storage.Kind) bool { return a == b || isChoice(a) && isChoice(b) }

// isChoice reports whether entries of a kind say what the team uses.
func isChoice(kind storage.Kind) bool { return kind == storage.Decision || kind == storage.TechStack }

// heldUntil reports whether nothing ended an entry between its statement and a time.
func heldUntil(entry storage.Entry, at time.Time, rivals []*storage.Entry) bool {
	if ending, ended := entry.Ending(); ended && ending.At.Before(at) {
		return false
	}
	return !slices.ContainsFunc(rivals, func(rival *storage.Entry) bool {
		return rival.Time().Before(entry.Time()) != rival.Time().Before(at)
	})
}
