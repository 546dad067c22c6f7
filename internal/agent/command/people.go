package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
)

// idPrefix marks a person's id in a command, where no name can be taken for it.
const idPrefix = "id:"

// spellPerson returns the argument that [request.findPerson] reads as a person, whatever
// anyone is called by then.
func spellPerson(p chat.Author) string {
	if p.ID == "" {
		return "@" + p.Name
	}
	return idPrefix + string(p.ID)
}

// findPerson returns whom an argument means: the caller for "me", whoever was picked in the
// platform's own list, or an author of a scope by id or by name. For a name that nobody
// there has had, it returns just that name.
func (r *request) findPerson(ctx context.Context, scope memory.Scope, argument string) (chat.Author, error) {
	if strings.EqualFold(argument, "me") {
		if !r.inTerminal() || !r.cfg.ReadOnly {
			return r.User, nil
		}
		argument = r.User.Name // The terminal's user has no id on the conversation's platform.
	}
	if r.Mentioned.ID != "" {
		return r.Mentioned, nil
	}
	if id, isID := strings.CutPrefix(argument, idPrefix); isID {
		return r.findByID(ctx, scope, chat.UserID(id))
	}
	name := strings.TrimPrefix(argument, "@")
	switch found, err := r.cfg.Memory.FindPerson(scope, name); {
	case err != nil || len(found) == 0:
		return chat.Author{Name: name}, err
	case len(found) > 1:
		return chat.Author{}, severalPeople(found)
	default:
		return found[0], nil
	}
}

// findByID finds an author of the scope, or else the owner of one of its tasks, under a name that the
// scope has for them. Anyone else must be able to read some of it, and is named by the platform.
func (r *request) findByID(ctx context.Context, scope memory.Scope, id chat.UserID) (chat.Author, error) {
	const unknown = refusal("I know nobody with that id.")
	switch id {
	case "":
		return chat.Author{}, unknown
	case r.User.ID:
		return r.User, nil
	}
	switch found, err := r.cfg.Memory.FindPerson(scope, string(id)); {
	case err != nil:
		return chat.Author{}, err
	case len(found) > 0 && found[0].ID == id:
		return r.underPresentName(ctx, scope, found[0])
	}
	switch tasks, err := r.cfg.Memory.Tasks(scope, chat.Author{ID: id}); {
	case err != nil:
		return chat.Author{}, err
	case len(tasks) > 0:
		return chat.Author{ID: id, Name: tasks[0].Owner}, nil
	}
	if r.cfg.People == nil || id != id.Account() {
		return chat.Author{}, unknown
	}
	account, err := r.cfg.People.Colleague(ctx, id, scope)
	if errors.Is(err, person.ErrGone) {
		err = unknown
	}
	return account.Author, err
}

// underPresentName returns an author as they are called now, if they have used that name
// in the scope. The platform may otherwise give their nickname on another Discord server.
func (r *request) underPresentName(ctx context.Context, scope memory.Scope, author chat.Author) (chat.Author, error) {
	if r.cfg.People == nil || author.ID != author.ID.Account() {
		return author, nil
	}
	account, err := r.cfg.People.Account(ctx, author.ID)
	if errors.Is(err, person.ErrGone) {
		return author, nil
	} else if err != nil {
		return chat.Author{}, err
	}
	called, err := r.cfg.Memory.FindPerson(scope, account.Name)
	if slices.ContainsFunc(called, func(other chat.Author) bool { return other.ID == author.ID }) {
		return account.Author, err
	}
	return author, err
}

func severalPeople(found []chat.Author) refusal {
	const mostListed = 5
	var list strings.Builder
	for _, p := range found[:min(len(found), mostListed)] {
		list.WriteString("\n- " + markdown.Escape(displayName(p)+", "+spellPerson(p)))
	}
	return refusal(fmt.Sprintf("%d people go by that name. Give the whole name, or the id as it is written here:\n%s", len(found), &list))
}

// displayName marks a person behind a bridge, who may have taken a member's name.
func displayName(p chat.Author) string {
	if p.IsBridged() {
		return p.Name + " (via bridge)"
	}
	return p.Name
}

func nobodyCalled(name string) refusal {
	return refusal("I know nobody called " + markdown.Escape(name) + ". I know people by the names that they have posted under.")
}
