package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/checkup"
	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/feature/trial"
	"github.com/lorebot/lorebot/internal/llm"
	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/memory"
)

// The checks in this file pass over a client that cannot be made, which checkConfig has reported.

func (a *app) checkEmbedder(ctx context.Context) []checkup.Finding {
	embedder, err := service.NewEmbedder(a.config, slog.New(slog.DiscardHandler))
	if a.config.Embeddings.Name == "" || err != nil {
		return nil
	}
	return embedder.Check(ctx)
}

// modelSection is [model] or [fallback_model] of the settings.
type modelSection struct {
	// config has the section as its Model, and no fallback that could hide a failure.
	config   config.Config
	fallback bool
}

// modelSections returns the sections that name a model.
func modelSections(c config.Config) (sections []modelSection) {
	first := c
	first.Model.CompactionName, first.FallbackModel = cmp.Or(c.Model.CompactionName, c.Model.Name), config.Model{}
	if first.Model.CompactionName != "" {
		sections = append(sections, modelSection{config: first})
	}
	if c.FallbackModel.Name != "" { // It compacts only if it has a CompactionName of its own.
		second := first
		second.Model, second.Memory.ContextTokens = c.FallbackModel, c.FallbackContextTokens()
		sections = append(sections, modelSection{config: second, fallback: true})
	}
	return sections
}

// check reports the profile, whether each model can be reached, and for how long yet.
func (s modelSection) check(ctx context.Context) []checkup.Finding {
	c := s.config.Model
	findings := []checkup.Finding{checkup.Pass("Model profile", fmt.Sprintf("%s, because %s", c.Profile, c.ProfileReason))}
	list, _ := llm.ListModels(ctx, c.BaseURL, c.APIKey) // A server need not have a list.
	for _, name := range slices.Compact([]string{c.Name, c.CompactionName}) {
		if model, err := service.NewModel(c, name, slog.New(slog.DiscardHandler)); name != "" && err == nil {
			reached := model.Check(ctx, s.config.Memory.ContextTokens, c.ReplyTokens)
			for _, finding := range slices.Concat(reached, llm.CheckListing(list, name, reached, time.Now())) {
				if !slices.Contains(findings, finding) { // Two models share a server and a key.
					findings = append(findings, finding)
				}
			}
		}
	}
	return s.label(findings)
}

// try has the models do their real jobs.
func (s modelSection) try(ctx context.Context) []checkup.Finding {
	options, err := service.MemoryOptions(s.config, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil
	}
	findings := trial.Run(ctx, options)
	if model, ok := options.Model.(memory.ImageModel); ok && passed(findings) {
		findings = append(findings, trial.See(ctx, model, options.ReplyTokens, s.config.Files.DescribeImages && !s.fallback))
	}
	return s.label(findings)
}

// label rewords findings on the fallback model, so that they name it and its keys.
func (s modelSection) label(findings []checkup.Finding) []checkup.Finding {
	if s.fallback {
		for i, f := range findings {
			findings[i].Check = "Fallback " + strings.ToLower(f.Check)
			findings[i].Remedy = strings.ReplaceAll(f.Remedy, " model.", " fallback_model.")
		}
	}
	return findings
}
