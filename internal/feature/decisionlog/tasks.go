package decisionlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
)

// taskList is the goals and problems that still stand, by owner.
type taskList struct {
	Owners         []owner
	Count, Overdue int
}

// owner is one person's open tasks, the earliest due first.
type owner struct {
	ID    chat.UserID // empty if only a name is known
	Name  string      // as on their newest task; empty for the tasks that nobody has
	Tasks []card
	// HasNamesake says that the name alone does not tell who it is.
	HasNamesake bool
}

// ownerKey is an owner's id if that is known, and otherwise their name.
type ownerKey struct {
	id   chat.UserID
	name string
}

func (c card) ownerKey() ownerKey {
	if c.OwnerID != "" {
		return ownerKey{id: c.OwnerID}
	}
	return ownerKey{name: strings.ToLower(line(c.Owner))}
}

// openTasks groups the open tasks among some cards, which are given newest first. Owners with
// something overdue come first, and otherwise they go by name.
func openTasks(cards []card) (list taskList) {
	place, nameUses := map[ownerKey]int{}, map[string]int{}
	for _, c := range cards {
		if !c.isOpenTask() {
			continue
		}
		key := c.ownerKey()
		if _, isKnown := place[key]; !isKnown {
			place[key], list.Owners = len(list.Owners), append(list.Owners, owner{ID: c.OwnerID, Name: line(c.Owner)})
			nameUses[line(c.Owner)]++
		}
		list.Owners[place[key]].Tasks = append(list.Owners[place[key]].Tasks, c)
		if list.Count++; c.IsOverdue {
			list.Overdue++
		}
	}
	for i, o := range list.Owners {
		list.Owners[i].HasNamesake = nameUses[o.Name] > 1
		slices.SortStableFunc(o.Tasks, func(a, b card) int { return cmp.Or(trueFirst(a.Due != "", b.Due != ""), cmp.Compare(a.Due, b.Due)) })
	}
	slices.SortStableFunc(list.Owners, func(a, b owner) int {
		return cmp.Or(
			trueFirst(a.Tasks[0].IsOverdue, b.Tasks[0].IsOverdue),
			trueFirst(a.Name != "", b.Name != ""),
			cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)),
		)
	})
	return list
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
