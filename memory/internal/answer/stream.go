package answer

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/storage"
)

const (
	// recheckInterval is how often the evidence is checked while a model writes.
	recheckInterval = 250 * time.Millisecond
	// draftGrowth spaces drafts: the next is shown once the reply has grown by one
	// part in so many. Each is rendered whole, so this keeps their total cost linear.
	draftGrowth = 16
)

// stream is a reply that a model is writing. It shows drafts of it, and stops the
// model as soon as the evidence has changed.
type stream struct {
	inquiry *inquiry
	request *request

	mu        sync.Mutex
	reply     string             // so far
	drafted   string             // the reply as of the last draft
	addresses markdown.Addresses // those of the sources, once the reply has any
}

// run returns the model's whole reply.
func (s *stream) run(ctx context.Context) (modelcall.Response, error) {
	q := s.inquiry.question
	if err := s.inquiry.checkEvidence(s.request, ""); err != nil {
		return modelcall.Response{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := func(cause error) {
		if errors.Is(cause, evidence.ErrChanged) {
			cause = errors.Join(modelcall.ErrAbandoned, cause)
		}
		cancel(cause)
	}
	call := modelcall.Request{System: s.request.prompt.System, User: s.request.prompt.User, Tools: s.request.tools, Images: s.request.shownImages()}
	if q.Progress != nil {
		call.Progress = func(reply string) {
			if err := s.grow(ctx, reply); err != nil {
				stop(err)
			}
		}
	}
	var checking sync.WaitGroup
	checking.Go(func() { stop(s.keepChecking(ctx)) })
	response, usage, err := s.inquiry.answerer.Model.Complete(ctx, storage.Answering, q.Conversation.Channel, call)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	stop(nil)
	checking.Wait()
	s.inquiry.spent += usage.Calls * s.request.prompt.Tokens

	if err == nil {
		err = s.inquiry.checkEvidence(s.request, response.Text)
	}
	return response, err
}

// grow takes the reply so far. One that is shorter than before has started anew.
func (s *stream) grow(ctx context.Context, reply string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reply = reply
	if grown := len(reply) - len(s.drafted); ctx.Err() != nil || grown >= 0 && grown < len(s.drafted)/draftGrowth {
		return nil
	}
	return s.showDraft()
}

// keepChecking checks the evidence until ctx ends or the check fails, since a model
// may be silent for minutes. When the reply pauses, it brings the draft up to date.
func (s *stream) keepChecking(ctx context.Context) (err error) {
	for before := ""; err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(recheckInterval):
		}
		s.mu.Lock()
		if s.reply == before && s.reply != s.drafted {
			err = s.showDraft()
		} else {
			err = s.inquiry.checkEvidence(s.request, s.reply)
		}
		before = s.reply
		s.mu.Unlock()
	}
	return err
}

// showDraft shows the reply so far, if its evidence still stands. The caller holds s.mu.
func (s *stream) showDraft() error {
	if err := s.inquiry.checkEvidence(s.request, s.reply); err != nil {
		return err
	}
	if begun := startOf(s.reply); s.request.maySaySilent && (strings.HasPrefix(noReply, begun) || strings.HasPrefix(begun, noReply)) {
		return nil
	}
	s.drafted, s.inquiry.hasShown, s.inquiry.isShowing = s.reply, true, true
	draft, _ := s.read(evidence.WithoutHalfCitation(s.reply), false)
	s.inquiry.question.Progress(draft.Markdown)
	return nil
}

// read resolves the citations of a reply, and takes out the commands that it proposes. A reply
// that is not whole offers none, since the last may lack its end.
func (s *stream) read(reply string, isWhole bool) (prose evidence.Cited, offers []string) {
	if s.addresses == nil && markdown.FindAddresses(reply) != nil {
		q := s.inquiry.question
		s.addresses = markdown.Addresses{}
		s.addresses.Add(q.Text)
		s.addresses.Add(q.Instructions)
		for _, turn := range q.Earlier {
			evidence.AddWritten(s.addresses, turn)
		}
		s.inquiry.answerer.Addresses.AddSet(s.addresses, s.request.evidence)
	}
	var proposed []string
	if s.request.mayOffer {
		reply, proposed = cutOffers(reply, isWhole)
	}
	if isWhole {
		for _, command := range proposed {
			offers = append(offers, asOffered(command, s.addresses))
		}
	}
	return s.request.evidence.Cite(reply, s.addresses), offers
}
