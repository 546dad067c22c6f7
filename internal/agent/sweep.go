package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/storage"
)

// longestPostponement is how long missed mentions wait for a slow catch-up to bring their context.
const longestPostponement = time.Minute

// Postpone implements [history.Inbox].
func (in *inbox) Postpone(channels ...chat.ChannelID) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, channel := range channels {
		in.postponed[channel] = time.Now()
	}
}

// Resume implements [history.Inbox].
func (in *inbox) Resume(ctx context.Context, channel chat.ChannelID) {
	in.mu.Lock()
	delete(in.postponed, channel)
	in.mu.Unlock()
	in.Sweep(ctx)
}

// isPostponed reports whether a channel's asks are waiting for its catch-up.
func (in *inbox) isPostponed(channel chat.ChannelID) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.isPostponedLocked(channel)
}

func (in *inbox) isPostponedLocked(channel chat.ChannelID) bool {
	return time.Since(in.postponed[channel]) < longestPostponement
}

// Sweep queues the open asks that are in no queue: those that catching up found,
// those of an earlier process, and those whose answer could not be posted.
func (in *inbox) Sweep(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	asks, err := in.store.Asks()
	if err != nil {
		worker.Warn(ctx, in.log, "the mentions that await an answer could not be read", err, "platform", in.platform)
		return
	}
	for ref, left := range in.leftover {
		if !containsAsk(asks, ref) && left.Command.ID == "" { // a command makes no early post
			in.retractLeftover(ctx, left, withdrawn)
		}
	}
	maps.DeleteFunc(in.charged, func(ref chat.MessageRef, _ bool) bool { return !containsAsk(asks, ref) })
	for _, open := range asks {
		channel := open.Message.Channel
		if channel.Platform != in.platform || in.queued[open.Message] != nil || in.isPostponedLocked(channel) {
			continue
		}
		left, isLeftover := in.leftover[open.Message]
		switch message, failure := in.store.Message(open.Message); {
		case open.Command.ID != "":
			delete(in.leftover, open.Message)
			in.dispatch(ctx, ask{message: open.Command, answerIn: open.AnswerIn, tried: true, rerun: isLeftover})
		case failure == nil:
			delete(in.leftover, open.Message)
			in.dispatch(ctx, ask{message: message.Message, answerIn: open.AnswerIn, tried: true, promised: isLeftover})
		case errors.Is(failure, storage.ErrNotFound): // asked during a pause, so its text was not kept
			err = errors.Join(err, in.store.CloseAsk(open.Message))
			if isLeftover {
				in.retractLeftover(ctx, left, tooLate)
			}
		default:
			err = errors.Join(err, failure)
		}
	}
	worker.Warn(ctx, in.log, "a mention that awaits an answer could not be read", err, "platform", in.platform)
}

// leftover is an ask that an earlier process left open.
type leftover struct {
	storage.Ask
	// isFollowUp is noted at the start, since the message may be deleted later.
	isFollowUp bool
	// place is its place among the asks, which are oldest first.
	place int
}

// loadLeftovers notes the asks that an earlier process left open. Each probably has a
// placeholder in the chat, which must be replaced even if no answer is to come. It is
// called before any other method.
func (in *inbox) loadLeftovers() error {
	asks, err := in.store.Asks()
	for place, open := range asks {
		if open.Message.Channel.Platform != in.platform {
			continue
		}
		message, err := in.store.Message(open.Message)
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return err
		}
		in.leftover[open.Message] = leftover{Ask: open, isFollowUp: err == nil && !message.Addressed, place: place}
	}
	return err
}

// resumeCommands queues the commands that an earlier process left open, once events show
// that the platform is connected. They do not wait for a catch-up: one that ran after a
// newer command could undo it. The caller holds in.mu.
func (in *inbox) resumeCommands(ctx context.Context, events []chat.Event) {
	if !slices.ContainsFunc(events, func(event chat.Event) bool { _, ok := event.(chat.Connected); return ok }) {
		return
	}
	for _, left := range slices.SortedFunc(maps.Values(in.leftover), func(a, b leftover) int { return a.place - b.place }) {
		if left.Command.ID != "" {
			delete(in.leftover, left.Message)
			in.dispatch(ctx, ask{message: left.Command, answerIn: left.AnswerIn, tried: true, rerun: true})
		}
	}
}

// retractLeftover queues a post that says why a leftover ask, whose text is gone, gets
// no answer. The caller holds in.mu.
func (in *inbox) retractLeftover(ctx context.Context, left leftover, why string) {
	delete(in.leftover, left.Message)
	message := chat.Message{Conversation: left.Message.Channel.Main(), ID: left.Message.ID, Time: left.Time, Addressed: !left.isFollowUp}
	in.tasks.add(ctx, left.AnswerIn, func(ctx context.Context) error {
		return in.answerer.retract(ctx, ask{message: message, answerIn: left.AnswerIn, tried: true}, why)
	})
}
