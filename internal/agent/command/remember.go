package command

import (
	"context"

	"github.com/lorebot/lorebot/internal/feature/view"
)

func remember(ctx context.Context, r *request) (result, error) {
	if r.arguments == "" {
		return result{}, errUsage
	}
	entry, err := r.cfg.Memory.Remember(r.Conversation, r.User, r.arguments)
	if r.isCallersDM(ctx, r.channel.ID) {
		return result{markdown: "Noted, for this DM:\n\n" + view.Entry(entry)}, err
	}
	return announcement(r.who() + " added an entry:\n\n" + view.Entry(entry)), err
}

func describeRemember(ctx context.Context, r *request) (offer, error) {
	if r.arguments == "" {
		return offer{}, errUsage
	}
	text := r.anchored(r.arguments)
	draft, err := r.cfg.Memory.Draft(r.Conversation, r.User, text)
	what := draft.Kind.String()
	if draft.Preference { // which every later answer follows
		what = "instruction on how I answer"
	}
	where := " to my notes, and say so here: "
	if r.isCallersDM(ctx, r.channel.ID) {
		where = " to my notes of this DM: "
	}
	return offer{
		label:    "Remember it",
		markdown: "Add this " + what + where + view.Draft(draft),
		command:  r.command.name + " " + text,
	}, err
}
