package mcpserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/time/rate"

	"github.com/lorebot/lorebot/internal/base/config"
)

// This file holds the checks that an HTTP request passes, in their order. No refusal
// repeats any part of the request, which may hold a token.

// refuse is [http.Error] with a JSON-RPC error as its body. Clients show its message to
// their user, where they drop plain text.
func refuse(w http.ResponseWriter, message string, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	reply := map[string]any{"jsonrpc": "2.0", "id": nil, "error": jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: message}}
	_ = json.NewEncoder(w).Encode(reply) // It fails only if the client has gone.
}

// checkAddress refuses what was not sent to the endpoint's URL, or comes from another site's page.
func checkAddress(endpoint string, next http.Handler) (http.Handler, error) {
	own, err := url.Parse(endpoint)
	if err != nil {
		return nil, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case !isOwnHost(r.Host, own):
			refuse(w, "the Host header is not that of mcp.url; a proxy must pass it on", http.StatusForbidden)
		case origin != "" && !strings.EqualFold(origin, own.Scheme+"://"+own.Host):
			refuse(w, "pages of other origins may not call this server", http.StatusForbidden)
		case r.URL.Path != config.MCPPath:
			refuse(w, "MCP is served at "+config.MCPPath, http.StatusNotFound)
		case r.URL.RawQuery != "":
			refuse(w, "the URL takes no query; send the token in an Authorization header", http.StatusBadRequest)
		default:
			next.ServeHTTP(w, r)
		}
	}), nil
}

// isOwnHost defeats DNS rebinding, by which a page reaches this server under a name
// that its author controls. Nobody else controls an IP address or "localhost", and a
// proxy may send either.
func isOwnHost(header string, own *url.URL) bool {
	host := (&url.URL{Host: header}).Hostname()
	_, err := netip.ParseAddr(host)
	return err == nil || strings.EqualFold(host, "localhost") || strings.EqualFold(host, own.Hostname())
}

// requireToken is the SDK's middleware, with its refusals in the form of [refuse]. It adds
// the challenge that a 401 must carry, which the SDK sends only for a server that offers OAuth.
func requireToken(verify auth.TokenVerifier, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var refused heldReply
		admit := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { next.ServeHTTP(w, r) })
		if auth.RequireBearerToken(verify, nil)(admit).ServeHTTP(&refused, r); refused.status == 0 {
			return
		}
		if challenge := `Bearer realm="lorebot"`; refused.status == http.StatusUnauthorized {
			if r.Header.Get("Authorization") != "" {
				challenge += `, error="invalid_token"`
			}
			w.Header().Set("WWW-Authenticate", challenge)
		}
		refuse(w, strings.TrimSpace(refused.String()), refused.status)
	})
}

// heldReply is an [http.ResponseWriter] that keeps a status and a body, and sends nothing.
type heldReply struct {
	bytes.Buffer
	status int
}

func (*heldReply) Header() http.Header      { return http.Header{} }
func (h *heldReply) WriteHeader(status int) { h.status = status }

// limitRate counts the requests of each person, whichever of their tokens they use.
func limitRate(perMinute int, next http.Handler) http.Handler {
	limit := &rateLimit{perMinute: perMinute, people: map[string]*rate.Limiter{}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if wait := limit.take(auth.TokenInfoFromContext(r.Context()).UserID, time.Now()); wait > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
			refuse(w, fmt.Sprintf("each person may make %d requests a minute; try again shortly", perMinute), http.StatusTooManyRequests)
			return
		}
		next.ServeHTTP(w, r)
	})
}

type rateLimit struct {
	perMinute int

	mu     sync.Mutex
	people map[string]*rate.Limiter
}

// take uses up one of a person's requests, or returns how long it is until they have one.
func (l *rateLimit) take(person string, now time.Time) (wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.people[person] == nil {
		maps.DeleteFunc(l.people, func(_ string, other *rate.Limiter) bool { return other.TokensAt(now) >= float64(l.perMinute) })
		l.people[person] = rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
	}
	reservation := l.people[person].ReserveN(now, 1)
	if wait = reservation.DelayFrom(now); wait > 0 {
		reservation.CancelAt(now)
	}
	return wait
}

// refuseBatches keeps a request to one call, which the rate limit counts on. The protocol
// dropped batches in its version 2025-06-18, but the SDK takes them from older clients.
func refuseBatches(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestRequest))
		switch _, isTooLarge := errors.AsType[*http.MaxBytesError](err); {
		case isTooLarge:
			refuse(w, fmt.Sprintf("a request may have %d bytes", largestRequest), http.StatusRequestEntityTooLarge)
		case err != nil:
			refuse(w, "the request could not be read", http.StatusBadRequest)
		case len(body) > 0 && !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")):
			refuse(w, "send one JSON-RPC message in each request", http.StatusBadRequest)
		default:
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
	})
}
