package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mempolicy/mempolicy/agent/serve/remote"
	"github.com/mempolicy/mempolicy/experiments"
)

// withRelay calls use with a server that has the tools of the one at address, and passes each call on.
func withRelay(ctx context.Context, address, tokenFile string, o remote.MCPOptions, use func(*mcp.Server) error) error {
	endpoint, err := mcpEndpoint(address, o)
	if err != nil {
		return err
	}
	token, err := readToken(tokenFile)
	if err != nil {
		return err
	}
	self := &mcp.Implementation{Name: "mempolicy", Version: experiments.Version()}
	transport := &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &http.Client{Transport: bearer(token)}, DisableStandaloneSSE: true}
	session, err := mcp.NewClient(self, nil).Connect(ctx, transport, nil)
	if err != nil {
		return fmt.Errorf("--url: %w; is `mempolicy serve` running there?", err)
	}
	defer session.Close()
	server := mcp.NewServer(self, &mcp.ServerOptions{Instructions: session.InitializeResult().Instructions})
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return fmt.Errorf("--url: %w", err)
		}
		server.AddTool(tool, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result := new(mcp.CallToolResult)
			if answer, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: r.Params.Arguments}); err != nil {
				result.SetError(err)
			} else {
				result.Content, result.StructuredContent, result.IsError = answer.Content, answer.StructuredContent, answer.IsError
			}
			return result, nil
		})
	}
	return use(server)
}

func mcpEndpoint(address string, o remote.MCPOptions) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" || strings.HasSuffix(u.Path, "/mcp") {
		return "", fmt.Errorf("--url is %q; give the server's address alone, like http://127.0.0.1:7437", address)
	}
	path := "/mcp?"
	if o.Scope != "" { // with its dots escaped, even ".." is one step of a path
		path = "/v1/scopes/" + strings.ReplaceAll(url.PathEscape(o.Scope), ".", "%2E") + path
	}
	return strings.TrimRight(address, "/") + path + url.Values{"tools": {o.Tools}, "also": o.Also}.Encode(), nil
}

// A bearer sends its token. It makes an error of any answer but success, so that
// the server's words are passed on, the session lasts, and no redirect is followed.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); token != "" {
		r.Header.Set("Authorization", "Bearer "+string(token))
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	var refusal struct{ Error string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 4096)).Decode(&refusal) // a proxy's page leaves only the status
	return nil, fmt.Errorf("%s", strings.TrimSuffix(response.Status+": "+refusal.Error, ": "))
}
