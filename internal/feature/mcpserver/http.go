package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/memory"
)

const (
	largestRequest = 64 << 10 // bytes of a body
	largestHeader  = 16 << 10

	readTimeout = 10 * time.Second // for a request's headers and body
	callTimeout = 30 * time.Second // for a tool's work, with its wait for a turn
	stopTimeout = 2 * time.Second  // for replies that are under way at a shutdown
)

// hashKey is where the SDK carries a token's hash from the request to the tool.
const hashKey = "hash"

// errInternal stands in for an error that may name a file, or a channel that the reader cannot see.
var errInternal = errors.New("something went wrong in Lorebot; its log tells the operator what")

// TeamServer serves each holder of a token what that person can read, over streamable HTTP.
type TeamServer struct {
	Service *service.Service // which is being served, so that its platforms can be asked
	Config  config.Config
	Version string
	Log     *slog.Logger
}

// Serve answers requests until ctx ends, and closes the listener. When it returns,
// no call is using the store.
func (t TeamServer) Serve(ctx context.Context, l net.Listener) error {
	defer l.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &Server{config: t.Config, log: t.Log, running: t.Service, calls: semaphore.NewWeighted(mostCalls)}
	handler, err := t.handler(ctx, s)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: largestHeader,
		ReadTimeout: readTimeout, WriteTimeout: readTimeout + callTimeout + readTimeout, IdleTimeout: time.Minute,
		// Anyone who reaches the port can cause these, such as a failed TLS handshake.
		ErrorLog: slog.NewLogLogger(t.Log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err = <-failed:
		cancel()
	case <-ctx.Done():
	}
	lasting := context.WithoutCancel(ctx)
	grace, stop := context.WithTimeout(lasting, stopTimeout)
	defer stop()
	if server.Shutdown(grace) != nil {
		server.Close()
	}
	return errors.Join(err, s.calls.Acquire(lasting, mostCalls))
}

// handler returns the checks that a request passes, in front of the protocol. Calls end with ctx.
func (t TeamServer) handler(ctx context.Context, s *Server) (http.Handler, error) {
	protocol, err := s.protocol(t.Version)
	if err != nil {
		return nil, err
	}
	protocol.AddReceivingMiddleware(t.guardCalls(ctx))
	// Without sessions, each request stands on its own token, and nothing outlives or crosses one.
	var handler http.Handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return protocol }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: largestRequest,
		DisableLocalhostProtection: true, // It would refuse a proxy on this machine. See checkAddress.
	})
	handler = refuseBatches(handler)
	handler = limitRate(t.Config.MCP.RequestsPerMinute, handler)
	handler = requireToken(t.verify, handler)
	return checkAddress(t.Config.MCP.Endpoint(), handler)
}

// verify is an [auth.TokenVerifier]. The text of its error is sent to the client.
func (t TeamServer) verify(_ context.Context, bearer string, _ *http.Request) (*auth.TokenInfo, error) {
	found, err := t.Service.FindToken(token.HashOf(secret.String(bearer)))
	switch {
	case errors.Is(err, token.ErrEnded):
		return nil, fmt.Errorf("%w: %w", auth.ErrInvalidToken, err)
	case err != nil:
		t.Log.Warn("an MCP token could not be looked up", "error", err)
		return nil, errInternal
	}
	holder := string(found.Platform) + ":" + string(found.User)
	return &auth.TokenInfo{UserID: holder, Expiration: found.Expires, Extra: map[string]any{hashKey: found.Hash}}, nil
}

// guardCalls ends each call in time, and at a shutdown. The SDK runs a call apart from its
// request, where a panic would stop the whole bot.
func (t TeamServer) guardCalls(serving context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (_ mcp.Result, err error) {
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			defer context.AfterFunc(serving, cancel)()
			defer func() {
				if cause := recover(); cause != nil {
					t.Log.Error("an MCP call panicked", "method", method, "cause", secret.Mask(fmt.Sprint(cause)))
					err = errInternal
				}
			}()
			return next(ctx, method, request)
		}
	}
}

// holderOf returns what the holder of a request's token may see.
func holderOf(request *mcp.CallToolRequest) (service.Public, error) {
	if request.Extra != nil && request.Extra.TokenInfo != nil {
		if hash, ok := request.Extra.TokenInfo.Extra[hashKey].(token.Hash); ok {
			return service.Public{Token: &hash}, nil
		}
	}
	return service.Public{}, token.ErrEnded
}

// forHolder returns an error as it is if it was written for a reader outside. It logs any other.
func (s *Server) forHolder(ctx context.Context, err error) error {
	_, isInput := errors.AsType[*memory.InputError](err)
	_, isNoMatch := errors.AsType[service.NoMatchError](err)
	switch {
	case err == nil, isInput, isNoMatch, errors.Is(err, memory.ErrNoEntry), errors.Is(err, token.ErrEnded), errors.Is(err, token.ErrUnsure):
		return err
	case ctx.Err() != nil:
		return errors.New("the call took too long, or the server is stopping; try again later")
	}
	s.log.Warn("an MCP call failed", "error", secret.Mask(err.Error()))
	return errInternal
}
