package main

import (
	"context"
	"fmt"
	"time"

	"github.com/lorebot/lorebot/internal/service"
)

// measureSummary times a channel's summary as far as its Markdown.
func (b *bench) measureSummary(ctx context.Context) (results []result, err error) {
	for _, state := range []struct {
		name  string
		store func(context.Context) (string, error)
	}{{"compacted", b.large.compacted}, {"nothing compacted", b.large.imported}} {
		path, err := state.store(ctx)
		if err != nil {
			return nil, err
		}
		var times latency
		a, entries := b.large.author(summaryStream), 0
		err = withClient(ctx, settings(path), func(client *service.Client) (err error) {
			times, err = sample(ctx, b.samples, timed(func() error {
				summary, err := service.Call(ctx, client, service.Summary{Conversation: channelID(b.large.compactedChannel(a)).Main()})
				entries += len(summary.Data.Entries)
				return err
			}))
			return err
		})
		if err != nil {
			return nil, err
		}
		results = append(results, result{
			what: "`/summary`, " + state.name, target: "p99 under 20 ms", met: times.p99 < 20*time.Millisecond,
			measured: fmt.Sprintf("%s, %d entries shown", times, entries/b.samples),
		})
	}
	return results, nil
}
