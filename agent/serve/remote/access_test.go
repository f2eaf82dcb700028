package remote

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/serve"
)

func limitedHandler(t *testing.T) (*serve.Memory, http.Handler) {
	m := open(t, serve.Options{Policy: fifo(100)})
	for _, scope := range []string{"ana", "bo", "team/bees"} {
		must(m.Observe(t.Context(), scope, serve.Message{ID: "x", Text: "Bees belong to " + scope + "."}))
	}
	return m, HandlerWithTokens(m, map[string]serve.Access{
		"ana": {Write: []string{"ana"}, Read: []string{"team/*"}}, "reader": {Read: []string{"*"}}, "none": {},
	})
}

func withToken(token, route, body string) *http.Request {
	r := newRequest(route, body)
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	return r
}

func toolCall(name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, name, arguments)
}

func TestEveryOperationKeepsToATokensLimits(t *testing.T) {
	_, h := limitedHandler(t)
	bodies := map[string]string{
		"observe": `{"text": "a"}`, "observe_all": `{"messages": []}`, "recall": `{"query": "a"}`, "feedback": `{"recall_id": "1"}`,
		"update_entry": `{"always": true}`, "import_scope": `{"entries": [], "transcript": [{"text": "a"}]}`, "add_tool": wasiTool(answersSeven),
		"begin_task": `{"request": "a"}`, "finish_task": `{"success": true}`, "try_tool": `{"tool": ` + describedTool + `}`,
	}
	for _, op := range operations {
		if bodies[op.name] == "" && len(op.input().Required) > strings.Count(op.path, "{") {
			continue // an operation that is tested elsewhere
		}
		route := op.method + " /v1/scopes/bo" + strings.NewReplacer("{id}", "x", "{name}", "t").Replace(op.path)
		expect(t, h, withToken("ana", route, bodies[op.name]), 403, `scope \"bo\"`)
		if op.effect == reading {
			expect(t, h, withToken("reader", route, bodies[op.name]), 200, "")
		} else {
			expect(t, h, withToken("reader", route, bodies[op.name]), 403, "may not change")
		}
	}
}

func TestTokensLimitListsSharedRecallsAndMCP(t *testing.T) {
	m, h := limitedHandler(t)
	for _, c := range []struct {
		token, route, body string
		status             int
		want               string
	}{
		{"ana", "GET /v1/scopes?after=ana", "", 200, `{"scopes":[{"name":"team/bees","messages":1`},
		{"reader", "GET /v1/scopes?prefix=b&limit=1", "", 200, `{"scopes":[{"name":"bo"`},
		{"none", "GET /v1/scopes", "", 200, `[]`},
		{"ana", "POST /v1/scopes/ana/recall", `{"query": "bees", "scopes": ["team/bees"]}`, 200, `belong to team/bees`},
		{"ana", "POST /v1/scopes/ana/recall", `{"query": "bees", "scopes": ["bo"]}`, 403, `may not read`},
		{"ana", "POST /v1/scopes/team%2Fbees/observe", `{"text": "a"}`, 403, `may not change`},
		{"ana", "GET /metrics", "", 403, `every scope`},
		{"reader", "GET /metrics", "", 200, ``},
		{"reader", "PUT /v1/policy", string(must(fifo(5).Encode())), 403, `every scope`},
		{"", "GET /v1/scopes", "", 401, ``},
		{"ana", "POST /mcp", toolCall("recall", `{"scope": "ana", "query": "bees", "scopes": ["team/bees"]}`), 200, `belong to team/bees`},
		{"ana", "POST /mcp", toolCall("recall", `{"scope": "bo", "query": "bees"}`), 200, `may not read`},
		{"ana", "POST /v1/scopes/bo/mcp", toolCall("list_entries", `{}`), 200, `may not read`},
		{"reader", "POST /v1/scopes/bo/mcp", toolCall("forget", `{"id": "x"}`), 200, `may not change`},
		{"reader", "POST /v1/scopes/bo/mcp", toolCall("recall", `{"query": "bees", "scopes": ["ana"]}`), 200, `for one scope`},
	} {
		expect(t, h, withToken(c.token, c.route, c.body), c.status, c.want)
	}
	if held := must(m.Entries(t.Context(), "bo")); len(held) != 1 || m.Policy().Memory != 100 {
		t.Errorf("a refused call has changed something: %v", held)
	}
}
