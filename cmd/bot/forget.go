package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lorebot/lorebot/internal/service"
)

func (a *app) forgetCommand() *cobra.Command {
	var user, conversation string
	var yes bool
	command := &cobra.Command{
		Use:   "forget",
		Short: "Erase a person's messages, or a conversation",
		Long: `Erase all that a person has said so far, or a thread, or a channel with its
threads, together with the entries and summaries that derive from it. No import or
catch-up brings it back. What is said from now on is recorded as usual.`,
		Example: `  bot forget --user U0123
  bot forget --conversation '#hiring' --yes`,
		Args: arguments,
		RunE: a.withService(service.Write, func(ctx context.Context, client *service.Client, _ []string) error {
			if user+conversation == "" {
				return usagef("give a person's id or a conversation; the value is empty")
			}
			var request service.Request[int] = service.ForgetUser{User: strings.TrimPrefix(user, "@")}
			what := "all that user " + user + " has said"
			if conversation != "" {
				id, err := resolve(ctx, client, conversation)
				if err != nil {
					return err
				}
				request, what = service.ForgetConversation{Conversation: id}, "all that was said in "+id.String()
			}
			if !yes {
				if err := a.confirm(ctx, "Erase "+what+", for good?"); err != nil {
					return err
				}
			}
			erased, err := service.Call(ctx, client, request)
			if err != nil {
				return err
			}
			if erased == 0 && user != "" {
				return fmt.Errorf("no stored message is by %q; unless they were erased before, give the person's id, not their name", user)
			}
			defer a.notef("`bot vacuum` clears the remains from the file. Older backups still hold the text.")
			return a.printf("Erased %s.\n", count(erased, "message"))
		}),
	}
	flags := command.Flags()
	flags.StringVar(&user, "user", "", "the person's `ID` on Slack or Discord")
	flags.StringVar(&conversation, "conversation", "", "the `CONVERSATION` to erase")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask first")
	command.MarkFlagsOneRequired("user", "conversation")
	command.MarkFlagsMutuallyExclusive("user", "conversation")
	return command
}

func (a *app) confirm(ctx context.Context, question string) error {
	interview := a.interview(ctx)
	answer := strings.ToLower(interview.ask(question+" (yes or no)", "no"))
	if interview.err == nil && answer != "yes" && answer != "y" {
		return errors.New("nothing was erased; answer yes, or pass --yes")
	}
	return interview.err
}
