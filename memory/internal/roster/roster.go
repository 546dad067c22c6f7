// Package roster finds the person whom a name means, among the people of some channels.
//
// A person goes by each name that they have posted under, and by the first word of each.
// Case and punctuation do not count. A name that several people go by means none of them,
// since a task is better listed under nobody than under a namesake.
package roster

import (
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/base/channelname"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/storage"
)

// Roster is some people, by name. The zero value has nobody.
type Roster struct {
	byName map[string][]chat.Author // a person is listed once for each of their names
}

// New returns the roster of those of some authors who are people.
func New(authors ...chat.Author) Roster {
	r := Roster{byName: make(map[string][]chat.Author, len(authors))}
	for _, author := range authors {
		whole := fold(author.Name)
		if author.Role != chat.Person || whole == "" {
			continue
		}
		r.byName[whole] = append(r.byName[whole], author)
		if first, _, hasMore := strings.Cut(whole, " "); hasMore {
			r.byName[first] = append(r.byName[first], author)
		}
	}
	return r
}

// Load returns the roster of those who have a message in some channels, and of any others.
func Load(store *storage.Store, channels []chat.ChannelID, others ...chat.Author) (Roster, error) {
	authors, err := store.Authors(channels)
	return New(append(authors, others...)...), err
}

// OfSpeakers returns the roster of those who wrote some messages.
func OfSpeakers(said []storage.Message) Roster {
	authors := make([]chat.Author, len(said))
	for i, message := range said {
		authors[i] = message.Author
	}
	return New(authors...)
}

// Called returns the people who go by a name, each once.
func (r Roster) Called(name string) []chat.Author { return eachOnce(r.byName[fold(name)]) }

// Closest is [Roster.Called], but leaves out Ben Li if somebody's whole name is Ben.
// It suits a name that was typed to pick a person.
func (r Roster) Closest(name string) []chat.Author {
	name = fold(name)
	whole := slices.DeleteFunc(slices.Clone(r.byName[name]), func(author chat.Author) bool { return fold(author.Name) != name })
	if len(whole) > 0 {
		return eachOnce(whole)
	}
	return eachOnce(r.byName[name])
}

// Identify returns the id of the one person who goes by a name, or "".
func (r Roster) Identify(name string) chat.UserID {
	called := r.byName[fold(name)]
	if len(called) == 0 || slices.ContainsFunc(called, func(other chat.Author) bool { return other.ID != called[0].ID }) {
		return ""
	}
	return called[0].ID
}

// Owner returns the id of an owner who is stored with an id and a name, or "" if it is not known.
func (r Roster) Owner(id chat.UserID, name string) chat.UserID {
	switch id {
	case "":
		return r.Identify(name)
	case storage.ErasedOwner:
		return ""
	}
	return id
}

func eachOnce(authors []chat.Author) (people []chat.Author) {
	for _, author := range authors {
		if !slices.ContainsFunc(people, func(listed chat.Author) bool { return listed.ID == author.ID }) {
			people = append(people, author)
		}
	}
	return people
}

func fold(name string) string { return strings.Join(termset.Words(channelname.Fold(name)), " ") }
