package discord

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lorebot/lorebot/chat"
)

const placeholder = "Thinking…"

// Begin posts a placeholder, which the draft then fills. If the post was tried
// before and is found, the draft takes that message over.
func (a *Adapter) Begin(ctx context.Context, post chat.Post) (chat.Draft, error) {
	p, err := a.newPosting(ctx, post, placeholder)
	if err == nil && len(p.sent) == 0 {
		err = p.create(ctx, render(chat.Reply{Markdown: placeholder})[0])
	}
	if err != nil {
		return nil, err
	}
	finishing, streamed := make(chan struct{}), make(chan struct{})
	d := &draft{posting: p, stop: sync.OnceFunc(func() { close(finishing) }), streamed: streamed}
	go func() {
		defer close(streamed)
		// An edit that is cut short could still land, after the final one.
		d.stream(context.WithoutCancel(ctx), finishing)
	}()
	return d, nil
}

// draft streams into the post's first message. Any others come when it is finished.
type draft struct {
	posting  *posting // the stream's, until streamed is closed
	latest   atomic.Pointer[string]
	stop     func()
	streamed <-chan struct{}
}

func (d *draft) Update(markdown string) { d.latest.Store(&markdown) }

func (d *draft) stream(ctx context.Context, finishing <-chan struct{}) {
	p := d.posting
	for {
		select {
		case <-finishing:
			return
		case <-time.After(p.adapter.options.EditInterval):
		}
		text := d.latest.Swap(nil)
		if text == nil {
			continue
		}
		if first := render(chat.Reply{Markdown: cmp.Or(*text, placeholder)})[0]; first.Content != p.sent[0].Content {
			if err := p.edit(ctx, 0, first, true); err != nil {
				p.adapter.log.Debug("draft update skipped", "error", err)
				if failed, ok := errors.AsType[*apiError](err); !ok || failed.status >= http.StatusTooManyRequests {
					d.latest.CompareAndSwap(nil, text) // tried again, since what is shown may have been taken back
				}
			}
		}
	}
}

func (d *draft) Finish(ctx context.Context, markdown string) (chat.Message, error) {
	return d.FinishWithButtons(ctx, markdown, d.posting.post.Reply.Buttons)
}

// FinishWithButtons is Finish, and puts the buttons under the last message of the text.
func (d *draft) FinishWithButtons(ctx context.Context, markdown string, buttons []chat.Button) (chat.Message, error) {
	d.stop()
	select {
	case <-d.streamed:
	case <-ctx.Done():
		return chat.Message{}, ctx.Err()
	}
	p := d.posting
	if err := p.show(ctx, render(chat.Reply{Markdown: markdown, Buttons: buttons})); err != nil {
		return chat.Message{}, err
	}
	first := p.sent[0].header(place{}, p.sent[0].Author.ID)
	first.Conversation = p.post.Conversation
	if p.target != first.Conversation.Channel.ID {
		first.Conversation.Thread = chat.MessageID(p.target)
	}
	return first, nil
}
