package ledger

import (
	"fmt"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// Predecessors returns the entries that an entry directly replaced, oldest first.
func (l Ledger) Predecessors(entry storage.Entry) ([]storage.Entry, error) {
	earlier, err := l.allSeen(l.store.Predecessors(entry.ID))
	earlier = slices.DeleteFunc(earlier, func(predecessor storage.Entry) bool { return !l.leadsTo(entry, predecessor) })
	slices.SortFunc(earlier, Compare)
	return earlier, err
}

// Earlier returns all that an entry replaced, directly or not, oldest first.
func (l Ledger) Earlier(entry storage.Entry) ([]storage.Entry, error) {
	chain, seen := []storage.Entry{entry}, map[storage.EntryID]bool{entry.ID: true}
	for i := 0; i < len(chain); i++ {
		predecessors, err := l.Predecessors(chain[i])
		if err != nil {
			return nil, err
		}
		for _, predecessor := range predecessors {
			if !seen[predecessor.ID] {
				chain, seen[predecessor.ID] = append(chain, predecessor), true
			}
		}
	}
	slices.SortFunc(chain[1:], Compare)
	return chain[1:], nil
}

// Later returns what replaced an entry, then what replaced that, and so on.
func (l Ledger) Later(entry storage.Entry) ([]storage.Entry, error) {
	var chain []storage.Entry
	seen := map[storage.EntryID]bool{}
	for {
		successor, found, err := l.successor(entry)
		if !found || seen[successor.ID] {
			return chain, err
		}
		seen[successor.ID] = true
		chain, entry = append(chain, successor), successor
	}
}

// ReplacedBy returns the label of the entry that directly replaced one, or "".
func (l Ledger) ReplacedBy(entry storage.Entry) (string, error) {
	successor, found, err := l.successor(entry)
	if err != nil {
		return "", fmt.Errorf("the successor of %s: %w", entry.Label(), err)
	}
	if !found {
		return "", nil
	}
	return successor.Label(), nil
}

// successor returns the entry that directly replaced one. It is not found if it is
// dormant, or hidden from the reader.
func (l Ledger) successor(entry storage.Entry) (successor storage.Entry, found bool, err error) {
	replaced, ok := l.Seen(entry).Latest(storage.Replaced)
	if !ok {
		return storage.Entry{}, false, nil
	}
	successor, err = l.store.Entry(replaced.Successor)
	return l.Seen(successor), err == nil && l.leadsTo(entry, successor), err
}

// WithCurrent returns entries in their order, and puts before each replaced one the
// entry that stands in its place now. No entry is listed twice.
func (l Ledger) WithCurrent(entries []storage.Entry) ([]storage.Entry, error) {
	var all []storage.Entry
	ends := chainEnds{}
	for _, entry := range entries {
		entry = l.Seen(entry)
		current, err := l.endOfChain(entry, ends)
		if err != nil {
			return nil, err
		}
		for _, next := range []storage.Entry{current, entry} {
			if !Contains(all, next.ID) {
				all = append(all, next)
			}
		}
	}
	return all, nil
}

// Replacements returns the last entry of the chain for each of the messages that state an
// entry which is outdated today. That is the entry itself if it was withdrawn or has lapsed.
func (l Ledger) Replacements(said []storage.Message, today string) (map[chat.MessageRef]storage.Entry, error) {
	entries, err := l.Citing(said...)
	if err != nil {
		return nil, err
	}
	replacements, ends := map[chat.MessageRef]storage.Entry{}, chainEnds{}
	for _, entry := range entries {
		current, err := l.endOfChain(entry, ends)
		if err != nil {
			return nil, err
		}
		if current.ID == entry.ID && EndedAs(entry, today) == "" {
			continue
		}
		for _, note := range entry.Notes {
			if states(note) {
				replacements[chat.MessageRef{Channel: note.Source.Conversation.Channel, ID: note.Source.Message}] = current
			}
		}
	}
	return replacements, nil
}

// states reports whether a note's message says what its entry does.
func states(note storage.Note) bool {
	return slices.Contains([]storage.Act{storage.Stated, storage.Proposed, storage.Confirmed, storage.Reworded, storage.Limited}, note.Act)
}

// chainEnds remembers the last entry of each chain that has been followed, so that a
// link is read once however many entries of its chain are asked about.
type chainEnds map[storage.EntryID]*storage.Entry

// endOfChain returns the last entry of a chain, which is the given one if nothing replaced it.
func (l Ledger) endOfChain(entry storage.Entry, known chainEnds) (storage.Entry, error) {
	end := new(storage.Entry) // shared by all the entries on the way
	for known[entry.ID] == nil {
		*end, known[entry.ID] = entry, end
		successor, found, err := l.successor(entry)
		if !found {
			return entry, err
		}
		entry = successor
	}
	*end = *known[entry.ID]
	return *end, nil
}
