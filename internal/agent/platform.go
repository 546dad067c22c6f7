package agent

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/brief"
	"github.com/lorebot/lorebot/internal/agent/command"
	"github.com/lorebot/lorebot/internal/agent/confirm"
	"github.com/lorebot/lorebot/internal/agent/digest"
	"github.com/lorebot/lorebot/internal/agent/files"
	"github.com/lorebot/lorebot/internal/agent/history"
	"github.com/lorebot/lorebot/internal/agent/reminder"
	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/internal/agent/watch"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/base/audience"
	"github.com/lorebot/lorebot/storage"
)

const (
	// sweepEvery is how often asks that are open and in no queue are tried again.
	sweepEvery = 30 * time.Second
	// resyncEvery is how often history and audiences are read without a reconnect
	// to prompt it: events can be lost on a healthy connection too.
	resyncEvery = 4 * time.Hour
)

// platform runs the parts that serve one adapter, and passes events to them.
type platform struct {
	name          chat.Platform
	adapter       Adapter
	store         *storage.Store
	confirmations *audience.Confirmations
	observer      Observer
	log           *slog.Logger

	inbox     *inbox
	tasks     *taskQueue
	dropped   *dropLog
	tokens    *token.Keeper // nil unless the adapter is a [Messenger]
	commands  *command.Runner
	history   *history.Syncer
	confirmer *confirm.Confirmer
	watcher   *watch.Watcher
	reminders *reminder.Sender
	digests   *digest.Poster
	briefs    *brief.Sender
	files     *files.Fetcher

	replan worker.Signal // asks for a catch-up of every channel
	// writeFailed is set when events could not be stored. Not every platform repeats them.
	writeFailed atomic.Bool
}

// run returns once the adapter has stopped, and all the work that it caused.
func (p *platform) run(ctx context.Context) error {
	if err := p.inbox.loadLeftovers(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var background sync.WaitGroup
	for _, loop := range []func(context.Context){p.history.Run, p.confirmer.Run, p.watcher.Run, p.digests.Run, p.briefs.Run, p.reminders.Run, p.files.Run, p.maintain} {
		background.Go(func() { loop(ctx) })
	}
	if p.tokens != nil {
		background.Go(func() { p.tokens.Run(ctx) })
	}

	p.observer.Connection(p.name, false)
	// Work outlives the call that delivers its event, and so takes this context.
	err := p.adapter.Run(ctx, func(_ context.Context, events []chat.Event) error { return p.deliver(ctx, events) })
	p.observer.Connection(p.name, false)

	cancel()
	background.Wait()
	p.inbox.answers.Close()
	p.tasks.queues.Close()
	p.dropped.flush()
	return err
}

// maintain plans catch-ups, and retries what failures have left undone, until ctx ends.
func (p *platform) maintain(ctx context.Context) {
	sweeps := time.NewTicker(sweepEvery)
	defer sweeps.Stop()
	for planned := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-p.replan:
			planned = time.Now()
			worker.Warn(ctx, p.log, "the channels could not be read", p.history.Plan(), "platform", p.name)
		case <-sweeps.C:
			if p.writeFailed.Swap(false) || time.Since(planned) >= resyncEvery {
				p.resync()
			}
			p.inbox.Sweep(ctx)
			p.files.Wake() // for what an import has queued, or an earlier process deferred
			p.dropped.flush()
			worker.Warn(ctx, p.log, "expired offers could not be removed", p.commands.DropExpiredOffers(p.name), "platform", p.name)
		}
	}
}

// resync has every channel of the platform looked at again: the history of those
// that Lorebot is in, and the audience of the others, of which no event tells. So
// are the holders of tokens.
func (p *platform) resync() {
	p.replan.Send()
	p.confirmer.RefreshAll()
	if p.tokens != nil {
		p.tokens.Wake()
	}
}

// catchingUp reports whether a channel's log may still hold what was deleted during
// a gap. If so, the channel is read next.
func (p *platform) catchingUp(channel chat.ChannelID) bool {
	_, connected := p.confirmations.Served(p.name)
	return !connected || p.history.Prioritize(channel) || p.inbox.isPostponed(channel)
}
