package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

// measurePersonal times the commands that range over all that a person can read, in the company.
func (b *bench) measurePersonal(ctx context.Context) (results []result, err error) {
	a := b.large.author(companyStream)
	// Its history has to end today, so one that is there is not used.
	const file = "company.db"
	if _, err := b.large.rebuild(file, func(path string) error { return writeCompany(path, a) }); err != nil {
		return nil, err
	}
	channels := make([]slackfake.Channel, companyChannels)
	for i := range channels {
		channels[i] = companyChannel(i)
	}
	s := newStageOf(channels, modelfake.Script(modelfake.Reply{}))
	defer s.close()
	err = s.serve(ctx, b.large.path(file), func(ctx context.Context) error {
		if err := s.awaitCatchUp(ctx); err != nil {
			return err
		}
		for _, command := range []struct {
			line, target string
			samples      int
		}{
			{"/memory tasks", "p99 under 200 ms", b.samples},
			{"/summary all", "p99 under 200 ms", b.samples},
			{"/summary all since 30 days ago", "", b.samples/5 + 1},
		} {
			times, links, err := timeCommands(ctx, s, a, command.line, command.samples)
			if err != nil {
				return fmt.Errorf("%s: %w", command.line, err)
			}
			results = append(results, result{
				what: fmt.Sprintf("`%s`, over %s channels", command.line, grouped(companyChannels)), target: command.target,
				met: times.p99 < 200*time.Millisecond, measured: fmt.Sprintf("%s, %d links on its first page", times, links),
			})
		}
		return nil
	})
	return results, err
}

// timeCommands times from Slack's sending a person's slash command to its receiving the reply.
// It also returns the mean number of links in that, which shows that there was work to do.
func timeCommands(ctx context.Context, s stage, a author, line string, samples int) (latency, int, error) {
	var links int
	times, err := sample(ctx, samples, func() (time.Duration, error) {
		channel := a.IntN(companyChannels)
		user := userID(a.anyMember(channel))
		before, start := len(s.slack.Ephemerals(user)), time.Now()
		s.slack.Slash(slackChannel(channel), user, line)
		if err := await(ctx, "a reply", func() bool { return len(s.slack.Ephemerals(user)) > before }); err != nil {
			return 0, err
		}
		elapsed := time.Since(start)
		links += strings.Count(s.slack.Ephemerals(user)[before].Markup, "/archives/")
		return elapsed, nil
	})
	if err == nil && links == 0 {
		err = errors.New("no reply cited a message")
	}
	return times, links / samples, err
}
