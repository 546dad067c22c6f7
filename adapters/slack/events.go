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
	reactionEvent
	Type        string `json:"type"`
	Channel     string `json:"channel"`
	ChannelType string `json:"channel_type"`
	OldChannel  string `json:"old_channel_id"`
	NewChannel  string `json:"new_channel_id"`
	FileID      string `json:"file_id"`
	Tab         string `json:"tab"`
	Tokens      struct {
		Bot []string `json:"bot"`
	} `json:"tokens"`
}

// open adds an envelope's events to the batch. Its error ends the run.
func (s *session) open(ctx context.Context, r reader, request envelope) error {
	if request.Type != socketmode.RequestTypeEventsAPI {
		// Slack never repeats an interaction, so waiting would only show its user a time-out.
		request.acknowledge()
		s.interaction(ctx, r, &request.Request)
		return nil
	}
	s.acks = append(s.acks, request)
	var payload struct {
		Event event `json:"event"`
	}
	s.decode(request.Payload, &payload)

	switch e := &payload.Event; e.Type {
	case "message":
		s.message(ctx, r, e)
	case "app_mention":
		if s.mayPrecedeJoining(e) {
			s.message(ctx, r, e)
		}
	case "app_home_opened":
		s.homeOpened(r, e)
	case "reaction_added", "reaction_removed":
		s.reactionChanged(e)
	case "file_deleted":
		if e.FileID != "" {
			s.emit(chat.FileDeleted{Platform: chat.Slack, File: chat.FileID(e.FileID)})
		}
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
		s.userChanged(ctx, s.adapter.directory.learn(changed.Event.User, time.Now()), changed.Event.User)
	case "app_uninstalled":
		return errUninstalled
	case "tokens_revoked":
		if slices.Contains(e.Tokens.Bot, s.self.user) {
			return errUninstalled
		}
	}
	return nil
}

// mayPrecedeJoining reports whether a mention may be older than Lorebot's place in
// its channel, and so come as app_mention alone. Any other comes as a message too.
func (s *session) mayPrecedeJoining(e *event) bool {
	said, _ := parseTimestamp(e.TS)
	return s.channels[e.Channel] == nil || said.Before(s.trackedSince[e.Channel])
}

func (s *session) decode(payload json.RawMessage, into any) {
	if err := lenient(json.Unmarshal(payload, into)); err != nil {
		s.adapter.log.Warn("ignoring a payload that cannot be read", "error", err)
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
	if m != nil && m.kind() == unknownKind {
		s.adapter.log.Info("ignoring a message of a kind that this version does not know", "channel", e.Channel, "subtype", m.Subtype)
	}
	if m == nil || e.Channel == "" || !m.isSpeech() || s.self.wrote(m) {
		return
	}
	s.introduce(ctx, e.Channel)
	posted, err := r.posted(e.Channel, e.ChannelType == "im", m)
	if err != nil {
		s.adapter.log.Warn("ignoring a message that cannot be read", "channel", e.Channel, "error", err)
		s.emit(chat.MessageUnreadable{Channel: channelID(e.Channel)})
		return
	}
	if isEdit || e.Type == "app_mention" && !posted.Message.Edited.IsZero() {
		posted.AnswerIn = chat.ConversationID{}
	}
	s.emit(posted)
}
