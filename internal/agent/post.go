package agent

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lorebot/lorebot/chat"
)

const (
	// postTries is how often a post is tried before it is left to a later sweep.
	postTries = 4
	// lastWords is how long a shutdown waits for drafts and commands to be finished.
	lastWords = 3 * time.Second
)

// answering is the post of one answer, across the tries that it may take.
type answering struct {
	adapter Adapter
	ask     ask
	draft   chat.Draft // nil unless begun and not finished
}

func (a *answering) begin(ctx context.Context) error {
	draft, err := a.adapter.Begin(ctx, a.ask.post(""))
	a.ask.tried = true
	if err == nil {
		a.draft = draft
	}
	return err
}

func (a *answering) finish(ctx context.Context, markdown string) (posted chat.Message, err error) {
	err = retry(ctx, func() error {
		if a.draft == nil {
			if err := a.begin(ctx); err != nil {
				return err
			}
		}
		posted, err = a.draft.Finish(ctx, markdown)
		a.draft = nil
		return err
	})
	return posted, err
}

// retry tries at least once, and a few more times unless the platform refuses.
func retry(ctx context.Context, try func() error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := try()
		if errors.Is(err, chat.ErrNoAccess) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithMaxTries(postTries))
	return err
}

// linger returns a context that ends [lastWords] after ctx does.
func linger(ctx context.Context) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, cancel) })
	return lingering, func() { stop(); cancel() }
}
