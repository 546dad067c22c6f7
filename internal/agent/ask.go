package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

const (
	// longestHold is how long missed mentions wait for a slow catch-up to bring their context.
	longestHold = time.Minute
	// silentWait is how long an ask waits for its turn before it is told so.
	silentWait = 500 * time.Millisecond
)

// ask is a message that awaits its answer.
type ask struct {
	message  chat.Message
	answerIn chat.ConversationID
	// unlogged is set when it was asked during a pause, so that this is the only
	// copy of its text, and no sweep could answer it.
	unlogged bool
	// tried is set when an earlier attempt may have posted something.
	tried bool
	// promised is set when a post says that the answer is coming.
	promised bool
}

// post returns the one post that an ask gets, however often it is tried.
func (a ask) post(markdown string) chat.Post {
	post := chat.Post{
		Conversation: a.answerIn,
		ReplyTo:      a.message.ID,
		Reply:        chat.Reply{Markdown: markdown},
		Key:          "answer " + a.message.Conversation.Channel.String() + " " + string(a.message.ID),
	}
	if a.tried {
		post.TriedSince = a.message.Time
	}
	return post
}

// dispatch queues what an ask calls for. The caller holds p.mu.
func (p *platform) dispatch(ctx context.Context, a ask) {
	ref, conversation := a.message.Ref(), a.message.Conversation
	done := func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.queued, ref)
	}
	// An errand that finds its queue full leaves the ask open, for a later sweep.
	errand := func(work func(context.Context) error) bool {
		return p.errand(ctx, conversation, func(ctx context.Context) error { defer done(); return work(ctx) })
	}
	decline := func(notice string) bool {
		return errand(func(ctx context.Context) error { return p.decline(ctx, a, notice) })
	}

	var queued bool
	if text, isCommand := p.commandOf(a.message); isCommand {
		queued = errand(func(ctx context.Context) error { return p.obey(ctx, a, text) })
	} else if allowed, tell := p.charge(a); allowed {
		queued = p.queueAnswer(ctx, a, done) || decline(tooBusy)
	} else if tell {
		queued = decline(tooOften)
	} else {
		queued = decline("")
	}
	if queued {
		p.queued[ref] = true
	}
}

// queueAnswer gives an ask its place in line, and reports whether there was room.
// If its turn is slow to come, its post is made early, as a sign of life.
func (p *platform) queueAnswer(ctx context.Context, a ask, done func()) bool {
	conversation := a.message.Conversation
	var first sync.Once // the notice or the turn, which then waits for the notice
	tell := func(ctx context.Context) (err error) {
		first.Do(func() {
			var wanted bool
			if wanted, err = p.wanted(a); wanted {
				err = p.adapter.Post(ctx, a.post(inLine))
				a.tried, a.promised = true, a.promised || err == nil
			}
		})
		return err
	}
	notice := time.AfterFunc(silentWait, func() {
		if ctx.Err() == nil {
			p.errand(ctx, conversation, tell)
		}
	})
	added := p.answers.add(conversation, func() {
		defer done()
		notice.Stop()
		first.Do(func() {})
		p.answer(ctx, a)
	})
	if !added {
		notice.Stop()
	}
	return added
}

// askIfUnseen gives edits of mentions a place for their answer. The store makes
// an ask of one only if the edit is the first that it sees of the message, as when
// it overtakes the mention, or follows one that was missed.
func (p *platform) askIfUnseen(events []chat.Event) ([]chat.Event, error) {
	events = slices.Clone(events)
	for i, event := range events {
		edit, ok := event.(chat.MessagePosted)
		if !ok || edit.Message.Edited.IsZero() || !edit.Message.Addressed {
			continue
		}
		routine, err := p.store.Routine(edit.Message.Conversation.Channel)
		if err == nil && !edit.Message.Time.Before(routine.Joined) {
			edit.AnswerIn, err = p.replyIn(edit.Message)
		}
		if err != nil {
			return nil, err
		}
		events[i] = edit
	}
	return events, nil
}

// replyIn returns the conversation in which a reply to a message belongs.
func (p *platform) replyIn(m chat.Message) (chat.ConversationID, error) {
	channel, err := p.channel(m.Conversation.Channel)
	if threader, ok := p.adapter.(Threader); ok && channel.Audience.Visibility != chat.Direct {
		return threader.ReplyIn(m), err
	}
	return m.Conversation, err
}

// charge counts an ask against its author's rate limit, once however often it is tried.
func (p *platform) charge(a ask) (allowed, tell bool) {
	ref := a.message.Ref()
	if !p.charged[ref] {
		p.charged[ref], tell = p.limit.take(a.message.Author.ID, a.message.Time)
	}
	return p.charged[ref], tell
}

// What people are told in place of an answer.
const (
	inLine   = "*I will get to this after an earlier question…*"
	tooBusy  = "Too many questions are waiting here. Please ask again in a few minutes."
	tooOften = "You are asking faster than I may answer. Please ask again in a minute."
)

// decline closes an ask unanswered, with a notice unless that is empty.
func (p *platform) decline(ctx context.Context, a ask, notice string) error {
	if err := p.store.CloseAsk(a.message.Ref()); err != nil {
		return err
	}
	p.observer.Replied(p.name, Declined, time.Since(a.message.Time))
	if notice == "" {
		return nil
	}
	return p.adapter.Post(ctx, a.post(notice))
}

// obey runs a command that was typed as a mention. It first takes the message out
// of the log, since a command is not talk to make notes of. The tombstone that is
// left also keeps the command from running twice.
func (p *platform) obey(ctx context.Context, a ask, text string) error {
	open, err := p.awaits(a)
	if !open {
		return err
	}
	if _, err := p.store.Record(storage.Live, []chat.Event{chat.MessageDeleted{Message: a.message.Ref()}}); err != nil {
		return err
	}
	if p.stale(a.message.Time) {
		return nil
	}
	channel, err := p.channel(a.message.Conversation.Channel)
	if err != nil {
		return err
	}
	c := p.caller(a.message.Conversation, a.message.Author, nil)
	c.message = a.message.ID
	if whisperer, ok := p.adapter.(Whisperer); ok && channel.Audience.Visibility != chat.Direct {
		c.responder = whisperer.Whisper(c.conversation, c.user.ID)
	} else {
		c.responder, c.public = aloud{p.adapter, a}, true
	}
	return p.invoke(ctx, c, text)
}

// aloud responds where a private reply is not possible, or not needed.
type aloud struct {
	adapter Adapter
	to      ask
}

func (a aloud) Respond(ctx context.Context, reply chat.Reply) error {
	return a.adapter.Post(ctx, chat.Post{Conversation: a.to.answerIn, ReplyTo: a.to.message.ID, Reply: reply})
}

func (a aloud) Replace(ctx context.Context, reply chat.Reply) error { return a.Respond(ctx, reply) }

// awaits reports whether an ask is still open. Deleting its message closes it.
func (b *Bot) awaits(a ask) (bool, error) {
	asks, err := b.store.Asks()
	return isOpen(asks, a.message.Ref()), err
}

func isOpen(asks []storage.Ask, message chat.MessageRef) bool {
	return slices.ContainsFunc(asks, func(open storage.Ask) bool { return open.Message == message })
}

func (b *Bot) stale(asked time.Time) bool {
	limit := b.options.CatchUp.StaleAfter
	return limit > 0 && time.Since(asked) > limit
}

// hold keeps sweeps off the channels' asks until [platform.release].
func (p *platform) hold(channels []chat.ChannelID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, channel := range channels {
		p.held[channel] = time.Now()
	}
}

func (p *platform) release(ctx context.Context, channel chat.ChannelID) {
	p.mu.Lock()
	delete(p.held, channel)
	p.mu.Unlock()
	p.caughtUp.send()
	p.sweep(ctx)
}

// sweep queues the open asks that are in no queue: those that catching up found,
// those of an earlier process, and those whose answer could not be posted.
func (p *platform) sweep(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	asks, err := p.store.Asks()
	if err != nil {
		p.warn(ctx, "the mentions that await an answer could not be read", err, "platform", p.name)
		return
	}
	for ref, inherited := range p.inherited {
		if !isOpen(asks, ref) {
			p.retractInherited(ctx, inherited, withdrawn)
		}
	}
	maps.DeleteFunc(p.charged, func(ref chat.MessageRef, _ bool) bool { return !isOpen(asks, ref) })
	for _, open := range asks {
		channel := open.Message.Channel
		if channel.Platform != p.name || p.queued[open.Message] || time.Since(p.held[channel]) < longestHold {
			continue
		}
		_, inherited := p.inherited[open.Message]
		switch message, failure := p.store.Message(open.Message); {
		case failure == nil:
			delete(p.inherited, open.Message)
			p.dispatch(ctx, ask{message: message.Message, answerIn: open.AnswerIn, tried: true, promised: inherited})
		case errors.Is(failure, storage.ErrNotFound): // asked during a pause, so its text was not kept
			err = errors.Join(err, p.store.CloseAsk(open.Message))
			if inherited {
				p.retractInherited(ctx, open, tooLate)
			}
		default:
			err = errors.Join(err, failure)
		}
	}
	p.warn(ctx, "a mention that awaits an answer could not be read", err, "platform", p.name)
}

// inherit notes the asks that an earlier process left open. As each gets a sign of
// life at once, it is taken to have a post that must not be left as it is.
func (p *platform) inherit() error {
	asks, err := p.store.Asks()
	for _, open := range asks {
		if open.Message.Channel.Platform == p.name {
			p.inherited[open.Message] = open
		}
	}
	return err
}

// retractInherited queues the last word on an ask whose text is gone. The caller holds p.mu.
func (p *platform) retractInherited(ctx context.Context, left storage.Ask, why string) {
	delete(p.inherited, left.Message)
	message := chat.Message{Conversation: left.Message.Channel.Main(), ID: left.Message.ID, Time: left.Time}
	p.errand(ctx, left.AnswerIn, func(ctx context.Context) error {
		return p.retract(ctx, ask{message: message, answerIn: left.AnswerIn, tried: true}, why)
	})
}
