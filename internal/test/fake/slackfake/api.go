package slackfake

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// refusal is an error code of the Web API.
type refusal string

type request struct{ url.Values }

func (r request) flag(name string) bool { return r.Get(name) == "1" || r.Get(name) == "true" }

type method struct {
	serve     func(*Server, request) (object, refusal)
	scope     string // what it needs besides the scopes that depend on the channel
	perMinute int
}

var methods = map[string]method{
	"apps.connections.open": {(*Server).openConnection, "", 50},
	"auth.test":             {(*Server).authTest, "", 600},
	"bots.info":             {(*Server).botInfo, "users:read", 50},
	"chat.delete":           {(*Server).deleteMessage, "chat:write", 50},
	"chat.postEphemeral":    {(*Server).postEphemeral, "chat:write", 100},
	"chat.postMessage":      {(*Server).postMessage, "chat:write", 60},
	"chat.update":           {(*Server).updateMessage, "chat:write", 50},
	"conversations.history": {(*Server).history, "", 50},
	"conversations.info":    {(*Server).channelInfo, "", 50},
	"conversations.list":    {(*Server).channelList, "channels:read", 20},
	"conversations.members": {(*Server).channelMembers, "", 100},
	"conversations.open":    {(*Server).openDM, "im:write", 50},
	"conversations.replies": {(*Server).replies, "", 50},
	"files.info":            {(*Server).fileInfo, "files:read", 100},
	"users.conversations":   {(*Server).userChannels, "", 50},
	"users.info":            {(*Server).userInfo, "users:read", 100},
	"users.list":            {(*Server).userList, "users:read", 20},
	"views.publish":         {(*Server).publishView, "", 100},
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		answer(w, nil, "invalid_form_data")
		return
	}
	s.withFault(w, r, r.PathValue("method"), s.call)
}

// withFault serves a request, unless a fault is queued for it.
func (s *Server) withFault(w http.ResponseWriter, r *http.Request, name string, serve http.HandlerFunc) {
	switch fault := s.takeFault(name); {
	case fault.AfterEffect:
		serve(httptest.NewRecorder(), r)
		fault.strike(w, r)
	case !fault.strike(w, r):
		serve(w, r)
	}
}

func (s *Server) call(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	name := r.PathValue("method")
	m, known := methods[name]
	if !known {
		answer(w, nil, "unknown_method")
		return
	}
	token := cmp.Or(bearer(r), r.PostForm.Get("token"))
	if token == UserToken && name == "auth.test" {
		answer(w, object{"url": TeamURL, "team": "Fake", "team_id": Team, "user": "person", "user_id": "U0PERSON"}, "")
		return
	}
	if refused := s.authenticate(name, token); refused != "" {
		answer(w, nil, refused)
		return
	}
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.app.OAuth.Scopes.Bot, ","))
	if m.scope != "" && !s.permits(m.scope) {
		answer(w, nil, "missing_scope")
		return
	}
	key, burst := name, cmp.Or(s.options.Burst, m.perMinute)
	if name == "chat.postMessage" {
		key, burst = name+r.Form.Get("channel"), 5
	}
	if wait := s.overLimit(key, m.perMinute, burst); wait > 0 {
		Fault{Status: http.StatusTooManyRequests, RetryAfter: wait}.strike(w, r)
		return
	}
	result, refused := m.serve(s, request{r.Form})
	answer(w, result, refused)
}

func (s *Server) authenticate(method, token string) refusal {
	switch {
	case token == "":
		return "not_authed"
	case token != BotToken && token != AppToken:
		return "invalid_auth"
	case s.faults.revoked:
		return "token_revoked"
	case (token == AppToken) != (method == "apps.connections.open"):
		return "not_allowed_token_type"
	}
	return ""
}

func bearer(r *http.Request) string {
	return strings.TrimSpace(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer"))
}

func answer(w http.ResponseWriter, result object, refused refusal) {
	if refused != "" {
		result = object{"error": refused}
	}
	result["ok"] = refused == ""
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_, _ = w.Write(encode(result))
}

func (s *Server) authTest(request) (object, refusal) {
	return object{"url": TeamURL, "team": "Fake", "team_id": Team, "user": "lorebot", "user_id": BotUser, "bot_id": botID}, ""
}

// visible returns the request's channel if the bot may know of it. Permission is
// "read" or "history", or empty where the method's own scope is enough.
func (s *Server) visible(r request, permission string) (*channel, refusal) {
	c := s.channels[r.Get("channel")]
	switch {
	case c == nil || c.kind() != "channels" && !c.has(BotUser):
		return nil, "channel_not_found"
	case permission != "" && !s.permits(c.kind()+":"+permission):
		return nil, "missing_scope"
	case permission != "read" && !c.has(BotUser):
		return nil, "not_in_channel"
	}
	return c, ""
}

func (s *Server) channelInfo(r request) (object, refusal) {
	c, refused := s.visible(r, "read")
	if refused != "" {
		return nil, refused
	}
	return object{"channel": c.object()}, ""
}

func (s *Server) channelMembers(r request) (object, refusal) {
	c, refused := s.visible(r, "read")
	if refused != "" {
		return nil, refused
	}
	return pageOf(s, r, "members", c.Members)
}

// openDM opens a DM with one user. The fake has no use for the method's group DMs.
func (s *Server) openDM(r request) (object, refusal) {
	switch u := s.users[r.Get("users")]; {
	case r.Get("users") == "":
		return nil, "users_list_not_supplied"
	case u == nil:
		return nil, "user_not_found"
	case u.Deleted:
		return nil, "user_disabled"
	case u.Bot:
		return nil, "cannot_dm_bot"
	case r.flag("return_im"):
		return object{"channel": s.dm(u.ID).object()}, ""
	default:
		return object{"channel": object{"id": s.dm(u.ID).ID}}, ""
	}
}

func (s *Server) userChannels(r request) (object, refusal) {
	var kinds []string
	for name := range strings.SplitSeq(cmp.Or(r.Get("types"), "public_channel"), ",") {
		kind := strings.NewReplacer("public_channel", "channels", "private_channel", "groups").Replace(name)
		if !s.permits(kind + ":read") {
			return nil, "missing_scope"
		}
		kinds = append(kinds, kind)
	}
	var found []object
	for _, id := range sortedKeys(s.channels) {
		c := s.channels[id]
		if slices.Contains(kinds, c.kind()) && c.has(cmp.Or(r.Get("user"), BotUser)) && (c.kind() == "channels" || c.has(BotUser)) {
			found = append(found, c.object())
		}
	}
	return pageOf(s, r, "channels", found)
}

func (s *Server) userInfo(r request) (object, refusal) {
	u := s.users[r.Get("user")]
	if u == nil {
		return nil, "user_not_found"
	}
	return object{"user": u.object()}, ""
}

func (s *Server) botInfo(r request) (object, refusal) {
	if r.Get("bot") != webhookID {
		return nil, "bot_not_found"
	}
	return object{"bot": object{"id": webhookID, "name": WebhookName}}, ""
}

func (s *Server) userList(r request) (object, refusal) {
	var found []object
	for _, id := range sortedKeys(s.users) {
		if u := s.users[id]; !u.Outsider {
			found = append(found, u.object())
		}
	}
	return pageOf(s, r, "members", found)
}

func (s *Server) limit(r request) int {
	asked, _ := strconv.Atoi(r.Get("limit"))
	return min(cmp.Or(max(asked, 0), 100), 999, cmp.Or(s.faults.pageSize, 999))
}

func pageOf[T any](s *Server, r request, field string, all []T) (object, refusal) {
	from, err := strconv.Atoi(cmp.Or(r.Get("cursor"), "0"))
	if err != nil || from < 0 || from > len(all) {
		return nil, "invalid_cursor"
	}
	to, next := min(from+s.limit(r), len(all)), ""
	if to < len(all) {
		next = strconv.Itoa(to)
	}
	return object{field: append([]T{}, all[from:to]...), "response_metadata": object{"next_cursor": next}}, ""
}

// channelList lists the public channels, which is the method's default.
func (s *Server) channelList(r request) (object, refusal) {
	var found []object
	for _, id := range sortedKeys(s.channels) {
		if c := s.channels[id]; c.kind() == "channels" {
			found = append(found, c.object())
		}
	}
	return pageOf(s, r, "channels", found)
}
