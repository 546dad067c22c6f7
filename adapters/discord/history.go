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

// History returns one page. Times count in whole milliseconds, so messages in
// the millisecond of request.After are included. A zero request.Before sets no
// bound. A refusal is [chat.ErrNoAccess].
func (a *Adapter) History(ctx context.Context, request chat.HistoryRequest) (chat.HistoryPage, error) {
	botID, err := a.botID(ctx)
	if err != nil {
		return chat.HistoryPage{}, err
	}
	p, err := a.locate(ctx, targetOf(request.Conversation))
	if err != nil {
		return chat.HistoryPage{}, err
	}
	// Without the permission, Discord would answer with an empty history.
	if _, live := a.cache.guild(p.GuildID); live && !p.botPermissions(botID).include(p.neededToRead()) {
		return chat.HistoryPage{}, fmt.Errorf("read the history of %s: %w", request.Conversation, chat.ErrNoAccess)
	}
	h := history{Adapter: a, HistoryRequest: request, place: p, self: botID}
	switch stage, position, _ := strings.Cut(request.Cursor, " "); {
	case stage == stageArchived:
		return h.archivedThreads(ctx, position)
	case stage == stageActive, p.Type.isForum():
		return h.activeThreads(ctx)
	default:
		return h.messages(ctx, cmp.Or(position, idBefore(request.After)))
	}
}

// targetOf returns the id of the Discord channel that holds a conversation.
func targetOf(c chat.ConversationID) string { return cmp.Or(string(c.Thread), c.Channel.ID) }

// messagesAfter returns the messages that follow an id, oldest first. Only an
// empty page shows that there are no more.
func (a *Adapter) messagesAfter(ctx context.Context, target, id string) ([]message, error) {
	page, err := get[[]message](ctx, a.rest, "/channels/"+target+"/messages?limit=100&after="+id)
	slices.SortFunc(page, func(a, b message) int { return compareIDs(a.ID, b.ID) })
	return page, err
}

// history is one request for a page.
type history struct {
	*Adapter
	chat.HistoryRequest
	place place
	self  string
}

func (h history) tooLate(t time.Time) bool { return !h.Before.IsZero() && !t.Before(h.Before) }

func (h history) tooEarly(t time.Time) bool { return t.Before(h.After.Truncate(time.Millisecond)) }

func (h history) messages(ctx context.Context, after string) (page chat.HistoryPage, err error) {
	messages, err := h.messagesAfter(ctx, h.place.ID, after)
	if err != nil {
		return page, err
	}
	for _, m := range messages {
		h.add(ctx, &page, h.place, m)
	}
	if n := len(messages); n > 0 && !h.tooLate(messages[n-1].Time) {
		page.Next = stageMessages + " " + messages[n-1].ID
	} else if h.place.Type.hasThreads() {
		page.Next = stageActive
	}
	return page, nil
}

// add puts a message on the page, if it belongs there.
func (h history) add(ctx context.Context, page *chat.HistoryPage, p place, m message) {
	if h.tooLate(m.Time) || p.conversationOf(m.ID) != h.Conversation {
		return
	}
	if p.GuildID != "" && m.WebhookID == "" {
		h.addNickname(ctx, p.GuildID, &m.Author)
		for i := range m.Mentions {
			h.addNickname(ctx, p.GuildID, &m.Mentions[i])
		}
	}
	if posted, ok := h.read(ctx, p, h.self, m); ok {
		page.Messages = append(page.Messages, posted)
	}
}

func (h history) activeThreads(ctx context.Context) (chat.HistoryPage, error) {
	list, err := get[threadList](ctx, h.rest, "/guilds/"+h.place.GuildID+"/threads/active")
	if err != nil {
		return chat.HistoryPage{}, err
	}
	return h.threads(ctx, list.Threads, stageArchived)
}

// archivedThreads goes back, by the time of archiving, to the start of the window.
func (h history) archivedThreads(ctx context.Context, before string) (chat.HistoryPage, error) {
	query := url.Values{"limit": {"100"}}
	if before != "" {
		query.Set("before", before)
	}
	list, err := get[threadList](ctx, h.rest, "/channels/"+h.place.ID+"/threads/archived/public?"+query.Encode())
	if err != nil {
		return chat.HistoryPage{}, err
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
		if !h.place.Type.isForum() || h.tooEarly(idTime(thread.ID)) {
			continue
		}
		switch first, err := get[message](ctx, h.rest, "/channels/"+thread.ID+"/messages/"+thread.ID); {
		case hasCode(err, discordgo.ErrCodeUnknownMessage), hasCode(err, discordgo.ErrCodeUnknownChannel):
			page.Deleted = append(page.Deleted, id)
		case err != nil:
			return chat.HistoryPage{}, err
		default:
			h.add(ctx, &page, place{channel: thread, parent: h.place.channel, guild: h.place.guild}, first)
		}
	}
	return page, nil
}
