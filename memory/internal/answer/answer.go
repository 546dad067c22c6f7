// Package answer answers a question from memory.
//
// It first retrieves all that memory holds for the question, within the scope of the
// channel where it was asked (retrieve.go). It then fills a prompt with the best of that,
// through an evidence set (request.go, prompt.go). While the model writes, it shows
// drafts (stream.go), and watches that the evidence is not edited, deleted or made private
// (changes.go). The evidence set then turns the ids that the model cited into links.
//
// A capable model may reply with calls of the tools of package lookup instead. It then
// gets a new request that also holds their results (results.go), for a few rounds and
// within a budget (attempt.go).
//
// The text of files has a section of its own (files.go).
// Images that go with the question are sent with each request (images.go).
//
// A capable model may also propose commands, which the asker has to confirm (offers.go).
//
// With no model, or one that fails, the best matches are quoted instead (quoted.go).
package answer

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/memory/internal/strategy"
	"github.com/lorebot/lorebot/memory/internal/teamtime"
	"github.com/lorebot/lorebot/storage"
)

const (
	// mostAttempts bounds how often an answer starts.
	mostAttempts = 5
	// mostRestarts is how many of them may be due to changes in the evidence.
	mostRestarts = 2
)

var (
	errQuestionDeleted = errors.New("the question was deleted while it was being answered")
	errTokensSpent     = errors.New("what is left of the answer's tokens is too little for a prompt")
	errReplyOwed       = errors.New("the model declined to reply after a draft of its reply was shown")
)

// Answerer answers from one store. It is safe for concurrent use.
type Answerer struct {
	Store     *storage.Store
	Scopes    scope.Resolver
	Finder    recall.Finder
	Addresses evidence.AddressBook
	Model     *modelcall.Caller
	Strategy  strategy.Strategy
	Clock     teamtime.Clock
	Log       *slog.Logger
	// VerbatimMessages is how many of the newest messages are sure of a place in the prompt.
	VerbatimMessages int
	// AnswerTokens bounds the sum of an answer's prompts. If it is no more than
	// ContextTokens, the configured size of one, it only means that there are no look-ups.
	AnswerTokens, ContextTokens int
	// Commands lists Lorebot's commands, one on each line.
	Commands string
}

// Question is something asked of Lorebot. Package memory exports a type with the same
// fields, and describes them.
type Question struct {
	Conversation chat.ConversationID
	Message      chat.MessageID
	Asker        chat.Author
	Text         string
	Time         time.Time
	Earlier      []chat.Message
	Instructions string
	Progress     func(markdown string)
	LookingUp    func(activity string)
	Unaddressed  bool
	Details      *chat.Details
	ReplyTo      chat.MessageID
	Images       []chat.AttachedImage
	Offerable    string
}

// asMessage returns the question as the message that asked it.
func (q Question) asMessage() chat.Message {
	return chat.Message{Conversation: q.Conversation, ID: q.Message, Author: q.Asker, Time: q.Time, Text: q.Text, Details: q.Details, ReplyTo: q.ReplyTo}
}

// content returns the question's words and those of its details.
func (q Question) content() string { return storage.SearchText(q.asMessage()) }

// Answer is the reply to a question.
type Answer struct {
	Markdown string // to post, with links to its sources
	Text     string // without its sources, as later prompts show it
	Quoted   bool   // no model wrote it
	Silent   bool   // the message needs no reply, and all else is empty
	Sources  []evidence.Source
	LookUps  []LookUp
	Offers   []string // the commands that the model proposed
	// PromptTokens adds up the prompts that were sent.
	PromptTokens int
	// Basis is all that it cites or repeats, its question included.
	Basis storage.Basis
}

// Answer answers a question, and records nothing but its cost. If the model fails
// or the daily cap is reached, it quotes instead, and says so. If the question is
// deleted meanwhile, it fails.
func (a *Answerer) Answer(ctx context.Context, q Question) (Answer, error) {
	q, err := a.asLastEdited(a.prepared(q), nil)
	if err != nil {
		return Answer{}, err
	}
	in := a.newInquiry(q)
	if !a.Model.HasModel() {
		return in.quote(ctx, "Quoted from memory, without a model.")
	}
	answer, err := in.ask(ctx)
	if !answer.Silent {
		answer.PromptTokens = in.spent
	}
	return answer, err
}

// ask has the model answer. It tries again after a failure that need not recur, and
// quotes after any other. What was looked up is kept, unless the evidence has changed.
func (in *inquiry) ask(ctx context.Context) (Answer, error) {
	a := in.answerer
	for attempts, restarts := 1, 0; ; attempts++ {
		answer, failure := in.attempt(ctx)
		if failure == nil || in.last == nil {
			return answer, failure
		}
		in.takeBack()
		edited, err := a.asLastEdited(in.question, in.last.asked)
		if err != nil || ctx.Err() != nil {
			return Answer{}, cmp.Or(ctx.Err(), err)
		}
		if edited.content() != in.question.content() {
			in.question, in.rounds = edited, nil
		}
		switch mayRetry := attempts < mostAttempts; {
		case errors.Is(failure, evidence.ErrChanged):
			if restarts++; restarts > mostRestarts || !mayRetry {
				return in.quote(ctx, "The messages kept changing while I wrote, so this is only quoted from memory.")
			}
			in.restarted, in.rounds = true, nil
		case errors.Is(failure, modelcall.ErrDailyCap):
			return in.quote(ctx, "Today's token cap is reached, so this is only quoted from memory.")
		case errors.Is(failure, errTokensSpent):
			return in.quote(ctx, "The token cap for one answer is reached, so this is only quoted from memory.")
		case mayRetry && (errors.Is(failure, modelcall.ErrWindowShrunk) || errors.Is(failure, errReplyOwed)):
		case mayRetry && in.shouldDropImages(failure):
			a.Log.Info("a request with images failed, so the model is asked without", "conversation", in.question.Conversation.String(), "error", failure)
			in.withoutImages = true
		case mayRetry && len(in.last.tools) > 0 && !in.withoutTools && mayBeDueToTools(failure):
			a.Log.Info("a request with tools failed, so the model is asked without", "conversation", in.question.Conversation.String(), "error", failure)
			in.withoutTools = true
		default:
			a.Log.Error("the model failed, so the answer is quoted", "conversation", in.question.Conversation.String(), "error", failure)
			return in.quote(ctx, "The model is not answering, so this is only quoted from memory.")
		}
	}
}

// mayBeDueToTools reports whether a request that failed might succeed without its tools. Some
// servers report a model's own malformed call as an ordinary error, or as an empty reply.
func mayBeDueToTools(failure error) bool {
	return !errors.Is(failure, modelcall.ErrUnavailable) && !errors.Is(failure, modelcall.ErrRequestRefused)
}

func (a *Answerer) newInquiry(q Question) *inquiry {
	return &inquiry{answerer: a, question: q, finder: a.Finder.ForOneAnswer()}
}

// Prompt returns the first prompt that [Answerer.Answer] would send.
func (a *Answerer) Prompt(ctx context.Context, q Question) (Prompt, error) {
	request, err := a.newInquiry(a.prepared(q)).newRequest(ctx)
	if err != nil {
		return Prompt{}, err
	}
	return request.prompt, nil
}

// prepared fills in a question's time, and masks credentials in the text that did not
// come from the log.
func (a *Answerer) prepared(q Question) Question {
	if q.Time.IsZero() {
		q.Time = a.Clock.Now()
	}
	q.Text, q.Earlier = secret.Mask(q.Text), slices.Clone(q.Earlier)
	q.Details = storage.MaskDetails(q.Details)
	for i, turn := range q.Earlier {
		q.Earlier[i].Text, q.Earlier[i].Details = secret.Mask(turn.Text), storage.MaskDetails(turn.Details)
	}
	return q
}

// asLastEdited returns a question with the text that its message has now. Asked
// holds that message if it was in the log before, so that its deletion is noticed.
func (a *Answerer) asLastEdited(q Question, asked []storage.Message) (Question, error) {
	logged, err := messages.Find(a.Store, q.Conversation.Channel, q.Message)
	switch {
	case err == nil && len(logged) < len(asked):
		err = errQuestionDeleted
	case len(logged) > 0 && !logged[0].Edited.IsZero():
		q.Text, q.Details = logged[0].Text, logged[0].Details
	}
	return q, err
}

// basisOfQuestion makes an answer rest on its question, whose words it usually repeats.
func basisOfQuestion(asked []storage.Message) storage.Basis {
	return storage.Basis{Messages: messages.Seqs(asked)}
}
