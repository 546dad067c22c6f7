package mcpserver

import (
	"bytes"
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
	"golang.org/x/time/rate"

	"github.com/lorebot/lorebot/internal/base/config"
)

// This file holds the checks that an HTTP request passes, in their order. No refusal
// repeats any part of the request, which may hold a token.

// checkAddress refuses what was not sent to the endpoint's URL, or comes from another site's page.
func checkAddress(endpoint string, next http.Handler) (http.Handler, error) {
	own, err := url.Parse(endpoint)
	if err != nil {
		return nil, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case !isOwnHost(r.Host, own):
			http.Error(w, "the Host header is not that of mcp.url; a proxy must pass it on", http.StatusForbidden)
		case origin != "" && !strings.EqualFold(origin, own.Scheme+"://"+own.Host):
			http.Error(w, "pages of other origins may not call this server", http.StatusForbidden)
		case r.URL.Path != config.MCPPath:
			http.Error(w, "MCP is served at "+config.MCPPath, http.StatusNotFound)
		case r.URL.RawQuery != "":
			http.Error(w, "the URL takes no query; send the token in an Authorization header", http.StatusBadRequest)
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

// requireToken is the SDK's middleware, with the challenge that a 401 must carry. The
// SDK sends one only for a server that offers OAuth.
func requireToken(verify auth.TokenVerifier, next http.Handler) http.Handler {
	const header = "WWW-Authenticate"
	checked := auth.RequireBearerToken(verify, nil)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Del(header)
		next.ServeHTTP(w, r)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		challenge := `Bearer realm="lorebot"`
		if r.Header.Get("Authorization") != "" {
			challenge += `, error="invalid_token"`
		}
		w.Header().Set(header, challenge)
		checked.ServeHTTP(w, r)
	})
}

// limitRate counts the requests of each person, whichever of their tokens they use.
func limitRate(perMinute int, next http.Handler) http.Handler {
	limit := &rateLimit{perMinute: perMinute, people: map[string]*rate.Limiter{}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if wait := limit.take(auth.TokenInfoFromContext(r.Context()).UserID, time.Now()); wait > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
			http.Error(w, fmt.Sprintf("each person may make %d requests a minute", perMinute), http.StatusTooManyRequests)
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
			http.Error(w, fmt.Sprintf("a request may have %d bytes", largestRequest), http.StatusRequestEntityTooLarge)
		case err != nil:
			http.Error(w, "the request could not be read", http.StatusBadRequest)
		case len(body) > 0 && !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")):
			http.Error(w, "send one JSON-RPC message in each request", http.StatusBadRequest)
		default:
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
	})
}
