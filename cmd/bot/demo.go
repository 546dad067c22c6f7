package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/feature/decisionlog"
	"github.com/lorebot/lorebot/internal/feature/demo"
	"github.com/lorebot/lorebot/internal/feature/importer"
	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
)

// whatAModelAdds ends a tour that had no model.
const whatAModelAdds = "A strong model also finds what a thumbs-up settled, and pieces answers together across channels: " +
	"run `bot init`, then `bot demo --model`."

func (a *app) demoCommand() *cobra.Command {
	var useModel bool
	var page string
	command := &cobra.Command{
		Use:   "demo",
		Short: "See it work on a fictional team, with no account and no key",
		Long: `Import six weeks of a fictional team's chat into a temporary store, compact it,
show one channel's summary, answer a question and show the decision log. On a
terminal, chat on from there.

It reads no settings and contacts nothing, unless --model is given. It leaves no
file behind, unless --page or --store names one to keep.`,
		Example: `  bot demo
  bot demo --page decisions.html
  bot demo --model
  bot demo --store demo.db && bot search redis --store demo.db`,
		Args: arguments,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.configureDemo(useModel); err != nil {
				return err
			}
			if _, err := os.Stat(page); err == nil {
				return fmt.Errorf("%s exists, and the demo replaces nothing; name a new file", page)
			}
			if a.storeFile == "" {
				dir, err := os.MkdirTemp("", "lorebot-demo-")
				if err != nil {
					return err
				}
				defer os.RemoveAll(dir)
				a.config.Storage.Path = filepath.Join(dir, "demo.db")
			} else if _, err := os.Stat(a.storeFile); err == nil {
				return fmt.Errorf("%s exists, and fiction does not belong in a real store; name a new file", a.storeFile)
			}
			return a.connected(command.Context(), service.Create, nil, func(ctx context.Context, client *service.Client, _ []string) error {
				return a.tour(ctx, client, page)
			})
		},
	}
	command.Flags().BoolVar(&useModel, "model", false, "use the configured model in place of the built-in engine")
	command.Flags().StringVar(&page, "page", "", "also write the decision log as a web page, to `FILE`")
	return command
}

// configureDemo starts from the defaults, since an operator's retention or
// access rules would leave little of the sample.
func (a *app) configureDemo(useModel bool) error {
	settings := config.Default()
	settings.Compaction.Concurrency = 1 // so that entries get the same ids every time
	if useModel {
		if err := a.load(); err != nil {
			return err
		}
		if a.config.Model.Name == "" {
			return errors.New("no model is configured; set model.name, or run `bot init`")
		}
		settings.Model, settings.Memory, settings.Compaction, settings.Log = a.config.Model, a.config.Memory, a.config.Compaction, a.config.Log
	}
	settings.Storage.Path, settings.Now = a.storeFile, demo.Now
	a.config = settings
	return nil
}

func (a *app) tour(ctx context.Context, client *service.Client, page string) error {
	var faults error
	files, options := demo.Export()
	imported, err := client.Import(ctx, importer.FindIn(files, "demo", options), importer.Options{
		Fault: func(fault error) { faults = errors.Join(faults, fault) },
	})
	if err := errors.Join(err, faults); err != nil {
		return err
	}
	if _, err := a.compact(ctx, client, service.Compact{}); err != nil {
		return err
	}
	channel, err := resolve(ctx, client, demo.Channel)
	if err != nil {
		return err
	}
	overview, err := service.Call(ctx, client, service.Summary{Conversation: channel, Detail: memory.DetailBrief})
	if err != nil {
		return err
	}
	answer, err := service.Call(ctx, client, service.Ask{Conversation: channel, User: service.DefaultUser, Text: demo.Question})
	if err != nil {
		return err
	}

	err = a.printf("Lorebot has read a fictional team's Slack: %s in %s.\n\n> /summary brief\n\n%s\n\n> %s\n\n%s\n",
		count(imported.Stored, "message"), count(imported.Channels, "channel"),
		markdown.Plain(overview.Markdown), demo.Question, markdown.Plain(answer.Markdown))
	if err != nil {
		return err
	}
	if err := a.showDecisionLog(ctx, client, page); err != nil {
		return err
	}
	if a.config.Model.Name == "" {
		if err := a.printf("\n%s\n", whatAModelAdds); err != nil {
			return err
		}
	}
	if !a.interactive() {
		return nil
	}
	a.notef("")
	return a.chat(ctx, client, channel, service.DefaultUser)
}

// showDecisionLog prints the log in brief, and writes it as a page if one is named.
func (a *app) showDecisionLog(ctx context.Context, client *service.Client, page string) error {
	found, err := a.entriesToExport(ctx, client, nil, nil)
	if err != nil {
		return err
	}
	log := decisionlog.New(found.Listing)
	next := "`bot demo --page decisions.html` writes it as a web page, with a timeline, filters and links."
	if page != "" {
		path, err := a.writePage(log, "html", page)
		if err != nil {
			return err
		}
		next = "Open " + path + " in a browser for its timeline, filters and links."
	}
	const newest = 8
	return a.printf("\nThe decision log, which `bot export` writes in full. %s:\n\n%s\n%s\n", log.Tally(), log.Glance(newest), next)
}
