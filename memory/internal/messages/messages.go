// Package messages has small helpers for the messages of the log.
package messages

import (
	"cmp"
	"errors"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// IsOwn reports whether Lorebot wrote a message.
func IsOwn(message storage.Message) bool { return message.Author.Role == chat.Self }

// Compare orders messages as the log does: by time, and then by id.
func Compare(a, b storage.Message) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
}

// Index returns the place of a version of a message in a list, or -1.
func Index(list []storage.Message, seq storage.Seq) int {
	return slices.IndexFunc(list, func(message storage.Message) bool { return message.Seq == seq })
}

// Find returns those of a channel's messages that are in the log. It passes over
// empty ids, so that optional ones, such as a thread's parent, need no test.
func Find(store *storage.Store, channel chat.ChannelID, ids ...chat.MessageID) ([]storage.Message, error) {
	var found []storage.Message
	for _, id := range ids {
		if id == "" {
			continue
		}
		message, err := store.Message(chat.MessageRef{Channel: channel, ID: id})
		if errors.Is(err, storage.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		found = append(found, message)
	}
	return found, nil
}

// IsCurrent reports whether a message has been neither edited nor deleted since it was read.
func IsCurrent(store *storage.Store, message storage.Message) (bool, error) {
	logged, err := Find(store, message.Conversation.Channel, message.ID)
	return len(logged) == 1 && logged[0].Seq == message.Seq, err
}

// Distinct removes from a list its repeats, and Lorebot's own words, which are no source.
func Distinct(list []storage.Message) []storage.Message {
	seen := make(map[storage.Seq]bool, len(list))
	return slices.DeleteFunc(list, func(message storage.Message) bool {
		repeated := seen[message.Seq]
		seen[message.Seq] = true
		return repeated || IsOwn(message)
	})
}

// Refs returns the identities of messages.
func Refs(list []storage.Message) []chat.MessageRef { return each(list, storage.Message.Ref) }

// Seqs returns the arrival numbers of messages.
func Seqs(list []storage.Message) []storage.Seq {
	return each(list, func(message storage.Message) storage.Seq { return message.Seq })
}

// Content returns all the words of a message: its author's own, and those of its details.
// It is for matching and measuring. It is never shown, since it does not say which are which.
func Content(message storage.Message) string { return storage.SearchText(message.Message) }

// HasForwards reports whether a message passes on someone's words.
func HasForwards(message storage.Message) bool {
	return message.Details != nil && len(message.Details.Forwards) > 0
}

// TargetID returns the id of the message that a prompt says a message replies to, or "".
// Lorebot's answers follow their questions, and need no such mark.
func TargetID(message storage.Message) chat.MessageID {
	if IsOwn(message) {
		return ""
	}
	return message.ReplyTo
}

// MayShowTarget reports whether a reply may bring its target into a prompt. One of
// Lorebot's answers is context in its own conversation alone.
func MayShowTarget(reply, target storage.Message) bool {
	return !IsOwn(target) || target.Conversation == reply.Conversation
}

// Texts returns the [Content] of messages.
func Texts(list []storage.Message) []string { return each(list, Content) }

// TextsAndAuthors returns the texts of messages, and then the names of their authors.
func TextsAndAuthors(list []storage.Message) []string {
	return append(Texts(list), each(list, func(message storage.Message) string { return message.Author.Name })...)
}

func each[T any](list []storage.Message, get func(storage.Message) T) []T {
	values := slices.Grow([]T(nil), len(list))
	for _, message := range list {
		values = append(values, get(message))
	}
	return values
}
