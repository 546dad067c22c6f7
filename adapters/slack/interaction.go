package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
)

// summaryShortcut is the callback id of the message shortcut.
const summaryShortcut = "summary"

type named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// interaction is a slash command, a shortcut or the press of a button.
type interaction struct {
	Type        string `json:"type"`
	ResponseURL string `json:"response_url"`

	Command   string `json:"command"`
	Text      string `json:"text"`
	ChannelID string `json:"channel_id"`
	UserID    string `json:"user_id"`
	UserName  string `json:"user_name"`

	Channel    named   `json:"channel"`
	User       named   `json:"user"`
	CallbackID string  `json:"callback_id"`
	Message    message `json:"message"`
	Container  struct {
		IsEphemeral bool `json:"is_ephemeral"`
	} `json:"container"`
	View struct {
		Type string `json:"type"`
	} `json:"view"`
	Actions []struct {
		BlockID string `json:"block_id"`
		Value   string `json:"value"`
	} `json:"actions"`
}

func (in *interaction) isPress() bool { return in.Type == "block_actions" && len(in.Actions) > 0 }

func (s *session) interaction(ctx context.Context, r reader, request *socketmode.Request) {
	var in interaction
	s.decode(request.Payload, &in)
	channel, id := cmp.Or(in.ChannelID, in.Channel.ID), cmp.Or(in.UserID, in.User.ID)
	if id == "" {
		return
	}
	author := chat.Author{ID: chat.UserID(id), Name: cmp.Or(r.user(id).name(), in.UserName, in.User.Name, id)}
	if channel == "" {
		if in.isPress() && in.View.Type == homeTab {
			s.emit(chat.ButtonPressed{User: author, Action: in.Actions[0].Value, Responder: homeResponder{}})
		}
		return
	}
	to := &responder{adapter: s.adapter, conversation: channelID(channel).Main(), user: id, url: in.ResponseURL}
	// Commands also come from channels that Lorebot is not in, which are not tracked.
	if s.channels[channel] == nil {
		if described, err := s.adapter.describe(ctx, channel); err == nil {
			s.emit(described)
		}
	}

	switch {
	case in.Command != "":
		text := strings.TrimSpace(s.adapter.standardName(in.Command) + " " + r.plain(in.Text))
		s.emit(chat.CommandInvoked{Conversation: to.conversation, User: author, Text: text, Mentioned: r.firstMentioned(in.Text), Responder: to})
	case in.Type == "message_action" && in.CallbackID == summaryShortcut:
		to.conversation.Thread = chat.MessageID(in.Message.Thread)
		s.emit(chat.CommandInvoked{Conversation: to.conversation, User: author, Text: summaryCommand, Responder: to})
	case in.isPress():
		to.conversation.Thread = threadOfBlock(in.Actions[0].BlockID)
		to.replaceable = in.Container.IsEphemeral
		press := chat.ButtonPressed{Conversation: to.conversation, User: author, Action: in.Actions[0].Value, Responder: to}
		if !in.Container.IsEphemeral {
			press.Responder = postResponder{responder: to, pressed: &in.Message}
		}
		s.emit(press)
	}
}

// CommandNames returns what /summary and /memory are called in this workspace.
func (a *Adapter) CommandNames() (summary, memory string) {
	return a.options.SummaryCommand, a.options.MemoryCommand
}

func (a *Adapter) standardName(command string) string {
	switch command {
	case a.options.SummaryCommand:
		return summaryCommand
	case a.options.MemoryCommand:
		return memoryCommand
	}
	return command
}

// Whisper returns the means to answer one person in a conversation, unseen by others.
func (a *Adapter) Whisper(conversation chat.ConversationID, user chat.UserID) chat.Responder {
	return &responder{adapter: a, conversation: conversation, user: string(user)}
}

// responder sends ephemeral messages.
type responder struct {
	adapter      *Adapter
	conversation chat.ConversationID
	user         string
	url          string // the interaction's response_url, if there is one
	replaceable  bool   // the button was under an ephemeral message
}

func (r *responder) Respond(ctx context.Context, reply chat.Reply) error {
	return r.send(ctx, reply, false)
}

func (r *responder) Replace(ctx context.Context, reply chat.Reply) error {
	return r.send(ctx, reply, r.replaceable)
}

func (r *responder) send(ctx context.Context, reply chat.Reply, replace bool) error {
	thread := r.visibleThread(ctx)
	for i, part := range render(reply, r.conversation.Thread) {
		err := r.sendPart(ctx, part, thread, replace && i == 0)
		if refusedPost(err) {
			err = errors.Join(err, r.explainRefusal(ctx))
		}
		if err != nil {
			return fmt.Errorf("reply to Slack user %s: %w", r.user, err)
		}
	}
	return nil
}

// sendPart prefers the response_url, which works where Lorebot is no member, but
// only five times and for half an hour.
func (r *responder) sendPart(ctx context.Context, p part, thread string, replace bool) error {
	api := r.adapter.api
	if r.url != "" {
		err := api.retry(ctx, func() error {
			return secret.WithoutURL(slack.PostWebhookCustomHTTPContext(ctx, r.url, api.web, &slack.WebhookMessage{
				ResponseType: slack.ResponseTypeEphemeral, ReplaceOriginal: replace, ThreadTimestamp: thread,
				Text: p.fallback, Blocks: &slack.Blocks{BlockSet: p.blocks}, UnfurlLinks: new(false), UnfurlMedia: new(false),
			}))
		})
		if err == nil {
			return nil
		}
	}
	return api.retry(ctx, func() error {
		_, err := api.PostEphemeralContext(ctx, r.conversation.Channel.ID, r.user, p.content(), inThread(thread))
		return err
	})
}

// explainRefusal tells the person in a DM that even a private reply was refused. The
// reply itself is not sent there, where it would stay.
func (r *responder) explainRefusal(ctx context.Context) error {
	api := r.adapter.api
	text := "I cannot reply where you asked in <#" + r.conversation.Channel.ID + ">: the channel is read-only, or the thread is locked. You can ask me here."
	_, _, err := api.PostMessageContext(ctx, r.user, slack.MsgOptionText(text, false)) // once, since a second try might repeat it
	return err
}

// visibleThread returns the thread to answer in. In one that has no replies yet,
// Slack would accept an ephemeral message and show it to nobody.
func (r *responder) visibleThread(ctx context.Context) string {
	if !r.conversation.IsThread() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, lookupBudget)
	defer cancel()
	page, err := r.adapter.api.history(ctx, r.conversation, url.Values{"limit": {"1"}})
	if err == nil && len(page.Messages) > 0 && page.Messages[0].ReplyCount == 0 {
		return ""
	}
	return string(r.conversation.Thread)
}
