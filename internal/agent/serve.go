package agent

import (
	"context"
	"errors"
	"sync"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/compactor"
	"github.com/lorebot/lorebot/internal/agent/schedule"
)

// Serve runs the platforms and the schedule until ctx ends, then cancels what
// is under way, waits for it, and returns nil. An answer that is cut short is
// given at the next start.
//
// A platform that fails for good is logged, and the others go on. When none is
// left, Serve returns their errors.
func (b *Bot) Serve(ctx context.Context, adapters ...Adapter) error {
	if len(adapters) == 0 {
		return errors.New("no platform to serve; set the tokens of Slack or Discord")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	compaction := compactor.New(b.memory, b.log)
	jobs := b.options.Jobs
	if spec := b.options.CompactionSchedule; spec != "" {
		compact := func(context.Context) error { compaction.Trigger(); return nil }
		jobs = append([]Job{{Name: "compaction", Schedule: spec, Run: compact}}, jobs...)
	}
	scheduler, err := schedule.New(jobs, b.options.Location, b.log)
	if err != nil {
		return err
	}
	var background, platforms sync.WaitGroup
	background.Go(func() { compaction.Run(ctx) })
	background.Go(func() { scheduler.Run(ctx) })

	failures := make([]error, len(adapters))
	for i, adapter := range adapters {
		platforms.Go(func() {
			if failures[i] = b.servePlatform(ctx, adapter, compaction); failures[i] != nil {
				b.log.Error("a platform has stopped", "platform", adapter.Platform(), "error", failures[i])
			}
		})
	}
	platforms.Wait()

	stopped := ctx.Err() != nil
	cancel()
	background.Wait()
	if stopped {
		return nil
	}
	return errors.Join(failures...)
}

// servePlatform returns once the adapter has stopped, and all the work that it caused.
func (b *Bot) servePlatform(ctx context.Context, adapter Adapter, compaction *compactor.Compactor) error {
	p := b.newPlatform(adapter, compaction)
	b.confirmations.Doubt(p.name)
	defer b.confirmations.Observe(p.name, []chat.Event{chat.Disconnected{}}, true)
	b.confirmers.Store(p.name, p.confirmer)
	defer b.confirmers.Delete(p.name)
	if p.tokens != nil {
		b.keepers.Store(p.name, p.tokens)
		defer b.keepers.Delete(p.name)
	}
	return p.run(ctx)
}
