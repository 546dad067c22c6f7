package answer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/text/prose"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/storage"
)

const (
	quotedReplies = 2
	// threadReplies is how far into a thread its answer is looked for. Outside a thread
	// other topics soon cut in, so only the nextReplies within replyWithin count.
	threadReplies = 12
	nextReplies   = 2
	replyWithin   = time.Hour
)

// asks reports whether a message ends in a question, or opens a topic with one.
func asks(message storage.Message) bool {
	const marks = prose.QuestionMarks
	return strings.TrimRight(message.Text, marks) != message.Text ||
		!message.Conversation.IsThread() && strings.ContainsAny(message.Text, marks)
}

// repliesTo returns the longest of other people's replies to a message that asks
// something, in order. A question that matches is of little use without them. For any
// other message it returns the outcome.
func repliesTo(store *storage.Store, question storage.Message) ([]storage.Message, error) {
	if !asks(question) {
		return outcomeOf(store, question)
	}
	var replies []storage.Message
	var err error
	if !question.Conversation.IsThread() {
		replies, err = store.Messages(question.Conversation.Channel.Thread(question.ID), storage.Range{Limit: threadReplies})
	}
	if err == nil && len(replies) == 0 {
		next := storage.Range{After: question.Time, Before: question.Time.Add(replyWithin), Limit: nextReplies}
		replies, err = store.Messages(question.Conversation, next)
	}
	replies = slices.DeleteFunc(replies, func(reply storage.Message) bool {
		return reply.Author.ID == question.Author.ID || messages.IsOwn(reply) || reply.Addressed || strings.HasSuffix(reply.Text, "?") ||
			reply.ReplyTo != "" && reply.ReplyTo != question.ID
	})
	slices.SortStableFunc(replies, func(a, b storage.Message) int { return cmp.Compare(len(b.Text), len(a.Text)) })
	replies = replies[:min(len(replies), quotedReplies)]
	slices.SortFunc(replies, messages.Compare)
	return replies, err
}

// outcomeOf returns the longest of the last replies that follow a message in its thread, if any do.
func outcomeOf(store *storage.Store, message storage.Message) ([]storage.Message, error) {
	ending, err := store.Messages(message.ReplyThread(), storage.Range{After: message.Time, Limit: recall.OutcomeReplies, Newest: true})
	ending = slices.DeleteFunc(ending, func(reply storage.Message) bool { return messages.IsOwn(reply) || reply.Addressed || asks(reply) })
	if len(ending) == 0 {
		return nil, err
	}
	return []storage.Message{slices.MaxFunc(ending, func(a, b storage.Message) int { return cmp.Compare(len(a.Text), len(b.Text)) })}, nil
}
