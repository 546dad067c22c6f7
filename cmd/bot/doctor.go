package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lorebot/lorebot/checkup"
	"github.com/lorebot/lorebot/internal/feature/mcpserver"
	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/internal/text/markdown"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, the store, the tokens and the model",
		Long: `Check the settings, the store, each token, Slack's scopes, Discord's intents and
the model, and say how to mend what fails. It changes nothing. It reads the whole
store, as "bot verify" does.

A model gets a tiny prompt and one of full length. Then it must compact a few
fictional messages in a temporary store, and answer a question about them. It is
shown a small image and, under the capable profile, offered a tool. That is five or
six calls if all goes well, and none holds your team's chat.

A line that starts with "warn" needs attention, but does not fail the command.`,
		Example: "  bot doctor",
		Args:    arguments,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.load(); err != nil {
				return err
			}
			ctx, failures := command.Context(), 0
			for findings := range a.checks(ctx) {
				if err := ctx.Err(); err != nil {
					return err
				}
				for _, finding := range findings {
					if !finding.OK {
						failures++
					}
					if err := a.printFinding(finding); err != nil {
						return err
					}
				}
			}
			if failures > 0 {
				return fmt.Errorf("%s failed", count(failures, "check"))
			}
			return nil
		},
	}
}

// checks yields the findings of each check as it ends, since a model may take minutes.
func (a *app) checks(ctx context.Context) iter.Seq[[]checkup.Finding] {
	return func(yield func([]checkup.Finding) bool) {
		for _, check := range []func(context.Context) []checkup.Finding{a.checkConfig, a.checkStore, a.checkRetention, a.checkPlatforms, a.checkMCP, a.checkEmbedder} {
			if !yield(check(ctx)) {
				return
			}
		}
		if a.config.Model.Name == "" && !yield([]checkup.Finding{checkup.Pass("Model", "none is configured, so the built-in engine quotes")}) {
			return
		}
		for _, section := range modelSections(a.config) {
			findings := section.check(ctx)
			if !yield(findings) || passed(findings) && !yield(section.try(ctx)) {
				return
			}
		}
	}
}

func passed(findings []checkup.Finding) bool {
	return !slices.ContainsFunc(findings, func(f checkup.Finding) bool { return !f.OK })
}

func (a *app) printFinding(f checkup.Finding) error {
	line := markdown.Printable(f.Check + ": " + f.Detail)
	switch {
	case f.OK && f.Remedy != "":
		return a.printf("warn  %s\n      Remedy: %s\n", line, markdown.Printable(f.Remedy))
	case f.OK:
		return a.printf("ok    %s\n", line)
	case f.Remedy == "": // the detail is an error, which names its own
		return a.printf("FAIL  %s\n", line)
	}
	return a.printf("FAIL  %s\n      Remedy: %s\n", line, markdown.Printable(f.Remedy))
}

func (a *app) checkConfig(context.Context) []checkup.Finding {
	const check = "Settings"
	c := a.config
	if _, err := service.MemoryOptions(c, a.logger()); err != nil {
		return []checkup.Finding{checkup.Fail(check, err.Error(), "")}
	}
	if exposed(c.File) {
		return []checkup.Finding{checkup.Pass(check, c.File+", which other users can read; if it holds a secret, run chmod 600 on it")}
	}
	return []checkup.Finding{checkup.Pass(check, cmp.Or(c.File, "no file; the defaults and the environment"))}
}

// exposed reports whether everyone can read a file. Modes mean nothing on Windows.
func exposed(path string) bool {
	info, err := os.Stat(path)
	return err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o004 != 0
}

func (a *app) checkStore(ctx context.Context) []checkup.Finding {
	const check = "Store"
	state, err := a.verifiedState(ctx)
	if errors.Is(err, service.ErrNoStore) {
		state, err = service.State{Path: a.config.Storage.Path}, nil
	}
	if err != nil {
		return []checkup.Finding{checkup.Fail(check, err.Error(), "")}
	}
	// A server has shown that it can write there, whoever is running this command.
	if dir := filepath.Dir(state.Path); !state.Serving {
		if err := probeFolder(dir); err != nil {
			detail := fmt.Sprintf("cannot write in %s: %v", dir, errors.Unwrap(err))
			return []checkup.Finding{checkup.Fail(check, detail, "make that folder and give it to this user, free some space there, or change storage.path")}
		}
	}
	return []checkup.Finding{checkup.Pass(check, describeStore(state)+", "+count(state.Messages, "message"))}
}

// verifiedState returns the state of a store that is sound and healthy, or else an error.
func (a *app) verifiedState(ctx context.Context) (service.State, error) {
	verdict, err := a.verify(ctx)
	if err != nil || !verdict.OK {
		return service.State{}, cmp.Or(err, errors.New(verdict.Damage))
	}
	state, err := a.state(ctx)
	if state.Fault != "" {
		err = errors.New(state.Fault)
	}
	return state, err
}

// probeFolder writes about as much in a folder as a store needs to grow, and removes it.
func probeFolder(dir string) error {
	probe, err := os.CreateTemp(dir, ".lorebot-doctor-")
	if err != nil {
		return err
	}
	defer os.Remove(probe.Name())
	_, err = probe.Write(make([]byte, 512<<10))
	return cmp.Or(err, probe.Sync(), probe.Close())
}

func (a *app) checkPlatforms(ctx context.Context) (findings []checkup.Finding) {
	for _, platform := range a.platforms(slog.New(slog.DiscardHandler)) {
		findings = append(findings, platform.Check(ctx)...)
	}
	if len(findings) == 0 {
		return []checkup.Finding{checkup.Fail("Platforms", "none has a token, so `bot serve` has nothing to connect to", setTokens)}
	}
	return findings
}

func (a *app) checkMCP(ctx context.Context) []checkup.Finding {
	return mcpserver.Check(a.config.MCP, service.Serving(ctx, a.config))
}
