package slack

import "github.com/lorebot/lorebot/chat"

// ReplyIn returns the thread that a message is in, or else the one under it.
func (a *Adapter) ReplyIn(m chat.Message) chat.ConversationID {
	if m.Conversation.IsThread() {
		return m.Conversation
	}
	return m.Conversation.Channel.Thread(m.ID)
}
