package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/agent/serve/remote"
)

const tokenVariable = "MEMPOLICY_TOKEN"

func newServeCommand() *cobra.Command {
	var f memoryFlags
	var address, tokenFile, accessFile string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve a live memory over HTTP and MCP",
		Long: `Serve a memory for each scope, such as a user, under a policy. /openapi.json describes the routes.

An address that is not loopback needs a bearer token, from $` + tokenVariable + ` or --token-file.
--access adds tokens that are limited to some scopes, or to reading:

  [[token]]
  secret = "a long random string"
  write = ["ana"]
  read = ["team/*"]

SIGHUP reads --policy again; if that fails, the old policy stays.`,
		Example: `  mempolicy serve --db memory.db
  curl localhost:7437/v1/scopes/ana/observe -d '{"text": "I live in Lisbon."}'
  curl localhost:7437/v1/scopes/ana/recall -d '{"query": "Where do I live?"}'`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			tokens, err := readTokens(tokenFile, accessFile)
			if err != nil {
				return err
			}
			listener, err := listen(address, len(tokens) > 0)
			if err != nil {
				return err
			}
			defer listener.Close()
			return f.with(cmd, func(m *serve.Memory) error {
				defer f.reloadOnHangup(m)()
				f.options.Log.Info("listening", "url", "http://"+listener.Addr().String())
				return serveUntilDone(cmd.Context(), listener, remote.HandlerWithTokens(m, tokens))
			})
		},
	}
	f.add(cmd)
	f.addExploration(cmd)
	cmd.Flags().StringVar(&address, "addr", "127.0.0.1:7437", "listen on `HOST:PORT`")
	cmd.Flags().StringVar(&tokenFile, "token-file", "", "require the bearer token in this `FILE` (default $"+tokenVariable+")")
	cmd.Flags().StringVar(&accessFile, "access", "", "accept the limited tokens in this TOML `FILE`")
	return cmd
}

func listen(address string, hasToken bool) (net.Listener, error) {
	resolved, err := allowedAddress(address, hasToken)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --addr", err)
	}
	return listener, nil
}

func allowedAddress(address string, hasToken bool) (string, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return "", fmt.Errorf("--addr: %w; write it like 127.0.0.1:7437", err)
	}
	if !hasToken && !resolved.IP.IsLoopback() {
		return "", fmt.Errorf("--addr %s is open to other machines, so it needs a bearer token; set %s or --token-file, or use 127.0.0.1:%d",
			address, tokenVariable, resolved.Port)
	}
	return resolved.String(), nil
}

func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
