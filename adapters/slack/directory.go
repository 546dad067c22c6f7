package slack

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/sync/semaphore"

	"github.com/lorebot/lorebot/internal/base/bridge"
)

// errNotBot keeps Lorebot from reading and posting as the person whose token it was given.
var errNotBot = errors.New("the token is not a bot's")

// directory caches what Slack says of Lorebot, of users and of channels' names.
type directory struct {
	api *client
	// loadingUsers is held while the list of all users is read.
	loadingUsers *semaphore.Weighted
	bridges      bridge.Detector

	mu    sync.Mutex
	self  identity
	users map[string]user
	bots  map[string]string // their names
	dms   map[string]string // the id of each user's DM with Lorebot
	// valid is when events were last missed. What was learned earlier will do for
	// a name, but not for an audience.
	valid time.Time
	// usersLoaded is when the last whole list of users was begun.
	usersLoaded time.Time
	channels    map[string]cachedChannel
	public      map[string]bool // nil until listed
	listed      time.Time
}

// cachedChannel is what Slack said of a channel, and when it was asked.
type cachedChannel struct {
	info  *slack.Channel
	err   error // set in place of info if Slack knows no such channel
	asked time.Time
}

func newDirectory(api *client) *directory {
	return &directory{
		api: api, loadingUsers: semaphore.NewWeighted(1),
		users: map[string]user{}, bots: map[string]string{}, dms: map[string]string{}, channels: map[string]cachedChannel{},
	}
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
	d.valid, d.public, d.listed = time.Now(), nil, time.Now()
}

// forgetChannel drops what is known of a channel that has changed.
func (d *directory) forgetChannel(id string) {
	defer d.lock()()
	d.public, d.listed = nil, time.Now()
	d.channels[id] = cachedChannel{asked: time.Now()} // keeps out the answers to earlier requests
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
	found, err := d.api.userInfo(ctx, id)
	if refused(err, "user_not_found", "user_not_visible") {
		found = &slack.User{ID: id}
	} else if err != nil {
		return user{}, err
	}
	d.learn(fromSDK(found), asked)
	u, _ := d.cachedUser(id)
	return u, nil
}

// botName returns the name of an app's bot or of a webhook, or "" if Slack does not say.
func (d *directory) botName(ctx context.Context, id string) string {
	d.mu.Lock()
	name, known := d.bots[id]
	d.mu.Unlock()
	if known || id == "" {
		return name
	}
	bot, err := fetch(ctx, d.api, func() (*slack.Bot, error) { return d.api.GetBotInfoContext(ctx, slack.GetBotInfoParameters{Bot: id}) })
	if err == nil {
		name = bot.Name
	} else if transient(err) {
		return ""
	}
	defer d.lock()()
	d.bots[id] = name
	return name
}

// loadUsers learns the whole workspace, at a thousand users a call, unless that
// has been done since events were last missed.
func (d *directory) loadUsers(ctx context.Context) error {
	if err := d.loadingUsers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.loadingUsers.Release(1)
	d.mu.Lock()
	began, loaded := time.Now(), !d.usersLoaded.IsZero() && !d.usersLoaded.Before(d.valid)
	d.mu.Unlock()
	if loaded {
		return nil
	}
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
			defer d.lock()()
			d.usersLoaded = began
			return nil
		}
	}
}

// fetchChannel asks Slack, and remembers the answer.
func (d *directory) fetchChannel(ctx context.Context, id string) (*slack.Channel, error) {
	asked := time.Now()
	info, err := fetch(ctx, d.api, func() (*slack.Channel, error) {
		return d.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: id})
	})
	if err == nil || refused(err, "channel_not_found") {
		d.learnChannel(id, cachedChannel{info, err, asked})
	}
	return info, err
}

// learnChannel stores a channel, unless something newer is known.
func (d *directory) learnChannel(id string, c cachedChannel) {
	defer d.lock()()
	if !c.asked.Before(d.channels[id].asked) {
		d.channels[id] = c
	}
}

// channel returns a channel's kind. The rest of it may be out of date.
func (d *directory) channel(ctx context.Context, id string) (*slack.Channel, error) {
	d.mu.Lock()
	c := d.channels[id]
	d.mu.Unlock()
	if c.info != nil {
		return c.info, nil
	}
	return d.fetchChannel(ctx, id)
}

// currentChannel returns a channel as Slack has described it since events were last missed.
func (d *directory) currentChannel(ctx context.Context, id string) (*slack.Channel, error) {
	d.mu.Lock()
	c, valid := d.channels[id], d.valid
	d.mu.Unlock()
	if (c.info != nil || c.err != nil) && !c.asked.Before(valid) {
		return c.info, c.err
	}
	return d.fetchChannel(ctx, id)
}

// ownChannels returns the channels and DMs that Lorebot is in.
func (d *directory) ownChannels(ctx context.Context) ([]slack.Channel, error) {
	asked := time.Now()
	channels, err := d.memberships(ctx, "")
	for i := range channels {
		d.learnChannel(channels[i].ID, cachedChannel{info: &channels[i], asked: asked})
	}
	return channels, err
}

// listPublic returns the workspace's public channels.
func (d *directory) listPublic(ctx context.Context) ([]slack.Channel, error) {
	return fetchAll(ctx, d.api, func(cursor string) ([]slack.Channel, string, error) {
		return d.api.GetConversationsContext(ctx, &slack.GetConversationsParameters{Cursor: cursor, Limit: listPage - 1})
	})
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
	channels, err := d.listPublic(ctx)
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
	return d.conversations(ctx, user, "public_channel", "private_channel", "mpim", "im")
}

// conversations returns those of a user's memberships that are of the given types.
func (d *directory) conversations(ctx context.Context, user string, types ...string) ([]slack.Channel, error) {
	return fetchAll(ctx, d.api, func(cursor string) ([]slack.Channel, string, error) {
		return d.api.GetConversationsForUserContext(ctx, &slack.GetConversationsForUserParameters{
			UserID: user, Cursor: cursor, Limit: listPage - 1, Types: types,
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
