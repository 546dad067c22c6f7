// Package digest posts what has changed in a channel, each day or each Monday. Package
// news decides what that is, and package periodic sees that it is posted once.
package digest

import (
	"context"
	"log/slog"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/agent/channelinfo"
	"github.com/lorebot/lorebot/internal/agent/periodic"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/feature/news"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// lookBack is the [periodic.Post.LookBack] of a digest.
const lookBack = 30 * 24 * time.Hour

// Config is what a [Poster] needs.
type Config struct {
	Platform chat.Platform
	Store    *storage.Store
	Memory   *memory.Memory
	Access   *access.Policy
	Location *time.Location // the team's time zone
	Log      *slog.Logger

	Post func(context.Context, chat.Post) error
	// RenameCommands puts the platform's names for the slash commands into Markdown.
	RenameCommands func(markdown string) string
	// CatchingUp reports whether a channel's log may still hold messages that were
	// deleted during a gap. Its digest waits until it does not.
	CatchingUp func(chat.ChannelID) bool
}

// Poster posts the digests of one platform.
type Poster struct {
	cfg      Config
	caughtUp worker.Signal
}

// New returns a poster that does nothing until [Poster.Run] is called.
func New(cfg Config) *Poster { return &Poster{cfg, worker.NewSignal()} }

// CaughtUp says that a channel's history has been read, so that a digest which was
// waiting for that is posted at once.
func (p *Poster) CaughtUp(channel chat.ChannelID) {
	if routine, _ := p.cfg.Store.Routine(channel); !routine.Digest.Next.IsZero() { // after an error, the next minute will do
		p.caughtUp.Send()
	}
}

// Run looks for digests that are due each minute, and after each catch-up, until ctx
// ends.
func (p *Poster) Run(ctx context.Context) {
	periodic.Run(ctx, p.caughtUp, func(ctx context.Context) {
		channels, err := channelinfo.List(p.cfg.Store, p.cfg.Platform)
		worker.Warn(ctx, p.cfg.Log, "the channels could not be read", err, "platform", p.cfg.Platform)
		for _, channel := range channels {
			worker.Warn(ctx, p.cfg.Log, "a digest was not posted", p.postIfDue(ctx, channel.ID), "channel", channel.ID)
		}
	})
}

func (p *Poster) postIfDue(ctx context.Context, channel chat.ChannelID) error {
	routine, err := p.cfg.Store.Routine(channel)
	if !periodic.IsDue(routine.Digest) || p.cfg.CatchingUp(channel) {
		return err
	}
	if served, err := p.cfg.Access.Serves(channel); !served {
		return err
	}
	return periodic.Post{
		Name: "digest " + channel.String(), Schedule: routine.Digest, Zone: periodic.Zone(routine.Digest, p.cfg.Location), LookBack: lookBack,
		Write: func(marks *news.Marks, now time.Time) (string, error) {
			digest, err := news.Reader{Memory: p.cfg.Memory, Store: p.cfg.Store}.Digest(channel, marks, now)
			return p.cfg.RenameCommands(digest.Markdown()), err
		},
		Send: func(ctx context.Context, post chat.Post) error {
			post.Conversation = channel.Main()
			return p.cfg.Post(ctx, post)
		},
		Update: func(update func(*storage.Digest)) error {
			return p.cfg.Store.UpdateRoutine(channel, func(routine *storage.Routine) { update(&routine.Digest) })
		},
	}.Make(ctx)
}
