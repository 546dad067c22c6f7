package agent

import (
	"context"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/attachment"
)

// This file is all that an adapter must do: [Adapter], and as many of the optional
// interfaces after it as its platform allows. A new platform also needs settings and the
// form of its user ids in internal/base/config, a place in serve.go, init.go and graph_test.go
// of cmd/bot, and a fake in internal/test/fake/chatfake.

// Adapter is a live connection to one platform. Its methods are safe for
// concurrent use, wait out rate limits, and return when their context ends.
type Adapter interface {
	Platform() chat.Platform

	// Run delivers events in order until ctx ends, reconnecting as needed. What
	// arrives during one call of deliver makes up the next, so that commits are
	// grouped under load. The platform is told that events were received only
	// once deliver has returned nil for them. Run returns nil when ctx ends, and
	// otherwise an error that no retry can mend, with its remedy.
	Run(ctx context.Context, deliver func(context.Context, []chat.Event) error) error

	// Post says something to a conversation.
	Post(ctx context.Context, post chat.Post) error

	// Begin shows a placeholder for a post whose text is still to come. If the
	// post was tried before and is found, the draft takes that message over.
	Begin(ctx context.Context, post chat.Post) (chat.Draft, error)

	// Remove deletes the messages of a post that was tried before, if it finds any.
	Remove(ctx context.Context, post chat.Post) error

	// PageSize is how many bytes of Markdown fit in one private reply.
	PageSize() int
}

// Historian is an adapter that can read what Lorebot missed.
type Historian interface {
	// History returns one page. A refusal is [chat.ErrNoAccess].
	History(ctx context.Context, request chat.HistoryRequest) (chat.HistoryPage, error)
}

// FileSource is an adapter that can fetch attachments, from the platform's own hosts alone.
type FileSource = attachment.Source

// Directory is an adapter that can say who reads what.
type Directory interface {
	// Describe returns a channel as it is now, whether or not Lorebot is in it.
	// A refusal is [chat.ErrNoAccess].
	Describe(ctx context.Context, channel chat.ChannelID) (chat.Channel, error)

	// Access says which of the channels a person can read, and whether they
	// administer the workspace of the channel that they are speaking in. What
	// cannot be found out counts as no. That channel is zero if they are speaking in none,
	// and what cannot be found out is then an error.
	Access(ctx context.Context, user chat.UserID, in chat.ChannelID, channels []chat.ChannelID) (chat.Access, error)
}

// Messenger is a [Directory] that can deal with one person outside any channel.
type Messenger interface {
	// Account returns a person as they are now. [chat.ErrNoAccess] means for certain that
	// they have left or were deactivated, or that the id is no person's. When that cannot be
	// found out, the error is another.
	Account(ctx context.Context, user chat.UserID) (chat.Account, error)

	// OpenDM returns the conversation of Lorebot with one person alone, which it starts if
	// there is none. A refusal, here or of a post there, is [chat.ErrNoAccess].
	OpenDM(ctx context.Context, user chat.UserID) (chat.ConversationID, error)
}

// HomeHost is an adapter on whose platform Lorebot has a page for each person.
type HomeHost interface {
	// ShowHome replaces a person's page with some sections, one below the other.
	ShowHome(ctx context.Context, user chat.UserID, sections []chat.Reply) error
}

// ButtonDraft is a [chat.Draft] that can end with buttons.
type ButtonDraft interface {
	// FinishWithButtons is Finish, and puts the buttons under the last message of the text.
	FinishWithButtons(ctx context.Context, markdown string, buttons []chat.Button) (chat.Message, error)
}

// Lister is a [Directory] that can describe many channels in one call.
type Lister interface {
	// ListPublic describes all of the workspace's public channels, as they are now.
	ListPublic(ctx context.Context) ([]chat.ChannelDescribed, error)
}

// Renamer is an adapter whose slash commands may go by other names, which
// Lorebot then uses when it tells people what to type.
type Renamer interface {
	CommandNames() (summary, memory string)
}

// Whisperer is an adapter that can answer a message to its author alone, as
// commands that are typed as mentions need.
type Whisperer interface {
	Whisper(conversation chat.ConversationID, user chat.UserID) chat.Responder
}

// Invitee is an adapter that can say how Lorebot comes to be in a channel.
type Invitee interface {
	// InvitedPerChannel reports whether people add Lorebot to each channel separately.
	// If so, it greets each. Where one invitation opens many, that would be spam.
	InvitedPerChannel() bool
}

// ForumHost is an adapter on whose platform a channel can be a forum, which holds only
// threads. Nothing can be posted to a forum as a whole.
type ForumHost interface {
	IsForum(ctx context.Context, channel chat.ChannelID) (bool, error)
}

// Threader is an adapter on whose platform a reply opens a thread.
type Threader interface {
	// ReplyIn returns the conversation in which a reply to a message in a channel belongs.
	ReplyIn(chat.Message) chat.ConversationID
}
