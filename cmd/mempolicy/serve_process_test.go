//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mempolicy/mempolicy/agent/serve"
)

// A loadClient fills one scope, and remembers what was acknowledged.
type loadClient struct {
	scope          string
	observed       int
	recalls, rated []string
}

func (c *loadClient) message(n int) serve.Message {
	return serve.Message{ID: fmt.Sprint(n), Time: time.Unix(1_700_000_000+400*int64(n), 0),
		Text: fmt.Sprintf("I met Person%d at place%d, and gave them %d apples. It was a wet day.", n*n%17, n%11, n)}
}

// work goes on until the server dies. The message under way is then sent again.
func (c *loadClient) work(s *serverProcess, rounds chan<- struct{}) {
	route := "POST /v1/scopes/" + c.scope
	for {
		m := c.message(c.observed)
		if s.try(route+"/observe", requestBody{"id": m.ID, "text": m.Text, "time": m.Time}, nil) != nil {
			return
		}
		c.observed++
		var r serve.Recollection
		if s.try(route+"/recall", requestBody{"query": m.Text}, &r) != nil {
			return
		}
		c.recalls = append(c.recalls, r.ID)
		if s.try(route+"/feedback", requestBody{"recall_id": r.ID, "success": true, "used": []string{}}, nil) != nil {
			return
		}
		c.rated = append(c.rated, r.ID)
		rounds <- struct{}{}
	}
}

func (c *loadClient) check(t *testing.T, m *serve.Memory) {
	x := orPanic(m.Export(t.Context(), c.scope))
	if n := len(x.Transcript); n < c.observed || n > c.observed+1 {
		t.Fatalf("scope %s has %d messages, and %d were acknowledged", c.scope, n, c.observed)
	}
	var messages []serve.Message
	for n := range x.Transcript {
		messages = append(messages, c.message(n))
	}
	orPanic(m.ObserveAll(t.Context(), "unbroken "+c.scope, messages))
	if unbroken := orPanic(m.Entries(t.Context(), "unbroken "+c.scope)); !slices.Equal(x.Entries, unbroken) {
		t.Errorf("scope %s holds %v, but with no kill it would hold %v", c.scope, x.Entries, unbroken)
	}
	for _, id := range c.recalls {
		i := slices.IndexFunc(x.Recalls, func(r serve.LoggedRecall) bool { return r.ID == id })
		if i < 0 || slices.Contains(c.rated, id) && x.Recalls[i].Success == nil {
			t.Errorf("scope %s has lost recall %s or its feedback", c.scope, id)
		}
	}
}

func TestKillsLoseNothingAcknowledged(t *testing.T) {
	kills := 3
	if os.Getenv("MEMPOLICY_SLOW") != "" {
		kills = 100
	}
	path, rng := filepath.Join(t.TempDir(), "m.db"), rand.New(rand.NewPCG(1, 0))
	clients := make([]loadClient, 16)
	file := filepath.Join(t.TempDir(), "p.json")
	writeText(t, file, string(orPanic(builtinWith(120, 60, true).Encode())))
	for range kills {
		s := startServer(t, "--db", path, "--policy", file)
		s.call("POST /v1/scopes/warm-up/observe", requestBody{"text": "Load the tokeniser."}, nil)
		var working sync.WaitGroup
		rounds := make(chan struct{})
		for i := range clients {
			clients[i].scope = fmt.Sprint(i)
			working.Go(func() { clients[i].work(s, rounds) })
		}
		go func() {
			working.Wait()
			close(rounds)
		}()
		// Counting rounds, and not time, gives a slow machine the same load.
		left := 16 + rng.IntN(96)
		for range rounds {
			if left--; left == 0 {
				s.kill()
			}
		}
	}
	m := orPanic(serve.Open(path, serve.Options{}))
	defer m.Close()
	acknowledged := 0
	for _, c := range clients {
		c.check(t, m)
		acknowledged += c.observed + len(c.recalls) + len(c.rated)
	}
	if t.Logf("%d requests were acknowledged over %d kills", acknowledged, kills); acknowledged == 0 {
		t.Error("there was no load")
	}
}

func TestHangupSwapsThePolicyUnlessItIsBad(t *testing.T) {
	t.Chdir(t.TempDir())
	file := serve.Builtin()
	writeText(t, "p.json", string(orPanic(file.Encode())))
	s := startServer(t, "--policy", "p.json")
	file.Name = "next"
	for _, step := range []struct{ text, logged string }{{string(orPanic(file.Encode())), "name=next"}, {"{", "the old policy stays"}} {
		writeText(t, "p.json", step.text)
		if err := s.cmd.Process.Signal(syscall.SIGHUP); err != nil {
			t.Fatal(err)
		}
		s.await(step.logged)
	}
	if out, err := programCommand(t, "mcp").CombinedOutput(); err == nil || !strings.Contains(string(out), "another mempolicy has this database") {
		t.Errorf("a second process gave %v: %s", err, out)
	}
	s.kill()
	var policy serve.PolicyInfo
	startServer(t, "--memory", "777").call("GET /v1/policy", nil, &policy)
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
