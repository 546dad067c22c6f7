package command

import (
	"context"
	"errors"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/channelinfo"
	"github.com/lorebot/lorebot/memory"
)

// authorize decides whether the caller may run the command here.
func (r *request) authorize(ctx context.Context) (err error) {
	if r.cfg.ReadOnly && r.command.changes {
		return errReadOnly
	}
	if r.command.anywhere {
		return nil
	}
	if r.channel, err = channelinfo.Get(r.cfg.Store, r.Conversation.Channel); err != nil {
		return err
	}
	if r.inTerminal() {
		r.admin = true // whoever has the terminal can read and change the store anyway
		return nil
	}
	if r.command.personal || r.command.edits && r.cfg.People != nil {
		return r.authorizePerson(ctx)
	}
	return r.authorizeHere(ctx)
}

// authorizeHere decides whether the caller may use the memory of the channel that they are speaking in.
func (r *request) authorizeHere(ctx context.Context) error {
	id := r.Conversation.Channel
	served, err := r.cfg.Access.Serves(id)
	if err != nil {
		return err
	}
	if !served && channelinfo.Undescribed(r.channel.Channel) { // as is a private channel that Lorebot is not in
		return errNotInvited
	}
	if !served || !r.cfg.Access.ServesUser(id.Platform, r.User.ID) {
		return errNotServed
	}
	if r.channel.Audience.Visibility != chat.Direct {
		routine, err := r.cfg.Store.Routine(id)
		if err != nil {
			return err
		}
		if routine.Joined.IsZero() || !r.channel.Left.IsZero() {
			return errNotInvited
		}
	}
	rights, err := r.userAccess(ctx, []chat.ChannelID{id})
	if err != nil {
		return err
	}
	if !slices.Contains(rights.Readable, id) {
		return errCannotRead
	}
	r.admin = rights.Admin || r.cfg.Access.ListsAdmin(id.Platform, r.User.ID)
	return nil
}

// userAccess asks the platform what the caller may do. Where it cannot be asked, they
// can read the channel that they are speaking in, and no other.
func (r *request) userAccess(ctx context.Context, channels []chat.ChannelID) (chat.Access, error) {
	if r.cfg.UserAccess == nil {
		return chat.Access{Readable: []chat.ChannelID{r.Conversation.Channel}}, nil
	}
	return r.cfg.UserAccess(ctx, r.User.ID, r.Conversation.Channel, channels)
}

// scope returns the channels that the result may draw on, given who will see it.
func (r *request) scope(ctx context.Context) (memory.Scope, error) {
	here := r.Conversation.Channel
	r.cfg.Confirm(ctx, here)
	if r.public || r.inTerminal() {
		return r.cfg.Memory.ChannelScope(here)
	}
	var failure error
	scope, err := r.cfg.Memory.AskerScope(here, func(candidates []chat.ChannelID) []chat.ChannelID {
		var rights chat.Access
		rights, failure = r.userAccess(ctx, candidates)
		return slices.DeleteFunc(rights.Readable, func(id chat.ChannelID) bool {
			served, _ := r.cfg.Access.Serves(id) // in doubt, not served
			return !served
		})
	})
	return scope, errors.Join(err, failure)
}
