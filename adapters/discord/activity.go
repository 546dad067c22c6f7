package discord

import (
	"context"
	"slices"
	"time"
)

// activityLifetime is how long one look at a guild serves. It is less than the
// minute by which one catch-up overlaps the next, so that the next finds a message
// whose event was lost.
const activityLifetime = 30 * time.Second

// activity says where in a guild people have spoken. Its two requests save two
// for each quiet channel. What happens after them is known from the gateway, so
// it is kept only for a guild in the cache.
type activity struct {
	asked       time.Time
	lastMessage map[string]string // its id, by channel or active thread; empty if there was none
	threads     []channel         // the active ones
}

// activityIn returns nil for a guild that the gateway is not reporting on.
func (v view) activityIn(ctx context.Context, g guild) (*activity, error) {
	if g.activity == nil {
		return nil, nil
	}
	if known := g.activity.Load(); known != nil && time.Since(known.asked) < activityLifetime {
		return known, nil
	}
	found := &activity{asked: time.Now(), lastMessage: map[string]string{}}
	channels, err := v.adapter.guildChannels(ctx, g.ID)
	if err != nil {
		return nil, err
	}
	if found.threads, err = v.adapter.activeThreads(ctx, g.ID); err != nil {
		return nil, err
	}
	for _, ch := range slices.Concat(channels, found.threads) {
		found.lastMessage[ch.ID] = ch.LastMessageID
	}
	g.activity.Store(found)
	return found, nil
}

// lastMessageIn returns the id of a place's latest message, which may have been
// deleted since. Unless certain is set, there may be later ones.
func (v view) lastMessageIn(ctx context.Context, p place) (id string, certain bool, err error) {
	a, err := v.activityIn(ctx, p.guild)
	if a == nil {
		return p.LastMessageID, false, err
	}
	listed, certain := a.lastMessage[p.ID]
	return laterID(listed, p.LastMessageID), certain, nil
}

// threadsOf returns a channel's active threads, and perhaps some archived ones.
func (v view) threadsOf(ctx context.Context, p place) ([]channel, error) {
	var listed []channel
	switch a, err := v.activityIn(ctx, p.guild); {
	case err != nil:
		return nil, err
	case a == nil:
		if listed, err = v.adapter.activeThreads(ctx, p.GuildID); err != nil {
			return nil, err
		}
	default:
		listed = a.threads
	}
	var threads []channel
	for _, thread := range listed {
		if thread.ParentID == p.ID {
			threads = append(threads, thread)
		}
	}
	for _, cached := range v.cache.places(func(ch channel) bool { return ch.ParentID == p.ID }) {
		if at := slices.IndexFunc(threads, func(ch channel) bool { return ch.ID == cached.ID }); at >= 0 {
			threads[at].LastMessageID = laterID(threads[at].LastMessageID, cached.LastMessageID)
		} else if !cached.Thread.Archived {
			threads = append(threads, cached.channel)
		}
	}
	return threads, nil
}

func (a *Adapter) guildChannels(ctx context.Context, guildID string) ([]channel, error) {
	return get[[]channel](ctx, a.rest, "/guilds/"+guildID+"/channels")
}

func (a *Adapter) activeThreads(ctx context.Context, guildID string) ([]channel, error) {
	list, err := get[threadList](ctx, a.rest, "/guilds/"+guildID+"/threads/active")
	return list.Threads, err
}
