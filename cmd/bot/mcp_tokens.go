package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/internal/text/markdown"
)

func (a *app) tokensCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "tokens",
		Short: "List the tokens that people's coding agents hold",
		Long: `List the tokens that "/memory connect" has given out and that are still good, oldest
first. Each is shown by its id: the tokens themselves are not stored.`,
		Example: "  bot mcp tokens",
		Args:    arguments,
		RunE: a.withService(service.Inspect, func(ctx context.Context, client *service.Client, _ []string) error {
			tokens, err := service.Call(ctx, client, service.Tokens{})
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(tokens)
			case len(tokens) == 0:
				return a.printf("Nobody holds a token.\n")
			}
			day := func(t time.Time) string { return t.In(a.config.Team.TimeZone).Format("2006-01-02 15:04") }
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tUser\tIssued\tExpires\tName")
			for _, t := range tokens {
				name := markdown.Printable(strings.Join(strings.Fields(t.Name), " "))
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", t.ID, t.User, day(t.Issued), day(t.Expires), name)
			}
			return table.Flush()
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func (a *app) revokeCommand() *cobra.Command {
	var request service.RevokeTokens
	command := &cobra.Command{
		Use:   "revoke",
		Short: "End one token, a person's, or all",
		Long: `End tokens at once. Their holders can get new ones with "/memory connect", unless
access.deny_users shuts them out.`,
		Example: `  bot mcp revoke --id 3fa85f64
  bot mcp revoke --user U0123
  bot mcp revoke --all`,
		// An argument may be a token, which an error must not repeat.
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("unexpected argument; give --id, --user or --all")
			}
			return nil
		},
		RunE: a.withService(service.Write, func(ctx context.Context, client *service.Client, _ []string) error {
			revoked, err := service.Call(ctx, client, request)
			if err != nil {
				return err
			}
			if revoked == 0 && !request.All {
				return errors.New("no token matches; `bot mcp tokens` lists their ids and their holders' ids")
			}
			return a.printf("Revoked %s.\n", count(revoked, "token"))
		}),
	}
	flags := command.Flags()
	flags.StringVar(&request.ID, "id", "", "the token's `ID`, as \"bot mcp tokens\" lists it")
	flags.StringVar(&request.User, "user", "", "the person's `ID` on Slack or Discord")
	flags.BoolVar(&request.All, "all", false, "end every token")
	command.MarkFlagsOneRequired("id", "user", "all")
	command.MarkFlagsMutuallyExclusive("id", "user", "all")
	return command
}
