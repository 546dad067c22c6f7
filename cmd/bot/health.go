package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lorebot/lorebot/internal/service"
)

func (a *app) healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "health",
		Short: "Exit with 0 if the server is running and connected",
		Long: `Ask the running server whether its store can be read and every platform is
connected. It needs no shell and no open port, which suits a container's health check.`,
		Example: "  bot health",
		Args:    arguments,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.load(); err != nil {
				return err
			}
			if !service.Serving(command.Context(), a.config) {
				return fmt.Errorf("no server holds %s", a.config.Storage.Path)
			}
			state, err := a.state(command.Context())
			if err != nil {
				return err
			}
			if !state.Connected.Ready() {
				return fmt.Errorf("not ready: %s", state.Connected)
			}
			return a.printf("%s\n", state.Connected)
		},
	}
}
