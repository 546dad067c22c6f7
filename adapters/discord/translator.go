package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// batchSize bounds the gateway events in one delivery.
const batchSize = 500

// translator turns one session's events into Lorebot's.
type translator struct {
	view
	deliver func(context.Context, []chat.Event) error
	batch   []chat.Event

	self      string
	position  resumePoint
	heard     time.Time               // when the latest event arrived
	started   bool                    // the session's first guilds have arrived
	connected bool                    // the present connection has put out Connected
	described map[string]chat.Channel // as last put out
	titled    map[string]string       // each thread's title, as last put out
	joined    map[string]string       // the guild of each channel that the bot is in

	// listInDoubt is set once Discord has sent no guilds, or a guild with no channels.
	// That may be a fault, so no list of this session's is called complete.
	listInDoubt bool
	// announcementDue is set when Connected is to be put out again, and
	// catchUpDue when that follows events which Discord will not replay.
	announcementDue, catchUpDue bool
}

func newTranslator(a *Adapter, deliver func(context.Context, []chat.Event) error) *translator {
	return &translator{
		view: view{a, newCache()}, deliver: deliver,
		described: map[string]chat.Channel{}, titled: map[string]string{}, joined: map[string]string{},
	}
}

// run delivers a connection's events, and returns why it ended.
func (t *translator) run(ctx context.Context, c *connection) error {
	begin := t.start
	if c.resumeFrom != nil {
		begin = t.resume
	}
	pending, err := begin(ctx, c)
	if err != nil {
		return err
	}
	t.announce()
	t.adapter.current.Store(t.cache)
	for ctx.Err() == nil {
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

// start takes in READY and the guilds that it promises, and returns the messages
// and interactions that came meanwhile. It does not wait long for a guild that is
// down, and stops extending the wait once one of those is held up.
func (t *translator) start(ctx context.Context, c *connection) (early []dispatch, err error) {
	patience := time.NewTimer(t.adapter.options.Timeout / 4)
	defer patience.Stop()
	for t.self == "" || t.cache.countUnavailable() > 0 {
		d, ok, err := c.next(patience.C)
		if err != nil {
			return nil, err
		}
		if !ok {
			break
		}
		if strings.HasPrefix(d.name, "MESSAGE_") || d.responder != nil {
			early = append(early, d)
			continue
		}
		if err := t.translate(ctx, d); err != nil {
			return nil, err
		}
		if len(early) == 0 && (d.name == "READY" || d.name == "GUILD_CREATE") {
			patience.Reset(t.adapter.options.Timeout / 4)
		}
	}
	if t.self == "" {
		return nil, errHandshake
	}
	t.started, t.catchUpDue = true, true
	return early, nil
}

// resume takes in what Discord replays. Nothing is translated until the replay is
// whole, so that a broken one can be asked for again. It returns no further events.
func (t *translator) resume(ctx context.Context, c *connection) ([]dispatch, error) {
	var replay []dispatch
	for len(replay) == 0 || replay[len(replay)-1].name != "RESUMED" {
		d, ok, err := c.next(time.After(t.adapter.options.Timeout))
		if err != nil || !ok {
			return nil, cmp.Or(err, errHandshake)
		}
		replay = append(replay, d)
	}
	gapBegan := t.heard
	for _, d := range replay {
		if err := t.translate(ctx, d); err != nil {
			return nil, err
		}
	}
	t.recountReactions(ctx, replay, gapBegan)
	t.updateDescriptions()
	return nil, nil
}

// process translates events and delivers the result, even if it then fails.
func (t *translator) process(ctx context.Context, events []dispatch) (err error) {
	for _, d := range events {
		// Guilds come and go in runs, and one announcement serves a whole run.
		if t.announcementDue && d.name != "GUILD_CREATE" && d.name != "GUILD_DELETE" {
			t.announce()
		}
		if err = t.translate(ctx, d); err != nil {
			break
		}
	}
	if t.announcementDue && err == nil {
		t.announce()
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

// translate fails only when an event would be lost that a new session and a
// catch-up make good.
func (t *translator) translate(ctx context.Context, d dispatch) error {
	t.position.sequence, t.heard = max(t.position.sequence, d.sequence), d.arrived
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
	case "CHANNEL_CREATE", "CHANNEL_UPDATE", "THREAD_CREATE":
		return handle(ctx, t, d, t.channelChanged)
	case "THREAD_UPDATE":
		return handle(ctx, t, d, t.threadUpdated)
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
	case "MESSAGE_REACTION_ADD", "MESSAGE_REACTION_REMOVE", "MESSAGE_REACTION_REMOVE_ALL", "MESSAGE_REACTION_REMOVE_EMOJI":
		return t.reactionsChanged(ctx, d)
	case "INTERACTION_CREATE":
		t.interactionCreated(ctx, d.responder)
	}
	return nil
}

// handle decodes an event for its handler. A message that cannot be read, or whose
// channel is out of reach by now, is dropped. A change to a guild that cannot be
// read ends the session, since the cache would be wrong from then on.
func handle[T any](ctx context.Context, t *translator, d dispatch, handler func(context.Context, T) error) error {
	var data T
	err := json.Unmarshal(d.data, &data)
	switch {
	case err == nil:
		if err = handler(ctx, data); errors.Is(err, chat.ErrNoAccess) || errors.Is(err, errUnreadable) {
			t.drop(d, err)
			return nil
		}
	case strings.HasPrefix(d.name, "MESSAGE_"), d.name == "GUILD_CREATE": // A new session would bring the same guild.
		t.drop(d, err)
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w: %s: %w", errNotHandled, d.name, err)
	}
	return nil
}

// drop logs an event that is passed over, and has it counted if it is a message.
func (t *translator) drop(d dispatch, cause error) {
	var ids struct {
		ID        string `json:"id"`
		ChannelID string `json:"channel_id"`
	}
	_ = json.Unmarshal(d.data, &ids) // The ids may be unreadable too.
	t.adapter.log.Warn("dropped an event that cannot be read", "event", d.name, "id", ids.ID, "channel", ids.ChannelID, "error", cause)
	if d.name == "MESSAGE_CREATE" || d.name == "MESSAGE_UPDATE" {
		t.emit(chat.MessageUnreadable{Channel: channelID(ids.ChannelID)})
	}
}
