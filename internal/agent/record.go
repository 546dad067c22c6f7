package agent

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/agent/command"
	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/storage"
)

// recorder writes events to the store. It has no lock of its own: every write is made
// under that of the [inbox].
type recorder struct {
	platform chat.Platform
	store    *storage.Store
	access   *access.Policy
	names    command.Names
	observer Observer
	log      *slog.Logger
	dropped  *dropLog
	early    earlyReactions
	// grew is told of each conversation that has new messages. It must not block.
	grew func(context.Context, chat.ConversationID)
	// attached is told when files may have been queued. It must not block either.
	attached func()
}

// record stores what the access rules admit, and returns the asks that are new.
func (r *recorder) record(ctx context.Context, events []chat.Event, from origin) ([]ask, error) {
	if err := token.RevokePasted(r.store, r.log, events); err != nil { // also where nothing is recorded
		return nil, err
	}
	filter := r.access.NewFilter()
	var admitted []chat.Event
	var commands []chat.MessagePosted
	for _, offered := range events {
		event, err := filter.Admit(offered)
		if err != nil {
			return nil, err
		}
		if event == nil {
			r.dropped.note(offered, Excluded)
			continue
		}
		posted, _ := event.(chat.MessagePosted)
		_, isCommand := r.names.Parse(posted.Message)
		if isCommand && posted.AnswerIn != (chat.ConversationID{}) {
			commands = append(commands, posted)
		} else if !isCommand || !posted.Message.Edited.IsZero() {
			// A command that will not run is not logged as a message either. An edit has to be
			// recorded, since it may overwrite text that is in the log.
			admitted = append(admitted, event)
		}
	}
	asks, err := r.recordEvents(ctx, admitted, from)
	if err != nil {
		return asks, err
	}
	commanded, err := r.recordCommands(ctx, commands, from)
	return append(asks, commanded...), err
}

// recordEvents stores events in one transaction, and returns the asks that are new.
func (r *recorder) recordEvents(ctx context.Context, admitted []chat.Event, from origin) ([]ask, error) {
	if len(admitted) == 0 {
		return nil, nil
	}
	outcomes, err := r.store.Record(storage.Live, admitted)
	if err != nil {
		return nil, err
	}
	err = errors.Join(r.unlogEditedCommands(admitted, outcomes), r.recordEarlyReactions(admitted, outcomes))

	var asks []ask
	var grew []chat.ConversationID
	for i, outcome := range outcomes {
		posted, isMessage := admitted[i].(chat.MessagePosted)
		if posted.AnswerIn != (chat.ConversationID{}) && (outcome == storage.Stored || outcome == storage.Paused) {
			asks = append(asks, ask{message: posted.Message, answerIn: posted.AnswerIn, unlogged: outcome == storage.Paused})
		}
		// History goes on showing what was erased here, and reading it again loses nothing.
		if reason, dropped := dropReasons[outcome]; dropped && (from == live || reason != Erased) {
			r.dropped.note(admitted[i], reason)
		}
		if details := posted.Message.Details; details != nil && len(details.Files) > 0 {
			r.attached()
		}
		if isMessage && outcome == storage.Stored {
			grew = append(grew, posted.Message.Conversation)
		}
	}
	if len(grew) > 0 {
		r.observer.Recorded(r.platform, len(grew))
	}
	for _, conversation := range slices.Compact(grew) {
		r.grew(ctx, conversation)
	}
	return asks, err
}

// recordCommands stores an ask for each command that is new, so that it is run
// even if this process is killed first.
func (r *recorder) recordCommands(ctx context.Context, commands []chat.MessagePosted, from origin) (asks []ask, err error) {
	for _, command := range commands {
		isNew, err := r.store.RecordCommand(command)
		if isNew {
			asks = append(asks, ask{message: command.Message, answerIn: command.AnswerIn})
		} else if command.AnswerIn = (chat.ConversationID{}); err == nil && !command.Message.Edited.IsZero() {
			_, err = r.recordEvents(ctx, []chat.Event{command}, from) // it may be an edit of a question
		}
		if err != nil {
			return asks, err
		}
	}
	return asks, nil
}

// unlogEditedCommands deletes the messages that edits have made commands of. Those
// edits had to be recorded, since they may overwrite text that is in the log.
func (r *recorder) unlogEditedCommands(events []chat.Event, outcomes []storage.Outcome) error {
	var deletions []chat.Event
	for i, event := range events {
		posted, _ := event.(chat.MessagePosted)
		if _, isCommand := r.names.Parse(posted.Message); isCommand && (outcomes[i] == storage.Updated || outcomes[i] == storage.Stored) {
			deletions = append(deletions, chat.MessageDeleted{Message: posted.Message.Ref()})
		}
	}
	if len(deletions) == 0 {
		return nil
	}
	_, err := r.store.Record(storage.Live, deletions)
	return err
}
