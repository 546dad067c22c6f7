package memory

import (
	"context"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/answer"
	"github.com/lorebot/lorebot/storage"
)

// Question is something asked of Lorebot.
type Question struct {
	// Conversation is where it was asked, which decides what the answer may draw on.
	Conversation chat.ConversationID
	// Message is the asking message, if that is in the log.
	Message chat.MessageID
	Asker   chat.Author
	Text    string
	// Time is when it was asked; zero means now.
	Time time.Time
	// Earlier holds the turns before it that are not in the log, oldest first.
	Earlier []chat.Message
	// Instructions are the operator's for the channel.
	Instructions string
	// Progress, if set, is called with the answer so far as it grows. An empty
	// text takes back what came before. Calls come one at a time, from any goroutine.
	Progress func(markdown string)
	// LookingUp, if set, is called before each round of look-ups with what they are, such
	// as "Reading #infra, March 2026". It is plain text, which takes the place of any
	// answer so far. Calls never overlap with those of Progress.
	LookingUp func(activity string)
	// Unaddressed marks a message that followed an answer, and did not mention Lorebot.
	// A capable model may find that it needs no reply: see [Answer.Silent].
	Unaddressed bool
	// Details and ReplyTo are those of the asking message. They are needed only if that is not in the log.
	Details *chat.Details
	ReplyTo chat.MessageID
	// Images are shown with the question, if the model is an [ImageModel] and they fit.
	// The prompt names the others, and says why they are missing.
	Images []chat.AttachedImage
	// Offerable names those of [Options.Commands] that a capable model may propose: see [Answer.Offers].
	Offerable string
}

// Prompt is what a model is given to answer a question.
type Prompt struct {
	System string `json:"system"`
	User   string `json:"user"`
	Parts  []Part `json:"parts"`
	// Tokens is the whole prompt, with an allowance for the chat template.
	Tokens int `json:"tokens"`
	// Messages lists the messages whose whole text is in the prompt, with or without added dates.
	Messages []chat.MessageRef `json:"-"`
}

// Part is the size of one part of a [Prompt].
type Part struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

// Answer is Lorebot's reply to a question.
type Answer struct {
	// Markdown is the reply to post, with links to its sources.
	Markdown string `json:"markdown"`
	// Text is the reply without its sources, as later prompts show it.
	Text string `json:"text"`
	// Quoted is set when the built-in engine answered. The reply says why.
	Quoted  bool     `json:"quoted"`
	Sources []Source `json:"sources"`
	// LookUps lists what the model looked up.
	LookUps []LookUp `json:"look_ups,omitempty"`
	// Offers holds the commands that the model proposed, unchecked. Chat text may have
	// inspired them, so run none that the asker has not confirmed. With any, Markdown may be empty.
	Offers []string `json:"-"`
	// PromptTokens adds up the prompts that were sent for it, by Lorebot's own count.
	PromptTokens int `json:"prompt_tokens,omitempty"`
	// Silent is set, and all else empty, when a [Question.Unaddressed] needs no reply.
	// Neither Progress nor LookingUp has then been called.
	Silent bool `json:"-"`

	basis storage.Basis
}

// Basis returns the question, and all that the answer and its offers cite or repeat.
func (a Answer) Basis() storage.Basis { return a.basis }

// Answer answers a question from memory, and records nothing but its cost. When
// the model fails or the daily cap is reached, the built-in engine answers by
// quoting, and says so.
//
// If the question, or something that the answer may repeat, is edited or deleted
// while the model writes, the answer starts again. If the question is deleted,
// Answer fails.
func (m *Memory) Answer(ctx context.Context, q Question) (Answer, error) {
	given, err := m.answerer.Answer(ctx, answer.Question(q))
	result := Answer{
		Markdown: given.Markdown, Text: given.Text, Quoted: given.Quoted, Silent: given.Silent,
		Offers: given.Offers, PromptTokens: given.PromptTokens, basis: given.Basis,
	}
	for _, source := range given.Sources {
		result.Sources = append(result.Sources, Source(source))
	}
	for _, lookUp := range given.LookUps {
		result.LookUps = append(result.LookUps, LookUp(lookUp))
	}
	return result, err
}

// Prompt returns the first prompt that [Memory.Answer] would send.
func (m *Memory) Prompt(ctx context.Context, q Question) (Prompt, error) {
	written, err := m.answerer.Prompt(ctx, answer.Question(q))
	prompt := Prompt{System: written.System, User: written.User, Tokens: written.Tokens, Messages: written.Whole}
	for _, part := range written.Parts {
		prompt.Parts = append(prompt.Parts, Part(part))
	}
	return prompt, err
}

// RecordAnswer notes that a message has been answered, and logs the answer as the
// posted message, so that follow-ups have it as context. It is withdrawn when
// anything that it cites or repeats is deleted.
func (m *Memory) RecordAnswer(ask chat.MessageRef, posted chat.Message, answer Answer) error {
	posted.Text, posted.Author.Role = answer.Text, chat.Self
	return m.store.RecordAnswer(ask, posted, answer.basis)
}
