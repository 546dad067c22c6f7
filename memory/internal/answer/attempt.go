package answer

import (
	"context"
	"strings"

	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/memory/internal/recall"
)

const (
	// mostRounds is how many rounds of look-ups one answer may have, and mostCalls how
	// many look-ups one round may.
	mostRounds = 4
	mostCalls  = 6
	// noReply is what a model writes to a message that needs no reply.
	noReply = "NO_REPLY"
)

// inquiry is the work on one question, over all attempts.
type inquiry struct {
	answerer *Answerer
	question Question
	finder   recall.Finder
	// last is the newest request that was written, or nil.
	last *request
	// rounds are those whose results the next request shows.
	rounds []round
	// spent adds up the prompts that were sent, and roundsRun the rounds of look-ups.
	spent, roundsRun int
	// restarted is set once the evidence has changed under an attempt.
	restarted bool
	// withoutTools is set once a request with tools has failed, and withoutImages likewise.
	withoutTools, withoutImages bool
	// hasShown is set once the asker has seen a draft or a look-up, and so expects a
	// reply. IsShowing is set until that is taken back.
	hasShown, isShowing bool
}

// round is the look-ups that a model asked for in one reply.
type round struct {
	calls []modelcall.ToolCall
	// hadMore is set if the reply had more calls than a round may.
	hadMore bool
	// seen gives the ids in the calls their meaning. Later requests add to those.
	seen *evidence.Set
	// room is how many tokens their results may take.
	room int
}

// attempt asks the model until it answers, and runs the look-ups that it asks for
// meanwhile. It fails with [evidence.ErrChanged] if the answer has to start again.
//
// No round is replayed as the model's turn. Each request is written anew from the store,
// with the results of every round so far, and so shows what may be shown at that moment.
func (in *inquiry) attempt(ctx context.Context) (Answer, error) {
	for {
		r, err := in.newRequest(ctx)
		if err != nil {
			return Answer{}, err
		}
		in.last = r
		if err := in.showActivity(r); err != nil {
			return Answer{}, err
		}
		s := &stream{inquiry: in, request: r}
		response, err := s.run(ctx)
		if err != nil {
			return Answer{}, err
		}
		if len(response.Calls) == 0 || len(r.tools) == 0 {
			return in.finish(s, response)
		}
		calls := response.Calls[:min(len(response.Calls), mostCalls)]
		in.rounds = append(in.rounds, round{calls: calls, hadMore: len(response.Calls) > mostCalls, seen: r.evidence, room: r.resultRoom})
		in.roundsRun++
		in.hasShown = true // A model that looks something up has found that a reply is wanted.
		in.answerer.Model.CountLookUps(in.question.Conversation.Channel, len(calls))
	}
}

// showActivity puts what a request has looked up, if anything, in the place of any draft.
func (in *inquiry) showActivity(r *request) error {
	if r.activity == "" || in.question.LookingUp == nil {
		in.takeBack()
		return nil
	}
	// The activity repeats the model's words, so it is checked like a draft.
	if err := in.checkEvidence(r, ""); err != nil {
		return err
	}
	in.isShowing = true
	in.question.LookingUp(r.activity)
	return nil
}

// takeBack clears the draft or the activity, if one is showing.
func (in *inquiry) takeBack() {
	if in.isShowing && in.question.Progress != nil {
		in.question.Progress("")
	}
	in.isShowing = false
}

// startOf returns a reply without the spaces and marks that a model may put before [noReply].
func startOf(reply string) string { return strings.TrimLeft(reply, " \t\r\n*_`\"") }

// finish turns the model's last reply into the answer.
func (in *inquiry) finish(s *stream, response modelcall.Response) (Answer, error) {
	r := s.request
	text := strings.TrimSpace(evidence.WithoutCitations(response.Text))
	cited, offers := s.read(response.Text, !response.CutOff)
	if r.maySaySilent && strings.HasPrefix(startOf(text), noReply) {
		if in.hasShown {
			return Answer{}, errReplyOwed
		}
		return Answer{Silent: true}, nil
	}
	if text == "" || cited.Markdown == "" && len(offers) == 0 {
		return Answer{}, modelcall.ErrUnusableReply
	}
	if response.CutOff {
		cited.Markdown += "\n\n_Cut short at the length limit._"
	}
	return Answer{
		Markdown: cited.Markdown + cited.Footer(),
		Text:     text,
		Sources:  cited.Sources,
		LookUps:  r.lookUps,
		Offers:   offers,
		Basis:    evidence.Join(basisOfQuestion(r.asked), r.basisOfImages(), cited.Basis, r.evidence.RestsOn(text, r.terms)),
	}, nil
}
