package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

func (tm *team) issue(user chat.UserID) string {
	issued := secret.NewAccessToken()
	tm.change(func(store *storage.Store, _ *memory.Memory) {
		_, err := store.AddAccessToken(storage.AccessToken{Hash: token.HashOf(issued), Platform: chat.Slack, User: user, Expires: time.Now().Add(time.Hour)}, 2)
		must(tm.t, err)
	})
	return issued.Reveal()
}

// handler returns a server's handler as it is behind a proxy, with no platform connected.
func (tm *team) handler() http.Handler {
	tm.config.MCP.Listen, tm.config.MCP.URL = "127.0.0.1:8765", "https://lore.test/mcp"
	log := slog.New(slog.DiscardHandler)
	running, err := service.Open(tm.config, service.Write, log)
	must(tm.t, err)
	tm.t.Cleanup(func() { running.Close() })
	s := &Server{config: tm.config, log: log, running: running, calls: semaphore.NewWeighted(mostCalls)}
	handler, err := TeamServer{Service: running, Config: tm.config, Log: log}.handler(tm.t.Context(), s)
	must(tm.t, err)
	return handler
}

// post hands a request to a handler, without a network.
func post(handler http.Handler, bearer, body string, change func(*http.Request)) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "https://lore.test/mcp", strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+bearer)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	if change != nil {
		change(r)
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, r)
	return response
}

func TestEachGuardOfTheListener(t *testing.T) {
	tm := newTeam(t)
	good, unknown := tm.issue("U1"), secret.NewAccessToken().Reveal()
	handler := tm.handler()
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	host := func(host string) func(*http.Request) { return func(r *http.Request) { r.Host = host } }
	body := func(text string) func(*http.Request) {
		return func(r *http.Request) { r.Body, r.ContentLength = io.NopCloser(strings.NewReader(text)), -1 }
	}
	for name, test := range map[string]struct {
		change    func(*http.Request)
		status    int
		challenge string
	}{
		"as it should be":        {nil, 200, ""},
		"a proxy's own address":  {host("127.0.0.1:8765"), 200, ""},
		"an IPv6 address":        {host("[::1]:8765"), 200, ""},
		"the host with its port": {host("LORE.test:443"), 200, ""},
		"another host":           {host("other.test:8765"), 403, ""},
		"a longer host":          {host("lore.test.other.test"), 403, ""},
		"its own origin":         {header("Origin", "https://lore.test"), 200, ""},
		"another origin":         {header("Origin", "https://other.test"), 403, ""},
		"another scheme":         {header("Origin", "http://lore.test"), 403, ""},
		"an opaque origin":       {header("Origin", "null"), 403, ""},
		"another path":           {func(r *http.Request) { r.URL.Path = "/" + good }, 404, ""},
		"a token in the query":   {func(r *http.Request) { r.URL.RawQuery = "access_token=" + good }, 400, ""},
		"no token":               {func(r *http.Request) { r.Header.Del("Authorization") }, 401, `Bearer realm="lorebot"`},
		"an unknown token":       {header("Authorization", "Bearer "+unknown), 401, `Bearer realm="lorebot", error="invalid_token"`},
		"another way to sign in": {header("Authorization", "Basic "+good), 401, `Bearer realm="lorebot", error="invalid_token"`},
		"a stream to keep open":  {func(r *http.Request) { r.Method = http.MethodGet }, 405, ""},
		"a form":                 {header("Content-Type", "text/plain"), 415, ""},
		"the largest body":       {body(ping + strings.Repeat(" ", largestRequest-len(ping))), 200, ""},
		"a larger body":          {body(ping + strings.Repeat(" ", largestRequest)), 413, ""},
		"a batch":                {body("\n[" + ping + "]"), 400, ""},
		"broken JSON":            {body(`{"jsonrpc":`), 400, ""},
	} {
		got := post(handler, good, ping, test.change)
		if got.Code != test.status || got.Header().Get("WWW-Authenticate") != test.challenge {
			t.Errorf("%s: got %d, %v: %s", name, got.Code, got.Header(), got.Body)
		}
		if strings.Contains(got.Body.String(), "lore_") || got.Header().Get("Mcp-Session-Id") != "" {
			t.Errorf("%s: the reply has a token or a session: %v: %s", name, got.Header(), got.Body)
		}
	}
}

func TestTheRateLimitIsForEachPerson(t *testing.T) {
	tm := newTeam(t)
	tm.config.MCP.RequestsPerMinute = 1
	anas, anasOther, bens := tm.issue("U1"), tm.issue("U1"), tm.issue("U2")
	handler := tm.handler()
	for i, step := range []struct {
		bearer string
		status int
	}{{anas, 200}, {anasOther, 429}, {bens, 200}} {
		got := post(handler, step.bearer, ping, nil)
		if got.Code != step.status || (got.Header().Get("Retry-After") != "") != (step.status == 429) {
			t.Errorf("request %d: got %d, %v", i, got.Code, got.Header())
		}
	}
}

func TestARefusalIsAnErrorThatClientsShow(t *testing.T) {
	var reply struct{ Error struct{ Message string } }
	got := post(newTeam(t).handler(), "lore_unknown", ping, nil)
	must(t, json.Unmarshal(got.Body.Bytes(), &reply))
	if got.Header().Get("Content-Type") != "application/json" || !strings.HasSuffix(reply.Error.Message, token.ErrEnded.Error()) {
		t.Errorf("got %v: %s", got.Header(), got.Body)
	}
}

func TestARefusedRequestDoesNotLengthenTheWait(t *testing.T) {
	limit, start := &rateLimit{perMinute: 2, people: map[string]*rate.Limiter{}}, time.Unix(1e9, 0)
	for _, step := range []struct{ at, wait time.Duration }{{0, 0}, {0, 0}, {0, 30}, {10, 20}, {31, 0}, {31, 29}} {
		if got := limit.take("ana", start.Add(step.at*time.Second)).Round(time.Second); got != step.wait*time.Second {
			t.Errorf("at %d s, the wait is %v, want %d s", step.at, got, step.wait)
		}
	}
}

func TestATokenOfAPlatformThatIsNotServedShowsNothing(t *testing.T) {
	tm := newTeam(t)
	anas := tm.issue("U1")
	got := post(tm.handler(), anas, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"summary"}}`, nil).Body.String()
	if !strings.Contains(got, token.ErrUnsure.Error()) || strings.Contains(got, "ops") {
		t.Errorf("got %s", got)
	}
}

func TestAHolderIsNotToldOfInternalErrors(t *testing.T) {
	var log strings.Builder
	s := &Server{log: slog.New(slog.NewTextHandler(&log, nil))}
	if got := s.forHolder(t.Context(), errors.New("a record of #board is damaged")); !errors.Is(got, errInternal) || !strings.Contains(log.String(), "#board") {
		t.Errorf("the holder got %v, and the operator %q", got, &log)
	}
	if _, err := (&Server{running: new(service.Service)}).readerOf(&mcp.CallToolRequest{}); !errors.Is(err, token.ErrEnded) {
		t.Errorf("a call without a token got %v", err)
	}
}

func TestACallEndsInTimeAndCannotStopTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		serving, stop := context.WithCancel(t.Context())
		bound := TeamServer{Log: slog.New(slog.DiscardHandler)}.guardCalls(serving)
		stalls := bound(func(ctx context.Context, _ string, _ mcp.Request) (mcp.Result, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		})
		if _, err := stalls(t.Context(), "", nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a call that stalls: %v", err)
		}
		stop()
		if _, err := stalls(t.Context(), "", nil); !errors.Is(err, context.Canceled) {
			t.Errorf("at a shutdown: %v", err)
		}
		panics := bound(func(context.Context, string, mcp.Request) (mcp.Result, error) { panic("a bug") })
		if _, err := panics(t.Context(), "", nil); !errors.Is(err, errInternal) {
			t.Errorf("a call that panics: %v", err)
		}
	})
}
