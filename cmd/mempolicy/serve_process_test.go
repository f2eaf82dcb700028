//go:build unix

package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mempolicy/mempolicy/agent/serve"
)

func TestHangupSwapsThePolicyUnlessItIsBad(t *testing.T) {
	t.Parallel() // it mostly waits for the lock
	path, db := filepath.Join(t.TempDir(), "p.json"), filepath.Join(t.TempDir(), "m.db")
	file := serve.Builtin()
	writeText(t, path, string(orPanic(file.Encode())))
	s := startServer(t, "--db", db, "--policy", path)
	file.Name = "next"
	for _, step := range []struct{ text, logged string }{{string(orPanic(file.Encode())), "name=next"}, {"{", "the old policy stays"}} {
		writeText(t, path, step.text)
		if err := s.cmd.Process.Signal(syscall.SIGHUP); err != nil {
			t.Fatal(err)
		}
		s.await(step.logged)
	}
	if out, err := programCommand(t, "mcp", "--db", db).CombinedOutput(); err == nil || !strings.Contains(string(out), "another mempolicy has this database") {
		t.Errorf("a second process gave %v: %s", err, out)
	}
	s.kill()
	var policy serve.PolicyInfo
	startServer(t, "--db", db, "--memory", "777").call("GET /v1/policy", nil, &policy)
	if policy.Name != "next" || policy.Memory != 777 {
		t.Errorf("after a restart with another budget, the policy is %+v", policy)
	}
}

func TestMCPOnStdioWithTheOfficialClient(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.db")
	callOnce := func(tool string, arguments requestBody) string {
		transport := &mcp.CommandTransport{Command: programCommand(t, "mcp", "--db", path, "--scope", "ana")}
		session := orPanic(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
		result := orPanic(session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments}))
		if err := session.Close(); err != nil {
			t.Errorf("the server did not end cleanly: %v", err)
		}
		return string(orPanic(json.Marshal(result)))
	}
	callOnce("observe", requestBody{"text": "I live in Lisbon.", "time": "2024-03-15"})
	if got := callOnce("recall", requestBody{"query": "Where do I live?"}); !strings.Contains(got, "[2024-03-15 00:00] I live in Lisbon.") {
		t.Errorf("a second process recalled %s", got)
	}
	if got := callOnce("recall", requestBody{"query": "Where do I live?", "scope": "bo"}); !strings.Contains(got, `"isError":true`) {
		t.Errorf("naming another scope gave %s", got)
	}
}
