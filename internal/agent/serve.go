package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/robfig/cron/v3"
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

	compactor := newCompactor(b)
	schedule, err := b.schedule(ctx, append(b.upkeep(compactor), b.options.Jobs...))
	if err != nil {
		return err
	}
	var background, platforms sync.WaitGroup
	background.Go(func() { compactor.run(ctx) })
	schedule.Start()

	failures := make([]error, len(adapters))
	for i, adapter := range adapters {
		platforms.Go(func() {
			if failures[i] = newPlatform(b, adapter, compactor).run(ctx); failures[i] != nil {
				b.log.Error("a platform has stopped", "platform", adapter.Platform(), "error", failures[i])
			}
		})
	}
	platforms.Wait()

	stopped := ctx.Err() != nil
	cancel()
	<-schedule.Stop().Done()
	background.Wait()
	if stopped {
		return nil
	}
	return errors.Join(failures...)
}

func (b *Bot) schedule(ctx context.Context, jobs []Job) (*cron.Cron, error) {
	schedule := cron.New(
		cron.WithLocation(b.options.Location),
		cron.WithLogger(cron.DiscardLogger),
		cron.WithChain(cron.SkipIfStillRunning(cron.DiscardLogger)),
	)
	for _, job := range jobs {
		_, err := schedule.AddFunc(job.Schedule, func() {
			b.warn(ctx, "a scheduled job failed", job.Run(ctx), "job", job.Name)
		})
		if err != nil {
			return nil, fmt.Errorf("the schedule %q of %s: %w; write one such as \"*/5 * * * *\" or \"@every 5m\"", job.Schedule, job.Name, err)
		}
	}
	return schedule, nil
}
