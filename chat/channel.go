package chat

import "strings"

// Visibility says who can read a channel. The zero value is the safe one.
type Visibility uint8

// The visibilities. Their values are part of the file format.
const (
	UnknownVisibility Visibility = iota
	Public                       // every full member of the workspace can read it
	Private                      // only some can
	Direct                       // a DM or a group DM
)

// Audience is what is known of a channel's readers.
type Audience struct {
	Visibility Visibility
	// MembersOnly is set when every reader is known to be a full member of the
	// workspace, and so can read its public channels: no guest, no outsider.
	MembersOnly bool
}

// Channel describes a channel. Its fields can change; its id does not.
type Channel struct {
	ID ChannelID
	// Workspace is empty when it is unknown, and for a Discord DM.
	Workspace WorkspaceID
	Name      string
	Audience  Audience
	Links     Links
	// Parent is the channel that a private Discord thread lives in.
	Parent ChannelID
}

// Links holds the patterns of a channel's permalinks. In a pattern, {message}
// stands for the message's id, {digits} for that id without its dot, and
// {thread} for the id of the thread's parent. The zero value yields no links.
type Links struct {
	Message string // for a message outside any thread
	Reply   string // for a message in a thread
}

// To returns the address of a message, or "" when there is no pattern for it.
func (l Links) To(conversation ConversationID, id MessageID) string {
	pattern := l.Message
	if conversation.IsThread() {
		pattern = l.Reply
	}
	return strings.NewReplacer(
		"{message}", string(id),
		"{digits}", strings.ReplaceAll(string(id), ".", ""),
		"{thread}", string(conversation.Thread),
	).Replace(pattern)
}
