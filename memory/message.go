package memory

import (
	"cmp"
	"errors"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// isOwn reports whether Lorebot wrote a message.
func isOwn(message storage.Message) bool { return message.Author.Role == chat.Self }

// inLogOrder compares messages as the log orders them.
func inLogOrder(a, b storage.Message) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
}

func refsOf(messages []storage.Message) []chat.MessageRef {
	refs := make([]chat.MessageRef, len(messages))
	for i, message := range messages {
		refs[i] = message.Ref()
	}
	return refs
}

// lookUp returns those of a channel's messages that are in the log. Empty ids
// are passed over, so that optional ones, such as a parent's, need no test.
func (m *Memory) lookUp(channel chat.ChannelID, ids ...chat.MessageID) ([]storage.Message, error) {
	var found []storage.Message
	for _, id := range ids {
		if id == "" {
			continue
		}
		message, err := m.store.Message(chat.MessageRef{Channel: channel, ID: id})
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

func textsOf(messages []storage.Message) []string {
	texts := make([]string, len(messages))
	for i, message := range messages {
		texts[i] = message.Text
	}
	return texts
}

func namesOf(messages []storage.Message) []string {
	names := make([]string, len(messages))
	for i, message := range messages {
		names[i] = message.Author.Name
	}
	return names
}
