package ledger

import (
	"slices"

	"github.com/lorebot/lorebot/memory/internal/roster"
	"github.com/lorebot/lorebot/storage"
)

// IdentifyOwners gives an id to each owner of a changed entry who has only a name, if
// exactly one person of a roster goes by it. The roster is loaded only if it is needed.
//
// In a rebuild an owner keeps the id that they had, though a namesake may have joined since.
func (c *Changeset) IdentifyOwners(load func() (roster.Roster, error)) error {
	for id := range c.changed {
		notes, outdated := c.entries[id].Notes, c.outdated[id]
		for i, note := range notes {
			if note.Act != storage.Assigned || note.Owner != "" {
				continue
			}
			if at := slices.IndexFunc(outdated, func(old storage.Note) bool { return old.Owner != "" && old.Text == note.Text }); at >= 0 {
				notes[i].Owner = outdated[at].Owner
				continue
			}
			people, err := load()
			if err != nil {
				return err
			}
			notes[i].Owner = people.Identify(note.Text)
		}
	}
	return nil
}

// sameValue reports whether two notes give the same owner or date. Namesakes are not the same.
func sameValue(a, b storage.Note) bool {
	return a.Text == b.Text && (a.Owner == b.Owner || a.Owner == "" || b.Owner == "")
}
