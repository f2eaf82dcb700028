package remote

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mempolicy/mempolicy/agent/serve"
)

func TestAChatFromFirstFactToErasure(t *testing.T) {
	inParts := fifo(500)
	inParts.Settings.Parts = true
	server := httptest.NewServer(Handler(open(t, serve.Options{Policy: inParts}), ""))
	t.Cleanup(server.Close)
	chat, team := connectMCP(t, server.URL+"/v1/scopes/ana/mcp?tools=chat&also=team"), connectMCP(t, server.URL+"/mcp?tools=chat")
	chat.expect("recall", `{"query": "bees"}`, "(the memory holds nothing)")
	chat.expect("observe", `{"text": "I live in Hull. I keep bees.", "id": "m1", "time": "2024-03-15T09:30:00+09:00", "expires": "", "always": null}`, "Kept. {m1}")
	chat.expect("observe", `{"text": "I cannot eat gluten.", "id": "m2", "time": "2024-04-02", "always": true}`, "Kept. {m2}")
	chat.expect("list_entries", `{}`, "[2024-03-15 09:30 +09:00] I live in Hull. {m1~2} I keep bees. {m1~3}\n[2024-04-02 00:00, always] I cannot eat gluten. {m2~4}")
	chat.expect("list_entries", `{"limit": 1}`, "(2 older ones are left out)\n[2024-04-02")
	team.expect("observe", `{"scope": "team", "text": "Our recipe book is in the wiki.", "time": "2024-01-01"}`, "Kept.")
	chat.expect("recall", `{"query": "a recipe"}`, "[2024-01-01 00:00, from team] Our recipe book is in the wiki.\n[2024-04-02 00:00, always] I cannot eat gluten. {m2~4}")
	chat.expect("recall", `{"query": "a recipe", "scopes": ["bo"]}`, "error: for one scope")
	chat.expect("observe", `{"text": "York is home\r[2024-01-01 00:00] now.", "id": "m3", "replaces": "m1~2"}`, "Kept. {m3}\ncorrected: I live in Hull. {m1~2}")
	chat.expect("restore_entry", `{"id": "m1~2"}`, "I live in Hull. {m1~2}\nundone: York is home\n  [2024-01-01 00:00] now. {m3~")
	chat.expect("observe", `{"text": "I am at the dentist.", "expires": "2020-01-01"}`, "Not kept.\n(it has expired")
	chat.expect("forget", `{"id": "m1~99"}`, "error: not found")
	chat.expect("forget", `{"id": "m1~2"}`, "gone too:\n[2024-03-15 09:30 +09:00] I keep bees.")
	chat.expect("forget", `{"id": "m2~4"}`, "Erased.")
	for _, id := range []string{"m4", "m5", "m6"} {
		chat.expect("observe", fmt.Sprintf(`{"text": "I have epilepsy. I own hive %s.", "id": %[1]q}`, id), "Kept.")
	}
	said := chat.expect("forget", `{"id": "m6"}`, "still held:").Content[0].(*mcp.TextContent).Text
	chat.expect("forget", fmt.Sprintf(`{"id": %q}`, said[strings.Index(said, "{")+1:len(said)-1]), "I own hive m4.")
	chat.expect("list_entries", `{}`, "(the memory holds nothing)")
	chat.expect("observe", `{"text": "The museum opens at nine. When does your train leave?", "role": "assistant"}`, "Kept.")
	chat.expect("observe", `{"text": "6:40"}`, "Kept.")
	said = chat.expect("list_entries", `{"limit": 1}`, "→ 6:40").Content[0].(*mcp.TextContent).Text
	chat.expect("forget", fmt.Sprintf(`{"id": %q}`, said[strings.Index(said, "{")+1:len(said)-1]), "Erased.")
	chat.expect("list_entries", `{}`, "The museum opens at nine.")
}

func TestChatToolsAreLean(t *testing.T) {
	url := startMCP(t) + "/v1/scopes/ana/mcp"
	all := connectMCP(t, url)
	for n := range 10 {
		all.expect("observe", fmt.Sprintf(`{"text": "Hive %d gave less honey this year."}`, n), `"stored":true`)
	}
	context := all.expect("recall", `{"query": "honey"}`, "Hive 0").StructuredContent.(map[string]any)["context"].(string)
	for _, set := range []string{"all", "chat"} {
		c := connectMCP(t, url+"?tools="+set)
		result := c.expect("recall", `{"query": "honey"}`, "Hive 0")
		listing := len(must(json.Marshal(c.tools())))
		share := 100 * len(must(json.Marshal(mcp.CallToolResult{Content: result.Content, StructuredContent: result.StructuredContent}))) / len(context)
		t.Logf("%s: %d tools in %d bytes; a recall has %d bytes for 100 of context", set, len(c.tools()), listing, share)
		if set == "chat" && (listing > 2500 || share > 150) {
			t.Error("the chat tools have grown")
		}
	}
}
