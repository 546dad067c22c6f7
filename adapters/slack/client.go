package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/slack-go/slack"

	"github.com/lorebot/lorebot/chat"
)

const (
	requestTimeout = 20 * time.Second
	maxAttempts    = 6    // of a call that fails for another reason than a rate limit
	listPage       = 1000 // items asked for in each page of a list
)

// client is the Web API, with the rules for trying again.
type client struct {
	*slack.Client
	web        *http.Client
	url, token string
	retryDelay time.Duration
}

// retry makes a call until it succeeds or Slack refuses it. It waits out rate
// limits for as long as ctx allows, and gives up on other faults after a few tries.
func (c *client) retry(ctx context.Context, call func() error) error {
	failures := 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := call()
		if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
			wait := max(limited.RetryAfter, c.retryDelay)
			if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
				return struct{}{}, backoff.Permanent(err)
			}
			return struct{}{}, &backoff.RetryAfterError{Duration: wait}
		}
		if failures++; err != nil && (failures == maxAttempts || !transient(err)) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(c.backOff()), backoff.WithMaxElapsedTime(0))
	return err
}

func (c *client) backOff() *backoff.ExponentialBackOff {
	b := backoff.NewExponentialBackOff()
	b.InitialInterval, b.Multiplier = c.retryDelay, 2
	return b
}

// fetch is retry for a call with a result.
func fetch[T any](ctx context.Context, c *client, call func() (T, error)) (result T, err error) {
	err = c.retry(ctx, func() error {
		result, err = call()
		return err
	})
	return result, err
}

// call is fetch for a method whose answer is decoded into Lorebot's own types, past the SDK's.
func call[T interface{ Err() error }](ctx context.Context, c *client, method string, query url.Values) (T, error) {
	return fetch(ctx, c, func() (answer T, err error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+method, strings.NewReader(query.Encode()))
		if err != nil {
			return answer, err
		}
		request.Header.Set("Authorization", "Bearer "+c.token)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := c.web.Do(request)
		if err != nil {
			return answer, err
		}
		defer response.Body.Close()
		if err := statusError(response); err != nil {
			return answer, err
		}
		if err := lenient(json.NewDecoder(response.Body).Decode(&answer)); err != nil {
			return answer, err
		}
		return answer, answer.Err()
	})
}

// statusError returns the error that the SDK would for a response's status, or nil for 200.
func statusError(response *http.Response) error {
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && response.StatusCode == http.StatusTooManyRequests {
		return &slack.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	}
	if response.StatusCode != http.StatusOK {
		return slack.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	}
	return nil
}

// fetchAll collects the pages of a list. A short page is not the end; an empty cursor is.
func fetchAll[T any](ctx context.Context, c *client, page func(cursor string) ([]T, string, error)) ([]T, error) {
	var all []T
	for cursor := ""; ; {
		var next string
		items, err := fetch(ctx, c, func() (items []T, err error) {
			items, next, err = page(cursor)
			return items, err
		})
		if err != nil {
			return nil, err
		}
		if all, cursor = append(all, items...), next; cursor == "" {
			return all, nil
		}
	}
}

// transient reports whether a failed call is worth repeating. Such a call may
// have taken effect.
func transient(err error) bool {
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		return status.Retryable()
	}
	if _, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		return refused(err, "internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited")
	}
	return !errors.Is(err, errNotBot)
}

// refused reports whether Slack answered with one of the given error codes.
func refused(err error, codes ...string) bool {
	response, ok := errors.AsType[slack.SlackErrorResponse](err)
	return ok && slices.Contains(codes, response.Err)
}

// refusedToken reports whether Slack no longer takes a token, or never did.
func refusedToken(err error) bool {
	return refused(err, "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
}

// refusedChannel reports whether Slack keeps Lorebot out of a channel, or knows no such channel.
func refusedChannel(err error) bool {
	return refused(err, "channel_not_found", "not_in_channel", "thread_not_found", "missing_scope",
		"is_archived", "access_denied", "no_permission", "ekm_access_denied") || refusedPost(err) || refusedDM(err)
}

// refusedDM reports whether Slack will not let Lorebot write to a user.
func refusedDM(err error) bool {
	return refused(err, "user_not_found", "user_not_visible", "user_disabled", "cannot_dm_bot", "invalid_user_combination", "messages_tab_disabled")
}

// refusedPost reports whether a rule forbids Lorebot to post in a place, as in a
// read-only channel or a locked thread.
func refusedPost(err error) bool {
	response, ok := errors.AsType[slack.SlackErrorResponse](err)
	return ok && strings.HasPrefix(response.Err, "restricted_action")
}

// inChannel names the action and the channel of a failure, and marks a refusal
// of the channel as [chat.ErrNoAccess].
func inChannel(action, channel string, err error) error {
	if err == nil {
		return nil
	}
	if refusedChannel(err) {
		err = fmt.Errorf("%w (%w)", chat.ErrNoAccess, err)
	}
	return fmt.Errorf("%s Slack channel %s: %w", action, channel, err)
}
