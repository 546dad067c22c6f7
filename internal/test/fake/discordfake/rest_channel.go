package discordfake

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"
)

func (s *Server) inChannel(h func(*channel, *http.Request) (any, *refusal)) handler {
	return func(r *http.Request) (any, *refusal) {
		c := s.channels[r.PathValue("channel")]
		switch {
		case c == nil:
			return nil, unknown("Channel", 10003)
		case !c.visibleToBot():
			return nil, missingAccess()
		}
		return h(c, r)
	}
}

func getChannel(c *channel, _ *http.Request) (any, *refusal) { return c.wire(), nil }

func getThreadMember(c *channel, r *http.Request) (any, *refusal) {
	if !c.members[r.PathValue("user")] {
		return nil, unknown("Member", 10007)
	}
	return object{"id": c.id, "user_id": r.PathValue("user")}, nil
}

func (c *channel) checkSending() *refusal {
	needed := SendMessages
	if c.parent != nil {
		needed = SendInThreads
	}
	switch {
	case c.kind == dmChannel:
		return c.s.checkDM(c.recipient)
	case c.kind == forumChannel:
		return &refusal{http.StatusBadRequest, 50008, "Cannot send messages in a non-text channel"}
	case !c.allows(c.s.bot.id, needed):
		return &refusal{http.StatusForbidden, 50013, "Missing Permissions"}
	}
	return nil
}

func createMessage(c *channel, r *http.Request) (any, *refusal) {
	s, now := c.s, time.Now()
	var body messageBody
	m := &message{id: s.newID(now), channel: c, author: s.bot, time: now}
	if refused := cmp.Or(decode(r, &body), c.checkSending(), body.check(m)); refused != nil {
		return nil, refused
	}
	for _, earlier := range c.messages {
		if body.EnforceNonce && body.Nonce != "" && earlier.nonce == body.Nonce && now.Sub(earlier.time) < s.options.NonceWindow {
			return earlier.wire(true), nil
		}
	}
	if ref := body.Reference; ref != nil {
		if c.find(ref.MessageID) != nil {
			m.kind, m.replyTo = replyMessage, ref.MessageID
		} else if ref.FailIfNotExists == nil || *ref.FailIfNotExists {
			return nil, invalid("message_reference names an unknown message")
		}
	}
	m.nonce = body.Nonce
	s.apply(body, m, "everyone", "roles", "users")
	s.publish(m)
	return m.wire(true), nil
}

func getMessage(c *channel, r *http.Request) (any, *refusal) {
	m := c.find(r.PathValue("message"))
	switch {
	case !c.allows(c.s.bot.id, ReadHistory):
		return nil, missingAccess()
	case m == nil:
		return nil, unknown("Message", 10008)
	}
	return m.wire(!c.s.options.NoMessageContent), nil
}

func (c *channel) findOwn(id string) (*message, *refusal) {
	m := c.find(id)
	switch {
	case m == nil:
		return nil, unknown("Message", 10008)
	case m.author != c.s.bot:
		return nil, &refusal{http.StatusForbidden, 50005, "Cannot change a message authored by another user"}
	case !c.archived.IsZero():
		return nil, &refusal{http.StatusBadRequest, 50083, "Thread is archived"}
	}
	return m, nil
}

func editMessage(c *channel, r *http.Request) (any, *refusal) {
	m, refused := c.findOwn(r.PathValue("message"))
	var body messageBody
	if refused = cmp.Or(refused, decode(r, &body)); refused != nil {
		return nil, refused
	}
	return c.s.edit(m, body, "everyone", "roles", "users")
}

func (s *Server) edit(m *message, body messageBody, pingsByDefault ...string) (any, *refusal) {
	if refused := body.check(m); refused != nil {
		return nil, refused
	}
	s.apply(body, m, pingsByDefault...)
	m.edited = time.Now()
	m.edits++
	if m.viewer == "" {
		m.announce("MESSAGE_UPDATE")
	}
	return m.wire(true), nil
}

func deleteMessage(c *channel, r *http.Request) (any, *refusal) {
	m, refused := c.findOwn(r.PathValue("message"))
	if refused == nil {
		c.remove(m.id)
	}
	return nil, refused
}

func (s *Server) pageLimit(r *http.Request) (int, *refusal) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "50"))
	if err != nil || limit < 1 || limit > 100 {
		return 0, invalid("limit must be from 1 to 100")
	}
	return min(limit, cmp.Or(s.faults.pageSize, limit)), nil
}

// listMessages gives the oldest messages after an id or the newest before one,
// and either way newest first.
func listMessages(c *channel, r *http.Request) (any, *refusal) {
	limit, refused := c.s.pageLimit(r)
	after, before := r.FormValue("after"), r.FormValue("before")
	_, err := strconv.ParseUint(cmp.Or(after, before, "0"), 10, 63)
	switch {
	case refused != nil:
		return nil, refused
	case err != nil, after != "" && before != "":
		return nil, invalid("give one snowflake, as before or as after")
	case c.history == RefusedHistory:
		return nil, missingAccess()
	case c.history == EmptyHistory, !c.allows(c.s.bot.id, ReadHistory):
		return []object{}, nil
	}
	end := len(c.messages)
	if before != "" {
		end, _ = c.search(before)
	}
	start := max(0, end-limit)
	if after != "" {
		var found bool
		if start, found = c.search(after); found {
			start++
		}
		end = min(end, start+limit)
	}
	page := []object{}
	for _, m := range slices.Backward(c.messages[start:end]) {
		page = append(page, m.wire(!c.s.options.NoMessageContent))
	}
	return page, nil
}

func listArchived(kind int, needed Permissions) func(*channel, *http.Request) (any, *refusal) {
	return func(c *channel, r *http.Request) (any, *refusal) {
		before, err := time.Parse(time.RFC3339, cmp.Or(r.FormValue("before"), "9999-01-01T00:00:00Z"))
		switch {
		case err != nil:
			return nil, invalid("before must be a timestamp")
		case !c.allows(c.s.bot.id, needed):
			return nil, missingAccess()
		}
		return c.pageOfArchived(r,
			func(t *channel) bool { return t.kind == kind && t.archived.Before(before) },
			func(a, b *channel) int { return b.archived.Compare(a.archived) })
	}
}

func listJoinedArchived(c *channel, r *http.Request) (any, *refusal) {
	if c.kind != textChannel {
		return nil, invalid("only text channels have private threads")
	}
	before := r.FormValue("before")
	return c.pageOfArchived(r,
		func(t *channel) bool { return t.members[c.s.bot.id] && (before == "" || compareIDs(t.id, before) < 0) },
		func(a, b *channel) int { return compareIDs(b.id, a.id) })
}

func (c *channel) pageOfArchived(r *http.Request, keep func(*channel) bool, order func(a, b *channel) int) (any, *refusal) {
	limit, refused := c.s.pageLimit(r)
	switch {
	case refused != nil:
		return nil, refused
	case c.guild == nil, c.parent != nil:
		return nil, invalid("this type of channel has no threads")
	case !c.allows(c.s.bot.id, ReadHistory):
		return nil, missingAccess()
	}
	threads := slices.DeleteFunc(slices.Clone(c.threads), func(t *channel) bool { return c.s.channels[t.id] == nil || t.archived.IsZero() || !keep(t) })
	slices.SortFunc(threads, order)
	page := []object{}
	for _, t := range threads[:min(limit, len(threads))] {
		page = append(page, t.wire())
	}
	return object{"threads": page, "members": []object{}, "has_more": len(threads) > limit}, nil
}
