package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/lorebot/lorebot/chat"
)

// A cursor is a stage and a position in it. A conversation's messages come
// first, then a channel's active threads, then its archived ones.
const (
	stageMessages = "messages" // after an id
	stageActive   = "active"
	stageArchived = "archived" // before a time
)

// messagesPerPage is the most that Discord gives.
const messagesPerPage = 100

// History returns one page. Times count in whole milliseconds, so messages in
// the millisecond of request.After are included. A zero request.Before sets no
// bound. A refusal is [chat.ErrNoAccess].
func (a *Adapter) History(ctx context.Context, request chat.HistoryRequest) (chat.HistoryPage, error) {
	v := a.view()
	botID, err := v.botID(ctx)
	if err != nil {
		return chat.HistoryPage{}, err
	}
	p, err := v.locate(ctx, targetOf(request.Conversation))
	if err != nil {
		return chat.HistoryPage{}, err
	}
	h := history{view: v, HistoryRequest: request, place: p, self: botID, asked: time.Now()}
	if err := h.checkReadable(ctx); err != nil {
		return chat.HistoryPage{}, fmt.Errorf("read the history of %s: %w", request.Conversation, err)
	}
	switch stage, position, _ := strings.Cut(request.Cursor, " "); {
	case stage == stageArchived:
		return h.archivedThreads(ctx, position)
	case stage == stageActive, p.Type.isForum():
		return h.openThreads(ctx)
	default:
		return h.messages(ctx, cmp.Or(position, idBefore(request.After)))
	}
}

// targetOf returns the id of the Discord channel that holds a conversation.
func targetOf(c chat.ConversationID) string { return cmp.Or(string(c.Thread), c.Channel.ID) }

// messagesAfter returns the messages that follow an id, oldest first. A short
// page does not show that there are no more.
func (a *Adapter) messagesAfter(ctx context.Context, target, id string) ([]message, error) {
	page, err := get[[]message](ctx, a.rest, fmt.Sprintf("/channels/%s/messages?limit=%d&after=%s", target, messagesPerPage, id))
	slices.SortFunc(page, func(a, b message) int { return compareIDs(a.ID, b.ID) })
	return page, err
}

// history is one request for a page.
type history struct {
	view
	chat.HistoryRequest
	place place
	self  string
	asked time.Time
}

func (h history) tooLate(t time.Time) bool { return !h.Before.IsZero() && !t.Before(h.Before) }

func (h history) tooEarly(t time.Time) bool { return t.Before(h.After.Truncate(time.Millisecond)) }

// checkReadable fails where Discord might answer with an empty history and no error.
func (h history) checkReadable(ctx context.Context) error {
	p := h.place
	if p.GuildID == "" {
		return nil
	}
	if h.cache.isUnavailable(p.GuildID) {
		return errUnavailable
	}
	if p.guild.activity == nil { // The guild is not from the gateway.
		self, err := h.adapter.member(ctx, p.GuildID, h.self)
		if err != nil {
			return err
		}
		p.guild.botRoles = self.Roles
	}
	if !p.botPermissions(h.self).include(p.neededToRead()) {
		return chat.ErrNoAccess
	}
	return nil
}

// messages returns the page that follows an id. For a channel that has been quiet
// since, it makes no request of its own.
func (h history) messages(ctx context.Context, after string) (page chat.HistoryPage, err error) {
	if h.place.Type.hasThreads() {
		page.Next = stageActive
	}
	last, certain, err := h.lastMessageIn(ctx, h.place)
	// A later page is asked for in any case: a history that ends early passes for deletions.
	if err != nil || certain && h.Cursor == "" && compareIDs(last, after) <= 0 {
		return page, err
	}
	messages, err := h.adapter.messagesAfter(ctx, h.place.ID, after)
	if err != nil {
		return page, err
	}
	if len(messages) == 0 {
		return page, h.checkEnd(ctx, after, last)
	}
	if err := h.add(ctx, &page, h.place, messages...); err != nil {
		return page, err
	}
	newest := messages[len(messages)-1]
	atEnd := certain && len(messages) < messagesPerPage && compareIDs(newest.ID, last) >= 0
	if !atEnd && !h.tooLate(newest.Time) {
		page.Next = stageMessages + " " + newest.ID
	}
	return page, nil
}

// checkEnd fails if a history stops at an id, although the channel's last message is
// later and still exists. A history that is empty from the start is let through,
// since no deletion is inferred from it.
func (h history) checkEnd(ctx context.Context, after, last string) error {
	if h.Cursor == "" || compareIDs(last, after) <= 0 {
		return nil
	}
	_, err := get[struct{}](ctx, h.adapter.rest, "/channels/"+h.place.ID+"/messages/"+last)
	if hasCode(err, discordgo.ErrCodeUnknownMessage) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("read the history of %s: it ends before the last message", h.Conversation))
}

// add puts on the page those of the messages that belong there. It fails if their
// text is withheld, since a page without them would pass for their deletion.
func (h history) add(ctx context.Context, page *chat.HistoryPage, p place, messages ...message) error {
	if slices.ContainsFunc(messages, func(m message) bool { return m.isSpoken() && m.lacksContent() }) {
		if err := h.adapter.checkContentIntent(ctx); err != nil {
			return err
		}
	}
	observeWebhooks(h.adapter.bridges, messages...)
	for _, m := range messages {
		if h.tooLate(m.Time) || p.conversationOf(m.ID) != h.Conversation {
			continue
		}
		// A target within the window is in the history as itself.
		if m.Quoted != nil && h.tooEarly(m.Quoted.Time) {
			if target, ok := h.readTarget(ctx, p, h.self, m); ok {
				page.Targets = append(page.Targets, target.Message)
			}
		}
		if !m.isSpoken() {
			continue
		}
		h.addNicknames(ctx, p, &m)
		posted, err := h.read(ctx, p, h.self, m)
		if err != nil {
			h.adapter.log.Warn("dropped a message that cannot be read", "channel", p.ID, "message", m.ID, "error", err)
			continue
		}
		page.Messages = append(page.Messages, posted)
		page.Reactions = append(page.Reactions, listReactions(posted.Message.Ref(), m.Reactions, h.asked))
		if len(m.Reactions) > 0 {
			h.adapter.countedAt.Store(new(time.Now()))
		}
	}
	return nil
}

func (h history) openThreads(ctx context.Context) (chat.HistoryPage, error) {
	threads, err := h.threadsOf(ctx, h.place)
	if err != nil {
		return chat.HistoryPage{}, err
	}
	return h.threads(ctx, threads, stageArchived)
}

// archivedThreads goes back, by the time of archiving, to the start of the window.
func (h history) archivedThreads(ctx context.Context, before string) (chat.HistoryPage, error) {
	query := url.Values{"limit": {"100"}}
	if before != "" {
		query.Set("before", before)
	}
	list, err := get[threadList](ctx, h.adapter.rest, "/channels/"+h.place.ID+"/threads/archived/public?"+query.Encode())
	if err != nil {
		return chat.HistoryPage{}, err
	}
	if list.HasMore && len(list.Threads) == 0 {
		return chat.HistoryPage{}, fmt.Errorf("list the archived threads of %s: Discord has more, but sent none", h.Conversation)
	}
	recent := slices.DeleteFunc(slices.Clone(list.Threads), func(thread channel) bool { return h.tooEarly(thread.Thread.ArchivedAt) })
	next := ""
	if n := len(recent); list.HasMore && n > 0 && n == len(list.Threads) {
		next = stageArchived + " " + recent[n-1].Thread.ArchivedAt.Format(time.RFC3339Nano)
	}
	return h.threads(ctx, recent, next)
}

// threads makes a page of the channel's public threads. A forum's own messages
// are the first ones of its posts, so those are on the page too.
func (h history) threads(ctx context.Context, threads []channel, next string) (chat.HistoryPage, error) {
	page := chat.HistoryPage{Next: next}
	slices.SortFunc(threads, func(a, b channel) int { return compareIDs(a.ID, b.ID) })
	for _, thread := range threads {
		if thread.ParentID != h.place.ID || !thread.Type.isPublicThread() || h.tooLate(idTime(thread.ID)) {
			continue
		}
		id := chat.MessageID(thread.ID)
		page.Threads = append(page.Threads, chat.ThreadActivity{Thread: id, LastReply: idTime(thread.LastMessageID)})
		p := place{channel: thread, parent: h.place.channel, guild: h.place.guild}
		first, err := h.addFirstMessage(ctx, &page, p)
		if err != nil {
			return chat.HistoryPage{}, err
		}
		// A new title leaves a notice in its thread, so a quiet thread has none.
		if !h.tooEarly(idTime(laterID(thread.ID, thread.LastMessageID))) {
			page.Titles = append(page.Titles, h.titleOf(ctx, p, h.self, first))
		}
	}
	return page, nil
}

// addFirstMessage puts on the page, and returns, the message that opens a forum post
// within the window. For any other thread it does nothing.
func (h history) addFirstMessage(ctx context.Context, page *chat.HistoryPage, post place) (message, error) {
	if !h.place.Type.isForum() || h.tooEarly(idTime(post.ID)) {
		return message{}, nil
	}
	first, err := h.adapter.fetchMessage(ctx, post.ID, post.ID)
	switch {
	case hasCode(err, discordgo.ErrCodeUnknownMessage), hasCode(err, discordgo.ErrCodeUnknownChannel):
		page.Deleted = append(page.Deleted, chat.MessageID(post.ID))
		return message{}, nil
	case err != nil:
		return message{}, err
	}
	h.addNicknames(ctx, post, &first)
	return first, h.add(ctx, page, post, first)
}
