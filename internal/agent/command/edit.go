package command

import (
	"context"
	"errors"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// This file runs the commands that change one entry, wherever it lives. The change is announced
// there, with nothing of the conversation that the command came from. In turn, that
// conversation is told nothing of an entry that may not be shown in it.

// edit is a command's change to an entry, and the words for it.
type edit struct {
	memory.Edit
	// will and did are Markdown, and label is plain. Each has entryMark where the entry is
	// named, as in "Mark § as done" and "marked § as done".
	label, will, did string
	// rest is what follows the id in a command that means the same at any time.
	rest string
}

const entryMark = "§"

const errNoEntryToChange refusal = "I have no entry with that id that you can change from here. `/memory tasks` and `/summary full` show the ids."

// withEntry puts an entry's name into one of an edit's phrases. People's text comes only after the mark.
func withEntry(phrase, entry string) string { return strings.Replace(phrase, entryMark, entry, 1) }

// editReader reads what follows the id in a command's arguments.
type editReader func(ctx context.Context, r *request, rest string) (edit, error)

// edited is an entry after an edit, or as it would be.
type edited struct {
	edit
	entry memory.Entry
	in    chat.ConversationID
	// hidden is set if the reply has readers who may not see the entry.
	hidden bool
}

// name is the entry as the reply may name it.
func (e edited) name() string {
	if e.hidden || e.Act == storage.Corrected { // whose phrases have the new text
		return "`" + e.entry.ID + "`"
	}
	return view.Mention(e.entry)
}

// place is the entry's conversation as the reply may name it.
func (e edited) place(here chat.ConversationID) string {
	channel := "#" + markdown.Escape(e.entry.Source.Channel)
	switch {
	case e.in == here:
		return "here"
	case e.hidden || e.entry.Source.Channel == "":
		return "where it was noted"
	case e.in.IsThread():
		return "in its thread in " + channel
	}
	return "in " + channel
}

// run makes the edit and announces it.
func (read editReader) run(ctx context.Context, r *request) (result, error) {
	e, err := r.edit(ctx, read, false)
	if err != nil {
		return result{}, err
	}
	news := r.who() + " " + withEntry(e.did, view.Mention(e.entry)) + "."
	if e.Act == storage.Corrected { // whose reason and date may have changed too
		news = r.who() + " corrected an entry:\n\n" + view.Entry(e.entry)
	}
	if r.inTerminal() || r.public && e.in == r.Conversation { // the reply is the announcement
		return announcement(news), nil
	}
	receipt := "You " + withEntry(e.did, e.name())
	switch {
	case r.isCallersDM(ctx, e.in.Channel):
		return result{markdown: receipt + "."}, nil
	case !r.announceIn(ctx, e.in, news):
		return result{markdown: receipt + ", but I could not say so " + e.place(r.Conversation) + ".", unannounced: true}, nil
	case e.in == r.Conversation:
		return result{markdown: toldConversation}, nil
	}
	return result{markdown: receipt + ", and I have said so " + e.place(r.Conversation) + "."}, nil
}

// describe says what run would do.
func (read editReader) describe(ctx context.Context, r *request) (offer, error) {
	e, err := r.edit(ctx, read, true)
	if e.hidden { // The model cannot have seen it, and no offer could say which entry it is.
		err = errNoEntryToChange
	}
	if err != nil {
		return offer{}, err
	}
	sentence := withEntry(e.will, e.name())
	if e.Act == storage.Corrected { // The old text shows that it is the right entry.
		before, err := r.entryBefore(ctx, e)
		if err != nil {
			return offer{}, err
		}
		sentence = withEntry(e.will, view.Mention(before))
	}
	if !r.isCallersDM(ctx, e.in.Channel) {
		sentence += ", and say so " + e.place(r.Conversation)
	}
	return offer{
		label: withEntry(e.label, e.entry.ID), markdown: sentence + ".",
		command: strings.TrimSpace(r.command.name + " " + e.entry.ID + " " + e.rest),
	}, nil
}

// entryBefore returns the entry of a dry run as it still is.
func (r *request) entryBefore(ctx context.Context, e edited) (memory.Entry, error) {
	scope, err := r.editScope(ctx)
	if err != nil {
		return memory.Entry{}, err
	}
	explanation, err := r.cfg.Memory.Why(scope, e.entry.ID)
	return explanation.Entry, err
}

// edit reads the request's arguments, and changes the entry unless it is a dry run.
func (r *request) edit(ctx context.Context, read editReader, dryRun bool) (e edited, err error) {
	id, rest := cutWord(r.arguments)
	if id == "" {
		return e, errUsage
	}
	if e.edit, err = read(ctx, r, rest); err != nil {
		return e, err
	}
	e.Entry, e.By, e.DryRun = id, r.User, dryRun
	scope, err := r.editScope(ctx)
	if err != nil {
		return e, err
	}
	shown, err := r.shownPart(ctx, scope)
	if err != nil {
		return e, err
	}
	e.entry, e.in, err = r.cfg.Memory.Edit(scope, e.Edit)
	e.hidden = !shown.Contains(e.in.Channel)
	switch {
	case errors.Is(err, memory.ErrNoEntry):
		return e, errNoEntryToChange
	case errors.Is(err, memory.ErrUnchanged) && r.isRerun() && r.madeLastChange(e):
		return e, nil
	case errors.Is(err, memory.ErrUnchanged), errors.Is(err, memory.ErrNotTask), errors.Is(err, memory.ErrNotStanding):
		return e, e.refusal(err)
	}
	return e, err
}

// madeLastChange reports whether an entry's latest change may be that of an earlier run of this command.
func (r *request) madeLastChange(e edited) bool {
	last := e.entry.CorrectedBy
	if changes := e.entry.Changes; e.Act != storage.Corrected && len(changes) > 0 {
		last = &changes[len(changes)-1].Source
	}
	return last != nil && last.Message == "" && last.Author == displayName(r.User)
}

// refusal says why memory did not make the edit.
func (e edited) refusal(err error) refusal {
	id := "`" + e.entry.ID + "`"
	switch {
	case e.hidden:
		return "I have changed nothing, and cannot say why where others can read it. Try the slash command, or a DM."
	case errors.Is(err, memory.ErrNotTask):
		return refusal(id + " is a " + e.entry.Kind.String() + ", and only a goal or a problem can be done, assigned or due. `/memory correct " +
			e.entry.ID + " TEXT` rewords it, and `/memory forget " + e.entry.ID + "` erases it.")
	case errors.Is(err, memory.ErrNotStanding) && e.entry.Status == memory.Replaced:
		return refusal(id + " has been replaced. `/memory why " + e.entry.ID + "` shows by what.")
	case errors.Is(err, memory.ErrNotStanding):
		return refusal(id + " is not open: it is " + string(e.entry.Status) + ". `/memory reopen " + e.entry.ID + "` opens it again.")
	case e.Act == storage.Resolved:
		return refusal(id + " is done already.")
	case e.Act == storage.Reopened:
		return refusal(id + " has not ended, so there is nothing to reopen.")
	}
	return refusal(id + " says so already.")
}

// announceIn posts in a conversation, and reports whether it could.
func (r *request) announceIn(ctx context.Context, in chat.ConversationID, markdown string) bool {
	if in == r.Conversation {
		return r.post(ctx, r.here(), markdown)
	}
	return r.post(ctx, chat.Post{Conversation: in}, markdown)
}
