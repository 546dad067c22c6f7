package main

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/lorebot/lorebot/adapters/slack"
)

func (a *app) manifestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "manifest",
		Short: "Print the Slack app's manifest",
		Long: `Print the manifest of the Slack app as JSON, with just the scopes that Lorebot
uses, and on standard error a link that creates the app from it.`,
		Example: "  bot manifest > manifest.json",
		Args:    arguments,
		RunE: func(*cobra.Command, []string) error {
			if err := a.load(); err != nil {
				return err
			}
			options := slack.Options{SummaryCommand: a.config.Slack.SummaryCommand, MemoryCommand: a.config.Slack.MemoryCommand}
			if err := a.printf("%s\n", bytes.TrimSpace(slack.Manifest(options))); err != nil {
				return err
			}
			a.notef("\nOpen this link to create the app:\n%s", slack.CreateAppURL(options))
			return nil
		},
	}
}
