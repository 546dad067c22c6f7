package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// followChannels keeps track of which channels Lorebot listens to, and since when.
func (p *platform) followChannels(ctx context.Context, events []chat.Event) error {
	for _, event := range events {
		var err error
		switch e := event.(type) {
		case chat.Connected:
			err = p.connected(ctx, e.Channels)
		case chat.ChannelDescribed:
			p.described(e.Channel)
		case chat.ChannelJoined:
			err = p.joined(ctx, e.Channel)
		case chat.ChannelLeft:
			err = p.store.UpdateRoutine(e.Channel, func(r *storage.Routine) { *r = storage.Routine{Greeted: r.Greeted} })
		case chat.MessagePosted:
			// Nothing announces a DM but its first message.
			if e.Message.Edited.IsZero() {
				err = p.listen(e.Message.Conversation.Channel, e.Message.Time)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// described has a channel's history read when its description comes late.
func (p *platform) described(channel chat.Channel) {
	if undescribed(channel) {
		p.undescribed[channel.ID] = true
	} else if p.undescribed[channel.ID] {
		delete(p.undescribed, channel.ID)
		p.catchUps.add(channel.ID)
		p.backfills.add(channel.ID)
	}
}

// listen notes that Lorebot has been in a channel since a time, unless that is
// known already, and has its earlier history read.
func (p *platform) listen(channel chat.ChannelID, since time.Time) error {
	routine, err := p.store.Routine(channel)
	if err != nil || !routine.Joined.IsZero() {
		return err
	}
	backfill := p.options.CatchUp.Backfill
	err = p.store.UpdateRoutine(channel, func(r *storage.Routine) {
		r.Joined, r.CaughtUp, r.Oldest, r.Backfilled = since, since, since.Add(-backfill), backfill == 0
	})
	p.backfills.add(channel)
	return err
}

func (p *platform) connected(ctx context.Context, channels []chat.ChannelID) error {
	// A channel that is new to the list was joined at some time since the last
	// catch-up, and mentions there may have been missed like any others.
	var since time.Time
	var invited []chat.ChannelID
	returning := false
	for _, channel := range channels {
		routine, err := p.store.Routine(channel)
		if err != nil {
			return err
		}
		since, returning = later(since, routine.CaughtUp), returning || routine.CaughtUp.After(routine.Joined)
		if routine.Joined.IsZero() {
			invited = append(invited, channel)
		}
	}
	if since.IsZero() {
		since = time.Now()
	}
	for _, channel := range channels {
		if err := p.listen(channel, since); err != nil {
			return err
		}
	}
	if returning { // a new store does not know where Lorebot has greeted already
		p.queueGreetings(ctx, invited...)
	}
	if err := p.listenWhereAsked(); err != nil {
		return err
	}
	return p.review()
}

// listenWhereAsked mends a crash that came between storing a DM's first message
// and noting the DM, which no list of channels would bring back.
func (p *platform) listenWhereAsked() error {
	asks, err := p.store.Asks()
	for _, ask := range asks {
		channel, failure := p.channel(ask.Message.Channel)
		if failure == nil && channel.ID.Platform == p.name && channel.Audience.Visibility == chat.Direct && channel.Left.IsZero() {
			failure = p.listen(channel.ID, ask.Time)
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (p *platform) joined(ctx context.Context, channel chat.ChannelID) error {
	if err := p.listen(channel, time.Now()); err != nil {
		return err
	}
	p.catchUps.add(channel)
	p.backfills.add(channel)
	p.queueGreetings(ctx, channel)
	return nil
}

// review has every channel of the platform looked at again: the history of those
// that Lorebot is in, and the audience of the others, of which no event tells.
func (p *platform) review() error {
	channels, err := p.store.Channels()
	if err != nil {
		return err
	}
	var listening []chat.ChannelID
	for _, channel := range channels {
		if channel.ID.Platform != p.name || !channel.Left.IsZero() {
			continue
		}
		switch routine, err := p.store.Routine(channel.ID); {
		case err != nil:
			return err
		case !routine.Joined.IsZero():
			listening = append(listening, channel.ID)
		case channel.Audience.Visibility != chat.Direct:
			p.audiences.add(channel.ID)
		}
	}
	asks, err := p.store.Asks()
	if err != nil {
		return err
	}
	p.hold(listening)
	for _, ask := range asks { // where someone is waiting, first
		if slices.Contains(listening, ask.Message.Channel) {
			p.catchUps.add(ask.Message.Channel)
		}
	}
	p.catchUps.add(listening...)
	p.backfills.add(listening...)
	return nil
}

// refreshAudience asks who can read a channel that Lorebot holds but is not in,
// such as an imported one. Without an answer, nobody is taken to.
func (p *platform) refreshAudience(ctx context.Context, id chat.ChannelID) error {
	directory, ok := p.adapter.(Directory)
	if !ok {
		return nil
	}
	described, failure := directory.Describe(ctx, id)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure != nil {
		stored, err := p.channel(id)
		if err != nil {
			return err
		}
		if stored.Audience.Visibility == chat.Public {
			p.log.Warn("the platform does not show a channel, so it no longer counts as public", "channel", id, "error", failure)
		}
		described = stored.Channel
		described.Audience = chat.Audience{}
	}
	_, err := p.record(ctx, []chat.Event{chat.ChannelDescribed{Channel: described}})
	return errors.Join(err, unlessRefused(failure))
}

// unlessRefused drops an error that no retry would mend.
func unlessRefused(err error) error {
	if errors.Is(err, chat.ErrNoAccess) {
		return nil
	}
	return err
}
