package memory

import (
	"context"
	"errors"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// errAudienceChanged means that a channel that the prompt drew on was closed to
// the asker's while the model was writing.
var errAudienceChanged = errors.New("a channel's audience changed during the answer")

// Answer is Lorebot's reply to a question.
type Answer struct {
	// Markdown is the reply to post, with links to its sources.
	Markdown string `json:"markdown"`
	// Text is the reply without its sources, as later prompts show it.
	Text string `json:"text"`
	// Quoted is set when the built-in engine answered. The reply says why.
	Quoted  bool     `json:"quoted"`
	Sources []Source `json:"sources"`

	basis storage.Basis
}

// Answer answers a question from memory, and records nothing but its cost. When
// the model fails or the daily cap is reached, the built-in engine answers by
// quoting, and says so.
func (m *Memory) Answer(ctx context.Context, q Question) (Answer, error) {
	q = m.prepared(q)
	if !m.HasModel() {
		return m.quotedAnswer(ctx, q, "Quoted from memory, without a model.")
	}
	const mostAttempts = 5
	for attempt := 1; ; attempt++ {
		b, err := m.brief(ctx, q)
		if err != nil {
			return Answer{}, err
		}
		answer, err := m.modelAnswer(ctx, b)
		switch {
		case err == nil:
			return answer, nil
		case ctx.Err() != nil:
			return Answer{}, ctx.Err()
		case attempt < mostAttempts && (errors.Is(err, errWindowShrunk) || errors.Is(err, errAudienceChanged)):
		case errors.Is(err, ErrDailyCap):
			return m.quotedAnswer(ctx, q, "Today's token cap is reached, so this is only quoted from memory.")
		default:
			m.log.Error("the model failed, so the answer is quoted", "conversation", q.Conversation.String(), "error", err)
			return m.quotedAnswer(ctx, q, "The model is not answering, so this is only quoted from memory.")
		}
	}
}

func (m *Memory) modelAnswer(ctx context.Context, b *briefing) (Answer, error) {
	q := b.asking
	channel := q.Conversation.Channel
	request := Request{System: b.prompt.System, User: b.prompt.User, MaxTokens: m.options.ReplyTokens}
	if q.Progress != nil {
		request.Progress = func(text string) {
			if m.stillFlows(b.channels, channel) {
				q.Progress(new(citations).resolve(halfCitation.ReplaceAllString(text, ""), b.citable))
			}
		}
	}
	response, _, err := m.complete(ctx, call{m.answerer, storage.Answering, channel, request})
	if err != nil {
		return Answer{}, err
	}
	if !m.stillFlows(b.channels, channel) {
		return Answer{}, errAudienceChanged
	}
	reply := strings.TrimSpace(response.Text)
	text := strings.TrimSpace(uncited(reply))
	if text == "" {
		return Answer{}, errUnusableReply
	}
	if strings.Count(reply, "```")%2 == 1 {
		reply += "\n```" // or the sources would be part of the code
	}
	if response.CutOff {
		reply += "\n\n_Cut short at the length limit._"
	}
	var cited citations
	body := cited.resolve(reply, b.citable)
	return Answer{
		Markdown: body + cited.footer(),
		Text:     text,
		Sources:  cited.sources,
		basis:    joinBases(joinBases(askedBasis(b.asked), cited.basis), m.restsOn(text, b.terms, b.materials)),
	}, nil
}

// askedBasis makes an answer rest on its question, whose words it usually repeats.
func askedBasis(asked []storage.Message) storage.Basis {
	var basis storage.Basis
	for _, message := range asked {
		basis.Messages = append(basis.Messages, message.Seq)
	}
	return basis
}

// RecordAnswer notes that a message has been answered, and logs the answer as the
// posted message, so that follow-ups have it as context. It is withdrawn when
// anything that it cites or repeats is deleted.
func (m *Memory) RecordAnswer(ask chat.MessageRef, posted chat.Message, answer Answer) error {
	posted.Text, posted.Author.Role = answer.Text, chat.Self
	return m.store.RecordAnswer(ask, posted, answer.basis)
}
