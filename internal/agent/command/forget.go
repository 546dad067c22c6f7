package command

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// forgetEntry does not repeat the entry, whose text someone wanted gone.
func forgetEntry(_ context.Context, r *request) (result, error) {
	id, rest := cutWord(r.arguments)
	if id == "" || rest != "" {
		return result{}, errUsage
	}
	err := r.cfg.Memory.Forget(r.Conversation, r.User, id)
	if errors.Is(err, memory.ErrNoEntry) && r.isRerun() && r.isForgotten(id) {
		err = nil
	}
	return announcement(r.who() + " erased the entry " + markdown.Escape(strings.ToUpper(id)) + "."), err
}

// isForgotten reports whether an id, such as D12, is that of an erased entry of this channel.
func (r *request) isForgotten(id string) bool {
	number, err := strconv.ParseUint(strings.TrimFunc(id, func(c rune) bool { return !unicode.IsDigit(c) }), 10, 63)
	if err != nil {
		return false
	}
	entry, err := r.cfg.Store.Entry(storage.EntryID(number))
	return err == nil && entry.Forgotten && entry.Conversation.Channel == r.channel.ID
}

const permanenceNote = " The messages themselves stay in the chat, and I will not read them again. This cannot be undone."

// forgetMe is not announced: it is nobody's business but the caller's.
func forgetMe(_ context.Context, r *request) (result, error) {
	if !r.confirmed {
		return result{
			markdown: "Erase from my memory all that you have said, in every conversation, and the notes that rest on it?" + permanenceNote,
			confirm:  "Erase",
		}, nil
	}
	platform := r.Conversation.Channel.Platform
	erased, err := r.cfg.Store.EraseUser(platform, r.User.ID, when.EndOfTime)
	if err != nil {
		return result{}, err
	}
	r.cfg.Log.Info("erased a person's messages at their request", "platform", platform, "user", r.User.ID, "messages", erased)
	return result{markdown: "I have erased " + view.Count(erased, "message", "messages") + " of yours, and what I made of them."}, nil
}

func forgetHere(_ context.Context, r *request) (result, error) {
	// A DM is its members' own.
	if !r.admin && r.channel.Audience.Visibility != chat.Direct {
		return result{}, refusal("Only an admin can erase a conversation. `/memory forget me` erases your own messages.")
	}
	place := "this conversation and its threads"
	if r.Conversation.IsThread() {
		place = "this thread"
	}
	if !r.confirmed {
		return result{markdown: "Erase my whole memory of " + place + "?" + permanenceNote, confirm: "Erase"}, nil
	}
	erased, err := r.cfg.Store.EraseConversation(r.Conversation, time.Now())
	if err != nil {
		return result{}, err
	}
	r.cfg.Log.Info("erased a conversation on request", "conversation", r.Conversation, "user", r.User.ID, "messages", erased)
	return announcement(r.who() + " erased my memory of " + place + ": " + view.Count(erased, "message", "messages") + "."), nil
}
