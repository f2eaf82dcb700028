package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mempolicy/mempolicy/agent/serve/remote"
)

func newMCPCommand() *cobra.Command {
	var f memoryFlags
	var o remote.MCPOptions
	var address, tokenFile string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve a live memory to an MCP host, on stdin and stdout",
		Long: `Serve a memory to the MCP host that starts this command. For a chat host, use --tools chat.

Several hosts may each start it on the same --db: they take turns with the file.
With --url, the memory is that of a running "mempolicy serve".`,
		Example: `  mempolicy mcp --db memory.db --scope ana --tools chat
  mempolicy mcp --url http://127.0.0.1:7437 --scope ana --tools chat`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flag("url").Changed {
				if err := refuseServersFlags(cmd); err != nil {
					return err
				}
				return withRelay(cmd.Context(), address, tokenFile, o, func(server *mcp.Server) error { return serveStdio(cmd, server) })
			}
			if tokenFile != "" {
				return errors.New("--token-file is for the server at --url; leave it out, or give that too")
			}
			var t turns
			server, err := remote.NewMCP(t.lend, o)
			if err != nil {
				return err
			}
			return t.during(cmd, &f, func() error { return serveStdio(cmd, server) })
		},
	}
	f.add(cmd)
	f.addExploration(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.Scope, "scope", "", "reach only the scope with this `NAME` (default any that a call names)")
	flags.StringVar(&o.Tools, "tools", "all", "the `SET` of tools: chat, a few that answer in plain text, or all")
	flags.StringArrayVar(&o.Also, "also", nil, "recall from the scope with this `NAME` too, such as a team's; may be repeated")
	flags.StringVar(&address, "url", "", "pass the calls on to the server at this `URL`, and open no database")
	flags.StringVar(&tokenFile, "token-file", "", "with --url, send the bearer token in this `FILE` (default $"+tokenVariable+")")
	return cmd
}

// refuseServersFlags keeps a flag that only the server could obey from passing unnoticed.
func refuseServersFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "url", "token-file", "scope", "tools", "also":
		default:
			err = fmt.Errorf("--%s has no effect with --url; give it to `mempolicy serve`", flag.Name)
		}
	})
	return err
}

func serveStdio(cmd *cobra.Command, server *mcp.Server) error {
	err := server.Run(cmd.Context(), &lineTransport{in: cmd.InOrStdin(), out: cmd.OutOrStdout()})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
