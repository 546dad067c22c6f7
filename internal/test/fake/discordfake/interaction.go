package discordfake

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Types of interaction, and of callback.
const (
	commandInteraction = 2
	buttonInteraction  = 3

	callbackReply       = 4
	callbackDefer       = 5
	callbackDeferUpdate = 6
	callbackUpdate      = 7
)

const tokenLifetime = 15 * time.Minute

type interaction struct {
	channel  *channel
	user     string
	at       time.Time
	pressed  *message // the message whose button it was
	original *message // set by the callback
}

// Command has a user run a slash command, such as "/memory correct D4 we use
// port 8443". The words fill the registered options in order, and a mention such
// as <@12> fills a user option. It fails where Discord's client would not send the
// command, or the bot is not connected.
func (s *Server) Command(channel, user, text string) error {
	defer s.lock()()
	name, rest := firstWord(strings.TrimPrefix(text, "/"))
	c, err := findCommand(s.commands, slashCommand, name)
	if err != nil {
		return err
	}
	options, err := c.fillIn(rest)
	if err != nil {
		return err
	}
	in := must(s.channels, channel)
	data := object{"type": slashCommand, "name": name, "options": options}
	if users, members := in.resolve(options); len(users) > 0 {
		data["resolved"] = object{"users": users, "members": members}
	}
	return s.interact(in, user, data, nil)
}

// resolve describes the people whom user options name, by their ids.
func (c *channel) resolve(options []object) (users, members object) {
	users, members = object{}, object{}
	for _, o := range options {
		if nested, ok := o["options"].([]object); ok {
			return c.resolve(nested)
		}
		if o["type"] != userOption {
			continue
		}
		u := must(c.s.users, fmt.Sprint(o["value"]))
		users[u.id] = u.wire()
		if c.guild != nil && c.guild.members[u.id] != nil {
			members[u.id] = c.guild.wireBareMember(u.id)
		}
	}
	return users, members
}

// ContextMenu has a user choose the bot's entry in a message's menu.
func (s *Server) ContextMenu(channel, messageID, user string) error {
	defer s.lock()()
	at := slices.IndexFunc(s.commands, func(c command) bool { return c.Type == messageCommand })
	if at < 0 {
		return errors.New("no context menu is registered")
	}
	c := must(s.channels, channel)
	return s.interact(c, user, object{
		"type": messageCommand, "name": s.commands[at].Name, "target_id": messageID,
		"resolved": object{"messages": object{messageID: c.mustFind(messageID).wire(true)}},
	}, nil)
}

// Press has a user press the button with the given label under one of the bot's posts.
func (s *Server) Press(post Post, user, label string) error {
	defer s.lock()()
	c := must(s.channels, post.Channel)
	m := c.find(post.ID)
	if at := slices.IndexFunc(s.ephemeral, func(m *message) bool { return m.id == post.ID && m.viewer == user }); at >= 0 {
		m = s.ephemeral[at]
	}
	if m == nil {
		return fmt.Errorf("user %s sees no message %s", user, post.ID)
	}
	for _, r := range m.rows {
		for _, button := range r.Buttons {
			if button.Label == label {
				return s.interact(c, user, object{"component_type": 2, "custom_id": button.CustomID}, m)
			}
		}
	}
	return fmt.Errorf("message %s has no button %q", post.ID, label)
}

func (s *Server) interact(c *channel, user string, data object, pressed *message) error {
	if !s.ready() {
		return errors.New("the application did not respond: it is not connected")
	}
	if !c.allows(user, ViewChannel) {
		return fmt.Errorf("user %s cannot see channel %s", user, c.id)
	}
	id := s.newID(time.Now())
	token := "interaction-token-" + id
	s.interactions[token] = &interaction{channel: c, user: user, at: time.Now(), pressed: pressed}
	partial := c.wire()
	delete(partial, "permission_overwrites")
	w := object{
		"id": id, "application_id": s.bot.id, "token": token, "version": 1, "type": commandInteraction,
		"data": data, "channel_id": c.id, "channel": partial,
	}
	if pressed != nil {
		w["type"], w["message"] = buttonInteraction, pressed.wire(true)
	}
	if c.guild != nil {
		w["guild_id"], w["member"] = c.guild.GuildID, c.guild.wireMember(user)
	} else {
		w["user"] = s.users[user].wire()
	}
	s.dispatch(0, "INTERACTION_CREATE", w)
	return nil
}

func (s *Server) callback(r *http.Request) (any, *refusal) {
	var body struct {
		Type int         `json:"type"`
		Data messageBody `json:"data"`
	}
	in := s.interactions[r.PathValue("token")]
	switch refused := decode(r, &body); {
	case refused != nil:
		return nil, refused
	case in == nil:
		return nil, unknown("interaction", 10062)
	case in.original != nil:
		return nil, &refusal{http.StatusBadRequest, 40060, "Interaction has already been acknowledged."}
	case time.Since(in.at) > s.options.CallbackWindow:
		s.violations = append(s.violations, "interaction: the callback came too late")
		return nil, unknown("interaction", 10062)
	}
	var refused *refusal
	switch {
	case body.Type == callbackReply:
		in.original, refused = s.respond(in, body.Data)
	case body.Type == callbackDefer:
		in.original = s.newResponse(in, body.Data)
		in.original.flags |= flagLoading
		s.show(in.original)
	case body.Type == callbackDeferUpdate && in.pressed != nil:
		in.original = in.pressed
	case body.Type == callbackUpdate && in.pressed != nil:
		in.original = in.pressed
		_, refused = s.edit(in.pressed, body.Data, "users")
	default:
		refused = invalid("the callback's type does not suit the interaction")
	}
	return nil, refused
}

func (s *Server) newResponse(in *interaction, body messageBody) *message {
	m := &message{id: s.newID(time.Now()), channel: in.channel, author: s.bot, time: time.Now(), kind: commandOutput}
	if body.has(flagEphemeral) {
		m.flags, m.viewer = flagEphemeral, in.user
	}
	return m
}

func (s *Server) respond(in *interaction, body messageBody) (*message, *refusal) {
	m := s.newResponse(in, body)
	if refused := body.check(m); refused != nil {
		return nil, refused
	}
	s.apply(body, m, "users")
	s.show(m)
	return m, nil
}

func (s *Server) show(m *message) {
	if m.viewer != "" {
		s.ephemeral = append(s.ephemeral, m)
	} else {
		s.publish(m)
	}
}

// webhook reads a request that needs an acknowledged interaction.
func (s *Server) webhook(r *http.Request) (in *interaction, body messageBody, refused *refusal) {
	in = s.interactions[r.PathValue("token")]
	if in == nil || in.original == nil || time.Since(in.at) > tokenLifetime || r.PathValue("app") != s.bot.id {
		refused = unknown("Webhook", 10015)
	}
	refused = cmp.Or(refused, decode(r, &body))
	return in, body, refused
}

func (s *Server) editOriginal(r *http.Request) (any, *refusal) {
	in, body, refused := s.webhook(r)
	if refused != nil {
		return nil, refused
	}
	return s.edit(in.original, body, "users")
}

func (s *Server) followUp(r *http.Request) (any, *refusal) {
	in, body, refused := s.webhook(r)
	if refused != nil {
		return nil, refused
	}
	if in.original.flags&flagLoading != 0 { // It fills the deferred response, and its own flag is ignored.
		return s.edit(in.original, body, "users")
	}
	m, refused := s.respond(in, body)
	if refused != nil {
		return nil, refused
	}
	return m.wire(true), nil
}
