package decisionlog

import (
	"cmp"
	"slices"
	"strings"
)

// taskList is the goals and problems that still stand, by owner.
type taskList struct {
	Owners         []owner
	Count, Overdue int
}

// owner is one person's open tasks, the earliest due first. Name is empty for the tasks that nobody has.
type owner struct {
	Name  string
	Tasks []card
}

// openTasks groups the open tasks among some cards, which are given newest first. Owners with
// something overdue come first, and otherwise they go by name.
func openTasks(cards []card) (list taskList) {
	place := map[string]int{}
	for _, c := range cards {
		if !c.isOpenTask() {
			continue
		}
		key := line(c.Owner)
		if _, isKnown := place[key]; !isKnown {
			place[key], list.Owners = len(list.Owners), append(list.Owners, owner{Name: key})
		}
		list.Owners[place[key]].Tasks = append(list.Owners[place[key]].Tasks, c)
		if list.Count++; c.IsOverdue {
			list.Overdue++
		}
	}
	for _, o := range list.Owners {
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
