package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// batchSize bounds the gateway events in one delivery.
const batchSize = 500

// translator turns one connection's events into Lorebot's.
type translator struct {
	*Adapter
	deliver func(context.Context, []chat.Event) error
	batch   []chat.Event

	self      string
	connected bool                    // Connected has been put out
	missing   map[string]bool         // guilds that are unavailable
	described map[string]chat.Channel // as last put out
	joined    map[string]string       // the guild of each channel that the bot is in
}

func newTranslator(a *Adapter, deliver func(context.Context, []chat.Event) error) *translator {
	return &translator{
		Adapter: a, deliver: deliver,
		missing: map[string]bool{}, described: map[string]chat.Channel{}, joined: map[string]string{},
	}
}

// run delivers the connection's events, and returns why it ended.
func (t *translator) run(ctx context.Context, c *connection) error {
	early, err := t.awaitGuilds(ctx, c)
	if err != nil {
		return err
	}
	t.announce(ctx)
	t.log.Debug("the servers have arrived", "channels", len(t.joined), "unavailable_servers", len(t.missing))
	for pending := early; ctx.Err() == nil; {
		if err := t.process(ctx, pending); err != nil {
			return err
		}
		first, _, err := c.next(nil)
		if err != nil {
			return err
		}
		pending = []dispatch{first}
		for len(c.events) > 0 && len(pending) < batchSize {
			pending = append(pending, <-c.events)
		}
	}
	return ctx.Err()
}

// awaitGuilds takes in READY and the guilds that it promises, and returns the
// other events that came meanwhile. It does not wait long for a guild that is down.
func (t *translator) awaitGuilds(ctx context.Context, c *connection) (early []dispatch, err error) {
	patience := time.NewTimer(t.options.Timeout / 4)
	defer patience.Stop()
	for t.self == "" || len(t.missing) > 0 {
		d, ok, err := c.next(patience.C)
		switch {
		case err != nil:
			return nil, err
		case !ok && t.self == "":
			return nil, errHandshake
		case !ok:
			return early, nil
		case d.name != "READY" && d.name != "GUILD_CREATE":
			early = append(early, d)
			continue
		}
		if err := t.translate(ctx, d); err != nil {
			return nil, err
		}
		patience.Reset(t.options.Timeout / 4)
	}
	return early, nil
}

// process translates events and delivers the result, even if it then fails.
func (t *translator) process(ctx context.Context, events []dispatch) (err error) {
	for _, d := range events {
		if err = t.translate(ctx, d); err != nil {
			break
		}
	}
	if batch := t.batch; len(batch) > 0 {
		t.batch = nil
		if failure := t.deliver(ctx, batch); failure != nil {
			return fmt.Errorf("%w: %w", errNotDelivered, failure)
		}
	}
	return err
}

func (t *translator) emit(events ...chat.Event) { t.batch = append(t.batch, events...) }

// translate fails only when an event would be lost that catch-up can find.
func (t *translator) translate(ctx context.Context, d dispatch) error {
	switch d.name {
	case "READY":
		return handle(ctx, t, d, t.ready)
	case "GUILD_CREATE":
		return handle(ctx, t, d, t.guildCreated)
	case "GUILD_UPDATE":
		return handle(ctx, t, d, t.guildUpdated)
	case "GUILD_DELETE":
		return handle(ctx, t, d, t.guildDeleted)
	case "GUILD_ROLE_CREATE", "GUILD_ROLE_UPDATE", "GUILD_ROLE_DELETE":
		return handle(ctx, t, d, t.roleChanged)
	case "GUILD_MEMBER_UPDATE":
		return handle(ctx, t, d, t.memberUpdated)
	case "CHANNEL_CREATE", "CHANNEL_UPDATE", "THREAD_CREATE", "THREAD_UPDATE":
		return handle(ctx, t, d, t.channelChanged)
	case "CHANNEL_DELETE", "THREAD_DELETE":
		return handle(ctx, t, d, t.channelDeleted)
	case "THREAD_LIST_SYNC":
		return handle(ctx, t, d, t.threadsListed)
	case "THREAD_MEMBERS_UPDATE":
		return handle(ctx, t, d, t.threadMembersChanged)
	case "MESSAGE_CREATE":
		return handle(ctx, t, d, t.messageCreated)
	case "MESSAGE_UPDATE":
		return handle(ctx, t, d, t.messageUpdated)
	case "MESSAGE_DELETE", "MESSAGE_DELETE_BULK":
		return handle(ctx, t, d, t.messagesDeleted)
	case "INTERACTION_CREATE":
		t.interactionCreated(ctx, d.responder)
	}
	return nil
}

// handle decodes an event for its handler. One that cannot be read, or whose
// channel is out of reach by now, is passed over.
func handle[T any](ctx context.Context, t *translator, d dispatch, handler func(context.Context, T) error) error {
	var data T
	if err := json.Unmarshal(d.data, &data); err != nil {
		t.log.Warn("unreadable event", "event", d.name, "error", err)
		return nil
	}
	if err := handler(ctx, data); err != nil && !errors.Is(err, chat.ErrNoAccess) {
		return fmt.Errorf("handle %s: %w", d.name, err)
	}
	return nil
}
