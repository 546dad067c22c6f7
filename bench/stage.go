package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/base/profile"
	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

// stage is a fake Slack with the workspace's people and channels, and a fake model.
// Both run in this process, so what they cost counts against Lorebot.
type stage struct {
	slack *slackfake.Server
	model *modelfake.Server
	// channels counts those of the Slack.
	channels int
	// capable gives the model that profile, in place of the small one.
	capable bool
}

// newStage returns the stage of the workspace, where everyone is in every channel.
func newStage(model modelfake.Handler) stage {
	members := []string{slackfake.BotUser}
	for person := range peopleCount {
		members = append(members, userID(person))
	}
	channels := make([]slackfake.Channel, channelCount)
	for i := range channels {
		channels[i] = slackfake.Channel{ID: slackChannel(i), Name: channelName(i), Members: members}
	}
	return newStageOf(channels, model)
}

func newStageOf(channels []slackfake.Channel, model modelfake.Handler) stage {
	s := stage{slack: slackfake.New(slackfake.Options{}), model: modelfake.New(model, modelfake.Options{}), channels: len(channels)}
	for person := range peopleCount {
		s.slack.AddUser(slackfake.User{ID: userID(person), Name: userName(person)})
	}
	for _, channel := range channels {
		s.slack.AddChannel(channel)
	}
	return s
}

func (s stage) close() {
	s.slack.Close()
	s.model.Close()
}

// serve does what `bot serve` does for as long as work takes, which starts once
// Lorebot has connected.
func (s stage) serve(ctx context.Context, store string, work func(context.Context) error) error {
	c := settings(store)
	c.Model.BaseURL, c.Model.Name = s.model.URL, "fake"
	if s.capable {
		sizes := profile.Capable()
		c.Model.Profile, c.Model.ReplyTokens = config.Capable, sizes.ReplyTokens
		c.Memory.ContextTokens, c.Compaction.MaxMessages = sizes.ContextTokens, sizes.SpanMessages
	}
	c.Access.AnswersPerMinute = 0
	c.Storage.VacuumSchedule = ""
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	server, err := service.Open(c, service.Write, log)
	if err != nil {
		return err
	}
	adapter := slack.New(slack.Options{BotToken: slackfake.BotToken, AppToken: slackfake.AppToken, APIURL: s.slack.APIURL(), Logger: log})
	connections := s.slack.Stats().Connections

	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() {
		defer stop()
		stopped <- server.Serve(ctx, adapter)
	}()
	err = await(ctx, "a connection", func() bool { return s.slack.Stats().Connections > connections })
	if err == nil {
		err = work(ctx)
	}
	stop()
	return errors.Join(err, <-stopped, server.Close())
}

// awaitCatchUp waits until Lorebot has read each channel's history, and asks for no more.
func (s stage) awaitCatchUp(ctx context.Context) error {
	calls, since := 0, time.Now()
	return await(ctx, "the catch-up", func() bool {
		if now := s.slack.Calls("conversations.history"); now != calls {
			calls, since = now, time.Now()
		}
		return calls >= s.channels && time.Since(since) > time.Second
	})
}

func (s stage) awaitAcknowledgements(ctx context.Context) error {
	return await(ctx, "acknowledgements", func() bool { return s.slack.Stats().Unacked == 0 })
}

// mention asks Lorebot something in a channel.
func (s stage) mention(a author, channel int, question string) {
	s.slack.Say(slackChannel(channel), userID(a.anyMember(channel)), slackfake.Mention+" "+question)
}
