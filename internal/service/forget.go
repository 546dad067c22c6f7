package service

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// ForgetConversation erases a thread, or a channel with its threads, and
// returns the number of messages erased.
type ForgetConversation struct{ Conversation chat.ConversationID }

func (r ForgetConversation) run(_ context.Context, c call) (int, error) {
	return c.store.EraseConversation(r.Conversation, time.Now())
}

// ForgetUser erases all that a person has said, and returns the number of
// messages erased. User is an id, such as "slack:U0123". Without its platform it
// is erased from each, since one platform's ids are never another's.
type ForgetUser struct{ User string }

func (r ForgetUser) run(_ context.Context, c call) (erased int, err error) {
	user, known := r.User, false
	named, id, qualified := strings.Cut(user, ":")
	if qualified {
		user = id
	}
	for _, platform := range []chat.Platform{chat.Slack, chat.Discord, chat.Terminal} {
		if user == "" || qualified && named != string(platform) {
			continue
		}
		n, err := c.store.EraseUser(platform, chat.UserID(user), time.Now())
		if err != nil {
			return erased, err
		}
		erased, known = erased+n, true
	}
	if !known {
		return 0, fmt.Errorf("%q is not a user id such as U0123 or slack:U0123", r.User)
	}
	return erased, nil
}
