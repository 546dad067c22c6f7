package command

import (
	"context"
	"errors"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/channelinfo"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// This file decides which channels a result may draw on, given who will see it.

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

// personalScope returns all that the caller can read. If others will see the result too,
// or in a terminal, it returns what [request.scope] does.
func (r *request) personalScope(ctx context.Context) (memory.Scope, error) {
	switch alone, err := r.isAlone(ctx); {
	case err != nil:
		return memory.Scope{}, err
	case !alone || r.inTerminal():
		return r.scope(ctx)
	}
	return r.cfg.People.Scope(ctx, r.account)
}

// editScope returns the channels whose entries the caller may change: all that they can
// read, or only this one where nobody can say which those are.
func (r *request) editScope(ctx context.Context) (memory.Scope, error) {
	if r.editable != nil {
		return *r.editable, nil
	}
	var readable memory.Scope
	if r.cfg.People != nil {
		var err error
		if readable, err = r.cfg.People.Scope(ctx, r.account); err != nil {
			return memory.Scope{}, err
		}
	}
	here := r.Conversation.Channel
	if !readable.Contains(here) && r.mayEditHere(ctx) {
		all, err := r.cfg.Memory.OperatorScope()
		if err != nil {
			return memory.Scope{}, err
		}
		readable = all.Narrow(func(c storage.Channel) bool { return c.ID == here || readable.Contains(c.ID) })
	}
	r.editable = &readable
	return readable, nil
}

// mayEditHere reports whether the caller may use this channel's memory. A person's scope
// can lack it all the same, as it does a group DM in which they have not written.
func (r *request) mayEditHere(ctx context.Context) bool {
	return r.cfg.People == nil || r.Conversation != (chat.ConversationID{}) && r.authorizeHere(ctx) == nil
}

// shownPart returns a scope of the caller's own if only they will see the reply, and
// otherwise what everyone here may see.
func (r *request) shownPart(ctx context.Context, own memory.Scope) (memory.Scope, error) {
	if alone, err := r.isAlone(ctx); alone || err != nil {
		return own, err
	}
	return r.scope(ctx)
}

// isAlone reports whether nobody but the caller will see the result: it is shown to them
// alone, or is posted in their own DM. A group DM is not their own.
func (r *request) isAlone(ctx context.Context) (bool, error) {
	if r.inTerminal() || !r.public {
		return true, nil
	}
	return r.isOwnDM(ctx, r.channel)
}

// isOwnDM reports whether a channel is the caller's DM with Lorebot.
func (r *request) isOwnDM(ctx context.Context, channel storage.Channel) (bool, error) {
	if channel.Audience.Visibility != chat.Direct || r.cfg.People == nil {
		return false, nil
	}
	dm, err := r.cfg.People.DM(ctx, r.User.ID)
	if errors.Is(err, person.ErrNoDM) {
		return false, nil
	}
	return err == nil && dm.Channel == channel.ID, err
}

// isCallersDM reports whether a channel is known to have no reader but the caller, who needs no announcement.
func (r *request) isCallersDM(ctx context.Context, id chat.ChannelID) bool {
	channel, err := channelinfo.Get(r.cfg.Store, id)
	if err != nil {
		return false
	}
	isOwn, _ := r.isOwnDM(ctx, channel) // in doubt, it is announced
	return isOwn
}
