package command

import (
	"context"
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/memory"
)

// parseSummary reads the arguments of /summary. It leaves the phrase after
// "since" unread, and empty if there is none.
func parseSummary(arguments string) (detail memory.Detail, since string, err error) {
	detail = memory.DetailNormal
	if rest, ok := cutWords(arguments, "brief"); ok {
		detail, arguments = memory.DetailBrief, rest
	} else if rest, ok := cutWords(arguments, "full"); ok {
		detail, arguments = memory.DetailFull, rest
	}
	since, err = cutSince(arguments)
	return detail, since, err
}

// cutSince returns the phrase after "since", in arguments that have that or nothing.
func cutSince(arguments string) (phrase string, err error) {
	if phrase, _ = cutWords(arguments, "since"); arguments != "" && phrase == "" {
		err = errUsage
	}
	return phrase, err
}

func summarize(ctx context.Context, r *request) (result, error) {
	detail, phrase, err := parseSummary(r.arguments)
	if err != nil {
		return result{}, err
	}
	// This is "what did I miss?". Nobody misses anything in their own DM, so there it is about everywhere else.
	if detail == memory.DetailNormal && strings.EqualFold(phrase, "me") {
		if isOwn, err := r.isOwnDM(ctx, r.channel); err != nil {
			return result{}, err
		} else if isOwn {
			if err := r.authorizePerson(ctx); err != nil {
				return result{}, err
			}
			return r.newsSince(ctx, "")
		}
	}
	since, err := r.since(phrase)
	if err != nil {
		return result{}, err
	}
	overview, err := r.cfg.Memory.Overview(r.Conversation, detail, since)
	return result{markdown: view.Overview(overview), unshareable: len(overview.Entries)+len(overview.Elsewhere)+len(overview.Recaps) == 0}, err
}

// since returns the zero time for no phrase, and for "me" from someone who has
// not spoken yet, since they have missed everything.
func (r *request) since(phrase string) (time.Time, error) {
	switch strings.ToLower(phrase) {
	case "":
		return time.Time{}, nil
	case "me":
		return r.cfg.Store.LastSpoke(r.Conversation.Channel, r.User.ID)
	}
	return parseSince(phrase, time.Now().In(r.cfg.Location))
}

func parseSince(phrase string, now time.Time) (time.Time, error) {
	since, err := when.Since(phrase, now)
	if err != nil {
		return since, refusal("I cannot tell when that was. After `since`, try `yesterday`, `3d`, `monday`, `2026-03-01` or `me`.")
	}
	return since, nil
}
