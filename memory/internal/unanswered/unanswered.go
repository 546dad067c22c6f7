// Package unanswered finds what people said that got no reply, with no model.
//
// [Finder.Messages] goes by threads and quotes alone, for a model that can then read what
// followed. What [Finder.Questions] finds is shown to people as it is, so it
// leaves a question out on any sign that it was dealt with.
package unanswered

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/storage"
)

// Finder searches one store.
type Finder struct{ Store *storage.Store }

// Messages returns those of a selection's messages that pass a test, and that no other person
// has quoted or followed in a thread. Those of apps, and those to Lorebot, are left out.
// IsPartial is set if the selection's limit left some unchecked.
func (f Finder) Messages(selection storage.Selection, passes func(storage.Message) bool) (found []storage.Message, isPartial bool, err error) {
	selection.NoApps = true
	checked, total, err := f.selected(selection)
	if err != nil {
		return nil, false, err
	}
	quoters, err := f.quoters(selection, checked)
	if err != nil {
		return nil, false, err
	}
	for _, message := range checked {
		if message.Addressed || !passes(message) || hasOtherPerson(quoters[message.Ref()], message) {
			continue
		}
		if answered, err := f.hasReplyInThread(message); err != nil {
			return nil, false, err
		} else if !answered {
			found = append(found, message)
		}
	}
	return found, total > len(checked), nil
}

func (f Finder) selected(selection storage.Selection) (selected []storage.Message, total int, err error) {
	page, err := f.Store.Select(selection)
	for _, hit := range page.Hits {
		selected = append(selected, hit.Message)
	}
	return selected, page.Total, err
}

// quoters returns, for each of a selection's messages, those that quote it in reply.
func (f Finder) quoters(selection storage.Selection, selected []storage.Message) (map[chat.MessageRef][]storage.Message, error) {
	quoters := map[chat.MessageRef][]storage.Message{}
	if len(selected) == 0 {
		return quoters, nil
	}
	// A reply may be another person's, or come after the period.
	if selection.Authors != nil || !selection.To.IsZero() {
		selection.From, selection.To = slices.MaxFunc(selected, messages.Compare).Time, time.Time{}
		if selection.Authors != nil {
			selection.From = slices.MinFunc(selected, messages.Compare).Time
		}
		selection.Authors, selection.Order = nil, storage.OldestFirst
		following, _, err := f.selected(selection)
		if err != nil {
			return nil, err
		}
		selected = slices.Concat(selected, following)
	}
	for _, message := range selected {
		quoted := chat.MessageRef{Channel: message.Conversation.Channel, ID: message.ReplyTo}
		quoters[quoted] = append(quoters[quoted], message)
	}
	return quoters, nil
}

// hasOtherPerson reports whether a person other than a message's author wrote one of its replies.
func hasOtherPerson(replies []storage.Message, message storage.Message) bool {
	return slices.ContainsFunc(replies, func(reply storage.Message) bool { return isOtherPerson(reply.Author, message) })
}

func isOtherPerson(author chat.Author, message storage.Message) bool {
	return author.ID != message.Author.ID && author.Role == chat.Person
}

// hasReplyInThread reports whether another person has written in a message's thread since.
func (f Finder) hasReplyInThread(message storage.Message) (bool, error) {
	// Someone who has added so many messages to their own is not waiting for a first reply.
	const mostOwn = 10
	for _, limit := range []int{1, mostOwn} { // The first reply mostly settles it.
		replies, err := f.after(message, message.ReplyThread(), limit)
		if answered := hasOtherPerson(replies, message); err != nil || answered || len(replies) < limit {
			return answered, err
		}
	}
	return true, nil
}

// after returns the first messages of a conversation that come after one.
func (f Finder) after(message storage.Message, in chat.ConversationID, limit int) ([]storage.Message, error) {
	if in != message.Conversation { // its thread
		return f.Store.Messages(in, storage.Range{Limit: limit})
	}
	return f.Store.Messages(in, storage.Range{After: message.Time, Limit: limit})
}
