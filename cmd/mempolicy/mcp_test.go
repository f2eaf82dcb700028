//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/agent/serve/remote"
)

// An mcpHost has started mempolicy mcp.
type mcpHost struct {
	t       *testing.T
	process *exec.Cmd
	session *mcp.ClientSession
}

func startHost(t *testing.T, flags ...string) mcpHost {
	process := programCommand(t, append([]string{"mcp"}, flags...)...)
	session := orPanic(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: process}, nil))
	t.Cleanup(func() { session.Close() })
	return mcpHost{t, process, session}
}

func (h mcpHost) expect(tool string, arguments requestBody, want string) string {
	h.t.Helper()
	result := orPanic(h.session.CallTool(h.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments}))
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		text = "error: " + text
	}
	if !strings.Contains(text, want) {
		h.t.Errorf("%s %v gave %s; want %s", tool, arguments, text, want)
	}
	return text
}

func TestHostsShareADatabaseAndOutliveEachOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.db")
	hosts := make([]mcpHost, 3)
	var all sync.WaitGroup
	for i := range hosts {
		all.Go(func() {
			hosts[i] = startHost(t, "--db", path, "--scope", "ana", "--policy", "fifo")
			for n := range 10 {
				hosts[i].expect("observe", requestBody{"text": fmt.Sprintf("Host %d has note %d.", i, n)}, `"stored":true`)
			}
		})
	}
	all.Wait()
	hosts[0].expect("observe", requestBody{"text": "I keep bees."}, `"stored":true`)
	if err := hosts[0].process.Process.Kill(); err != nil { // while it is its turn
		t.Fatal(err)
	}
	for _, h := range hosts[1:] {
		if notes := strings.Count(h.expect("list_entries", nil, "I keep bees."), "has note"); notes != 30 {
			t.Errorf("%d of 30 notes are held", notes)
		}
	}
}

func TestABadLineIsAnsweredAndMCPGoesOn(t *testing.T) {
	ping := func(id int) string { return fmt.Sprintf(`{"jsonrpc": "2.0", "id": %d, "method": "ping"}`, id) }
	var input string
	var want []string
	for _, c := range []struct{ line, answer string }{
		{"\ufeff" + `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}`, "1 0"},
		{`{"jsonrpc": "2.0", "id": 2, "meth`, "<nil> -32700"},
		{"caf\xe9", "<nil> -32700"},
		{ping(3) + ping(4), "<nil> -32700"},
		{`{"id": 5, "method": "ping"}`, "5 -32600"},
		{`{"jsonrpc": "2.0", "id": {}, "method": "ping"}`, "<nil> -32600"},
		{`7`, "<nil> -32600"},
		{`[]`, "<nil> -32600"},
		{strings.Repeat("x", mostLineBytes+1), "<nil> -32600"},
		{"\n  " + ping(6) + " \r", "6 0"},
		{`{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "observe", "arguments": {"text": "I keep bees."}}}`, "7 0"},
	} {
		input, want = input+"\n"+c.line, append(want, c.answer)
	}
	stdout, _, err := executeWithStdin(newRootCommand(), input, "mcp", "--db", filepath.Join(t.TempDir(), "m.db"))
	var got []string
	for line := range strings.Lines(stdout) {
		var answer struct {
			ID    any
			Error struct{ Code int }
		}
		if err := json.Unmarshal([]byte(line), &answer); err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(answer.ID, " ", answer.Error.Code))
	}
	slices.Sort(got)
	if slices.Sort(want); err != nil || !slices.Equal(got, want) || !strings.Contains(stdout, `"stored":true`) {
		t.Errorf("got %v and %q, want %q, in:\n%s", err, got, want, stdout)
	}
}

func TestMCPPassesCallsOnToARunningServer(t *testing.T) {
	t.Chdir(t.TempDir())
	m := orPanic(serve.Open("m.db", serve.Options{}))
	defer m.Close()
	var down atomic.Bool
	handler := remote.Handler(m, "sesame")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	writeText(t, "token", "sesame\n")
	const scope = "../a b?"
	host := startHost(t, "--url", server.URL+"/", "--token-file", "token", "--scope", scope)
	down.Store(true)
	host.expect("observe", requestBody{"text": "I keep bees."}, "error: ")
	down.Store(false)
	host.expect("observe", requestBody{"text": "I keep bees."}, `"stored":true`)
	host.expect("observe", requestBody{"text": " "}, "error: invalid request: text is blank")
	if entries := orPanic(m.Entries(t.Context(), scope)); len(entries) != 1 {
		t.Errorf("the server holds %v", entries)
	}
	t.Setenv(tokenVariable, "")
	for flags, want := range map[string]string{
		"--url URL":                "token is missing or wrong",
		"--url URL --memory 5":     "--memory has no effect",
		"--url URL/mcp":            "address alone",
		"--token-file token":       "is for the server at --url",
		"--db other.db --tools ch": `"chat"`,

		"--url URL --token-file token --tools ch": `"chat"`,
	} {
		args := strings.Fields("mcp " + strings.Replace(flags, "URL", server.URL, 1))
		if _, _, err := executeWithStdin(newRootCommand(), "", args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v; want %s", flags, err, want)
		}
	}
}
