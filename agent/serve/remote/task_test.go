package remote

import (
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/serve"
)

// describedTool answers a number, where a task's module must answer a string.
var describedTool = strings.Replace(wasiTool(answersSeven), "{", `{"description": "Gives seven.", `, 1)

func TestBadTaskRequestsNameTheCause(t *testing.T) {
	h := Handler(open(t, serve.Options{}), "")
	for _, c := range []struct {
		path, body string
		status     int
		want       string
	}{
		{"", `{"id": "a/b", "request": "Count."}`, 200, `"create"`},
		{"", `{"id": "a/b", "request": "Sum."}`, 409, "already names"},
		{"", `{}`, 400, "no request and no examples"},
		{"", `{"examples": [{"input": "a"}]}`, 400, `\"output\" is missing`},
		{"", `{"examples": [{"inputs": "a", "output": "b"}]}`, 400, `\"input\"`},
		{"", `{"examples": [{"input": ["a", null], "output": "b"}]}`, 400, "a list of strings"},
		{"", `{"examples": [null]}`, 400, "is missing"},
		{"", `{"examples": [["a", "b"]]}`, 400, "a list of objects"},
		{"/a%2Fb/outcome", `{}`, 400, `\"success\" is missing`},
		{"/a%2Fb/outcome", `{"success": true, "tool": {"language": "javascript", "code": "x"}}`, 400, `\"description\" is missing`},
		{"/a%2Fb/trial", `{"tool": {"description": "d", "language": "wasi", "code": "!"}}`, 400, "base64"},
		{"/other/outcome", `{"success": true}`, 404, "has no task"},
		{"/a%2Fb/outcome", `{"success": false}`, 200, `{"lessons":[]}`},
		{"/a%2Fb/trial", `{"tool": ` + describedTool + `}`, 409, "has had its outcome"},
	} {
		expect(t, h, newRequest("POST /v1/scopes/ana/tasks"+c.path, c.body), c.status, c.want)
	}
}
