package service

import (
	"fmt"
	"log/slog"
	"math"

	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/llm"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/prompts"
	"github.com/lorebot/lorebot/storage"
)

// MemoryOptions turns settings into the options of package memory, with a client
// for each model that they name. It contacts nothing. It leaves out the fallback,
// so that a check or a measurement is of one model, with all its retries.
func MemoryOptions(c config.Config, log *slog.Logger) (memory.Options, error) {
	c.FallbackModel = config.Model{}
	return optionsWithFallback(c, log)
}

func optionsWithFallback(c config.Config, log *slog.Logger) (memory.Options, error) {
	options := memory.Options{
		Profile:           memory.Profile(c.Model.Profile),
		Strategy:          memory.Strategy(c.Memory.Strategy),
		ContextTokens:     c.Memory.ContextTokens,
		AnswerTokens:      c.Memory.AnswerTokens,
		Commands:          commandSynopsis(c),
		ReplyTokens:       c.Model.ReplyTokens,
		VerbatimMessages:  c.Memory.VerbatimMessages,
		LightMessages:     c.Memory.LightMessages,
		WindowMessages:    c.Memory.WindowMessages,
		ThresholdMessages: c.Memory.ThresholdMessages,
		HalvingMessages:   c.Memory.HalvingMessages,
		IdleAfter:         c.Compaction.IdleAfter,
		SpanMessages:      c.Compaction.MaxMessages,
		Concurrency:       c.Compaction.Concurrency,
		Modes:             modes(c.Compaction.Modes),
		DailyTokens:       c.Model.DailyTokens,
		AnswerReserve:     c.Model.AnswerReserve,
		Location:          c.Team.TimeZone,
		Logger:            log,
		Now:               c.Now,
	}
	var err error
	if options.Prompts, err = prompts.Load(c.Memory.PromptsDir); err != nil {
		return options, fmt.Errorf("memory.prompts_dir: %w", err)
	}
	if c.Model.Name != "" {
		if options.Model, err = newModel(c.Model, c.Model.Name, c.FallbackModel.Name != "", log); err != nil {
			return options, err
		}
	}
	if options.Fallback, err = newFallback(c, log); err != nil {
		return options, err
	}
	if c.Model.CompactionName != "" {
		if options.CompactionModel, err = newModel(c.Model, c.Model.CompactionName, c.FallbackModel.CompactionName != "", log); err != nil {
			return options, err
		}
	}
	if c.Embeddings.Name != "" {
		options.Embedder, err = NewEmbedder(c, log)
	}
	return options, err
}

// modes reads the names of modes, which package config has checked.
func modes(names map[string]string) map[string]storage.Mode {
	modes := make(map[string]storage.Mode, len(names))
	for channel, name := range names {
		modes[channel], _ = storage.ParseMode(name)
	}
	return modes
}

// NewModel returns a client for the named model on the configured server.
func NewModel(c config.Model, name string, log *slog.Logger) (*llm.Client, error) {
	return newModel(c, name, false, log)
}

func newModel(c config.Model, name string, hasFallback bool, log *slog.Logger) (*llm.Client, error) {
	options := llm.Options{
		BaseURL: c.BaseURL, Name: name, APIKey: c.APIKey, Timeout: c.Timeout, Logger: log,
		MaxTokensField: llm.MaxTokensField(c.MaxTokensField), ReasoningEffort: c.ReasoningEffort, FailFast: hasFallback,
	}
	if c.Temperature != nil {
		options.Temperature = new(float32(*c.Temperature))
	}
	return llm.New(options)
}

// NewEmbedder returns a client for the configured embedding model.
func NewEmbedder(c config.Config, log *slog.Logger) (*llm.Embedder, error) {
	e := c.Embeddings
	return llm.NewEmbedder(llm.EndpointOptions{BaseURL: e.BaseURL, Name: e.Name, APIKey: e.APIKey, Timeout: c.Model.Timeout, Logger: log})
}

func (s *Service) agentOptions() agent.Options {
	c := s.config
	return agent.Options{
		CompactionSchedule:  c.Compaction.Schedule,
		Jobs:                s.jobs(),
		CatchUp:             agent.CatchUp{Backfill: c.CatchUp.Backfill, LookBack: c.CatchUp.LookBack, StaleAfter: c.CatchUp.StaleAfter},
		Access:              access(c.Access),
		FollowUps:           agent.FollowUps{Window: c.Access.FollowUpWindow, ModelDecides: c.Model.Name != "" && c.Model.Profile == config.Capable},
		Files:               fileRules(c.Files),
		Tokens:              agent.Tokens{URL: c.MCP.Endpoint(), Lifetime: c.MCP.TokenLifetime, PublicOnly: c.MCP.PublicOnly},
		Instructions:        c.Instructions.Default,
		ChannelInstructions: c.Instructions.Channels,
		Location:            c.Team.TimeZone,
		Logger:              s.log,
		Confirmations:       s.confirmations,
		Observer:            s.monitor,
	}
}

func fileRules(c config.Files) agent.Files {
	return agent.Files{Documents: c.ReadDocuments, DescribeImages: c.DescribeImages, MaxBytes: int64(min(c.MaxMegabytes, math.MaxInt32)) << 20}
}

func access(c config.Access) agent.Access {
	return agent.Access{
		AllowChannels:    c.AllowChannels,
		DenyChannels:     c.DenyChannels,
		AllowUsers:       c.AllowUsers,
		DenyUsers:        c.DenyUsers,
		NoDMs:            !c.DirectMessages,
		Admins:           c.Admins,
		AnswersPerMinute: c.AnswersPerMinute,
	}
}
