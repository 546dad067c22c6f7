package agent

import (
	"context"
	"sync"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/text/markdown"
)

// answerPost is the post of one answer, across the tries that it may take.
type answerPost struct {
	adapter Adapter
	ask     ask
	draft   chat.Draft // nil unless begun and not finished
}

func (a *answerPost) begin(ctx context.Context) error {
	draft, err := a.adapter.Begin(ctx, a.ask.post(""))
	a.ask.tried = true
	if err == nil {
		a.draft = draft
	}
	return err
}

func (a *answerPost) finish(ctx context.Context, markdown string, buttons ...chat.Button) (posted chat.Message, err error) {
	err = worker.Retry(ctx, func() error {
		if a.draft == nil {
			if err := a.begin(ctx); err != nil {
				return err
			}
		}
		if draft, ok := a.draft.(ButtonDraft); ok && len(buttons) > 0 {
			posted, err = draft.FinishWithButtons(ctx, markdown, buttons)
		} else {
			posted, err = a.draft.Finish(ctx, markdown)
		}
		a.draft = nil
		return err
	})
	return posted, err
}

// retract deals with a post that is not to become an answer. That of a mention is made
// to say why. That of a follow-up is removed, if there is one.
func (a *answerPost) retract(ctx context.Context, why string) error {
	if !a.ask.isFollowUp() {
		_, err := a.finish(ctx, why)
		return err
	}
	if a.draft != nil {
		_, _ = a.draft.Finish(ctx, "…") // It ends the draft's updates. The text is about to go.
		a.draft = nil
	}
	if !a.ask.tried {
		return nil
	}
	return worker.Retry(ctx, func() error { return a.adapter.Remove(ctx, a.ask.post("")) })
}

// progress shows in a post how its answer is coming along. If the post has not been
// begun, the first text begins it, in the background so that the model is not held up.
type progress struct {
	begin     func() // called at most once
	beginning sync.WaitGroup

	mu     sync.Mutex
	draft  chat.Draft // nil until the post is begun
	latest string
	// answering is set while latest is a part of the answer.
	answering bool
}

// newProgress has the use of post until [progress.wait] returns.
func newProgress(ctx context.Context, post *answerPost) *progress {
	p := &progress{draft: post.draft}
	p.begin = sync.OnceFunc(func() {
		p.beginning.Go(func() {
			if post.begin(ctx) != nil {
				return // finishing the post tries again, and reports a failure
			}
			p.mu.Lock()
			defer p.mu.Unlock()
			p.draft = post.draft
			p.draft.Update(p.latest)
		})
	})
	return p
}

// showAnswer shows the answer so far. An empty one takes back what was shown.
func (p *progress) showAnswer(markdown string) { p.show(markdown, markdown != "") }

// showActivity shows what is being looked up. That may hold a model's words, so nothing
// in it becomes markup or a link.
func (p *progress) showActivity(activity string) {
	p.show("*"+markdown.Escape(markdown.Defang(activity, nil)+"…")+"*", false)
}

func (p *progress) show(text string, isAnswer bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	takesBack := p.answering && !isAnswer
	p.latest, p.answering = text, isAnswer
	switch {
	case p.draft != nil:
		if takesBack {
			p.draft.Update("") // which no rate limit may skip
		}
		p.draft.Update(text)
	case text != "":
		p.begin()
	}
}

// wait returns once the post is no longer being begun.
func (p *progress) wait() { p.beginning.Wait() }
