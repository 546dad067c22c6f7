// Package discord connects Lorebot to Discord, and reads DiscordChatExporter's
// JSON files.
//
// # Identity
//
// A public thread is a conversation of its parent channel. The message whose id
// is the thread's (its starter, or a forum post's first message) belongs to the
// parent's own conversation. A private thread has its own audience, and so is a
// channel of its own. Each name under which a webhook posts is an author of its own:
// a person if the webhook is a bridge, and otherwise a bot.
//
// # The way of an event
//
// [Adapter.Run] supervises one connection at a time. discordgo reads the socket
// and only queues each event's raw JSON, because its own types lose whole
// messages that hold newer components. One goroutine applies the events to a
// cache of guilds and channels, translates them and delivers them in batches.
//
// # Gaps
//
// A session whose socket is lost is resumed, and Discord replays what was missed.
// A new session follows a gap, which [chat.Connected] asks the caller to fill from
// [Adapter.History]. Until the replay or the new session's guilds have arrived,
// the adapter's methods use no cached guild or channel, and ask Discord instead.
package discord

import (
	"cmp"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/base/bridge"
)

// Options configures an [Adapter]. Only Token is required.
type Options struct {
	// Token is the bot's token.
	Token string
	// APIURL is the root of the REST API. The default is Discord's version 10.
	APIURL string
	// Logger receives no message text and no secret. The default discards.
	Logger *slog.Logger
	// Location is the team's time zone, in which the timestamps in a message's text
	// are spelled out. The default is UTC.
	Location *time.Location
	// ReconnectDelay is the least time from one connection to the next, and
	// where back-off starts. The default is the five seconds that Discord asks.
	ReconnectDelay time.Duration
	// RetryDelay is where back-off starts for a failed request. The default is 250 ms.
	RetryDelay time.Duration
	// Timeout bounds a request, a handshake and the wait for a heartbeat's
	// answer. The default is 20 seconds.
	Timeout time.Duration
	// EditInterval is the least time between two updates of a draft. The
	// default is 1.2 seconds.
	EditInterval time.Duration
}

// Adapter is Lorebot's connection to Discord. Its methods are safe for
// concurrent use, and all work whether or not [Adapter.Run] is running.
type Adapter struct {
	options Options
	log     *slog.Logger
	rest    *restClient
	// current is the session's cache while that is up to date. Otherwise it holds
	// no guild or channel.
	current  atomic.Pointer[cache]
	bridges  *bridge.Detector // a pointer, so that Adapter stays comparable
	unlisted *unlistedChannels
	// countedAt is when history last gave the counts of a message's reactions, or nil.
	countedAt atomic.Pointer[time.Time]
}

// New returns an adapter. It contacts nothing until it is used.
func New(options Options) *Adapter {
	options.Token = "Bot " + strings.TrimPrefix(strings.TrimSpace(options.Token), "Bot ")
	options.APIURL = strings.TrimSuffix(cmp.Or(options.APIURL, "https://discord.com/api/v10"), "/")
	options.ReconnectDelay = cmp.Or(options.ReconnectDelay, 5*time.Second)
	options.RetryDelay = cmp.Or(options.RetryDelay, 250*time.Millisecond)
	options.Timeout = cmp.Or(options.Timeout, 20*time.Second)
	options.EditInterval = cmp.Or(options.EditInterval, 1200*time.Millisecond)
	a := &Adapter{
		bridges:  new(bridge.Detector),
		unlisted: newUnlistedChannels(),
		options:  options,
		log:      cmp.Or(options.Logger, slog.New(slog.DiscardHandler)).With("platform", chat.Discord),
		rest:     newRESTClient(options),
	}
	a.current.Store(newCache())
	return a
}

// Platform returns [chat.Discord].
func (*Adapter) Platform() chat.Platform { return chat.Discord }

// PageSize is how many bytes of Markdown fit in one private reply, with room
// for what rendering adds.
func (*Adapter) PageSize() int { return messageLimit - 200 }

func channelID(id string) chat.ChannelID { return chat.ChannelID{Platform: chat.Discord, ID: id} }
