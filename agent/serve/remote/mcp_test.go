package remote

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mempolicy/mempolicy/agent/serve"
)

func startMCP(t *testing.T) (url string) {
	server := httptest.NewServer(Handler(open(t, serve.Options{Policy: fifo(100)}), ""))
	t.Cleanup(server.Close)
	return server.URL
}

type mcpClient struct {
	t       *testing.T
	session *mcp.ClientSession
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func connectMCP(t *testing.T, url string) mcpClient { return bearer("").connect(t, url) }

func (token bearer) connect(t *testing.T, url string) mcpClient {
	transport := &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: token}}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
	t.Cleanup(func() { session.Close() })
	return mcpClient{t, session}
}

func (c mcpClient) tools() []*mcp.Tool { return must(c.session.ListTools(c.t.Context(), nil)).Tools }

// expect looks for want in a call's text, which begins with "error: " if it failed.
func (c mcpClient) expect(tool, args, want string) *mcp.CallToolResult {
	c.t.Helper()
	result := must(c.session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}))
	text := result.Content[0].(*mcp.TextContent).Text
	if want, fails := strings.CutPrefix(want, "error: "); fails != result.IsError || !strings.Contains(text, want) {
		c.t.Errorf("%s %s gave %s\nwant %s", tool, args, text, want)
	}
	return result
}

func TestHintsSayWhatCanTakeSomethingAway(t *testing.T) {
	want := map[string][]string{
		"reads":    {"export_scope", "get_entry", "list_entries", "list_scopes", "list_tools", "recall", "search_transcript"},
		"adds":     {"import_scope", "pin", "run_tool", "try_tool", "unpin"},
		"destroys": {"add_tool", "begin_task", "feedback", "finish_task", "forget", "forget_scope", "forget_tool", "observe", "observe_all", "restore_entry", "update_entry"},
	}
	got := map[string][]string{}
	for _, tool := range connectMCP(t, startMCP(t)+"/mcp").tools() {
		kind := "adds"
		if tool.Annotations.ReadOnlyHint {
			kind = "reads"
		} else if *tool.Annotations.DestructiveHint {
			kind = "destroys"
		}
		got[kind] = append(got[kind], tool.Name)
	}
	for kind := range want {
		if !slices.Equal(got[kind], want[kind]) {
			t.Errorf("%s: got %q, want %q", kind, got[kind], want[kind])
		}
	}
}

func TestToolsStillTakeWhatTheirSchemasNoLongerOffer(t *testing.T) {
	c := connectMCP(t, startMCP(t)+"/v1/scopes/ana/mcp")
	c.expect("observe", `{"text": "I keep bees.", "id": 2, "time": 1710495000, "session": 0}`, `"id":"2"`)
	recalled := c.expect("recall", `{"query": "bees"}`, `"context":"[2024-03-15 09:30] I keep bees.\n"`).StructuredContent.(map[string]any)
	c.expect("feedback", `{"recall_id": "`+recalled["recall_id"].(string)+`", "success": true, "stale": true}`, `"ok":true`)
	c.expect("add_tool", `{"name": "seven", `+wasiTool(answersSeven)[1:], `"ok":true`)
	c.expect("run_tool", `{"name": "seven", "input": {"a": 1}}`, `{"output":7}`)
	c.expect("run_tool", `{"name": "seven", "input_json": "{\"a\": 1}"}`, `{"output":7}`)
	c.expect("run_tool", `{"name": "seven", "input_json": "{a: 1}"}`, `error: give JSON in a string`)
}

func TestEachFeatureThroughThePlainSchemas(t *testing.T) {
	c := connectMCP(t, startMCP(t)+"/mcp")
	c.expect("observe_all", `{"messages": [{"text": "Atlas ships in May.", "id": "a", "metadata_json": "{\"n\": 9007199254740993}"},
		{"text": "Borealis ships in June.", "id": "b", "metadata_json": null, "time": ""}]}`, `"id":"b"`)
	c.expect("recall", `{"query": "ships", "filter": {"metadata_json": "{\"n\": 9007199254740993}", "from": null}}`, `Atlas ships in May.\n","entries"`)
	c.expect("recall", `{"query": "ships", "filter": {"metadata_json": "{\"n\": 1}"}}`, `"reason":"filtered"`)
	c.expect("update_entry", `{"id": "b", "text": "Borealis ships in July.", "always": true}`, `"cause":"corrected"`)
	c.expect("restore_entry", `{"id": "b"}`, `"cause":"undone"`)
	c.expect("get_entry", `{"id": "b"}`, `"restored":true`)
	c.expect("search_transcript", `{"limit": 1}`, `"messages":[{"id":"b"`)
	export := c.expect("export_scope", `{}`, `"scope":"default"`).Content[0].(*mcp.TextContent).Text
	c.expect("import_scope", string(must(json.Marshal(object{"scope": "copy", "export_json": export}))), `"messages":2`)
	c.expect("list_scopes", `{}`, `"name":"copy"`)
	c.expect("recall", `{"query": "Atlas", "scope": "new", "scopes": ["copy"]}`, `"metadata":{"n":9007199254740993},"scope":"copy"`)
}

func TestALimitedTokenHoldsForEveryTool(t *testing.T) {
	m := open(t, serve.Options{Policy: fifo(100)})
	for _, scope := range []string{"team", "bo"} {
		must(m.Observe(t.Context(), scope, serve.Message{ID: "m", Text: "I keep bees."}))
	}
	server := httptest.NewServer(HandlerWithTokens(m, map[string]serve.Access{"ana": {Write: []string{"ana"}, Read: []string{"team"}}}))
	t.Cleanup(server.Close)
	needed := map[string]any{"text": "bees", "query": "bees", "id": "m", "recall_id": "1-A", "name": "t", "language": "javascript", "code": "1",
		"messages": []any{object{"text": "bees"}}, "export_json": `{"entries": [], "transcript": [{"text": "bees"}]}`,
		"request": "Count.", "task_id": "m", "success": true,
		"tool": object{"description": "Counts.", "language": "javascript", "code": "1", "tests": []any{object{"input": "a", "output": "1"}}}}
	for _, path := range []string{"team/mcp", "team/mcp?tools=chat", "bo/mcp", "bo/mcp?tools=chat"} {
		c := bearer("ana").connect(t, server.URL+"/v1/scopes/"+path)
		for _, tool := range c.tools() {
			args, schema := object{}, tool.InputSchema.(map[string]any)
			for key := range schema["properties"].(map[string]any) {
				args[key] = needed[key]
			}
			want := "error: " + serve.ErrForbidden.Error()
			if strings.HasPrefix(path, "team") && tool.Annotations.ReadOnlyHint {
				want = ""
			}
			c.expect(tool.Name, string(must(json.Marshal(args))), want)
		}
	}
	forbidden := "error: " + serve.ErrForbidden.Error()
	anyScope := bearer("ana").connect(t, server.URL+"/mcp")
	anyScope.expect("recall", `{"query": "bees", "scope": "ana", "scopes": ["team"]}`, "I keep bees.")
	anyScope.expect("recall", `{"query": "bees", "scope": "ana", "scopes": ["bo"]}`, forbidden)
	anyScope.expect("list_scopes", `{"prefix": "b"}`, `"scopes":[]`)
	bearer("ana").connect(t, server.URL+"/v1/scopes/ana/mcp?also=bo").expect("recall", `{"query": "bees"}`, forbidden)
}
