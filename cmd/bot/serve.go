package main

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lorebot/lorebot/adapters/discord"
	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/checkup"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/feature/mcpserver"
	"github.com/lorebot/lorebot/internal/service"
)

const setTokens = "set slack.bot_token and slack.app_token, or discord.token; `bot init` asks for them"

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the bot on Slack and Discord",
		Long: `Connect to each platform whose tokens are set, record and answer, and compact,
back up and vacuum on schedule, until SIGTERM or an interrupt. It needs no public
address. The other commands keep working meanwhile.`,
		Example: `  bot serve
  LOREBOT_DISCORD_TOKEN_FILE=/run/secrets/discord bot serve`,
		Args: arguments,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.load(); err != nil {
				return err
			}
			log := a.loggerAt(a.config.Log.Level)
			var adapters []agent.Adapter
			for _, platform := range a.platforms(log) {
				adapters = append(adapters, platform)
			}
			if len(adapters) == 0 {
				return errors.New("no platform has a token; " + setTokens)
			}
			s, err := service.Open(a.config, service.Create, log)
			if err != nil {
				return err
			}
			log.Info("starting", "version", buildVersion(), "store", a.config.Storage.Path, "model", a.config.Model.Name)
			if err := errors.Join(a.serve(command.Context(), s, log, adapters), s.Close()); err != nil {
				return err
			}
			log.Info("stopped")
			return nil
		},
	}
}

// serve runs the bot and, if it is configured, the listener for coding agents.
func (a *app) serve(ctx context.Context, s *service.Service, log *slog.Logger, adapters []agent.Adapter) error {
	var listener sync.WaitGroup
	defer listener.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if c := a.config.MCP; c.Listen != "" {
		l, err := mcpserver.Listen(c, log)
		if err != nil {
			return err
		}
		log.Info("serving MCP", "address", l.Addr().String(), "url", c.Endpoint())
		listener.Go(func() {
			team := mcpserver.TeamServer{Service: s, Config: a.config, Version: buildVersion(), Log: log}
			if err := team.Serve(ctx, l); err != nil {
				log.Error("the MCP listener has stopped", "error", err)
			}
		})
	}
	return s.Serve(ctx, adapters...)
}

// platform is an adapter that can also check its own set-up.
type platform interface {
	agent.Adapter
	Check(context.Context) []checkup.Finding
}

// The agent finds out at run time what else an adapter can do, so a method that
// went missing would switch its feature off in silence.
var (
	_ interface {
		agent.Historian
		agent.Directory
		agent.FileSource
		agent.HomeHost
		agent.Invitee
		agent.Lister
		agent.Messenger
		agent.Renamer
		agent.Threader
		agent.Whisperer
	} = (*slack.Adapter)(nil)
	_ interface {
		agent.Historian
		agent.Directory
		agent.FileSource
		agent.ForumHost
		agent.Messenger
	} = (*discord.Adapter)(nil)
)

// platforms returns an adapter for each platform whose tokens are set.
func (a *app) platforms(log *slog.Logger) []platform {
	var platforms []platform
	if c := a.config.Slack; c.Enabled() {
		platforms = append(platforms, slack.New(slack.Options{
			BotToken: c.BotToken.Reveal(), AppToken: c.AppToken.Reveal(), APIURL: c.APIURL,
			SummaryCommand: c.SummaryCommand, MemoryCommand: c.MemoryCommand, Logger: log,
		}))
	}
	if c := a.config.Discord; c.Enabled() {
		platforms = append(platforms, discord.New(discord.Options{
			Token: c.Token.Reveal(), APIURL: c.APIURL, Location: a.config.Team.TimeZone, Logger: log,
		}))
	}
	return platforms
}
