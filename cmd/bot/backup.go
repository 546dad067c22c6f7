package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lorebot/lorebot/internal/service"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a consistent copy of the store",
		Long: `Write a consistent, compacted copy of the store, which holds no deleted text and
is encrypted if the store is. It replaces an earlier backup once the copy is whole,
and no other file. A running server writes it, and must be allowed to write there.

To restore, stop the server and put the copy in the store's place.`,
		Example: "  bot backup lorebot-before-upgrade.db",
		Args:    arguments,
		RunE: a.withService(service.Read, func(ctx context.Context, client *service.Client, args []string) error {
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			bytes, err := service.Call(ctx, client, service.Backup{Path: path})
			if err != nil {
				return err
			}
			return a.printf("Wrote %s (%s).\n", args[0], size(bytes))
		}),
	}
}

func (a *app) vacuumCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "vacuum",
		Short: "Remove the remains of deleted text from the store's file",
		Long: `Rewrite the store's file without its free pages, where deleted text lingers. It
needs room for a second copy. Messages that arrive meanwhile wait, and are not lost.`,
		Example: "  bot vacuum",
		Args:    arguments,
		RunE: a.withService(service.Write, func(ctx context.Context, client *service.Client, _ []string) error {
			sizes, err := service.Call(ctx, client, service.Vacuum{})
			if err != nil {
				return err
			}
			return a.printf("Vacuumed the store, from %s to %s.\n", size(sizes.Before), size(sizes.After))
		}),
	}
}
