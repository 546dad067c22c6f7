package slack

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/slack-go/slack/socketmode"

	"github.com/lorebot/lorebot/chat"
)

var errUninstalled = errors.New("the Slack app was uninstalled, or its token revoked; " + botTokenRemedy)

// event is any Events API event that Lorebot subscribes to.
type event struct {
	message
	Type        string `json:"type"`
	Channel     string `json:"channel"`
	ChannelType string `json:"channel_type"`
	OldChannel  string `json:"old_channel_id"`
	NewChannel  string `json:"new_channel_id"`
	Tokens      struct {
		Bot []string `json:"bot"`
	} `json:"tokens"`
}

// envelopeOf returns the envelope that an SDK event came in, or nil. The SDK
// calls whatever it cannot decode a bad message, which may yet be a good one and
// must be acknowledged either way.
func envelopeOf(e socketmode.Event) *socketmode.Request {
	request := e.Request
	if bad, ok := e.Data.(*socketmode.ErrorBadMessage); ok && lenient(json.Unmarshal(bad.Message, &request)) != nil {
		return nil
	}
	if request == nil || request.EnvelopeID == "" {
		return nil
	}
	return request
}

// open adds an envelope's events to the batch. Its error ends the run.
func (s *session) open(ctx context.Context, r reader, request *socketmode.Request) error {
	if request.Type != socketmode.RequestTypeEventsAPI {
		// Slack never repeats an interaction, so waiting would only show its user a time-out.
		s.acknowledge(ctx, request.EnvelopeID)
		s.interaction(ctx, r, request)
		return nil
	}
	s.acks = append(s.acks, request.EnvelopeID)
	var payload struct {
		Event event `json:"event"`
	}
	s.decode(request.Payload, &payload)

	switch e := &payload.Event; e.Type {
	case "message":
		s.message(ctx, r, e)
	case "member_joined_channel":
		s.memberJoined(ctx, e.Channel, e.User)
	case "member_left_channel":
		s.memberLeft(e.Channel, e.User)
	case "channel_left", "group_left":
		s.memberLeft(e.Channel, s.self.user)
	case "channel_deleted", "group_deleted":
		s.untrack(e.Channel)
		s.emit(chat.ConversationDeleted{Conversation: channelID(e.Channel).Main()})
	case "channel_shared", "channel_unshared":
		s.sharingChanged(ctx, e.Channel)
	case "channel_id_changed":
		s.moved(ctx, e.OldChannel, e.NewChannel)
	case "user_change":
		var changed struct {
			Event struct {
				User user `json:"user"`
			} `json:"event"`
		}
		s.decode(request.Payload, &changed)
		s.userChanged(s.directory.learn(changed.Event.User, time.Now()), changed.Event.User)
	case "app_uninstalled":
		return errUninstalled
	case "tokens_revoked":
		if slices.Contains(e.Tokens.Bot, s.self.user) {
			return errUninstalled
		}
	}
	return nil
}

func (s *session) decode(payload json.RawMessage, into any) {
	if err := lenient(json.Unmarshal(payload, into)); err != nil {
		s.log.Warn("ignoring a payload that cannot be read", "error", err)
	}
}

func (s *session) message(ctx context.Context, r reader, e *event) {
	if id := e.deleted(); id != "" {
		s.emit(chat.MessageDeleted{Message: chat.MessageRef{Channel: channelID(e.Channel), ID: id}})
		return
	}
	m, isEdit := &e.message, e.Subtype == "message_changed"
	switch e.Subtype {
	case "message_changed":
		m = e.edit()
	case "channel_convert_to_private", "channel_convert_to_public", "channel_name", "group_name":
		s.redescribe(ctx, e.Channel)
	}
	if m == nil || e.Channel == "" || !m.isSpeech() || s.self.wrote(m) {
		return
	}
	s.introduce(ctx, e.Channel)
	posted, err := r.posted(e.Channel, e.ChannelType == "im", m)
	if err != nil {
		s.log.Warn("ignoring a message that cannot be read", "channel", e.Channel, "error", err)
		return
	}
	if isEdit {
		posted.AnswerIn = chat.ConversationID{}
	}
	s.emit(posted)
}
