package discordfake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Request is a REST request that the bot made, and the status of the answer.
type Request struct {
	Method, Path string
	Body         []byte
	Status       int
}

// refusal is one of Discord's JSON errors.
type refusal struct {
	status, code int
	message      string
}

func invalid(rule string) *refusal {
	return &refusal{http.StatusBadRequest, 50035, "Invalid Form Body: " + rule}
}

func unknown(what string, code int) *refusal {
	return &refusal{http.StatusNotFound, code, "Unknown " + what}
}

func missingAccess() *refusal { return &refusal{http.StatusForbidden, 50001, "Missing Access"} }

// handler answers a request under the lock, with a value for JSON or nil for 204.
type handler func(r *http.Request) (any, *refusal)

// Requests returns every REST request so far.
func (s *Server) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.requests)
}

// Calls counts the REST requests so far, refused ones included.
func (s *Server) Calls() int {
	defer s.lock()()
	return len(s.requests)
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, h := range map[string]handler{
		"GET /gateway":                       s.getGateway,
		"GET /gateway/bot":                   s.getGateway,
		"GET /users/@me":                     func(*http.Request) (any, *refusal) { return s.bot.wire(), nil },
		"GET /users/@me/guilds":              s.listGuilds,
		"POST /users/@me/channels":           s.openDM,
		"GET /applications/@me":              s.getApplication,
		"PUT /applications/{app}/commands":   s.putCommands,
		"GET /guilds/{guild}":                s.inGuild(getGuild),
		"GET /guilds/{guild}/channels":       s.inGuild(listChannels),
		"GET /guilds/{guild}/members/{user}": s.inGuild(getMember),
		"GET /guilds/{guild}/threads/active": s.inGuild(listActiveThreads),

		"GET /channels/{channel}":                                    s.inChannel(getChannel),
		"GET /channels/{channel}/messages":                           s.inChannel(listMessages),
		"POST /channels/{channel}/messages":                          s.inChannel(createMessage),
		"GET /channels/{channel}/messages/{message}":                 s.inChannel(getMessage),
		"PATCH /channels/{channel}/messages/{message}":               s.inChannel(editMessage),
		"DELETE /channels/{channel}/messages/{message}":              s.inChannel(deleteMessage),
		"GET /channels/{channel}/threads/archived/public":            s.inChannel(listArchived(publicThread, ReadHistory)),
		"GET /channels/{channel}/threads/archived/private":           s.inChannel(listArchived(privateThread, ManageThreads)),
		"GET /channels/{channel}/users/@me/threads/archived/private": s.inChannel(listJoinedArchived),
		"GET /channels/{channel}/thread-members/{user}":              s.inChannel(getThreadMember),

		"POST /interactions/{id}/{token}/callback":         s.callback,
		"POST /webhooks/{app}/{token}":                     s.followUp,
		"PATCH /webhooks/{app}/{token}/messages/@original": s.editOriginal,
	} {
		mux.Handle(strings.Replace(pattern, " ", " /api/v10", 1), s.serve(h))
	}
	mux.HandleFunc("GET /socket/", s.serveGateway)
	mux.HandleFunc("GET /resume/", s.serveGateway)
	mux.HandleFunc("GET /attachments/{id}/{name}", s.serveFile)
	if intercept := s.options.Intercept; intercept != nil {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, mux) })
	}
	return mux
}

func (s *Server) serve(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder() // Writing to the bot may block, so it is done without the lock.
		s.mu.Lock()
		status := s.answer(answer, r, h)
		s.requests = append(s.requests, Request{r.Method, strings.TrimPrefix(r.URL.Path, "/api/v10"), body, status})
		s.mu.Unlock()
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(status)
		_, _ = answer.Body.WriteTo(w) // The bot may have hung up.
	}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, h handler) (status int) {
	open := r.PathValue("token") != "" || strings.HasSuffix(r.URL.Path, "/gateway")
	if !open && r.Header.Get("Authorization") != "Bot "+Token {
		return writeJSON(w, http.StatusUnauthorized, object{"message": "401: Unauthorized", "code": 0})
	}
	if fault := cmp.Or(s.takeFault(r), s.limitGlobally(w.Header(), r), s.limit(w.Header(), r)); fault != nil {
		if fault.AfterEffect {
			_, _ = h(r) // The answer is what gets lost.
		}
		fault.write(w)
		return fault.Status
	}
	result, refused := h(r)
	switch {
	case refused != nil:
		if refused.code == 50035 {
			s.violations = append(s.violations, r.Pattern+": "+refused.message)
		}
		return writeJSON(w, refused.status, object{"message": refused.message, "code": refused.code})
	case result == nil:
		w.WriteHeader(http.StatusNoContent)
		return http.StatusNoContent
	}
	return writeJSON(w, http.StatusOK, result)
}

func writeJSON(w http.ResponseWriter, status int, body any) int {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The fake's own values always encode.
	return status
}

// decode is stricter than Discord, which would ignore a misspelt field.
func decode(r *http.Request, into any) *refusal {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return invalid(err.Error())
	}
	return nil
}

func (s *Server) getGateway(*http.Request) (any, *refusal) {
	return object{"url": s.socketURL("/socket"), "shards": 1, "session_start_limit": object{
		"total": dailyIdentifies, "remaining": s.gateway.identifiesLeft, "reset_after": time.Hour.Milliseconds(), "max_concurrency": 1,
	}}, nil
}

func (s *Server) getApplication(*http.Request) (any, *refusal) {
	flags := 1 << 19
	if s.options.NoMessageContent {
		flags = 0
	}
	return object{"id": s.bot.id, "name": s.bot.name, "flags": flags}, nil
}

func (s *Server) listGuilds(r *http.Request) (any, *refusal) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "200"))
	if err != nil || limit < 1 || limit > 200 {
		return nil, invalid("limit must be from 1 to 200")
	}
	list := []object{}
	for _, g := range s.guilds {
		if g.hasBot() && compareIDs(g.GuildID, r.FormValue("after")) > 0 && len(list) < limit {
			list = append(list, object{"id": g.GuildID, "name": g.name})
		}
	}
	return list, nil
}

func (s *Server) inGuild(h func(*Guild, *http.Request) (any, *refusal)) handler {
	return func(r *http.Request) (any, *refusal) {
		for _, g := range s.guilds {
			if g.GuildID == r.PathValue("guild") && g.hasBot() {
				return h(g, r)
			}
		}
		return nil, unknown("Guild", 10004)
	}
}

func getGuild(g *Guild, _ *http.Request) (any, *refusal) { return g.wire(), nil }

func listChannels(g *Guild, _ *http.Request) (any, *refusal) {
	return g.wireChannels(func(c *channel) bool { return c.parent == nil && (c.visibleToBot() || g.s.options.RevealHidden) }), nil
}

func getMember(g *Guild, r *http.Request) (any, *refusal) {
	switch id := r.PathValue("user"); {
	case !isSnowflake(id):
		return nil, invalid("user_id must be a snowflake")
	case g.s.users[id] == nil:
		return nil, unknown("User", 10013)
	case g.members[id] == nil:
		return nil, unknown("Member", 10007)
	}
	return g.wireMember(r.PathValue("user")), nil
}

func listActiveThreads(g *Guild, _ *http.Request) (any, *refusal) {
	return object{"threads": g.wireChannels((*channel).activeForBot), "members": []object{}}, nil
}
