package chat

import (
	"cmp"
	"time"
)

// Role says what kind of speaker an author is.
type Role uint8

// The roles. Their values are part of the file format.
const (
	Person Role = iota
	Bot         // another app or a webhook: recorded, never answered
	Self        // Lorebot
)

// Author is who wrote a message. Names are not unique; ids are.
type Author struct {
	ID   UserID
	Name string
	Role Role
}

// IsBridged reports whether the author is a person who posts through a bridge. Nothing shows
// that they are a member, and they may have taken a member's name.
func (a Author) IsBridged() bool { return a.Role == Person && a.ID == a.ID.Account().Relayed(a.Name) }

// Account is what a platform says of a person now.
type Account struct {
	Author Author
	// Zone is the name of their time zone, such as "Europe/Berlin", or empty.
	Zone string
}

// Message is one version of something that was said.
type Message struct {
	Conversation ConversationID
	ID           MessageID
	Author       Author
	// Time is when the platform says it was posted. It orders the log.
	Time time.Time
	// Edited is when this version replaced an earlier one, or zero.
	Edited time.Time
	// Text is its author's own words, free of platform markup: mentions are names, and
	// blocks, tables, polls and an app's embeds are spelled out.
	Text string
	// Details is the rest of what people saw, or nil. It is a pointer so that messages stay comparable.
	Details *Details
	// ReplyTo is the message of the same channel that this one quotes, if any.
	// The quoted text is not copied, so that deleting it deletes it everywhere.
	ReplyTo MessageID
	// Addressed is set when a person spoke to Lorebot: by mention, in a DM, or
	// in reply to it. The mention itself is left out of Text.
	Addressed bool
}

// Ref returns the message's identity.
func (m Message) Ref() MessageRef {
	return MessageRef{Channel: m.Conversation.Channel, ID: m.ID}
}

// ReplyThread returns the thread that the message is in, or that replies to it would form.
func (m Message) ReplyThread() ConversationID {
	return m.Conversation.Channel.Thread(cmp.Or(m.Conversation.Thread, m.ID))
}
