package discord

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
)

type messageType int

const (
	ordinaryMessage   messageType = 0
	replyMessage      messageType = 19
	commandOutput     messageType = 20
	threadStarter     messageType = 21 // empty, and refers to the message that the thread is under
	contextMenuOutput messageType = 23
	pollResult        messageType = 46
	unknownMessage    messageType = -1 // in an export, one whose name is new
)

func (t messageType) isSpeech() bool {
	return t == ordinaryMessage || t == replyMessage || t == commandOutput || t == contextMenuOutput || t == pollResult
}

// isNotice reports whether Discord itself words messages of this type. Where one has
// content, that is a name, a topic, or what AutoMod kept people from posting.
func (t messageType) isNotice() bool {
	switch {
	case t.isSpeech():
		return false
	case t >= 1 && t <= 32: // members, calls, names, pins, boosts, threads, AutoMod, subscriptions, stages
		return true
	}
	return t >= 36 && t <= 39 || t == 44 || t == 55 // raids, a purchase, better streaming
}

const (
	flagCrosspost      = 1 << 1 // copied from an announcement channel that this one follows
	flagSuppressEmbeds = 1 << 2
	flagEphemeral      = 1 << 6
	flagLoading        = 1 << 7
)

type message struct {
	body
	ID            string      `json:"id"`
	ChannelID     string      `json:"channel_id"`
	GuildID       string      `json:"guild_id"`
	Type          messageType `json:"type"`
	Flags         int         `json:"flags"`
	Author        user        `json:"author"`
	Member        *member     `json:"member"`
	WebhookID     string      `json:"webhook_id"`
	ApplicationID string      `json:"application_id"`
	Time          time.Time   `json:"timestamp"`
	Edited        time.Time   `json:"edited_timestamp"`
	Reference     struct {
		MessageID string `json:"message_id"`
		ChannelID string `json:"channel_id"`
	} `json:"message_reference"`
	Quoted    *message   `json:"referenced_message"` // nil if it is deleted, or Discord did not look
	Reactions []reaction `json:"reactions"`
}

// isSpoken reports whether m is something that a person or a bot said for all to see.
// A message of a type that is newer than this code counts if it has content.
func (m message) isSpoken() bool {
	return m.Flags&(flagEphemeral|flagLoading) == 0 && (m.Type.isSpeech() || !m.Type.isNotice() && !m.lacksContent())
}

// isBlank reports whether m came with nothing to show. Nobody can post such a
// message, so its content was withheld or is of a kind that Lorebot does not know.
func (m message) isBlank() bool {
	return m.isSpoken() && m.lacksContent() && len(m.Stickers)+len(m.Forwards) == 0
}

// isByApp reports whether a program sent m, if only on a person's behalf.
func (m message) isByApp() bool { return m.Author.Bot || m.WebhookID != "" }

// hasButtons reports whether m's components are just these rows.
func (m message) hasButtons(rows []row) bool {
	return slices.EqualFunc(m.Components, rows, func(has component, wanted row) bool {
		return slices.EqualFunc(has.Components, wanted.Buttons, func(c component, b button) bool {
			return c.Label == b.Label && c.CustomID == b.CustomID
		})
	})
}

// replyTo is the message that m quotes, or the poll whose result it is. Forwards
// and notices have references too.
func (m message) replyTo() string {
	if m.Type != replyMessage && m.Type != pollResult {
		return ""
	}
	return m.Reference.MessageID
}

// body is what a message shows. A forward holds the body of another.
type body struct {
	Content     string       `json:"content"`
	Mentions    []user       `json:"mentions"`
	Embeds      []embed      `json:"embeds"`
	Components  []component  `json:"components"`
	Attachments []attachment `json:"attachments"`
	Stickers    []named      `json:"sticker_items"`
	Forwards    []forward    `json:"message_snapshots"`
	Poll        struct {
		Question caption `json:"question"`
		Answers  []struct {
			Media caption `json:"poll_media"`
		} `json:"answers"`
	} `json:"poll"`
}

// lacksContent reports whether all that the MESSAGE_CONTENT intent governs is empty.
func (b body) lacksContent() bool {
	return b.Content == "" && b.Poll.Question.Text == "" && len(b.Embeds)+len(b.Components)+len(b.Attachments) == 0 &&
		!slices.ContainsFunc(b.Forwards, func(f forward) bool { return !f.Message.lacksContent() })
}

type forward struct {
	Message snapshot `json:"message"`

	author chat.Author // which a snapshot does not say, if it could be found out
}

type snapshot struct {
	body
	Time time.Time `json:"timestamp"`
}

type named struct {
	Name string `json:"name"`
}

type caption struct {
	Text string `json:"text"`
}

type embed struct {
	Type        string  `json:"type"`
	URL         string  `json:"url"`
	Author      named   `json:"author"`
	Title       string  `json:"title"`
	Description string  `json:"description"`
	Footer      caption `json:"footer"`
	Fields      []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"fields"`
}

// component has the fields of every type of component, which are told apart by
// the ones that are set. So a new type that holds text or others is read as well.
type component struct {
	Content     string      `json:"content"`     // of a text display
	Label       string      `json:"label"`       // of a button
	CustomID    string      `json:"custom_id"`   // of a button that is no link
	URL         string      `json:"url"`         // of a button that is a link
	Description string      `json:"description"` // of a picture
	Name        string      `json:"name"`        // of a file
	Size        int64       `json:"size"`
	File        media       `json:"file"`
	Media       media       `json:"media"`
	Components  []component `json:"components"`
	Accessory   *component  `json:"accessory"` // of a section
	Items       []component `json:"items"`     // of a gallery
}

// flatten returns components with all that they hold, in reading order.
func flatten(components []component) []component {
	var all []component
	for _, c := range components {
		all = append(append(all, c), flatten(slices.Concat(c.Components, c.Items))...)
		if c.Accessory != nil {
			all = append(all, flatten([]component{*c.Accessory})...)
		}
	}
	return all
}

type media struct {
	AttachmentID string `json:"attachment_id"` // empty unless it was uploaded with the message
	URL          string `json:"url"`
	ContentType  string `json:"content_type"`
}

type attachment struct {
	ID       string `json:"id"`
	Filename string `json:"filename"`
	// Title is the name as it was uploaded, less its extension, if Discord had to simplify it.
	Title       string `json:"title"`
	Description string `json:"description"`
	URL         string `json:"url"`
	Size        int64  `json:"size"`
	ContentType string `json:"content_type"`
}
