package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// mostItems is the highest limit that a call may ask for.
const mostItems = 50

func (s *Server) addTools(server *mcp.Server) error {
	server.AddReceivingMiddleware(clipErrors)
	addTool(s, server, &mcp.Tool{
		Name: "summary", Title: "Summarise a channel",
		Description: "Show what a channel remembers: its goals, decisions, constraints and problems, and recaps of recent talk. " +
			"Without a channel, list the channels and the newest standing entries of them all.",
	}, reader.summary)
	addTool(s, server, &mcp.Tool{
		Name: "decisions", Title: "List decisions",
		Description: "List the team's decisions, newest first, each with its reason, its status and a link to where it was made.",
	}, reader.decisions)
	addTool(s, server, &mcp.Tool{
		Name: "why", Title: "Explain a decision",
		Description: "Explain one decision or other entry: its reasons, who proposed and agreed, how it changed, the words that it rests on, what it replaced and what replaced it. Give its id, or a query.",
	}, reader.why)
	return s.addLookUps(server)
}

// caveat is the part of every tool's result that says how old its knowledge is.
type caveat struct {
	AudienceNote string `json:"audience_note,omitempty" jsonschema:"present unless a running bot has confirmed which channels are public"`
}

func (c *caveat) setNote(note string) { c.AudienceNote = note }

// result is a pointer to a tool's result, which embeds a caveat.
type result[Out any] interface {
	*Out
	setNote(string)
}

func addTool[In, Out any, R result[Out]](s *Server, server *mcp.Server, tool *mcp.Tool, do func(reader, context.Context, In) (Out, error)) {
	tool.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
	mcp.AddTool(server, tool, func(ctx context.Context, request *mcp.CallToolRequest, in In) (_ *mcp.CallToolResult, out Out, _ error) {
		r, err := s.readerOf(request)
		if err != nil {
			return nil, out, err
		}
		if out, err = do(r, ctx, in); err != nil {
			return nil, out, err
		}
		if r.public.Token == nil { // A holder's channels come from the platform, and are never stale.
			staleness, err := call(ctx, s, service.Freshness{})
			if err != nil {
				return nil, out, err
			}
			R(&out).setNote(staleness.String())
		}
		// The SDK's own text would spell a link's "&" as \u0026, which models copy.
		text, err := plainJSON(out)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, out, err
	})
}

// plainJSON encodes a value without escaping the characters that are special in HTML.
func plainJSON(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.String(), err
}

// clipErrors bounds and masks the tools' errors, and the SDK's own, which may repeat an argument.
func clipErrors(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if failed, ok := result.(*mcp.CallToolResult); ok && failed != nil && failed.IsError {
			failed.Content = []mcp.Content{&mcp.TextContent{Text: clip(secret.Mask(failed.GetError().Error()), longestText)}}
		}
		return result, err
	}
}

type summaryInput struct {
	Channel string `json:"channel,omitempty" jsonschema:"a channel's name or id, or a thread's id"`
	Since   string `json:"since,omitempty" jsonschema:"only what changed since then, such as 7d, monday or 2026-03-01"`
}

type summaryOutput struct {
	Channels    []channel  `json:"channels,omitempty" jsonschema:"those that can be read; listed when none was asked for"`
	Situation   *situation `json:"situation,omitempty" jsonschema:"where things stand in the channel, in a model's words"`
	Entries     []entry    `json:"entries"`
	Elsewhere   []entry    `json:"elsewhere,omitempty" jsonschema:"entries of other channels that were ended or confirmed in this one"`
	Recaps      []recap    `json:"recaps,omitempty"`
	Omitted     int        `json:"omitted,omitempty" jsonschema:"how many older or ended items were left out"`
	Uncompacted int        `json:"uncompacted_messages,omitempty" jsonschema:"messages that the ledger does not reflect yet, though search finds them"`
	caveat
}

func (r reader) summary(ctx context.Context, in summaryInput) (out summaryOutput, err error) {
	since, err := r.since(in.Since)
	if err != nil {
		return out, err
	}
	if in.Channel == "" {
		return r.summaryOfAll(ctx, since)
	}
	overview, err := call(ctx, r.Server, service.PublicSummary{Public: r.public, Name: in.Channel, Since: since})
	// The newest come first, so that it is the oldest that do not fit.
	slices.SortStableFunc(overview.Entries, func(a, b memory.Entry) int { return b.Source.Time.Compare(a.Source.Time) })
	slices.Reverse(overview.Recaps)
	var b budget
	if current := overview.Situation; current.Text != "" {
		out.Situation = &situation{clip(current.Text, longestText), current.AsOf.Format(time.DateOnly)}
		b.spend(out.Situation)
	}
	out.Entries = fit(&b, overview.Entries, entryOf)
	out.Elsewhere = fit(&b, overview.Elsewhere, entryOf)
	out.Recaps = fit(&b, overview.Recaps, recapOf)
	out.Omitted, out.Uncompacted = overview.Omitted+b.omitted, overview.Uncompacted
	return out, err
}

func (r reader) summaryOfAll(ctx context.Context, since time.Time) (out summaryOutput, err error) {
	all, err := call(ctx, r.Server, service.PublicEntries{Public: r.public, Query: memory.ListQuery{Standing: true, Since: since, Limit: mostItems}})
	var b budget
	out.Channels = fit(&b, all.Channels, channelOf)
	out.Entries = fit(&b, all.Entries, entryOf)
	out.Omitted, out.Uncompacted = all.Total-len(all.Entries)+b.omitted, all.Uncompacted
	return out, err
}

type decisionsInput struct {
	Channel      string `json:"channel,omitempty" jsonschema:"a channel's name or id; by default all"`
	Since        string `json:"since,omitempty" jsonschema:"only those made or changed since then, such as 7d, monday or 2026-03-01"`
	StandingOnly bool   `json:"standing_only,omitempty" jsonschema:"leave out those that were replaced or withdrawn, or have lapsed"`
	Limit        int    `json:"limit,omitempty" jsonschema:"the most to return, up to 50; by default 25"`
	Offset       int    `json:"offset,omitempty" jsonschema:"the next_offset of the call before"`
}

type decisionsOutput struct {
	Decisions   []entry `json:"decisions"`
	Total       int     `json:"total"`
	NextOffset  int     `json:"next_offset,omitempty" jsonschema:"present while there are more"`
	Uncompacted int     `json:"uncompacted_messages,omitempty" jsonschema:"messages that the ledger does not reflect yet, though search finds them"`
	caveat
}

func (r reader) decisions(ctx context.Context, in decisionsInput) (out decisionsOutput, err error) {
	since, err := r.since(in.Since)
	if err := cmp.Or(err, checkLimit(in.Limit)); err != nil {
		return out, err
	}
	if in.Offset < 0 {
		return out, errors.New("offset cannot be negative")
	}
	request := service.PublicEntries{Public: r.public, In: in.Channel, Query: memory.ListQuery{
		Kinds: []memory.Kind{storage.Decision}, Standing: in.StandingOnly, Since: since, Skip: in.Offset, Limit: cmp.Or(in.Limit, 25),
	}}
	found, err := call(ctx, r.Server, request)
	out = decisionsOutput{Decisions: fit(&budget{}, found.Entries, entryOf), Total: found.Total, Uncompacted: found.Uncompacted}
	if next := in.Offset + len(out.Decisions); next < found.Total {
		out.NextOffset = next
	}
	return out, err
}

type whyInput struct {
	ID    string `json:"id,omitempty" jsonschema:"an entry's id, such as D12"`
	Query string `json:"query,omitempty" jsonschema:"in place of an id, a few words on the matter; the latest word on it is explained"`
}

type whyOutput struct {
	Entry    entry      `json:"entry"`
	Later    []entry    `json:"later,omitempty" jsonschema:"what replaced it, newest first; the first is the latest word"`
	Evidence []evidence `json:"evidence"`
	Earlier  []entry    `json:"earlier,omitempty" jsonschema:"what it replaced, newest first"`
	Omitted  int        `json:"omitted,omitempty" jsonschema:"how many items were left out for size"`
	caveat
}

func (r reader) why(ctx context.Context, in whyInput) (out whyOutput, err error) {
	if strings.TrimSpace(in.ID+in.Query) == "" {
		return out, errors.New("give an id such as D12, or a query")
	}
	explanation, err := call(ctx, r.Server, service.PublicWhy{Public: r.public, ID: in.ID, Query: in.Query})
	if err != nil {
		return out, err
	}
	slices.Reverse(explanation.Later)
	slices.Reverse(explanation.Earlier)
	var b budget
	out.Entry = entryOf(explanation.Entry)
	b.spend(out.Entry)
	out.Later = fit(&b, explanation.Later, entryOf)
	out.Evidence = fit(&b, view.Evidence(explanation.Entry), evidenceOf)
	out.Earlier = fit(&b, explanation.Earlier, entryOf)
	out.Omitted = b.omitted
	return out, nil
}

func checkLimit(limit int) error {
	if limit < 0 || limit > mostItems {
		return fmt.Errorf("limit must be from 1 to %d", mostItems)
	}
	return nil
}

func (r reader) since(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	since, err := when.Since(text, time.Now().In(r.config.Team.TimeZone))
	if err != nil {
		return since, fmt.Errorf("since: %w", err)
	}
	return since, nil
}
