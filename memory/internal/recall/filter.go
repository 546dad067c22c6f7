package recall

import (
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/base/channelname"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/roster"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/storage"
)

// Filter selects messages and entries by where, when and by whom they were said.
type Filter struct {
	Scope scope.Scope
	// People is nil for anyone.
	People *People
	// From is inclusive and To exclusive. A zero one is open.
	From, To time.Time
	NoApps   bool
}

// HasPeriod reports whether the filter has a first or a last day.
func (f Filter) HasPeriod() bool { return !f.From.IsZero() || !f.To.IsZero() }

func (f Filter) covers(at time.Time) bool {
	return !at.Before(f.From) && (f.To.IsZero() || at.Before(f.To))
}

// Accepts reports whether a message passes the filter.
func (f Filter) Accepts(message storage.Message) bool {
	return f.Scope.Contains(message.Conversation.Channel) && f.covers(message.Time) && f.People.Include(message.Author) &&
		(!f.NoApps || message.Author.Role != chat.Bot)
}

// AcceptsEntry reports whether an entry of the filter's scope was stated or changed in
// its period, and was stated by or belongs to one of its people.
func (f Filter) AcceptsEntry(entry storage.Entry) bool {
	return slices.ContainsFunc(entry.Notes, func(note storage.Note) bool { return f.covers(note.At) }) &&
		(f.People.Include(ledger.Statement(entry).By) || f.People.Own(entry))
}

// Selection returns the filter as the store takes it.
func (f Filter) Selection() storage.Selection {
	selection := storage.Selection{Channels: f.Scope.IDs(), From: f.From, To: f.To, NoApps: f.NoApps}
	if f.People == nil {
		return selection
	}
	for _, author := range f.People.Authors {
		selection.Authors = append(selection.Authors, author.ID)
	}
	if len(selection.Authors) == 0 {
		selection.Channels = nil // nobody has said nothing
	}
	return selection
}

// People is those whom a name may mean. A nil one is everybody.
type People struct {
	// Authors are those of them who have a message in the log.
	Authors []chat.Author
	// typed is the name, folded, if it was typed. It also finds people who have made or own
	// an entry without a message of their own.
	typed string
	// otherNames holds the same people under the other names that they have had.
	otherNames []chat.Author
	// Roster, if set, tells who is meant by an owner who has only a name.
	Roster roster.Roster
}

// OnePerson returns the people that are just one.
func OnePerson(author chat.Author) *People { return &People{Authors: []chat.Author{author}} }

// PeopleNamed returns the authors of a scope whose name has some text in it.
func (f Finder) PeopleNamed(within scope.Scope, typed string) (*People, error) {
	all, err := f.Store.Authors(within.IDs())
	people := &People{typed: foldName(typed)}
	for _, author := range all {
		if strings.Contains(foldName(author.Name), people.typed) {
			people.Authors = append(people.Authors, author)
		}
	}
	return people.withOtherNames(all), err
}

// withOtherNames adds the other names that the people have among some authors.
func (p *People) withOtherNames(all []chat.Author) *People {
	for _, author := range all {
		if !slices.Contains(p.Authors, author) && slices.ContainsFunc(p.Authors, isSamePerson(author)) {
			p.otherNames = append(p.otherNames, author)
		}
	}
	return p
}

func isSamePerson(author chat.Author) func(chat.Author) bool {
	return func(other chat.Author) bool { return other.ID == author.ID }
}

// Renamed returns those of the people who have had another name too.
func (p *People) Renamed() []chat.Author {
	if p == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Authors), func(author chat.Author) bool { return !slices.ContainsFunc(p.otherNames, isSamePerson(author)) })
}

// Closest leaves out Diana and Anand from those named "ana", if there is an Ana.
func (p *People) Closest() *People {
	isWholeName := func(name string) bool { return name == p.typed }
	isWordOfName := func(name string) bool { return slices.Contains(strings.Fields(name), p.typed) }
	for _, matches := range []func(string) bool{isWholeName, isWordOfName} {
		closest := slices.DeleteFunc(slices.Clone(p.Authors), func(author chat.Author) bool { return !matches(foldName(author.Name)) })
		if len(closest) > 0 {
			return (&People{Authors: closest}).withOtherNames(slices.Concat(p.Authors, p.otherNames))
		}
	}
	return p
}

// Include reports whether an author is one of the people.
func (p *People) Include(author chat.Author) bool {
	return p == nil || p.isTyped(author.Name) || slices.ContainsFunc(p.Authors, isSamePerson(author))
}

// Own reports whether an entry belongs to one of the people. An owner without an id is
// often only a first name. A goal or a problem with no owner belongs to whoever stated it.
func (p *People) Own(entry storage.Entry) bool {
	owner, assigned := entry.Latest(storage.Assigned)
	if p == nil || !assigned {
		return p == nil || ledger.IsResolvable(entry.Kind) && p.Include(ledger.Statement(entry).By)
	}
	if owner.Owner != "" {
		return p.Include(chat.Author{ID: owner.Owner, Name: owner.Text})
	}
	if called := p.Roster.Called(owner.Text); len(called) > 0 {
		return !slices.ContainsFunc(called, func(author chat.Author) bool { return !p.Include(author) })
	}
	words := termset.Words(foldName(owner.Text))
	return p.isTyped(owner.Text) || slices.ContainsFunc(slices.Concat(p.Authors, p.otherNames), func(author chat.Author) bool {
		return slices.Contains(words, firstName(author))
	})
}

func (p *People) isTyped(name string) bool {
	return p.typed != "" && strings.Contains(foldName(name), p.typed)
}

func foldName(name string) string {
	return channelname.Fold(strings.TrimPrefix(strings.TrimSpace(name), "@"))
}

// firstName returns the first word of an author's name, folded, or "" if it has none.
func firstName(author chat.Author) string {
	if words := termset.Words(foldName(author.Name)); len(words) > 0 {
		return words[0]
	}
	return ""
}
