package view

import (
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// WatchReminder points out an entry that a proposal seems to go against. One from
// elsewhere names its channel, since only there can it be changed.
func WatchReminder(entry memory.Entry, elsewhere bool) string {
	kind := "decision"
	if entry.Kind == storage.Constraint {
		kind = "constraint"
	}
	var d document
	d.add("This may go against a standing " + kind + ":")
	d.add(item(entry, citeAs(entry.Source, elsewhere || entry.Source.Link == "")))
	if elsewhere {
		d.add("*If it has changed, say so in that channel.*")
	}
	return d.String()
}
