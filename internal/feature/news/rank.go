package news

import (
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// importance orders news, the highest first.
type importance int

const (
	background importance = iota // a new fact, or the end of work
	work                         // a goal or a problem
	correction                   // a fact that no longer holds as it was known
	rule                         // a decision or a constraint
	reversal                     // one of those that no longer holds as it was known

	// personalBonus is added if the reader owns the entry or had a part in it.
	personalBonus = 2
)

func (it item) importance() importance {
	isReversed := it.isReworded || len(it.replaces) > 0 || it.what == view.Replaced || it.what == view.Withdrawn || it.what == view.Reopened
	switch kind := it.entry.Kind; {
	case it.what == view.Resolved || it.what == view.Lapsed:
		return background
	case kind == storage.Goal || kind == storage.Problem:
		return work
	case kind == storage.Decision || kind == storage.Constraint:
		if isReversed {
			return reversal
		}
		return rule
	case isReversed:
		return correction
	}
	return background
}

// concerns reports whether someone else has changed what a person owns or had a part in.
func (it item) concerns(person chat.Author) bool {
	isTheirs := func(entry storage.Entry) bool {
		owner, _ := entry.Latest(storage.Assigned)
		return owner.Owner == person.ID || owner.Owner == "" && owner.Text == person.Name ||
			slices.ContainsFunc(entry.Notes, func(note storage.Note) bool { return note.By.ID == person.ID })
	}
	return person.ID != "" && it.by != person.ID && (isTheirs(it.entry) || slices.ContainsFunc(it.replaces, isTheirs))
}

// rank returns items with the most important to a reader first. Equals keep their order.
func rank(items []item, reader chat.Author) []item {
	var levels [reversal + personalBonus + 1][]item
	for _, it := range items {
		level := it.importance()
		if it.concerns(reader) {
			level += personalBonus
		}
		levels[level] = append(levels[level], it)
	}
	slices.Reverse(levels[:])
	return slices.Concat(levels[:]...)
}

// group is the items of one channel.
type group struct {
	channel chat.ChannelID
	items   []item
}

// byChannel groups items, with the channels in the order of their first.
func byChannel(items []item) (groups []group) {
	places := map[chat.ChannelID]int{}
	for _, it := range items {
		channel := it.entry.Conversation.Channel
		place, known := places[channel]
		if !known {
			place, places[channel], groups = len(groups), len(groups), append(groups, group{channel: channel})
		}
		groups[place].items = append(groups[place].items, it)
	}
	return groups
}

// showGroups shows up to some items of each of the first few groups, and counts the rest.
func (r Reader) showGroups(scope memory.Scope, groups []group, mostGroups, mostEach int) ([]view.ChannelNews, error) {
	var shown []item
	for _, g := range groups[:min(len(groups), mostGroups)] {
		shown = append(shown, g.items[:min(len(g.items), mostEach)]...)
	}
	updates, err := r.show(scope, shown)
	if err != nil {
		return nil, err
	}
	channels := make([]view.ChannelNews, len(groups))
	for i, g := range groups {
		count := min(len(g.items), mostEach, len(updates))
		channels[i], updates = view.ChannelNews{Name: scope.Name(g.channel), Updates: updates[:count], Omitted: len(g.items) - count}, updates[count:]
	}
	return channels, nil
}
