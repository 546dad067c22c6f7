package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"

	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/base/socket"
	"github.com/lorebot/lorebot/storage"
)

// Request is something to do with a store, with a result of type R. Both must
// survive a round trip through JSON.
type Request[R any] interface {
	run(context.Context, call) (R, error)
}

// call is what a request runs on.
type call struct {
	*Service
	socket.Streams
}

// routes lists the requests that a server answers.
func routes() []route {
	return []route{
		routeFor(Ask{}),
		routeFor(Backup{}),
		routeFor(Channels{}),
		routeFor(Chat{}),
		routeFor(Compact{}),
		routeFor(Expire{}),
		routeFor(ForgetConversation{}),
		routeFor(ForgetUser{}),
		routeFor(Freshness{}),
		routeFor(Prompt{}),
		routeFor(PublicEntries{}),
		routeFor(PublicLookUp{}),
		routeFor(PublicSearch{}),
		routeFor(PublicSummary{}),
		routeFor(PublicWhy{}),
		routeFor(Resolve{}),
		routeFor(RevokeTokens{}),
		routeFor(Search{}),
		routeFor(Status{}),
		routeFor(Summary{}),
		routeFor(Tokens{}),
		routeFor(Vacuum{}),
		routeFor(Verify{}),
		routeFor(describeImage{}),
		routeFor(filesToRead{}),
		routeFor(record{}),
		routeFor(recordFile{}),
		routeFor(recordUnreadFiles{}),
	}
}

type route struct {
	name string
	run  func(context.Context, call, json.RawMessage) (any, error)
}

func routeFor[Q Request[R], R any](Q) route {
	return route{reflect.TypeFor[Q]().Name(), func(ctx context.Context, c call, body json.RawMessage) (any, error) {
		var request Q
		if err := json.Unmarshal(body, &request); err != nil {
			return nil, fmt.Errorf("%w (%w)", errOtherVersion, err)
		}
		return request.run(ctx, c)
	}}
}

var errOtherVersion = errors.New("the running server is another version of Lorebot; restart it")

// handle is the server's side of [Stream].
func (s *Service) handle(ctx context.Context, name string, body json.RawMessage, streams socket.Streams) (any, error) {
	for _, route := range routes() {
		if route.name == name {
			return route.run(ctx, call{s, streams}, body)
		}
	}
	return nil, errOtherVersion
}

// Client reaches the service of a store, wherever it runs.
type Client struct {
	config config.Config
	local  *Service // nil while a server holds the store
}

// Connect finds the server that holds the configured store, or else opens it.
func Connect(ctx context.Context, c config.Config, mode Mode, log *slog.Logger) (*Client, error) {
	if Serving(ctx, c) {
		return &Client{config: c}, nil
	}
	local, err := Open(c, mode, log)
	// A server that is starting has the lock a moment before it has a socket.
	if errors.Is(err, storage.ErrLocked) && Serving(ctx, c) {
		return &Client{config: c}, nil
	}
	if err != nil {
		return nil, err
	}
	return &Client{config: c, local: local}, nil
}

// Client returns a client of a service that is open in this process. Closing it closes the service.
func (s *Service) Client() *Client { return &Client{config: s.config, local: s} }

// Serving reports whether a server holds the configured store.
func Serving(ctx context.Context, c config.Config) bool {
	conn, err := socket.Dial(ctx, c.Storage.Path)
	if err != nil {
		return false
	}
	conn.Close()
	return true
}

// Close closes the store, if the client opened it.
func (c *Client) Close() error {
	if c.local == nil {
		return nil
	}
	return c.local.Close()
}

// Call runs a request.
func Call[R any](ctx context.Context, c *Client, request Request[R]) (R, error) {
	return Stream(ctx, c, request, socket.Streams{})
}

// Stream runs a request that reads, writes or reports progress as it goes.
func Stream[R any](ctx context.Context, c *Client, request Request[R], streams socket.Streams) (result R, err error) {
	if c.local != nil {
		return request.run(ctx, call{c.local, streams})
	}
	conn, err := socket.Dial(ctx, c.config.Storage.Path)
	if err != nil {
		return result, fmt.Errorf("the server has stopped (%w); run the command again", err)
	}
	err = socket.Call(ctx, conn, reflect.TypeOf(request).Name(), request, &result, streams)
	return result, err
}
