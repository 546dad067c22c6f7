package chat

import (
	"context"
	"time"
)

// Reply is something that Lorebot says. It never notifies anyone, and its links
// do not unfurl. An adapter splits one that is too long for a single message.
type Reply struct {
	Markdown string
	// Items follow the text, and come before Buttons. There are at most ten. A reply that
	// has any fits on one page with them.
	Items   []Item
	Buttons []Button // at most five
}

// Item is one element of a list, with a button of its own. Where the platform cannot put
// the two side by side, the buttons follow the list, so each label should name its item.
type Item struct {
	// Markdown is a list item, with its marker.
	Markdown string
	Button   Button // zero for none
}

// Button offers an action under a reply.
type Button struct {
	Label string
	// Action comes back in [ButtonPressed]. It is at most 100 bytes.
	Action string
}

// Post is a reply that everyone in a conversation sees.
type Post struct {
	Conversation ConversationID
	// ReplyTo is the message that the post responds to, if any.
	ReplyTo MessageID
	Reply   Reply
	// Key names the post, so that it is made once however often it is tried.
	// It may be empty for a post that is tried only once.
	Key string
	// TriedSince is set when an earlier process may already have made the post,
	// at or after that time. The adapter then looks for it before posting.
	TriedSince time.Time
}

// Draft is a post that is still being written.
type Draft interface {
	// Update shows the text so far. It is best effort and does not wait: what
	// the platform's rate limits leave no room for is late or skipped.
	// An empty text takes back what was shown.
	Update(markdown string)
	// Finish shows the whole text, and returns Lorebot's first message of it
	// with the Text field empty. It must be called, also after a failure.
	Finish(ctx context.Context, markdown string) (Message, error)
}

// Responder answers a command or a button, to the person who used it alone.
// The adapter has already acknowledged the interaction.
type Responder interface {
	// Respond shows a new private reply.
	Respond(ctx context.Context, reply Reply) error
	// Replace puts a reply in place of the private one whose button was
	// pressed. Where there is none, it is the same as Respond.
	Replace(ctx context.Context, reply Reply) error
}
