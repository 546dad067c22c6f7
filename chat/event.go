package chat

// Event is something that happened on a platform: one of the types in this
// file, reaction.go or details.go. Events may repeat and may arrive in any order.
type Event interface{ event() }

// MessagePosted carries a new message, or a new version of one.
type MessagePosted struct {
	Message Message
	// AnswerIn is where the answer belongs when the message asks for one: on
	// Slack, the thread under a mention. It is zero for all other messages, and
	// for a live edit. Editing a mention never earns a second answer, but a mention
	// that is first seen in its edited form is answered in that form.
	AnswerIn ConversationID
}

// MessageUnreadable reports a message that the adapter could not make sense of,
// so that it is counted among those that were dropped.
type MessageUnreadable struct{ Channel ChannelID }

// MessageDeleted reports that a message is gone. Its thread, if any, remains.
type MessageDeleted struct{ Message MessageRef }

// ConversationDeleted reports that a thread is gone, or a channel with all its
// threads.
type ConversationDeleted struct{ Conversation ConversationID }

// ChannelDescribed carries a channel's present name and audience. It comes
// before the channel's first message, and again whenever either may have changed.
type ChannelDescribed struct {
	Channel Channel
	// MembersUnchecked is set when the description comes from a list of channels,
	// which does not say who is in them. Audience.MembersOnly is then false, and a
	// whole description follows.
	MembersUnchecked bool
}

// ChannelJoined reports that Lorebot was invited to a channel, or gained access
// to it. A [ChannelDescribed] precedes it.
type ChannelJoined struct{ Channel ChannelID }

// ChannelLeft reports that Lorebot can no longer read a channel.
type ChannelLeft struct{ Channel ChannelID }

// ChannelMoved reports that a channel has a new id.
type ChannelMoved struct{ From, To ChannelID }

// Connected reports a new connection, before which events may have been missed.
// A [ChannelDescribed] for each of its channels precedes it.
type Connected struct {
	// Channels lists the channels that Lorebot is in.
	Channels []ChannelID
	// Complete is set when the list is known to be whole, so that Lorebot has
	// left any channel missing from it. DMs are exempt, since Discord lists none,
	// and so are the private threads of listed channels, since it lists no archived one.
	Complete bool
	// Resumed is set when the platform repeats the events that were missed, so that
	// no history need be read.
	Resumed bool
}

// Disconnected reports that the connection was lost and is being made again.
type Disconnected struct{}

// CommandInvoked carries a slash command, a shortcut or a context-menu choice.
type CommandInvoked struct {
	Conversation ConversationID
	User         Author
	// Text is the command as it would be typed under the standard names, such
	// as "/summary full since 3d" or "/memory correct D4 we use port 8443".
	Text string
	// Mentioned is the first person whom Text names as "@Name" through the platform's
	// own picker, or zero.
	Mentioned Author
	Responder Responder
}

// HomeOpened reports that a person is looking at Lorebot's own page, such as Slack's Home tab.
type HomeOpened struct{ User Author }

// ButtonPressed reports a press of one of a [Reply]'s buttons.
type ButtonPressed struct {
	// Conversation is zero for a button on Lorebot's own page.
	Conversation ConversationID
	User         Author
	Action       string
	Responder    Responder
}

func (MessagePosted) event()       {}
func (MessageUnreadable) event()   {}
func (MessageDeleted) event()      {}
func (ConversationDeleted) event() {}
func (ChannelDescribed) event()    {}
func (ChannelJoined) event()       {}
func (ChannelLeft) event()         {}
func (ChannelMoved) event()        {}
func (Connected) event()           {}
func (Disconnected) event()        {}
func (CommandInvoked) event()      {}
func (HomeOpened) event()          {}
func (ButtonPressed) event()       {}
