package command

import (
	"context"
	"errors"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

func setWatch(_ context.Context, r *request) (result, error) {
	on := strings.EqualFold(r.arguments, "on")
	switch {
	case !on && !strings.EqualFold(r.arguments, "off"):
		return result{}, errUsage
	case on && r.inTerminal():
		return result{}, errNeedsPlatform
	case on && !r.cfg.Memory.HasModel():
		return result{}, refusal("The watch needs a model to judge proposals, and I have none. Whoever runs me can set `model.name`.")
	}
	var was bool
	err := r.cfg.Store.UpdateRoutine(r.channel.ID, func(routine *storage.Routine) { was, routine.Watching = routine.Watching, on })
	text := r.who() + " turned the decision watch off."
	switch {
	case was == on && !r.isRerun():
		return result{markdown: "The decision watch is " + strings.ToLower(r.arguments) + " already."}, err
	case on:
		text = r.who() + " turned the decision watch on. When a proposal here goes against a standing decision or constraint," +
			" I will say so, once. `/memory watch off` stops it."
	}
	return result{markdown: text, announce: true, channelWide: true}, err
}

// overrule is the verb of the watch's button, which anyone in the channel may
// press. Its command is the entry's id and the proposal's.
const overrule verb = "changed"

// OverruleButton returns the button of a decision watch's reminder, which records
// that a proposal has replaced an entry.
func OverruleButton(entry string, proposal chat.MessageID) chat.Button {
	return chat.Button{Label: "It has changed", Action: action{verb: overrule, command: entry + " " + string(proposal)}.String()}
}

func (rn *Runner) overrule(ctx context.Context, c Caller, a action) chat.Reply {
	r := &request{cfg: rn.cfg, commands: rn.commands, Caller: c, arguments: a.command}
	r.command = command{name: string(overrule), arguments: "ID MESSAGE", run: recordChange, changes: true}
	return r.reply(ctx, 0)
}

func recordChange(_ context.Context, r *request) (result, error) {
	id, proposal := cutWord(r.arguments)
	entry, err := r.cfg.Memory.Overrule(r.Conversation, r.User, id, chat.MessageID(proposal))
	if errors.Is(err, memory.ErrNotStanding) {
		err = refusal("That has been recorded already, or the entry has ended. `/summary` shows what stands now.")
	}
	return announcement(r.who() + " recorded a change:\n\n" + view.Entry(entry) +
		"\n\n*To word it better: `/memory correct " + entry.ID + " TEXT because REASON`.*"), err
}
