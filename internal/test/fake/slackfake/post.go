package slackfake

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

// Post is something that the bot said, as it stands now.
type Post struct {
	Channel, Thread, TS string
	// User is the one who sees an ephemeral post, and empty for a public one.
	User string
	// Markup is what Slack was given to show: the blocks' text, or else the text.
	Markup string
	// Text is Markup with &amp;, &lt; and &gt; decoded, as a reader sees them.
	Text    string
	Buttons []Button
	// Notified lists whom any version of the post would have pinged: user and
	// group ids, "channel", "here" and "everyone".
	Notified []string
	// Unfurls is set when Slack would have fetched a link in the post.
	Unfurls bool
	Updates int
}

// Button is a button of a [Post], beside one of its sections or under them.
type Button struct{ Label, Value, blockID, actionID string }

// Posts returns the bot's public messages in a channel and its threads, oldest first.
func (s *Server) Posts(channelID string) []Post {
	defer s.lock()()
	var posts []Post
	for _, m := range s.channel(channelID).messages {
		if m.post != nil {
			posts = append(posts, *m.post)
		}
	}
	slices.SortFunc(posts, func(a, b Post) int { return strings.Compare(a.TS, b.TS) })
	return posts
}

// Ephemerals returns what the bot has shown to one user alone, oldest first.
func (s *Server) Ephemerals(user string) []Post {
	defer s.lock()()
	var posts []Post
	for _, p := range s.ephemerals {
		if p.User == user {
			posts = append(posts, *p)
		}
	}
	return posts
}

func (r request) content() content {
	return content{
		Text: r.Get("text"), Blocks: json.RawMessage(r.Get("blocks")), Thread: r.Get("thread_ts"),
		LinkNames: r.flag("link_names") || r.Get("parse") == "full",
	}
}

// postMessage takes a user's id for the bot's DM with them, which a test must have opened.
func (s *Server) postMessage(r request) (object, refusal) {
	if s.users[r.Get("channel")] != nil {
		r.Set("channel", "D"+r.Get("channel"))
	}
	c, refused := s.visible(r, "")
	if refused != "" {
		return nil, refused
	}
	said := r.content()
	metadata := json.RawMessage(r.Get("metadata"))
	if len(metadata) > 0 && !json.Valid(metadata) {
		return nil, "invalid_metadata_format"
	}
	m, refused := s.postPublicly(c, said, metadata)
	if refused != "" {
		return nil, refused
	}
	m.post.Unfurls = strings.Contains(m.post.Markup, "://") && (r.flag("unfurl_links") || r.Get("unfurl_media") != "false")
	return object{"channel": c.ID, "ts": m.TS, "message": m}, ""
}

func (s *Server) postPublicly(c *channel, said content, metadata json.RawMessage) (*message, refusal) {
	if c.messages[said.Thread] == nil {
		said.Thread = "" // Slack posts in the channel when the parent is gone
	}
	post := &Post{Channel: c.ID, Thread: said.Thread, TS: s.now()}
	if refused := post.show(said); refused != "" {
		return nil, refused
	}
	m := &message{
		Type: "message", TS: post.TS, Thread: said.Thread, User: BotUser, BotID: botID,
		Text: said.Text, Blocks: said.Blocks, Metadata: metadata, post: post,
	}
	c.insert(m)
	s.publish(c, messageEvent{message: *m})
	return m, ""
}

// own returns the message that a request names, if the bot wrote it.
func (s *Server) own(r request, otherwise refusal) (*channel, *message, refusal) {
	c, refused := s.visible(r, "")
	if refused != "" {
		return nil, nil, refused
	}
	switch m := c.messages[r.Get("ts")]; {
	case m == nil:
		return nil, nil, "message_not_found"
	case m.post == nil:
		return nil, nil, otherwise
	default:
		return c, m, ""
	}
}

// updateMessage keeps the metadata unless it is given anew.
func (s *Server) updateMessage(r request) (object, refusal) {
	c, m, refused := s.own(r, "cant_update_message")
	if refused != "" {
		return nil, refused
	}
	said := r.content()
	if utf8.RuneCountInString(said.Text) > maxUpdateText {
		return nil, "msg_too_long"
	}
	if refused := m.post.show(said); refused != "" {
		return nil, refused
	}
	m.post.Updates++
	s.change(c, m.TS, func(m *message) {
		m.Text, m.Blocks, m.Edited = said.Text, said.Blocks, object{"user": BotUser, "ts": s.now()}
		m.Metadata = json.RawMessage(cmp.Or(r.Get("metadata"), string(m.Metadata)))
	})
	return object{"channel": c.ID, "ts": m.TS, "text": m.Text}, ""
}

func (s *Server) deleteMessage(r request) (object, refusal) {
	c, m, refused := s.own(r, "cant_delete_message")
	if refused != "" {
		return nil, refused
	}
	s.remove(c, m.TS)
	return object{"channel": c.ID, "ts": m.TS}, ""
}

func (s *Server) postEphemeral(r request) (object, refusal) {
	c, refused := s.visible(r, "")
	if refused != "" {
		return nil, refused
	}
	if !c.has(r.Get("user")) {
		return nil, "user_not_in_channel"
	}
	return object{"message_ts": s.now()}, s.whisper(c, r.Get("user"), r.content())
}

// whisper shows an ephemeral post. One that is meant for a thread with no
// replies yet is accepted, and nobody sees it.
func (s *Server) whisper(c *channel, user string, said content) refusal {
	post := &Post{Channel: c.ID, Thread: said.Thread, TS: s.now(), User: user}
	if refused := post.show(said); refused != "" {
		return refused
	}
	if parent := c.messages[said.Thread]; said.Thread == "" || parent != nil && len(parent.replies) > 0 {
		s.ephemerals = append(s.ephemerals, post)
	}
	return ""
}
