package slackfake

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	responseURLUses = 5
	responseURLLife = 30 * time.Minute
)

// responseURL is the means to answer one interaction.
type responseURL struct {
	channel *channel
	user    string
	source  *Post // the post whose button was pressed
	uses    int
	expires time.Time
}

// Slash runs a slash command, such as "/memory why D4", in a channel. Slack
// offers none in threads or to outsiders, and the app gets only its own.
func (s *Server) Slash(channelID, user, line string) {
	defer s.lock()()
	command, text, _ := strings.Cut(line, " ")
	if s.user(user).Outsider || !s.app.owns(command) || !s.permits("commands") {
		return
	}
	c := s.channel(channelID)
	s.dispatch("slash_commands", encode(object{
		"command": command, "text": text, "team_id": Team, "channel_id": c.ID, "channel_name": c.Name,
		"user_id": user, "user_name": strings.ToLower(s.user(user).Name), "is_enterprise_install": "false",
		"trigger_id": s.newID("trigger-"), "response_url": s.newResponseURL(c, user, nil),
	}), 0)
}

// Shortcut runs the app's message shortcut on a message.
func (s *Server) Shortcut(channelID, ts, user string) {
	defer s.lock()()
	if s.user(user).Outsider || len(s.app.Features.Shortcuts) == 0 || !s.permits("commands") {
		return
	}
	c := s.channel(channelID)
	s.interact(c, user, nil, object{
		"type": "message_action", "callback_id": s.app.Features.Shortcuts[0].CallbackID,
		"message_ts": ts, "message": find(c.messages, "message", ts),
	})
}

// Press presses the button with the given label on a public post, an ephemeral one or a Home tab.
func (s *Server) Press(post Post, user, label string) {
	defer s.lock()()
	at := slices.IndexFunc(post.Buttons, func(b Button) bool { return b.Label == label })
	if at < 0 {
		panic("slackfake: no button " + label)
	}
	button := post.Buttons[at]
	actions := []object{{"type": "button", "block_id": button.blockID, "action_id": button.actionID, "value": button.Value}}
	if post.Channel == "" {
		s.pressOnHome(user, actions)
		return
	}
	c := s.channel(post.Channel)
	container := object{"type": "message", "message_ts": post.TS, "channel_id": c.ID, "is_ephemeral": post.User != ""}
	if post.Thread != "" {
		container["thread_ts"] = post.Thread
	}
	payload := object{"type": "block_actions", "container": container, "actions": actions}
	if post.User != "" {
		s.interact(c, user, s.ephemerals[slices.IndexFunc(s.ephemerals, func(p *Post) bool { return p.TS == post.TS })], payload)
		return
	}
	m := find(c.messages, "message", post.TS)
	payload["message"] = m
	s.interact(c, user, m.post, payload)
}

func (s *Server) interact(c *channel, user string, source *Post, payload object) {
	payload["team"] = object{"id": Team}
	payload["channel"] = object{"id": c.ID, "name": c.Name}
	payload["user"] = object{"id": user, "name": strings.ToLower(s.user(user).Name), "team_id": Team}
	payload["trigger_id"] = s.newID("trigger-")
	payload["response_url"] = s.newResponseURL(c, user, source)
	s.dispatch("interactive", encode(payload), 0)
}

func (s *Server) newResponseURL(c *channel, user string, source *Post) string {
	id := s.newID("response-")
	s.responses[id] = &responseURL{channel: c, user: user, source: source, expires: time.Now().Add(responseURLLife)}
	return s.http.URL + "/respond/" + id
}

func (s *Server) serveResponseURL(w http.ResponseWriter, r *http.Request) {
	var body struct {
		content
		Type    string `json:"response_type"`
		Replace bool   `json:"replace_original"`
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	s.withFault(w, r, "response_url", func(w http.ResponseWriter, r *http.Request) {
		defer s.lock()()
		to := s.responses[r.PathValue("id")]
		if to == nil || to.uses == responseURLUses || time.Now().After(to.expires) {
			http.Error(w, "used_url", http.StatusNotFound)
			return
		}
		to.uses++
		var refused refusal
		switch {
		case body.Replace && to.source != nil: // it keeps its visibility, whatever is asked for
			refused = to.source.show(body.content)
			to.source.Updates++
		case body.Type == "in_channel":
			_, refused = s.postPublicly(to.channel, body.content, nil)
		default:
			refused = s.whisper(to.channel, to.user, body.content)
		}
		if refused != "" {
			http.Error(w, string(refused), http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, "ok")
	})
}
