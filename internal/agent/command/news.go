package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/brief"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/feature/news"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/internal/text/markdown"
)

// Unless it is told since when, /summary all goes back usualDays. For someone who has
// been silent for longer it goes back to when they last spoke, by longestDays at most.
const usualDays, longestDays = 7, 30

const errBriefRefused refusal = "I could not send you a DM, so your brief is not on. Allow DMs from me, and try again."

func (r *request) newsReader() news.Reader {
	return news.Reader{Memory: r.cfg.Memory, Store: r.cfg.Store}
}

func summarizeAll(ctx context.Context, r *request) (result, error) {
	phrase, err := cutSince(r.arguments)
	if err != nil {
		return result{}, err
	}
	return r.newsSince(ctx, phrase)
}

// newsSince shows what has changed in all that the caller can read. The phrase may be empty.
func (r *request) newsSince(ctx context.Context, phrase string) (result, error) {
	now := time.Now().In(r.zone())
	alone, err := r.isAlone(ctx)
	if err != nil {
		return result{}, err
	}
	since, err := r.startOfNews(phrase, now, alone)
	if err != nil {
		return result{}, err
	}
	scope, err := r.personalScope(ctx)
	if err != nil {
		return result{}, err
	}
	found, err := r.newsReader().Summary(scope, r.User, since, now)
	if err != nil {
		return result{}, err
	}
	text := found.Markdown()
	if !alone {
		text = "*Only what everyone here may see. The slash command `/summary all` shows you the rest.*\n\n" + text
	}
	return result{markdown: text}, nil
}

func (r *request) startOfNews(phrase string, now time.Time, alone bool) (time.Time, error) {
	isMe := strings.EqualFold(phrase, "me")
	if phrase != "" && !isMe {
		return parseSince(phrase, now)
	}
	// Whole days, so that the pages of one summary agree.
	daysAgo := func(days int) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()-days, 0, 0, 0, 0, now.Location())
	}
	spoke, err := r.cfg.Store.LastSpokeAnywhere(r.Conversation.Channel.Platform, r.User.ID)
	if !alone { // The reply names the time, which others must not learn of a private message.
		spoke, err = r.cfg.Store.LastSpoke(r.Conversation.Channel, r.User.ID)
	}
	if spoke.IsZero() || !isMe && spoke.After(daysAgo(usualDays)) {
		return daysAgo(usualDays), err
	}
	return worker.Later(spoke, daysAgo(longestDays)).In(now.Location()), err
}

func setBrief(ctx context.Context, r *request) (result, error) {
	if r.inTerminal() {
		return result{}, errNoPeople
	}
	platform := r.cfg.People.Name
	if strings.EqualFold(r.arguments, "off") {
		wasOn, err := brief.Disable(r.cfg.Store, platform, r.User.ID)
		if !wasOn && !r.isRerun() {
			return result{markdown: "Your brief is off already."}, err
		}
		return result{markdown: "Your brief is off."}, err
	}
	wanted, err := parseSchedule(r.arguments)
	if err != nil {
		return result{}, err
	}
	if err := r.tryBriefDM(ctx); errors.Is(err, person.ErrNoDM) {
		return result{}, errNoDM
	} else if errors.Is(err, chat.ErrNoAccess) {
		return result{}, errBriefRefused
	} else if err != nil {
		return result{}, err
	}
	first, err := brief.Enable(r.cfg.Store, platform, r.account, wanted)
	return result{markdown: fmt.Sprintf("Your brief comes by DM %s, from %s, unless nothing is new. `/memory brief off` stops it.",
		howOften(wanted), view.Moment(first))}, err
}

func describeBrief(_ context.Context, r *request) (offer, error) {
	if strings.EqualFold(r.arguments, "off") {
		return offer{label: "Stop my brief", markdown: "Stop your brief.", command: r.command.name + " off"}, nil
	}
	wanted, err := parseSchedule(r.arguments)
	return offer{
		label: "Set my brief",
		markdown: fmt.Sprintf("Send you a brief by DM %s at %02d:%02d (%s).",
			howOften(wanted), wanted.Hour, wanted.Minute, markdown.Escape(cmp.Or(wanted.Zone, r.zone().String()))),
		command: r.command.name + " " + r.arguments,
	}, err
}

// tryBriefDM writes to a person who has no brief yet, since only a post shows whether they take DMs.
func (r *request) tryBriefDM(ctx context.Context) error {
	dm, err := r.cfg.People.DM(ctx, r.User.ID)
	if err != nil || dm.Channel == r.channel.ID {
		return err
	}
	agenda, err := r.cfg.Store.Agenda(r.cfg.People.Name, r.User.ID)
	if err != nil || !agenda.Brief.Next.IsZero() {
		return err
	}
	post := chat.Post{Conversation: dm, Reply: chat.Reply{Markdown: "Your brief will come here: questions that await you, your tasks that are due, and what has changed."}}
	return r.cfg.Adapter.Post(ctx, r.attempt.once("brief", post))
}
