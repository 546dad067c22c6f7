package discord

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lorebot/lorebot/chat"
)

// announce describes every channel that the bot is in, and asks for catch-up.
func (t *translator) announce(ctx context.Context) {
	complete := t.findArchivedPrivateThreads(ctx) && len(t.missing) == 0
	clear(t.described)
	clear(t.joined)
	var channels []chat.ChannelID
	for _, p := range t.cache.places(isOwnChannel) {
		if t.isIn(p) {
			t.describe(p)
			t.joined[p.ID] = p.GuildID
			channels = append(channels, channelID(p.ID))
		} else if !complete { // Being missing from the list would not say it.
			t.emit(chat.ChannelLeft{Channel: channelID(p.ID)})
		}
	}
	t.emit(chat.Connected{Channels: channels, Complete: complete})
	t.connected = true
}

// findArchivedPrivateThreads caches the only channels that the gateway does not
// list, lest they be taken as left. It reports whether it found them all.
func (t *translator) findArchivedPrivateThreads(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, t.options.Timeout)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(8)
	for _, p := range t.cache.places(func(ch channel) bool { return ch.Type == textChannel }) {
		if t.isIn(p) {
			group.Go(func() error { return t.cacheArchivedPrivateThreads(ctx, p) })
		}
	}
	err := group.Wait()
	if err != nil {
		t.log.Warn("cannot list archived private threads", "error", err)
	}
	return err == nil
}

func (t *translator) cacheArchivedPrivateThreads(ctx context.Context, p place) error {
	// A bot that manages threads is in them all, and their list is paged by time.
	path, position := "/users/@me/threads/archived/private?", func(last channel) string { return last.ID }
	if p.botPermissions(t.self).include(permManageThreads) {
		path, position = "/threads/archived/private?", func(last channel) string { return last.Thread.ArchivedAt.Format(time.RFC3339Nano) }
	}
	for query := (url.Values{"limit": {"100"}}); ; {
		list, err := get[threadList](ctx, t.rest, "/channels/"+p.ID+path+query.Encode())
		t.cache.putChannels(p.GuildID, list.Threads...)
		if err != nil || !list.HasMore || len(list.Threads) == 0 {
			return err
		}
		query.Set("before", position(list.Threads[len(list.Threads)-1]))
	}
}

// isOwnChannel reports whether Lorebot counts ch as a channel.
func isOwnChannel(ch channel) bool {
	return ch.Type.hasThreads() || ch.Type.isVoice() || ch.Type == privateThread
}

// isIn reports whether the place's messages reach the bot. Discord tells of a
// private thread only while the bot is in it.
func (t *translator) isIn(p place) bool { return p.botPermissions(t.self).include(permView) }

// describe puts out the place's channel, if that is news.
func (t *translator) describe(p place) {
	if now := p.describe(); t.described[now.ID.ID] != now {
		t.described[now.ID.ID] = now
		t.emit(chat.ChannelDescribed{Channel: now})
	}
}

// reconcile puts out what has changed in a guild's audiences and in the bot's
// access. Discord reports neither as such.
func (t *translator) reconcile(guildID string) {
	if !t.connected {
		return
	}
	stillIn := map[string]bool{}
	for _, p := range t.cache.places(func(ch channel) bool { return ch.GuildID == guildID && isOwnChannel(ch) }) {
		_, wasIn := t.joined[p.ID]
		stillIn[p.ID] = t.isIn(p)
		if wasIn || stillIn[p.ID] {
			t.describe(p)
		}
		if !wasIn && stillIn[p.ID] {
			t.joined[p.ID] = guildID
			t.emit(chat.ChannelJoined{Channel: channelID(p.ID)})
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(t.joined), compareIDs) {
		if t.joined[id] == guildID && !stillIn[id] {
			t.forget(id)
			t.emit(chat.ChannelLeft{Channel: channelID(id)})
		}
	}
}

func (t *translator) forget(id string) {
	delete(t.joined, id)
	delete(t.described, id)
}
