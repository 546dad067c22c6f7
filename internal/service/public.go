package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// This file holds the requests whose results go to readers outside the chat: the
// decision log and the MCP server. Their errors reach those readers too, and so
// name no channel that the readers may not see.

// Public says what such readers may see: the public channels, except those that
// the access settings now keep Lorebot out of.
type Public struct {
	// Also adds channels, by name or id, whatever their audience.
	Also []string
	// Token, if set, makes the reader that token's holder. They see what the platform
	// says that they can read, in place of all the above.
	Token *token.Hash
}

// NoMatchError says that nothing which the readers may see fits a name or a query, or
// that several channels do.
type NoMatchError string

func (e NoMatchError) Error() string { return string(e) }

// scope returns what the readers may see, narrowed to the named channels if there are any.
func (p Public) scope(ctx context.Context, c call, only ...string) (scope memory.Scope, err error) {
	if p.Token != nil {
		scope, err = c.bot.TokenScope(ctx, *p.Token)
	} else {
		scope, err = p.publicScope(ctx, c)
	}
	if err != nil || len(only) == 0 {
		return scope, err
	}
	chosen, err := channelsNamed(scope.Channels(), only)
	return scope.Narrow(func(channel storage.Channel) bool { return slices.Contains(chosen, channel.ID) }), err
}

func (p Public) publicScope(ctx context.Context, c call) (memory.Scope, error) {
	c.confirmPublic(ctx)
	channels, err := c.store.Channels()
	if err != nil {
		return memory.Scope{}, err
	}
	also, err := channelsNamed(channels, p.Also)
	if err != nil {
		return memory.Scope{}, fmt.Errorf("cannot add to the public channels: %w", err)
	}
	scope, err := c.memory.PublicScope(also...)
	if err != nil {
		return memory.Scope{}, err
	}
	known := newDirectory(channels)
	return scope.Narrow(func(channel storage.Channel) bool {
		return slices.Contains(also, channel.ID) || !known.excluded(c.config.Access, channel.Channel)
	}), nil
}

// channelsNamed refuses a name that fits several channels, so that naming one
// never gives away its namesake.
func channelsNamed(channels []storage.Channel, names []string) ([]chat.ChannelID, error) {
	ids := make([]chat.ChannelID, len(names))
	for i, name := range names {
		found := matching(channels, name)
		if err := exactlyOne(name, len(found)); err != nil {
			return nil, err
		}
		ids[i] = found[0].ID
	}
	return ids, nil
}

func exactlyOne(name string, found int) error {
	switch found {
	case 0:
		return NoMatchError(fmt.Sprintf("no channel called %q can be read", name))
	case 1:
		return nil
	}
	return NoMatchError(fmt.Sprintf("%d channels are called %q; give an id instead", found, name))
}

// PublicEntries lists ledger entries across channels.
type PublicEntries struct {
	Public
	Only []string // the channels to keep to; nil for all
	// In names one channel to list. Unlike Only, it leaves the others in scope, so that
	// an entry which one of them has ended is not shown as standing.
	In    string
	Query memory.ListQuery
}

// Entries is the result of [PublicEntries].
type Entries struct {
	memory.Listing
	Channels []storage.Channel // that were read, by name
	// Staleness says how far it can be relied on that they are the public ones.
	Staleness Staleness
}

func (r PublicEntries) run(ctx context.Context, c call) (Entries, error) {
	scope, err := r.scope(ctx, c, r.Only...)
	if err != nil {
		return Entries{}, err
	}
	if r.In != "" {
		if r.Query.Channels, err = channelsNamed(scope.Channels(), []string{r.In}); err != nil {
			return Entries{}, err
		}
	}
	// Judged by the scope itself, since a channel may have been confirmed just after it was made.
	channels, err := c.store.Channels()
	if err != nil {
		return Entries{}, err
	}
	known := newDirectory(channels)
	staleness, err := c.staleness(func(channel chat.Channel) bool {
		return r.Only == nil && !scope.Contains(channel.ID) && !known.excluded(c.config.Access, channel)
	})
	if err != nil {
		return Entries{}, err
	}
	listing, err := c.memory.List(scope, r.Query)
	return Entries{listing, scope.Channels(), staleness}, err
}

// PublicLookUp runs a call of one of the [memory.LookUpTools].
type PublicLookUp struct {
	Public
	Call memory.ToolCall
}

func (r PublicLookUp) run(ctx context.Context, c call) (memory.Findings, error) {
	scope, err := r.scope(ctx, c)
	if err != nil {
		return memory.Findings{}, err
	}
	return c.memory.LookUp(ctx, scope, r.Call)
}

// PublicSearch searches messages and entries. Only a `bot mcp` of the last release asks
// for it, which an editor may keep running after the server is upgraded.
type PublicSearch struct {
	Public
	Query string
	Limit int
}

func (r PublicSearch) run(ctx context.Context, c call) (memory.Results, error) {
	scope, err := r.scope(ctx, c)
	if err != nil {
		return memory.Results{}, err
	}
	return c.memory.Search(ctx, scope, r.Query, r.Limit)
}

// PublicSummary asks for the memory of a conversation, named as for [Resolve].
type PublicSummary struct {
	Public
	Name  string
	Since time.Time
}

func (r PublicSummary) run(ctx context.Context, c call) (memory.Overview, error) {
	scope, err := r.scope(ctx, c)
	if err != nil {
		return memory.Overview{}, err
	}
	found, err := c.find(scope.Channels(), r.Name)
	if err := cmp.Or(err, exactlyOne(r.Name, len(found))); err != nil {
		return memory.Overview{}, err
	}
	return c.memory.OverviewWithin(scope, found[0], memory.DetailNormal, r.Since)
}

// PublicWhy explains the entry with an id. Without one it finds the entry that best
// matches a query, a decision if any does, and explains the latest of its chain.
type PublicWhy struct {
	Public
	ID, Query string
}

func (r PublicWhy) run(ctx context.Context, c call) (memory.Explanation, error) {
	scope, err := r.scope(ctx, c)
	if err != nil {
		return memory.Explanation{}, err
	}
	if strings.TrimSpace(r.ID) != "" {
		return c.memory.Why(scope, r.ID)
	}
	const candidates = 5
	results, err := c.memory.Search(ctx, scope, r.Query, candidates)
	if err != nil {
		return memory.Explanation{}, err
	}
	if len(results.Entries) == 0 {
		return memory.Explanation{}, NoMatchError("no entry matches; a search may find messages that do")
	}
	best := max(slices.IndexFunc(results.Entries, func(entry memory.Entry) bool { return entry.Kind == storage.Decision }), 0)
	explanation, err := c.memory.Why(scope, results.Entries[best].ID)
	if err != nil || len(explanation.Later) == 0 {
		return explanation, err
	}
	return c.memory.Why(scope, explanation.Later[len(explanation.Later)-1].ID)
}
