package recall

import (
	"cmp"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/roster"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/storage"
)

// Tasks returns the open goals and problems of a scope that a person owns: the earliest
// due first, and then the newest. The person need not have spoken. One without an id
// gets those of the owners who have only that name.
func (f Finder) Tasks(within scope.Scope, owner chat.Author) ([]storage.Entry, error) {
	if owner.ID == "" {
		owner.ID = "(unknown)" // which no note has
	}
	channels := within.IDs()
	people, err := roster.Load(f.Store, channels, owner)
	if err != nil {
		return nil, err
	}
	tasks, err := f.Store.Tasks(channels, func(id chat.UserID, name string) bool { return people.Owner(id, name) == owner.ID })
	today := f.Clock.Today()
	tasks = slices.DeleteFunc(tasks, func(task storage.Entry) bool {
		return ledger.StatusOn(task.Within(within.Contains), today) != ledger.Standing
	})
	slices.SortFunc(tasks, func(a, b storage.Entry) int { return cmp.Or(cmp.Compare(dueDay(a), dueDay(b)), ledger.Compare(b, a)) })
	return tasks, err
}

// dueDay returns a task's date, or for one without, text that sorts after every date.
func dueDay(task storage.Entry) string {
	due, _ := task.Latest(storage.Scheduled)
	return cmp.Or(due.Text, "never")
}

// FindPerson returns the author of a scope who has an id, or else those who go by a name.
func (f Finder) FindPerson(within scope.Scope, idOrName string) ([]chat.Author, error) {
	authors, err := f.Store.Authors(within.IDs())
	if at := slices.IndexFunc(authors, func(author chat.Author) bool { return string(author.ID) == idOrName }); at >= 0 {
		return []chat.Author{authors[at]}, err
	}
	return roster.New(authors...).Closest(idOrName), err
}
