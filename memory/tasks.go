package memory

import (
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/roster"
	"github.com/lorebot/lorebot/memory/internal/scope"
)

// Tasks returns the open goals and problems of a scope that a person owns: the earliest
// due first, and then the newest. An owner who is stored without an id counts if nobody
// else in the scope goes by that name.
func (m *Memory) Tasks(scope Scope, owner chat.Author) ([]Entry, error) {
	tasks, err := m.finder.Tasks(scope.channels, owner)
	if err != nil {
		return nil, err
	}
	views := make([]Entry, len(tasks))
	for i, task := range tasks {
		views[i] = m.view(scope.channels, task)
		views[i].OwnerID = owner.ID
	}
	return views, nil
}

// FindPerson returns the author of a scope who has an id. Failing that, it returns the
// people who have had a name as their whole name, or else as their first.
func (m *Memory) FindPerson(scope Scope, idOrName string) ([]chat.Author, error) {
	return m.finder.FindPerson(scope.channels, idOrName)
}

// identifyOwners gives an id to the owners who were stored with only a name.
func (m *Memory) identifyOwners(within scope.Scope, views []Entry, unidentified []int) error {
	if len(unidentified) == 0 {
		return nil
	}
	people, err := roster.Load(m.store, within.IDs())
	for _, i := range unidentified {
		views[i].OwnerID = people.Identify(views[i].Owner)
	}
	return err
}
