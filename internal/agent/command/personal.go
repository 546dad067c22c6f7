package command

import (
	"context"
	"errors"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/channelinfo"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/memory"
)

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

// isAlone reports whether nobody but the caller will see the result: it is shown to them
// alone, or is posted in their own DM. A group DM is not their own.
func (r *request) isAlone(ctx context.Context) (bool, error) {
	if r.inTerminal() || !r.public {
		return true, nil
	}
	return r.inOwnDM(ctx)
}

// inOwnDM reports whether the command was given in the caller's DM with Lorebot.
func (r *request) inOwnDM(ctx context.Context) (bool, error) {
	if r.channel.Audience.Visibility != chat.Direct || r.cfg.People == nil {
		return false, nil
	}
	dm, err := r.cfg.People.DM(ctx, r.User.ID)
	if errors.Is(err, person.ErrNoDM) {
		return false, nil
	}
	return err == nil && dm.Channel == r.channel.ID, err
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
