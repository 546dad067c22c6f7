package agent

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/agent/command"
	"github.com/lorebot/lorebot/internal/agent/followup"
	"github.com/lorebot/lorebot/internal/agent/history"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// What a draft says when it cannot become an answer.
const (
	cannotAnswer = "Sorry, something went wrong, and I could not answer that."
	interrupted  = "I am restarting, and will answer this if I am back soon."
	withdrawn    = "The question was deleted."
	tooLate      = "Sorry, I did not get to this. Please ask again."
)

// mayNotPost is said privately, where the platform refuses an answer.
const mayNotPost = "I may not post here: the channel may be read-only, or the thread locked. Please ask me somewhere else, or in a DM."

// answerer gives an ask whose turn has come its one post. It has no state that changes.
type answerer struct {
	platform     chat.Platform
	adapter      Adapter
	store        *storage.Store
	memory       *memory.Memory
	access       *access.Policy
	catchUp      history.Limits
	limit        *rateLimit
	followUps    followup.Detector
	commands     *command.Runner
	observer     Observer
	log          *slog.Logger
	confirm      func(context.Context, chat.ChannelID)
	instructions func(chat.ChannelID) string
	// prepareFiles waits briefly for the files that a question is about, and returns its images.
	prepareFiles func(context.Context, chat.Message) []chat.AttachedImage
	// watch is given each follow-up that got no answer, and so was ordinary talk.
	watch func(chat.Message)
}

// answer gives an ask its answer. If that cannot be posted, the ask stays open.
func (an *answerer) answer(ctx context.Context, a ask) {
	outcome, err := an.tryAnswer(ctx, a)
	if errors.Is(err, chat.ErrNoAccess) {
		err = errors.Join(err, an.store.CloseAsk(a.message.Ref()), an.explainRefusal(ctx, a))
	}
	worker.Warn(ctx, an.log, "a mention was not answered", err, "conversation", a.message.Conversation, "message", a.message.ID)
	if a.isFollowUp() && (outcome == Silent || outcome == Dropped || outcome == Declined) {
		an.watch(a.message)
	}
	if err == nil || ctx.Err() == nil {
		an.observer.Replied(an.platform, outcome, time.Since(a.message.Time))
	}
}

// explainRefusal tells whoever mentioned Lorebot, privately, that it may not post there.
func (an *answerer) explainRefusal(ctx context.Context, a ask) error {
	whisperer, ok := an.adapter.(Whisperer)
	if !ok || a.isFollowUp() {
		return nil
	}
	return whisperer.Whisper(a.message.Conversation, a.message.Author.ID).Respond(ctx, chat.Reply{Markdown: mayNotPost})
}

func (an *answerer) tryAnswer(ctx context.Context, a ask) (Outcome, error) {
	switch wanted, err := an.wanted(a); {
	case err != nil:
		return Failed, err
	case !wanted:
		return Dropped, an.drop(ctx, a)
	case a.isFollowUp() && !an.limit.hasRoom(a.message.Author.ID, a.message.Time):
		return Declined, an.drop(ctx, a)
	}
	question, err := an.question(a)
	if err != nil {
		return Failed, err
	}
	reply := &answerPost{adapter: an.adapter, ask: a}
	if !a.isFollowUp() {
		if err := worker.Retry(ctx, func() error { return reply.begin(ctx) }); err != nil {
			return Failed, err
		}
	}
	// A shutdown waits a little for posts, so that no draft is left half written.
	ending, stop := worker.WithGrace(ctx)
	defer stop()

	question.Images = an.prepareFiles(ctx, a.message)
	an.confirm(ctx, a.message.Conversation.Channel)
	progress := newProgress(ending, reply)
	question.Progress, question.LookingUp = progress.showAnswer, progress.showActivity
	answer, failure := an.memory.Answer(ctx, question)
	progress.wait()

	// Without the model's judgement, only a plain question is known to want a reply.
	unwanted := answer.Silent || a.isFollowUp() && (failure != nil || answer.Quoted) && !followup.Asks(question.Text)
	switch open, err := a.isOpen(an.store); {
	case err == nil && !open:
		return Dropped, reply.retract(ending, withdrawn)
	case failure != nil && ctx.Err() != nil:
		if reply.draft != nil {
			_, err = reply.finish(ending, interrupted)
		}
		return Failed, errors.Join(failure, err)
	case unwanted:
		if err = reply.retract(ending, ""); err == nil {
			err = an.store.CloseAsk(a.message.Ref())
		}
		return Silent, errors.Join(failure, err)
	case failure != nil:
		if _, err = reply.finish(ending, cannotAnswer); err == nil {
			err = an.store.CloseAsk(a.message.Ref())
		}
		return Failed, errors.Join(failure, err)
	}
	final, err := an.withOffer(ending, a.message, answer)
	if err != nil {
		return Failed, err
	}
	posted, err := reply.finish(ending, final.Markdown, final.Buttons...)
	if err != nil {
		return Failed, err
	}
	if a.isFollowUp() {
		an.limit.spend(a.message.Author.ID, a.message.Time)
	}
	switch err := an.memory.RecordAnswer(a.message.Ref(), posted, answer); {
	case err != nil:
		return Failed, err
	case answer.Quoted:
		return Quoted, nil
	}
	return Answered, nil
}

// withOffer returns an answer as it is posted, with a button for what the model proposed.
func (an *answerer) withOffer(ctx context.Context, question chat.Message, answer memory.Answer) (chat.Reply, error) {
	if len(answer.Offers) == 0 {
		return chat.Reply{Markdown: answer.Markdown}, nil
	}
	reply, err := an.commands.Offer(ctx, question, answer)
	reply.Markdown = strings.TrimSpace(answer.Markdown + "\n\n" + reply.Markdown)
	return reply, err
}

// drop closes an ask unanswered, and takes back any promise of an answer.
func (an *answerer) drop(ctx context.Context, a ask) error {
	open, err := a.isOpen(an.store)
	mayHavePost := a.promised || a.isFollowUp() && a.tried
	switch {
	case err != nil:
		return err
	case mayHavePost && open:
		err = an.retract(ctx, a, tooLate)
	case mayHavePost:
		err = an.retract(ctx, a, withdrawn)
	}
	return errors.Join(err, an.store.CloseAsk(a.message.Ref()))
}

// retract is [answerPost.retract] for a post that an earlier try made.
func (an *answerer) retract(ctx context.Context, a ask, why string) error {
	if served, err := an.access.Serves(a.message.Conversation.Channel); !served {
		return err
	}
	ending, stop := worker.WithGrace(ctx)
	defer stop()
	return (&answerPost{adapter: an.adapter, ask: a}).retract(ending, why)
}

// wanted reports whether an ask is to be answered, now that its turn has come.
// The access rules may have changed since it was stored.
func (an *answerer) wanted(a ask) (bool, error) {
	if an.catchUp.Stale(a.message.Time) {
		an.log.Warn("a mention is older than catch_up.stale_after, and gets no answer; if it is new, this machine's clock is wrong",
			"conversation", a.message.Conversation, "message", a.message.ID, "age", time.Since(a.message.Time).Round(time.Second))
		return false, nil
	}
	if !an.access.ServesUser(an.platform, a.message.Author.ID) {
		return false, nil
	}
	if served, err := an.access.Serves(a.message.Conversation.Channel); !served {
		return false, err
	}
	if a.isFollowUp() {
		if holds, err := an.followUps.Holds(a.message); !holds {
			return false, err
		}
	}
	return a.isOpen(an.store)
}

// question returns what an ask asks, as last edited.
func (an *answerer) question(a ask) (memory.Question, error) {
	m := a.message
	question := memory.Question{
		Conversation: m.Conversation,
		Asker:        m.Author,
		Text:         m.Text,
		Details:      m.Details,
		ReplyTo:      m.ReplyTo,
		Instructions: an.instructions(m.Conversation.Channel),
		Unaddressed:  a.isFollowUp(),
		Offerable:    an.commands.Offerable(),
	}
	switch logged, err := an.store.Message(m.Ref()); {
	case err == nil:
		question.Message, question.Text = m.ID, logged.Text
	case !errors.Is(err, storage.ErrNotFound):
		return question, err
	}
	return question, nil
}

// decline closes an ask unanswered, with a notice unless that is empty.
func (an *answerer) decline(ctx context.Context, a ask, notice string) error {
	if err := an.store.CloseAsk(a.message.Ref()); err != nil {
		return err
	}
	an.observer.Replied(an.platform, Declined, time.Since(a.message.Time))
	if notice == "" {
		return nil
	}
	return an.adapter.Post(ctx, a.post(notice))
}

// runCommand runs a command that was typed as a mention, and then closes its ask. After a
// kill or a shutdown in between, the next process runs it again, and finds its posts by their keys.
func (an *answerer) runCommand(ctx context.Context, a ask) error {
	wanted, err := a.isOpen(an.store)
	if !wanted {
		return err
	}
	if !an.catchUp.Stale(a.message.Time) {
		if err = an.commands.InvokeTyped(ctx, command.Typed{Message: a.message, Reply: a.post(""), Rerun: a.rerun}); errors.Is(ctx.Err(), context.Canceled) && err != nil {
			return err
		}
	}
	// A deletion closes the ask, and also covers a command that an earlier release left in the log.
	_, closing := an.store.Record(storage.Live, []chat.Event{chat.MessageDeleted{Message: a.message.Ref()}})
	return errors.Join(err, closing)
}
