// Package person finds out what Lorebot must know to serve one person outside any
// channel: whether they are still there, what they can read, and where their DM is.
//
// The platform is asked each time, and nothing is stored, so whatever is built on this
// package follows a change of membership at once.
package person

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

var (
	// ErrGone means that a person has left the workspace, or that the operator has shut them out.
	ErrGone = errors.New("the person has left, or is not served")
	// ErrNoDM means that the operator or the platform does not let Lorebot write to a person.
	ErrNoDM = errors.New("no DM can be sent to the person")
)

// Platform is the part of an adapter that a [Directory] asks. Package agent describes its methods.
type Platform interface {
	Account(ctx context.Context, user chat.UserID) (chat.Account, error)
	Access(ctx context.Context, user chat.UserID, in chat.ChannelID, channels []chat.ChannelID) (chat.Access, error)
	OpenDM(ctx context.Context, user chat.UserID) (chat.ConversationID, error)
}

// Directory answers for the people of one platform. It is safe for concurrent use.
type Directory struct {
	Name     chat.Platform
	Platform Platform
	Store    *storage.Store
	Memory   *memory.Memory
	Access   *access.Policy
	Location *time.Location // the team's time zone
}

// Account is a person who was there and served a moment ago.
type Account struct {
	chat.Author
	// Zone is their own time zone, or the team's if the platform gives none.
	Zone *time.Location
}

// Account returns a person as they are now, or [ErrGone]. Any other error means
// that the platform could not say.
func (d *Directory) Account(ctx context.Context, user chat.UserID) (Account, error) {
	if !d.Access.ServesUser(d.Name, user) {
		return Account{}, ErrGone
	}
	found, err := d.Platform.Account(ctx, user)
	if errors.Is(err, chat.ErrNoAccess) {
		return Account{}, ErrGone
	} else if err != nil {
		return Account{}, err
	}
	account := Account{Author: found.Author, Zone: d.Location}
	if zone, err := time.LoadLocation(found.Zone); err == nil && found.Zone != "" {
		account.Zone = zone
	}
	return account, nil
}

// Colleague is [Directory.Account] for somebody else's eyes. Whoever can read nothing of the
// viewer's scope counts as gone, so that an id reveals no stranger.
func (d *Directory) Colleague(ctx context.Context, user chat.UserID, viewer memory.Scope) (Account, error) {
	account, err := d.Account(ctx, user)
	if err != nil {
		return Account{}, err
	}
	shared, err := d.readable(ctx, user, viewer)
	if err == nil && len(shared.Channels()) == 0 {
		err = ErrGone
	}
	if err != nil {
		return Account{}, err
	}
	return account, nil
}

// Scope returns all the channels that a person can read now and that Lorebot serves.
// What it holds may be shown to that person, and to nobody else.
func (d *Directory) Scope(ctx context.Context, reader Account) (memory.Scope, error) {
	all, err := d.Memory.OperatorScope()
	if err != nil {
		return memory.Scope{}, err
	}
	return d.readable(ctx, reader.ID, all)
}

// readable narrows some channels to those that a person can read now and that Lorebot serves.
func (d *Directory) readable(ctx context.Context, user chat.UserID, all memory.Scope) (memory.Scope, error) {
	var candidates []chat.ChannelID
	channels := all.Channels()
	filter := d.Access.NewFilter(channels...)
	for _, channel := range channels {
		switch ok, err := d.isCandidate(filter, channel, user); {
		case err != nil:
			return memory.Scope{}, err
		case ok:
			candidates = append(candidates, channel.ID)
		}
	}
	rights, err := d.Platform.Access(ctx, user, chat.ChannelID{}, candidates)
	if err != nil {
		return memory.Scope{}, err
	}
	readable := make(map[chat.ChannelID]bool, len(rights.Readable))
	for _, id := range rights.Readable {
		readable[id] = true
	}
	return all.Narrow(func(channel storage.Channel) bool { return readable[channel.ID] }), nil
}

// isCandidate reports whether a channel is worth asking the platform about. A DM is so
// only if the person has written in it, or it has entries and no talk, since each may cost a request.
func (d *Directory) isCandidate(filter *access.Filter, channel storage.Channel, user chat.UserID) (bool, error) {
	if channel.ID.Platform != d.Name || !channel.Left.IsZero() || channel.Audience.Visibility == chat.UnknownVisibility {
		return false, nil
	}
	if served, err := filter.Serves(channel.ID); !served || channel.Audience.Visibility != chat.Direct {
		return served, err
	}
	authors, err := d.Store.Authors([]chat.ChannelID{channel.ID})
	if err == nil && !slices.ContainsFunc(authors, func(author chat.Author) bool { return author.Role == chat.Person }) {
		entries, err := d.Store.CountEntries(storage.EntryQuery{Channel: channel.ID}) // added by command
		return entries > 0, err
	}
	return slices.ContainsFunc(authors, func(author chat.Author) bool { return author.ID == user }), err
}

// DM returns the conversation of Lorebot with one person alone, or [ErrNoDM].
func (d *Directory) DM(ctx context.Context, user chat.UserID) (chat.ConversationID, error) {
	if !d.Access.ServesDMs() {
		return chat.ConversationID{}, ErrNoDM
	}
	dm, err := d.Platform.OpenDM(ctx, user)
	if errors.Is(err, chat.ErrNoAccess) {
		err = fmt.Errorf("%w: %w", ErrNoDM, err)
	}
	return dm, err
}
