package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/memory"
)

// mostSkipped is the highest skip that memory takes.
const mostSkipped = 1000

// lookUpTool is what this server adds to one of memory's tools.
type lookUpTool struct {
	title      string
	advice     string // follows the description
	usualLimit int
}

var lookUpTools = map[string]lookUpTool{
	"search":  {"Search the team's chat", "The query may also hold the filters from:NAME, in:CHANNEL, after:DATE and before:DATE. Matching passages of files come with the first page.", 10},
	"read":    {"Read a message or an entry", "The message comes first, with its line breaks. Read any other by its own id to see it whole. A passage's id gives its file's text from there on.", 25},
	"browse":  {"Browse the team's chat", "Read a message by its id to see it whole, with its replies.", 25},
	"entries": {"List the ledger", "Read an entry by its id to see its history.", 25},
}

// addLookUps adds the tools with which Lorebot's own model looks things up.
func (s *Server) addLookUps(server *mcp.Server) error {
	for _, tool := range memory.LookUpTools() {
		added := lookUpTools[tool.Name]
		schema, err := inputSchema(tool, added.usualLimit)
		if err != nil {
			return fmt.Errorf("the schema of the tool %s: %w", tool.Name, err)
		}
		described := &mcp.Tool{Name: tool.Name, Title: added.title, Description: tool.Description + " " + added.advice, InputSchema: schema}
		addTool(s, server, described, func(r reader, ctx context.Context, in arguments) (lookUpOutput, error) {
			return r.lookUp(ctx, tool.Name, in, added.usualLimit)
		})
	}
	return nil
}

// inputSchema returns a tool's own schema, with a limit.
func inputSchema(tool memory.Tool, usualLimit int) (*jsonschema.Schema, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(tool.Parameters, &schema); err != nil {
		return nil, err
	}
	schema.Properties["skip"].Description = "The next_skip of the call before"
	schema.Properties["limit"] = &jsonschema.Schema{
		Type: "integer", Description: fmt.Sprintf("The most to list, up to %d; by default %d", mostItems, usualLimit),
	}
	schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}} // none
	return &schema, nil
}

// arguments is a JSON object that the SDK has checked against a tool's schema. This
// server reads only the numbers that choose a page, and memory reads the rest.
type arguments map[string]any

// integer returns an argument, or 0 if it is missing.
func (a arguments) integer(name string) int {
	number, _ := a[name].(float64)
	return int(number)
}

type lookUpOutput struct {
	Listed            string    `json:"listed" jsonschema:"what the list holds that shown and total count"`
	Shown             int       `json:"shown"`
	Total             int       `json:"total"`
	TotalIsLeast      bool      `json:"total_is_least,omitempty" jsonschema:"the list may be longer than total"`
	NextSkip          int       `json:"next_skip,omitempty" jsonschema:"give it as skip for more of the list"`
	NextFromCharacter int       `json:"next_from_character,omitempty" jsonschema:"give it as from_character for more of the message that was read"`
	Note              string    `json:"note,omitempty"`
	Recaps            []recap   `json:"recaps,omitempty"`
	Entries           []entry   `json:"entries"`
	Messages          []message `json:"messages"`
	Files             []file    `json:"files,omitempty" jsonschema:"those of the message that was read"`
	Passages          []message `json:"passages,omitempty" jsonschema:"text from files: the best matches, or the start of each of files"`
	Omitted           int       `json:"omitted,omitempty" jsonschema:"how many results were left out for size"`
	caveat
}

func (r reader) lookUp(ctx context.Context, tool string, in arguments, usualLimit int) (lookUpOutput, error) {
	limit := cmp.Or(in.integer("limit"), usualLimit)
	if err := checkLimit(limit); err != nil {
		return lookUpOutput{}, err
	}
	if in == nil {
		in = arguments{}
	}
	in["limit"] = limit
	encoded, err := plainJSON(in)
	if err != nil {
		return lookUpOutput{}, err
	}
	found, err := call(ctx, r.Server, service.PublicLookUp{Public: r.public, Call: memory.ToolCall{Name: tool, Arguments: encoded}})
	if err != nil {
		return lookUpOutput{}, err
	}
	if tool == "search" { // Its limit also bounds the entries that come with the messages.
		found.Entries = found.Entries[:min(len(found.Entries), limit)]
	}
	out := fitFindings(found, in.integer("from_character"))
	out.setNextSkip(in.integer("skip"), limit)
	return out, nil
}

// fitFindings returns as much of what was found as fits in a result. The message that was
// read, if there is one, is shown from a character on.
func fitFindings(found memory.Findings, fromCharacter int) lookUpOutput {
	out := lookUpOutput{Listed: found.Listed, Note: found.Note, Total: found.Total, TotalIsLeast: found.TotalIsLeast}
	var b budget
	// Room for one message is set aside, so that every page gets further.
	reserved := min(len(found.Messages), 1) * largestMessage
	if reserved > 0 && found.Messages[0].Details != nil {
		reserved *= 2
	}
	b.used += reserved
	out.Recaps = fit(&b, found.Recaps, recapOf)
	out.Entries = fit(&b, found.Entries, entryOf)
	out.Files = fit(&b, found.Files, fileOf)
	out.Passages = fit(&b, found.Passages, messageOf)
	b.used -= reserved
	out.Messages = fit(&b, found.Messages, func(finding memory.Finding) message {
		shown := messageOf(finding)
		if finding.Text != "" || finding.IsWhole {
			shown, out.NextFromCharacter = readMessage(finding, fromCharacter)
		}
		return shown
	})
	out.Shown, out.Omitted = len(out.Messages), b.omitted
	if found.PagesEntries {
		out.Shown = len(out.Entries)
	}
	return out
}

// setNextSkip says how to go on, if the list is or may be longer than what is shown of it.
func (out *lookUpOutput) setNextSkip(skip, limit int) {
	next := skip + out.Shown
	// A page that is not full ends what can be listed, even if there may be more to count.
	hasMore := next < out.Total || out.TotalIsLeast && out.Shown == limit
	switch {
	case !hasMore || out.Shown == 0:
	case next > mostSkipped:
		out.Note = strings.TrimSpace(out.Note + " Paging ends here. For the rest, narrow the look-up.")
	default:
		out.NextSkip = next
	}
}
