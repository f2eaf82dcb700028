package remote

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/policy"
)

var update = flag.Bool("update", false, "rewrite openapi.json and the manual's page of routes")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fifo(memory int) *policy.File {
	return &policy.File{Format: policy.Format, Name: "fifo", Settings: policy.DefaultSettings(memory, 100), Policy: policy.Spec{Rule: "fifo"}}
}

func open(t testing.TB, o serve.Options) *serve.Memory {
	m := must(serve.Open(filepath.Join(t.TempDir(), "m.db"), o))
	t.Cleanup(func() { m.Close() })
	return m
}

func newRequest(route, body string) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	return httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
}

func expect(t *testing.T, h http.Handler, r *http.Request, status int, want string) []byte {
	t.Helper()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	if w.Code != status || !strings.Contains(w.Body.String(), want) {
		t.Errorf("%s %.80s gave %d %.300s; want %d and %s", r.Method, r.URL, w.Code, w.Body, status, want)
	}
	return w.Body.Bytes()
}

// answersSeven is a WASI module that writes "7".
const answersSeven = "\x00asm\x01\x00\x00\x00" +
	"\x01\x0c\x02\x60\x04\x7f\x7f\x7f\x7f\x01\x7f\x60\x00\x00" + // types
	"\x02\x23\x01\x16wasi_snapshot_preview1\x08fd_write\x00\x00" +
	"\x03\x02\x01\x01\x05\x03\x01\x00\x01" + // a function and a page of memory
	"\x07\x13\x02\x06memory\x02\x00\x06_start\x00\x01" +
	"\x0a\x0f\x01\x0d\x00\x41\x01\x41\x00\x41\x01\x41\x10\x10\x00\x1a\x0b" + // fd_write(1, 0, 1, 16)
	"\x0b\x0f\x01\x00\x41\x00\x0b\x09\x08\x00\x00\x00\x01\x00\x00\x007" // one byte, at 8

func wasiTool(code string) string {
	return fmt.Sprintf(`{"language": "wasi", "code": %q}`, base64.StdEncoding.EncodeToString([]byte(code)))
}

func TestEveryOperationAnswersAsDescribed(t *testing.T) {
	h := Handler(open(t, serve.Options{Policy: fifo(100)}), "")
	var described struct {
		Paths map[string]map[string]struct {
			Responses map[string]struct {
				Content map[string]struct{ Schema *jsonschema.Schema }
			}
		}
	}
	if err := json.Unmarshal(expect(t, h, newRequest("GET /openapi.json", ""), 200, "3.1.0"), &described); err != nil {
		t.Fatal(err)
	}
	var recallID string
	tried, patterns := map[string]bool{}, http.NewServeMux()
	for pattern, handler := range routes(open(t, serve.Options{})) {
		patterns.Handle(pattern, handler)
	}
	for _, c := range []struct{ route, body, want string }{
		{"POST /observe", "\ufeff" + `{"text": "I keep bees.", "id": "D1/1", "time": "2024-03-15 10:30:00+01:00", "role": null}`, `"stored":true`},
		{"POST /observe", `{"text": "Bees sting.", "id": 2, "time": 1710495000, "session": 0}`, `"id":"2"`},
		{"POST /recall", `{"query": "bees", "max_tokens": 99}`, `"[2024-03-15 10:30 +01:00] I keep bees.\n[2024-03-15 09:30] Bees sting.\n"`},
		{"POST /feedback", `{"recall_id": "RECALL", "success": true, "used": ["D1/1"], "stale": [2]}`, `true`},
		{"PUT /entries/D1%2F1/pin", "", `"pinned":true`},
		{"DELETE /entries/D1%2F1/pin", "", `"tokens":4,"uses":1,"part":"D1/1~`},
		{"GET /entries", "", `"tokens":4,"budget":100`},
		{"GET /transcript?query=sting&limit=1", "", `Bees sting.`},
		{"POST /entries/2/restore", "", `"cause":"stale"`},
		{"PATCH /entries/2", `{"text": "Wasps sting.", "always": true, "metadata": {"n": 1}, "expires": "never"}`, `"always":true,"metadata":{"n":1}`},
		{"GET /entries/2", "", `"text":"Bees sting.","cause":"corrected"`},
		{"DELETE /entries/2", "", `true`},
		{"GET /transcript?query=sting", "", `[]`},
		{"PUT /tools/seven", wasiTool(answersSeven), `true`},
		{"POST /tools/seven/run", `{"input": {"a": 1}}`, `{"output":7}`},
		{"GET /tools", "", `[{"name":"seven","language":"wasi"}]`},
		{"GET /export", "", `"code":"AGFzbQ`},
		{"DELETE /tools/seven", "", `true`},
		{"POST /tasks", `{"id": 7, "examples": [{"input": 3, "output": 7}, {"input": ["4"], "output": "7"}]}`, `{"task_id":"7","action":"create","lessons":[]}`},
		{"POST /tasks/7/trial", `{"tool": ` + describedTool + `, "input": "5"}`, `"passed":false`},
		{"POST /tasks/7/outcome", `{"success": true, "lesson": "Count.", "tool": ` + describedTool + `}`, `"text":"Count."`},
		{"GET /export", "", `"sort":"tool-lesson"`},
		{"DELETE ", "", `true`},
		{"GET /export", "", `"entries":[],"transcript":[],"recalls":[],"tools":[]`},
		{"POST /import", `{"transcript": [{"id": "a", "text": "Hi.", "time": "2 May 2024"}], "entries": [{"id": "a", "text": "Hi.", "time": 20240502}]}`, `"messages":1`},
		{"GET /transcript", "", `"time":"2024-05-02T00:00:00Z"`},
		{"POST /messages", `{"messages": [{"text": "Yo.", "time": 20240901, "metadata": {"k": "v"}}, {"text": "Ho.", "replaces": "a"}]}`, `"removed":[{"id":"a"`},
		{"GET /transcript?limit=2", "", `[{"id":"auto-2","text":"Yo.","role":"user","time":"2024-09-01T00:00:00Z"`},
		{"POST /recall", `{"query": "yo ho", "scopes": ["team"], "filter": {"metadata": {"k": "v"}, "until": "2025-01-01"}}`, `"[2024-09-01 00:00] Yo.\n"`},
	} {
		r := newRequest(strings.Replace(c.route, " ", " /v1/scopes/ana%40example.org", 1), strings.Replace(c.body, "RECALL", recallID, 1))
		var answer map[string]any
		if err := json.Unmarshal(expect(t, h, r, 200, c.want), &answer); err != nil {
			t.Fatal(err)
		}
		if id, ok := answer["recall_id"].(string); ok {
			recallID = id
		}
		_, pattern := patterns.Handler(r)
		method, path, _ := strings.Cut(pattern, " ")
		schema := described.Paths[path][strings.ToLower(method)].Responses["200"].Content["application/json"].Schema
		if err := must(schema.Resolve(nil)).Validate(answer); err != nil {
			t.Errorf("%s: %v", c.route, err)
		}
		tried[pattern] = true
	}
	if len(tried) != len(operations) {
		t.Errorf("%d of %d operations were tried", len(tried), len(operations))
	}
	metrics := string(expect(t, h, newRequest("GET /metrics", ""), 200, `mempolicy_actions_total{action="write",decision="draft"} 4`))
	for _, want := range []string{`budget_use_ratio_count 3`, `call_seconds_count{call="recall"} 2`, `{use="recalled"} 10`, `feedback_total{outcome="stale"} 1`} {
		if !strings.Contains(metrics, want) || strings.Contains(metrics, "example.org") {
			t.Errorf("the metrics lack %s, or name the scope", want)
		}
	}
}

func TestOpenAPIListsTheRoutesAndIsCommitted(t *testing.T) {
	var described []string
	for path, methods := range describeAPI()["paths"].(map[string]object) {
		for method := range methods {
			described = append(described, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(described)
	if served := slices.Sorted(maps.Keys(routes(open(t, serve.Options{})))); !slices.Equal(described, served) {
		t.Errorf("described %q\nserved %q", described, served)
	}
	wantFile(t, "openapi.json", string(must(json.MarshalIndent(describeAPI(), "", " ")))+"\n")
}

func TestBadRequestsSayWhyAndChangeNothing(t *testing.T) {
	h := Handler(open(t, serve.Options{Policy: fifo(100)}), "")
	const observe, recall = "POST /v1/scopes/a/observe", "POST /v1/scopes/a/recall"
	for _, c := range []struct {
		route, body string
		status      int
		want        string
	}{
		{observe, ``, 400, `is missing`},
		{observe, `{"text": " "}`, 400, `blank`},
		{observe, `{"text": 5}`, 400, `text is 5; give`},
		{observe, `{"txet": "a"}`, 400, `\"text\"`},
		{observe, `{"text": "a"} x`, 400, `not JSON at byte 15`},
		{observe, `["a"]`, 400, `one object`},
		{observe, "{\"text\": \"caf\xe9\"}", 400, `UTF-8`},
		{observe, `{"text": "a", "role": "usr"}`, 400, `\"user\"`},
		{observe, `{"text": "a", "time": "01/02/2024"}`, 400, `like 2024-03-15`},
		{observe, `{"text": "a", "time": 1710495000000}`, 400, `Unix seconds`},
		{observe, strings.Repeat(" ", mostBodyBytes+1), 413, `1048576 bytes`},
		{"POST /v1/scopes/a%00b/observe", `{"text": "a"}`, 400, `control`},
		{observe, `{"text": "a", "time": 20241301}`, 400, `like 2024-03-15`},
		{observe, `{"text": "a", "metadata": [1]}`, 400, `give an object`},
		{observe, `{"text": "a", "metadata": {"k": "` + strings.Repeat("x", 4096) + `"}}`, 400, `limit is 4096`},
		{observe, `{"text": "a", "expires": "soon"}`, 400, `like 2024-03-15`},
		{observe, `{"text": "a", "expires": 3600}`, 400, `duration`},
		{observe, `{"text": "a", "replaces": "x"}`, 404, `no entry`},
		{"POST /v1/scopes/a/messages", `{"messages": [{"text": "a"}, {"content": "b"}]}`, 400, `message 2`},
		{"POST /v1/scopes/a/messages", `{"messages": [{"text": "a"}, {"text": "b", "replaces": "x"}]}`, 404, `message 2`},
		{"POST /v1/scopes/a/messages", `{"messages": [` + strings.Repeat(`{},`, 1000) + `{}]}`, 400, `limit is 1000`},
		{"POST /v1/scopes/a/import", `{"transcript": [{"id": "a", "text": "a"}], "entries": [{"id": "b", "text": "b"}]}`, 400, `transcript lacks`},
		{"POST /v1/scopes/a/import", `{"transcript": [{"text": "a"}, {"text": "b", "time": "soon"}], "entries": []}`, 400, `transcript, item 2: time \"soon\" is not a date`},
		{"PATCH /v1/scopes/a/entries/x", `{}`, 400, `nothing to change`},
		{recall, `{"query": "a", "filter": {"project": "x"}}`, 400, `a whole filter is like`},
		{recall, `{"query": "a", "filter": {"from": "2024-01-02", "until": "2024-01-02"}}`, 400, `not after`},
		{recall, `{"query": "a", "max_tokens": 0}`, 400, `1 or more`},
		{recall, `{"query": "a", "max_tokens": -1}`, 400, `1 or more`},
		{"POST /v1/scopes/a/feedback", `{"recall_id": "1-A"}`, 404, `no recall`},
		{"POST /v1/scopes/a/feedback", `{"recall_id": "1-A", "success": 2}`, 400, `0 to 1`},
		{"DELETE /v1/scopes/a/entries/x", ``, 404, `no entry`},
		{"DELETE /v1/scopes/a?id=x", ``, 400, `in the URL`},
		{"PUT /v1/scopes/a/tools/t", wasiTool("text"), 400, `not a WebAssembly`},
		{"POST /v1/scopes/a/tools/t/run", ``, 404, `no tool`},
		{"PUT /v1/scopes/b/tools/t", wasiTool(answersSeven[:30]), 200, ``},
		{"POST /v1/scopes/b/tools/t/run", ``, 422, `malformed`},
		{"GET /v1/scopes/a/observe", ``, 405, `takes POST`},
		{"POST /v1/observe", ``, 404, `openapi.json`},
		{"PUT /v1/policy", `{"format": 99}`, 400, `upgrade`},
		{"PUT /v1/policy", string(must(fifo(50).Encode())[:90]), 400, `not a valid policy`},
		{"GET /v1/policy", ``, 200, `"memory":100`},
		{"GET /v1/scopes/a/export", ``, 200, `"entries":[],"transcript":[],"recalls":[],"tools":[]`},
		{"PUT /v1/policy", string(must(fifo(50).Encode())), 200, `"memory":50`},
	} {
		expect(t, h, newRequest(c.route, c.body), c.status, c.want)
	}
	unsized := newRequest(observe, "")
	unsized.Body, unsized.ContentLength = io.NopCloser(strings.NewReader(strings.Repeat(" ", 2*mostBodyBytes))), -1
	expect(t, h, unsized, 413, "")
}

func TestGuard(t *testing.T) {
	m := open(t, serve.Options{})
	for _, c := range []struct {
		token, path, host, header, value string
		status                           int
	}{
		{"", "/v1/policy", "[::1]:7437", "Sec-Fetch-Site", "none", 200},
		{"", "/v1/policy", "localhost", "Origin", "http://localhost:3000", 403},
		{"", "/v1/policy", "localhost", "Sec-Fetch-Site", "cross-site", 403},
		{"", "/v1/policy", "localhost.example:7437", "Accept", "*/*", 403},
		{"s3", "/v1/policy", "memory.example", "Authorization", "bearer s3", 200},
		{"s3", "/v1/policy", "localhost", "Authorization", "Bearer s", 401},
		{"s3", "/metrics", "localhost", "Accept", "*/*", 401},
		{"s3", "/healthz", "memory.example", "Accept", "*/*", 200},
	} {
		r := newRequest("GET "+c.path, "") // handled in memory, with no socket
		r.Host = c.host
		r.Header.Set(c.header, c.value)
		expect(t, Handler(m, c.token), r, c.status, "")
	}
}

func TestMCPOverHTTPWithTheOfficialClient(t *testing.T) {
	server := httptest.NewServer(Handler(open(t, serve.Options{Policy: fifo(100)}), ""))
	defer server.Close()
	connect := func(path string) *mcp.ClientSession {
		client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
		return must(client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL + path}, nil))
	}
	anyScope, ana := connect("/mcp"), connect("/v1/scopes/ana/mcp")
	defer anyScope.Close()
	defer ana.Close()
	if tools := must(ana.ListTools(t.Context(), nil)).Tools; len(tools) != len(operations) {
		t.Errorf("there are %d tools", len(tools))
	}
	for _, c := range []struct {
		session          *mcp.ClientSession
		tool, args, want string
		fails            bool
	}{
		{anyScope, "observe", `{"scope": "ana", "text": "I keep bees."}`, `"stored":true`, false},
		{anyScope, "recall", `{"query": "bees"}`, `"entries":[]`, false},
		{ana, "recall", `{"query": "bees"}`, `I keep bees.`, false},
		{ana, "recall", `{"query": "bees", "scope": "default"}`, `"scope"`, true},
		{ana, "forget", `{"id": "auto-1"}`, `true`, false},
		{ana, "list_entries", `{}`, `"entries":[]`, false},
	} {
		result := must(c.session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.args)}))
		if text := result.Content[0].(*mcp.TextContent).Text; result.IsError != c.fails || !strings.Contains(text, c.want) {
			t.Errorf("%s %s gave %s", c.tool, c.args, text)
		}
	}
}
