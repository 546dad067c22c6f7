package command

import (
	"context"
	"errors"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/channelinfo"
	"github.com/lorebot/lorebot/internal/agent/person"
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

const errNoPeople refusal = "That works only on Slack and Discord."

// authorizePerson is [request.authorize] for a personal command. The caller has to be
// served, and the channel must not be one that the operator keeps Lorebot out of.
func (r *request) authorizePerson(ctx context.Context) (err error) {
	if r.cfg.People == nil {
		return errNoPeople
	}
	if !channelinfo.Undescribed(r.channel.Channel) {
		if served, err := r.cfg.Access.Serves(r.channel.ID); err != nil {
			return err
		} else if !served {
			return errNotServed
		}
	}
	if r.account, err = r.cfg.People.Account(ctx, r.User.ID); errors.Is(err, person.ErrGone) {
		return errNotServed
	}
	return err
}
