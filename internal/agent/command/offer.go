package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// This file turns the commands that a model proposes into an offer: a description that code
// writes, and a button for the asker. Nothing runs until they press it, and then only what
// was described, with their own rights.

const (
	// accept and decline are the verbs of an offer's buttons. Their number is when it was made, in Unix microseconds.
	accept  verb = "accept"
	decline verb = "decline"

	// offerLife is how long an offer can be accepted.
	offerLife = time.Hour
	// mostOffered is how many commands one offer may hold.
	mostOffered = 5
)

// Offerable lists the commands that a model may propose.
func (rn *Runner) Offerable() string {
	var names []string
	for _, c := range rn.commands {
		if c.describe != nil {
			names = append(names, rn.cfg.Names.spell(c.name))
		}
	}
	return strings.Join(names, ", ")
}

// Offer returns what to add to the answer to a message, for the commands that it
// proposes. It changes nothing that people see.
func (rn *Runner) Offer(ctx context.Context, question chat.Message, answer memory.Answer) (chat.Reply, error) {
	proposed := answer.Offers
	stored := storage.Offer{Question: question.ID, Conversation: question.Conversation, Made: time.Now(), Basis: answer.Basis()}
	var described []offer
	var refusals []string
	for _, text := range proposed[:min(len(proposed), mostOffered)] {
		text, _ = rn.cfg.Names.Parse(chat.Message{Text: text, Addressed: true})
		r := rn.newRequest(Caller{Conversation: question.Conversation, User: question.Author}, text)
		r.public = true
		switch one, err := r.describe(ctx); {
		case err != nil:
			refusals = append(refusals, r.explain(ctx, err).Markdown)
		case !slices.Contains(described, one):
			described, stored.Commands = append(described, one), append(stored.Commands, one.command)
		}
	}
	if len(proposed) > mostOffered {
		refusals = append(refusals, fmt.Sprintf("I can offer %d things at a time. Please ask again for the rest.", mostOffered))
	}
	reply := chat.Reply{Markdown: strings.Join(slices.Compact(refusals), "\n\n")}
	if len(described) == 0 {
		return reply, nil
	}
	err := rn.cfg.Store.UpdateAgenda(question.Conversation.Channel.Platform, question.Author.ID, func(agenda *storage.Agenda) {
		agenda.Offers = append(agenda.Offers, stored)
	})
	label, list := described[0].label, ""
	if len(described) > 1 {
		label = fmt.Sprintf("Do these %d things", len(described))
	}
	for _, one := range described {
		list += "- " + one.markdown + "\n"
	}
	reply.Markdown = strings.TrimSpace(reply.Markdown + "\n\n**Shall I?**\n\n" + rn.cfg.Names.Rename(list))
	reply.Buttons = []chat.Button{
		{Label: label, Action: action{verb: accept, number: stored.Made.UnixMicro(), user: question.Author.ID}.String()},
		{Label: "No", Action: action{verb: decline, number: stored.Made.UnixMicro(), user: question.Author.ID}.String()},
	}
	return reply, err
}

// describe says what the command would do, and fails as running it would.
func (r *request) describe(ctx context.Context) (offer, error) {
	if r.command.describe == nil {
		return offer{}, refusal("That is not something that I do on request. `/memory help` lists the commands that you can type.")
	}
	if err := r.authorize(ctx); err != nil {
		return offer{}, err
	}
	return r.command.describe(ctx, r)
}

// buttonRemover is a [chat.Responder] that can take the buttons off the public message
// on which one was pressed.
type buttonRemover interface {
	RemoveButtons(context.Context) error
}

// settleOffer runs or drops the caller's offer. It is removed last, so that after a kill
// the button still works, and finishes what the first press began.
func (rn *Runner) settleOffer(ctx context.Context, c Caller, a action) error {
	platform := c.Conversation.Channel.Platform
	isPressed := func(o storage.Offer) bool { return o.Made.UnixMicro() == a.number }
	agenda, err := rn.cfg.Store.Agenda(platform, c.User.ID)
	if err != nil {
		return c.Responder.Respond(ctx, rn.newRequest(c, "").explain(ctx, err))
	}
	replies := []string{"Nothing has changed."}
	switch at := slices.IndexFunc(agenda.Offers, isPressed); {
	case at < 0 || rn.isExpired(agenda.Offers[at]):
		replies = []string{"That offer has been used, or has expired. Please ask again if you need to."}
	case a.verb == accept:
		if err := rn.markTried(c, isPressed); err != nil {
			return c.Responder.Respond(ctx, rn.newRequest(c, "").explain(ctx, err))
		}
		replies = rn.runOffer(ctx, c, agenda.Offers[at])
	}
	if errors.Is(ctx.Err(), context.Canceled) { // A shutdown may have cut it short.
		return ctx.Err()
	}
	err = rn.dropOffer(platform, c.User.ID, a.number)
	err = errors.Join(err, c.Responder.Respond(ctx, chat.Reply{Markdown: strings.Join(replies, "\n\n")}))
	if remover, ok := c.Responder.(buttonRemover); ok {
		worker.Warn(ctx, rn.cfg.Log, "an offer's buttons could not be removed", remover.RemoveButtons(ctx), "conversation", c.Conversation)
	}
	return err
}

// markTried stores when the caller first accepted an offer.
func (rn *Runner) markTried(c Caller, isPressed func(storage.Offer) bool) error {
	return rn.cfg.Store.UpdateAgenda(c.Conversation.Channel.Platform, c.User.ID, func(agenda *storage.Agenda) {
		if at := slices.IndexFunc(agenda.Offers, isPressed); at >= 0 && agenda.Offers[at].Tried.IsZero() {
			agenda.Offers[at].Tried = time.Now()
		}
	})
}

// runOffer returns what to tell the caller. Each conversation gets one announcement of all
// that has changed in it.
func (rn *Runner) runOffer(ctx context.Context, c Caller, accepted storage.Offer) (replies []string) {
	c.Conversation = accepted.Conversation
	newRequest := func(text string) *request {
		r := rn.newRequest(c, text)
		r.attempt = attempt{
			key: fmt.Sprintf("offer %s %d", c.User.ID, accepted.Made.UnixMicro()), triedSince: accepted.Tried, isRerun: !accepted.Tried.IsZero(),
		}
		return r
	}
	announcements := map[chat.ConversationID][]string{}
	for _, text := range accepted.Commands {
		r := newRequest(text)
		r.origin, r.holdsPosts = accepted.Question, true
		if reply := r.reply(ctx, 0); len(r.held) == 0 {
			replies = append(replies, reply.Markdown)
		}
		for _, post := range r.held {
			announcements[post.Conversation] = append(announcements[post.Conversation], post.Reply.Markdown)
		}
	}
	if len(announcements) == 0 {
		return replies
	}
	receipt := "Done."
	for in, lines := range announcements {
		if !newRequest(accepted.Commands[0]).post(ctx, chat.Post{Conversation: in}, strings.Join(lines, "\n\n")) {
			receipt = "Done, but I could not announce it."
		}
	}
	if len(replies) > 0 {
		receipt = strings.Replace(receipt, "Done", "The rest is done", 1)
	}
	return append(replies, receipt)
}

// isExpired reports whether an offer is too old, or may repeat text that has been deleted or edited.
func (rn *Runner) isExpired(o storage.Offer) bool {
	isWhole, _ := rn.cfg.Store.HasAll(o.Basis) // in doubt, it is not
	return !isWhole || time.Since(o.Made).Abs() > offerLife
}

// DropExpiredOffers removes a platform's offers that can no longer be accepted, with their text.
func (rn *Runner) DropExpiredOffers(platform chat.Platform) error {
	agendas, err := rn.cfg.Store.Agendas(platform)
	for _, agenda := range agendas {
		for _, o := range agenda.Offers {
			if rn.isExpired(o) {
				err = errors.Join(err, rn.dropOffer(platform, agenda.User, o.Made.UnixMicro()))
			}
		}
	}
	return err
}

// dropOffer takes the time at which the offer was made, as its buttons have it.
func (rn *Runner) dropOffer(platform chat.Platform, user chat.UserID, made int64) error {
	return rn.cfg.Store.UpdateAgenda(platform, user, func(agenda *storage.Agenda) {
		agenda.Offers = slices.DeleteFunc(agenda.Offers, func(o storage.Offer) bool { return o.Made.UnixMicro() == made })
	})
}
