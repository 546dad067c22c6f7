package memory

import (
	"context"
	"math"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/lookup"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/memory/internal/transcript"
)

// LookUpTools returns the tools that [Memory.LookUp] runs, as a capable model is offered
// them. Each also takes the argument "limit", the size of a page.
func LookUpTools() []Tool { return exportTools(lookup.Tools()) }

// Findings is the result of a look-up. It holds one page of a list.
type Findings struct {
	// Listed says what the list holds, such as "matching messages, best first".
	Listed string `json:"listed"`
	// Note is advice on reading the result, or empty.
	Note string `json:"note,omitempty"`
	// The page is Messages, or Entries if PagesEntries is set. The rest goes with it.
	Messages     []Finding `json:"messages"`
	Entries      []Entry   `json:"entries"`
	Recaps       []Recap   `json:"recaps,omitempty"` // newest first
	PagesEntries bool      `json:"pages_entries,omitempty"`
	// Files are those of the message that was read. Passages open them, or match a search.
	// If a passage's ID was read, Messages holds that file's passages from there on.
	Files    []File    `json:"files,omitempty"`
	Passages []Finding `json:"passages,omitempty"`
	// Total is the length of the list, or with TotalIsLeast the least that it can be.
	Total        int  `json:"total"`
	TotalIsLeast bool `json:"total_is_least,omitempty"`
}

// Finding is a message that a look-up found. Its text is plain, for the caller to escape.
type Finding struct {
	Hit
	// ID is what the tool "read" takes, such as "slack:C0123/1772442000.000100".
	ID string `json:"id"`
	// Thread is the ID of the thread's first message, if this one is a reply.
	Thread string `json:"thread,omitempty"`
	// Replies counts those in the thread that it starts or is in.
	Replies int `json:"replies,omitempty"`
	// Text is all of the message that "read" was asked for, and empty in any other.
	Text string `json:"text,omitempty"`
	// IsWhole marks that message, whose forwards are then whole too.
	IsWhole bool `json:"is_whole,omitempty"`
}

// LookUp runs a call of one of the [LookUpTools] within a scope. Whatever lies outside the
// scope looks as if it did not exist. A fault in the arguments is an [InputError].
func (m *Memory) LookUp(ctx context.Context, scope Scope, call ToolCall) (Findings, error) {
	var asked chat.MessageRef
	reader := lookup.Reader{
		Finder: m.finder.ForOneAnswer(), Scope: scope.channels, Now: m.clock.Now(), PassageByID: parsePassageID,
		PassageTokens: math.MaxInt, // Only the caller knows how much it has room for.
		MessageByID: func(id string) (_ chat.MessageRef, found bool) {
			asked, found = parseMessageID(id)
			return asked, found
		},
	}
	result, err := reader.Run(ctx, modelcall.ToolCall(call))
	if err != nil {
		return Findings{}, exportError(err)
	}
	findings := Findings{
		Listed: result.Listed, Note: result.Note, Messages: make([]Finding, len(result.Messages)),
		PagesEntries: result.PagesEntries, Total: result.Total, TotalIsLeast: result.TotalIsLeast,
	}
	for i, message := range result.Messages {
		if findings.Messages[i], err = m.finding(scope.channels, message); err != nil {
			return Findings{}, err
		}
		if result.PagesPassages || message.Ref() == asked {
			findings.Messages[i].Text, findings.Messages[i].IsWhole = message.Text, true
			findings.Messages[i].Details = m.exportDetails(transcript.Shorten(message.Details, func(whole string) string { return whole }))
		}
	}
	findings.Files = exportFiles(result.Files)
	for _, passage := range result.Passages {
		findings.Passages = append(findings.Passages, m.passageFinding(scope.channels, passage))
	}
	for _, summary := range result.Summaries {
		recap := m.recap(scope.channels, summary)
		recap.Channel = scope.channels.Name(summary.Conversation.Channel)
		findings.Recaps = append(findings.Recaps, recap)
	}
	findings.Entries, err = m.views(scope.channels, result.Entries...)
	return findings, err
}

func (m *Memory) finding(within scope.Scope, message lookup.Message) (Finding, error) {
	if message.IsPassage() {
		return m.passageFinding(within, message), nil
	}
	thread, err := m.store.Conversation(message.ReplyThread())
	finding := Finding{ID: messageID(message.Ref()), Replies: thread.Messages}
	finding.Source = Source(m.sources(within).OfMessage(message.Message))
	finding.Source.Quote, finding.Details = message.Excerpt, m.exportDetails(message.ShownDetails)
	if message.Conversation.IsThread() {
		finding.Thread = message.Conversation.String()
	}
	if message.OutdatedBy.ID != 0 {
		finding.OutdatedBy, finding.EndedAs = message.OutdatedBy.Label(), Status(ledger.EndedAs(message.OutdatedBy, m.clock.Today()))
	}
	return finding, err
}

// messageID returns a message's id outside a prompt, which is that of the thread that it
// would start.
func messageID(ref chat.MessageRef) string { return ref.Channel.Thread(ref.ID).String() }

// parseMessageID is the inverse of [messageID].
func parseMessageID(id string) (_ chat.MessageRef, ok bool) {
	thread, err := chat.ParseConversationID(id)
	return chat.MessageRef{Channel: thread.Channel, ID: thread.Thread}, err == nil && thread.IsThread()
}
