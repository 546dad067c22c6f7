package service

import (
	"context"
	"iter"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/importer"
	"github.com/lorebot/lorebot/storage"
)

// liveBatch keeps an import's transactions short while a server is running: a
// platform's event waits behind one, and Slack allows it three seconds.
const liveBatch = 1000

// Import stores exports, less what the settings exclude or would expire.
// They are read in this process, so a server needs no access to the files.
func (c *Client) Import(ctx context.Context, exports iter.Seq[importer.Export], options importer.Options) (importer.Report, error) {
	stored, err := Call(ctx, c, Channels{})
	if err != nil {
		return importer.Report{}, err
	}
	known, now := newDirectory(stored), time.Now()
	options.Rule = func(channel chat.Channel) importer.Rule {
		known[channel.ID] = channel
		return importer.Rule{
			Excluded: known.excluded(c.config.Access, channel),
			Cutoff:   known.cutoff(c.config.Retention, channel, now),
			MaxAge:   known.maxAge(c.config.Retention, channel),
			Ignores:  func(user chat.UserID) bool { return !access(c.config.Access).ServesUser(channel.ID.Platform, user) },
		}
	}
	if c.local != nil {
		return importer.Import(ctx, c.local.store, exports, options)
	}
	options.Batch = liveBatch
	// A batch that was sent is waited for, so that the report counts it.
	return importer.Import(ctx, remoteStore{context.WithoutCancel(ctx), c}, exports, options)
}

// remoteStore is a server's store, for the length of one import.
type remoteStore struct {
	ctx    context.Context
	client *Client
}

func (s remoteStore) Channels() ([]storage.Channel, error) { return Call(s.ctx, s.client, Channels{}) }

func (s remoteStore) PrepareRecord(arrival storage.Arrival, events []chat.Event) func() ([]storage.Outcome, error) {
	request := record{Arrival: arrival, Events: make([]exportEvent, len(events))}
	for i, event := range events {
		switch event := event.(type) {
		case chat.MessagePosted:
			request.Events[i].Posted = &event
		case chat.MessageDeleted:
			request.Events[i].Deleted = &event
		case chat.ChannelDescribed:
			request.Events[i].Described = &event
		case chat.ReactionsListed:
			request.Events[i].Reactions = &event
		case chat.ThreadTitled:
			request.Events[i].Titled = &event
		case chat.FileDeleted:
			request.Events[i].FileDeleted = &event
		}
	}
	return func() ([]storage.Outcome, error) { return Call(s.ctx, s.client, request) }
}

// record stores one batch of an import.
type record struct {
	Arrival storage.Arrival
	Events  []exportEvent
}

// exportEvent is one of the events that an export holds, in a form that JSON can carry.
type exportEvent struct {
	Posted      *chat.MessagePosted    `json:",omitempty"`
	Deleted     *chat.MessageDeleted   `json:",omitempty"`
	Reactions   *chat.ReactionsListed  `json:",omitempty"`
	Described   *chat.ChannelDescribed `json:",omitempty"`
	Titled      *chat.ThreadTitled     `json:",omitempty"`
	FileDeleted *chat.FileDeleted      `json:",omitempty"`
}

func (r record) run(_ context.Context, c call) ([]storage.Outcome, error) {
	events := make([]chat.Event, len(r.Events))
	for i, event := range r.Events {
		switch {
		case event.Posted != nil:
			events[i] = *event.Posted
		case event.Deleted != nil:
			events[i] = *event.Deleted
		case event.Described != nil:
			events[i] = *event.Described
		case event.Reactions != nil:
			events[i] = *event.Reactions
		case event.Titled != nil:
			events[i] = *event.Titled
		case event.FileDeleted != nil:
			events[i] = *event.FileDeleted
		default:
			return nil, errOtherVersion
		}
	}
	return c.store.Record(r.Arrival, events)
}
