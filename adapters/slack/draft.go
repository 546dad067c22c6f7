package slack

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/lorebot/lorebot/chat"
)

const placeholder = "_Thinking…_"

// draft streams by editing a message. Slack's streaming methods would allow only
// 20 answers a minute, work only in threads, and leave nothing to take over.
type draft struct {
	adapter *Adapter
	posting *posting
	buttons []chat.Button

	mu     sync.Mutex
	latest string
	// retracted is set from an empty update until that or a later one is sent.
	retracted bool

	changed chan struct{}
	stop    context.CancelFunc
	abort   context.CancelFunc // also cancels an update in flight
	stopped chan struct{}
}

// Begin posts a placeholder for a post whose text is still to come. If the post
// was tried before and is found, the draft takes its messages over.
func (a *Adapter) Begin(ctx context.Context, post chat.Post) (chat.Draft, error) {
	p, err := a.newPosting(ctx, post)
	if err == nil && p.sent[0] == "" {
		err = p.create(ctx, 0, render(chat.Reply{Markdown: placeholder}, "")[0])
	}
	if err != nil {
		return nil, inChannel("post in", post.Conversation.Channel.ID, err)
	}
	d := &draft{adapter: a, posting: p, buttons: post.Reply.Buttons, changed: make(chan struct{}, 1), stopped: make(chan struct{})}
	requests, abort := context.WithCancel(context.WithoutCancel(ctx))
	running, stop := context.WithCancel(requests)
	d.abort, d.stop = abort, stop
	go d.stream(requests, running.Done())
	return d, nil
}

func (d *draft) Update(markdown string) {
	d.mu.Lock()
	d.latest, d.retracted = markdown, d.retracted || markdown == ""
	d.mu.Unlock()
	d.wake()
}

func (d *draft) wake() {
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

// stream shows the latest text, as much as fits the first message, until stop closes.
func (d *draft) stream(ctx context.Context, stop <-chan struct{}) {
	defer close(d.stopped)
	for {
		select {
		case <-d.changed:
		case <-stop:
			return
		}
		d.show(ctx)
		select {
		case <-time.After(d.adapter.options.StreamInterval):
		case <-stop:
			return
		}
	}
}

// show sends the latest text once the allowance has room. Text that was taken back
// must not stay up, so what replaces it is always sent, and again after a failure.
func (d *draft) show(ctx context.Context) {
	d.mu.Lock()
	text, retracted := d.latest, d.retracted
	d.retracted = false
	d.mu.Unlock()
	if !d.adapter.streaming.Allow() && !retracted {
		d.wake() // no later update may come, as during a long look-up
		return
	}
	err := d.posting.update(ctx, 0, render(chat.Reply{Markdown: cmp.Or(text, placeholder)}, "")[0])
	if err == nil {
		return
	}
	d.adapter.log.Debug("skipped an update of a draft", "error", err)
	if retracted {
		d.mu.Lock()
		d.retracted = true
		d.mu.Unlock()
		d.wake()
	}
}

func (d *draft) Finish(ctx context.Context, markdown string) (chat.Message, error) {
	return d.FinishWithButtons(ctx, markdown, d.buttons)
}

// FinishWithButtons is Finish, with these buttons in place of the post's own.
func (d *draft) FinishWithButtons(ctx context.Context, markdown string, buttons []chat.Button) (chat.Message, error) {
	// An update in flight is awaited: cancelled, it might still land after the final text.
	d.stop()
	select {
	case <-d.stopped:
	case <-ctx.Done():
	}
	d.abort()
	<-d.stopped

	p := d.posting
	if err := p.rewrite(ctx, render(chat.Reply{Markdown: markdown, Buttons: buttons}, p.conversation.Thread)); err != nil {
		return chat.Message{}, inChannel("post in", p.conversation.Channel.ID, err)
	}
	posted, err := parseTimestamp(p.sent[0])
	known, _ := d.adapter.directory.cachedUser(p.self.user)
	return chat.Message{
		Conversation: p.conversation, ID: chat.MessageID(p.sent[0]), Time: posted, Edited: time.Now().UTC(),
		Author: chat.Author{ID: chat.UserID(p.self.user), Name: cmp.Or(known.name(), p.self.name), Role: chat.Self},
	}, err
}
