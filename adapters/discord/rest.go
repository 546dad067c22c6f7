package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bwmarrin/discordgo"
	"github.com/cenkalti/backoff/v5"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
)

// requestTries is how often a request may meet a 5xx or a broken connection.
const requestTries = 5

// Error codes that discordgo has no fitting name for.
const (
	codeTakesNoMessages = 50008 // answers a post to a forum
	codeNoMutualGuild   = 50278 // answers a DM to someone who has left
)

const tokenRemedy = "reset it under Bot in the Developer Portal, and set discord.token to the new one"

var (
	errBadToken = errors.New("the bot token was refused: " + tokenRemedy)
	errNoRoom   = errors.New("the rate limit leaves no room")
)

// restClient makes requests through discordgo, and does the waiting and
// retrying itself: discordgo's ignores contexts and repeats POSTs unasked.
type restClient struct {
	options Options
	session *discordgo.Session
	limits  *limits
	// refused is set by the first 401, as enough of them get an address banned.
	refused atomic.Bool
}

func newRESTClient(options Options) *restClient {
	session := newSession(options.Token)
	session.MaxRestRetries = 0
	session.ShouldRetryOnRateLimit = false
	return &restClient{options: options, session: session, limits: newLimits()}
}

func newSession(token string) *discordgo.Session {
	session, _ := discordgo.New(token) // It cannot fail.
	session.StateEnabled = false
	session.LogLevel = -1 // Its log quotes whole events.
	return session
}

type request struct {
	method, path string
	body         any
	// secret is an interaction's token within path.
	secret string
	// bestEffort gives up instead of waiting or retrying.
	bestEffort bool
}

// apiError is an answer other than success.
type apiError struct {
	status  int
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *apiError) Error() string {
	return fmt.Sprintf("HTTP %d: %s (code %d)", e.status, e.Message, e.Code)
}

// Is makes a refusal match [chat.ErrNoAccess].
func (e *apiError) Is(target error) bool {
	if target != chat.ErrNoAccess || e.Code == discordgo.ErrCodeOpeningDirectMessagesTooFast { // That is a 403 which passes.
		return false
	}
	return e.status == http.StatusForbidden || isClosedDM(e) ||
		hasCode(e, discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeUnknownGuild, codeTakesNoMessages)
}

func hasCode(err error, codes ...int) bool {
	answer, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, answer.Code)
}

// get fetches and decodes one resource.
func get[T any](ctx context.Context, c *restClient, path string) (T, error) {
	var result T
	err := c.do(ctx, request{method: http.MethodGet, path: path}, &result)
	return result, err
}

// do makes a request, and decodes the answer into result unless that is nil.
func (c *restClient) do(ctx context.Context, r request, result any) error {
	answer, err := c.persist(ctx, r)
	if err == nil && result != nil {
		err = json.Unmarshal(answer, result)
	}
	if err == nil {
		return nil
	}
	if r.secret != "" {
		r.path = strings.ReplaceAll(r.path, r.secret, "TOKEN")
	}
	return fmt.Errorf("%s %s: %w", r.method, r.path, err)
}

func (c *restClient) persist(ctx context.Context, r request) ([]byte, error) {
	route := routeOf(r)
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = c.options.RetryDelay, 2
	for failures := 0; ; {
		if c.refused.Load() {
			return nil, errBadToken
		}
		if r.bestEffort && c.limits.delay(route) > 0 {
			return nil, errNoRoom
		}
		if err := c.limits.wait(ctx, route, r.secret != ""); err != nil {
			return nil, err
		}
		answer, status, err := c.send(ctx, r, route)
		switch {
		case err == nil, r.bestEffort:
			return answer, err
		case status == http.StatusTooManyRequests:
			continue
		case status == http.StatusUnauthorized && r.secret == "":
			c.refused.Store(true)
			return nil, errBadToken
		}
		if failures++; failures == requestTries || status/100 == 4 {
			return nil, err
		}
		if err := sleep(ctx, pauses.NextBackOff()); err != nil {
			return nil, err
		}
	}
}

// send makes one attempt. The status is zero if no answer came.
func (c *restClient) send(ctx context.Context, r request, route string) (answer []byte, status int, err error) {
	var payload []byte
	if r.body != nil {
		if payload, err = json.Marshal(r.body); err != nil {
			return nil, 0, err
		}
	}
	var header http.Header
	client := &http.Client{Timeout: c.options.Timeout, Transport: roundTripper(func(out *http.Request) (*http.Response, error) {
		response, err := http.DefaultTransport.RoundTrip(out)
		if err == nil {
			status, header = response.StatusCode, response.Header
		}
		return response, err
	})}
	unlimited := discordgo.NewRatelimiter().LockBucket(route)
	answer, err = c.session.RequestWithLockedBucket(r.method, c.options.APIURL+r.path, "application/json", payload, unlimited, 0,
		discordgo.WithContext(ctx), discordgo.WithClient(client))
	c.limits.note(route, status, header, err)

	if status >= http.StatusBadRequest {
		failure := &apiError{status: status, Message: http.StatusText(status)}
		_ = json.Unmarshal(answer, failure) // A proxy's error page is not JSON.
		return nil, status, failure
	}
	return answer, status, secret.WithoutURL(err)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
