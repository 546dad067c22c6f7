package slack

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/slack-go/slack"
)

// errNotBot keeps Lorebot from reading and posting as the person whose token it was given.
var errNotBot = errors.New("the token is not a bot's")

// directory caches what Slack says of Lorebot, of users and of channels' names.
type directory struct {
	api *client

	mu    sync.Mutex
	self  identity
	users map[string]user
	// valid is when events were last missed. What was learned earlier will do for
	// a name, but not for an audience.
	valid    time.Time
	channels map[string]*slack.Channel
	public   map[string]bool // nil until listed
	listed   time.Time
}

func newDirectory(api *client) *directory {
	return &directory{api: api, users: map[string]user{}, channels: map[string]*slack.Channel{}}
}

func (d *directory) lock() func() {
	d.mu.Lock()
	return d.mu.Unlock
}

func (d *directory) identity(ctx context.Context) (identity, error) {
	d.mu.Lock()
	self := d.self
	d.mu.Unlock()
	if self.user != "" {
		return self, nil
	}
	auth, err := fetch(ctx, d.api, func() (*slack.AuthTestResponse, error) { return d.api.AuthTestContext(ctx) })
	if err != nil {
		return identity{}, err
	}
	if auth.BotID == "" {
		return identity{}, errNotBot
	}
	defer d.lock()()
	d.self = identity{user: auth.UserID, bot: auth.BotID, name: auth.User, team: auth.TeamID, url: auth.URL}
	return d.self, nil
}

// expire distrusts all that was learned so far.
func (d *directory) expire() {
	defer d.lock()()
	d.valid, d.public = time.Now(), nil
	clear(d.channels)
}

// forgetChannel drops what is known of a channel that has changed.
func (d *directory) forgetChannel(id string) {
	defer d.lock()()
	d.public, d.listed = nil, time.Now()
	delete(d.channels, id)
}

// learn stores a user, unless something newer is known, and returns what was known.
func (d *directory) learn(u user, asOf time.Time) (previous user) {
	u.learned = asOf
	defer d.lock()()
	if previous = d.users[u.ID]; !u.learned.Before(previous.learned) {
		d.users[u.ID] = u
	}
	return previous
}

func (d *directory) cachedUser(id string) (u user, current bool) {
	defer d.lock()()
	u, known := d.users[id]
	return u, known && !u.learned.Before(d.valid)
}

// user returns an account as it is now. One that Slack does not know has only an id.
func (d *directory) user(ctx context.Context, id string) (user, error) {
	if u, current := d.cachedUser(id); current {
		return u, nil
	}
	asked := time.Now()
	found, err := fetch(ctx, d.api, func() (*slack.User, error) { return d.api.GetUserInfoContext(ctx, id) })
	if refused(err, "user_not_found", "user_not_visible") {
		found = &slack.User{ID: id}
	} else if err != nil {
		return user{}, err
	}
	d.learn(fromSDK(found), asked)
	u, _ := d.cachedUser(id)
	return u, nil
}

// loadUsers learns the whole workspace, at a thousand users a call.
func (d *directory) loadUsers(ctx context.Context) error {
	pages := d.api.GetUsersPaginated(slack.GetUsersOptionLimit(listPage))
	for {
		asked := time.Now()
		page, err := fetch(ctx, d.api, func() (slack.UserPagination, error) { return pages.Next(ctx) })
		if err != nil {
			return err
		}
		for i := range page.Users {
			d.learn(fromSDK(&page.Users[i]), asked)
		}
		if pages = page; page.Cursor == "" {
			return nil
		}
	}
}

// fetchChannel asks Slack, and remembers the answer for [directory.channel].
func (d *directory) fetchChannel(ctx context.Context, id string) (*slack.Channel, error) {
	info, err := fetch(ctx, d.api, func() (*slack.Channel, error) {
		return d.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: id})
	})
	defer d.lock()()
	if err == nil {
		d.channels[id] = info
	} else if refused(err, "channel_not_found") {
		d.channels[id] = &slack.Channel{}
	}
	return info, err
}

// learnChannel remembers a channel of a list for [directory.channel].
func (d *directory) learnChannel(info *slack.Channel) {
	defer d.lock()()
	if d.channels[info.ID] == nil { // else an event has had it fetched, perhaps since
		d.channels[info.ID] = info
	}
}

// channel returns a channel's name and kind. It is too stale to judge an audience by.
func (d *directory) channel(ctx context.Context, id string) (*slack.Channel, error) {
	d.mu.Lock()
	info := d.channels[id]
	d.mu.Unlock()
	if info != nil {
		return info, nil
	}
	return d.fetchChannel(ctx, id)
}

// publicChannels returns the set of the workspace's public channels. No event
// tells of those that Lorebot is not in, so it is kept for a minute at most.
func (d *directory) publicChannels(ctx context.Context) (map[string]bool, error) {
	d.mu.Lock()
	public, listed := d.public, d.listed
	d.mu.Unlock()
	if public != nil && time.Since(listed) < time.Minute {
		return public, nil
	}
	channels, err := fetchAll(ctx, d.api, func(cursor string) ([]slack.Channel, string, error) {
		return d.api.GetConversationsContext(ctx, &slack.GetConversationsParameters{Cursor: cursor, Limit: listPage - 1})
	})
	if err != nil {
		return nil, err
	}
	public = idSet(channels)
	defer d.lock()()
	if d.listed.Equal(listed) { // no channel changed meanwhile
		d.public, d.listed = public, time.Now()
	}
	return public, nil
}

// memberships returns the channels and DMs that a user is in, of those that
// Lorebot can see. With no user, they are Lorebot's own.
func (d *directory) memberships(ctx context.Context, user string) ([]slack.Channel, error) {
	return fetchAll(ctx, d.api, func(cursor string) ([]slack.Channel, string, error) {
		return d.api.GetConversationsForUserContext(ctx, &slack.GetConversationsForUserParameters{
			UserID: user, Cursor: cursor, Limit: listPage - 1,
			Types: []string{"public_channel", "private_channel", "mpim", "im"},
		})
	})
}

func idSet(channels []slack.Channel) map[string]bool {
	set := make(map[string]bool, len(channels))
	for i := range channels {
		set[channels[i].ID] = true
	}
	return set
}
