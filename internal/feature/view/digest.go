package view

import (
	"time"

	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// digestItems is how many entries a section of a digest shows.
const digestItems = 10

// The sections of a digest, in order.
var digestSections = []string{
	"NEW DECISIONS", "NEW CONSTRAINTS", "REPLACED", "WITHDRAWN OR DROPPED", "LAPSED", "RESOLVED", "REOPENED", "CHANGED",
	"NEW GOALS", "OPEN PROBLEMS", "OVERDUE", "DUE SOON", "NEW FACTS",
}

// Digest is what a channel is told on its schedule.
type Digest struct {
	Weekly bool
	Day    time.Time
	// Updates has first, of each section, what matters most.
	Updates   []Update
	Questions []memory.Source
}

// Markdown shows the digest.
func (g Digest) Markdown() string {
	var d document
	d.add(periodicTitle("digest", g.Weekly, g.Day))
	lists, omitted := map[string][]string{}, 0
	for _, update := range g.Updates {
		if heading := update.section(); len(lists[heading]) < digestItems {
			lists[heading] = append(lists[heading], update.inSection())
		} else {
			omitted++
		}
	}
	for _, heading := range digestSections {
		d.section(heading, lists[heading])
	}
	d.section("NO REPLY YET", questions(g.Questions, false))
	if omitted > 0 {
		d.add("*" + Count(omitted, "more entry is", "more entries are") + " in `/summary full`.*")
	}
	return d.String()
}

// periodicTitle depends on the day alone, since a post's first line is how Discord's adapter
// knows one that was already made.
func periodicTitle(name string, weekly bool, day time.Time) string {
	often := "Daily"
	if weekly {
		often = "Weekly"
	}
	return "**" + often + " " + name + ", " + day.Format("Monday "+dayLayout) + "**"
}

// section returns the heading under which a digest lists an update.
func (u Update) section() string {
	switch kind := u.Entry.Kind; {
	case u.What != Made:
		return map[UpdateKind]string{
			Changed: "CHANGED", Replaced: "REPLACED", Withdrawn: "WITHDRAWN OR DROPPED", Lapsed: "LAPSED", Resolved: "RESOLVED",
			Reopened: "REOPENED", DueSoon: "DUE SOON", Overdue: "OVERDUE", StillOpen: "OPEN PROBLEMS",
		}[u.What]
	case kind == storage.Decision:
		return "NEW DECISIONS"
	case kind == storage.Problem:
		return "OPEN PROBLEMS"
	case len(u.Replaces) > 0:
		return "CHANGED"
	case kind == storage.Goal:
		return "NEW GOALS"
	case kind == storage.Constraint:
		return "NEW CONSTRAINTS"
	}
	return "NEW FACTS"
}
