package main

import (
	"github.com/spf13/cobra"

	"github.com/lorebot/lorebot/internal/feature/mcpserver"
)

func (a *app) mcpCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Let a coding agent ask why the team chose something",
		Long: `Serve the Model Context Protocol on standard input and output, with the read-only
tools search, read, browse, entries, summary, decisions and why. They see the public
channels, and those in mcp.channels. The store is open only during a call, and a
server may be running.

An MCP client starts this itself, in a folder of its own choosing, so give it a full path.

For the whole team, set mcp.listen: "bot serve" then offers the same tools over HTTP,
and "/memory connect" gives each person a token.`,
		Example: "  bot mcp --config /etc/lorebot/config.toml",
		Args:    arguments,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.load(); err != nil {
				return err
			}
			server, err := mcpserver.New(command.Context(), a.config, a.logger())
			if err != nil {
				return err
			}
			if _, typing := terminalOf(a.stdin); typing {
				a.notef("Waiting for an MCP client on standard input; Ctrl-C stops.")
			}
			return server.Serve(command.Context(), buildVersion(), a.stdin, a.stdout)
		},
	}
	command.AddCommand(a.tokensCommand(), a.revokeCommand())
	return command
}
