package stream

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// checkChats compares a log with a line for each message: its user, session, day, role and text.
func checkChats(t *testing.T, spec Spec, want ...string) *Data {
	t.Helper()
	spec.Kind = "chats"
	data := loadFixture(t, spec)
	var got []string
	for _, episode := range data.Episodes {
		for _, e := range episode.Events {
			got = append(got, strings.Replace(fmt.Sprintf("%s s%d %s %s: %s", episode.ID, e.Session, e.Time.Format("2006-01-02"), e.Role, e.Text), "0001-01-01 ", "", 1))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n%s\nwant:\n%s", spec.Path, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return data
}

func logOf(t *testing.T, lines ...string) Spec {
	return Spec{Kind: "chats", Path: writeFixture(t, "log.jsonl", strings.Join(lines, "\n"))}
}

func TestAToolsOutputIsNotTheUsers(t *testing.T) {
	for _, line := range []string{
		`{"messages": [{"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "tide: low"}]}, {"type": "text", "text": "Thanks."}]}]}`,
		`{"contents": [{"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"tide": "low"}}}, {"text": "Thanks."}]}]}`,
		`{"messages": [{"role": "user", "content": [{"toolResult": {"content": [{"text": "tide: low"}]}}, {"text": "Thanks."}]}]}`,
		`{"input": [{"type": "function_call", "name": "f"}, {"type": "function_call_output", "output": "tide: low"}, {"role": "user", "content": "Thanks."}]}`,
		`{"conversations": [{"from": "observation", "value": "tide: low"}, {"from": "human", "value": "Thanks."}]}`,
	} {
		checkChats(t, logOf(t, line), "log s0 tool: tide: low", "log s0 user: Thanks.")
	}
	asStream := jsonlSpec(t, `{"messages": [{"role": "user", "content": [{"type": "tool_result", "content": "tide: low"}]}]}`)
	checkEvents(t, loadFixture(t, asStream).Episodes[0], "0 tool s0 - tide: low")
}

func TestChatKeysInAnySpelling(t *testing.T) {
	spec := logOf(t, `{"userId": "ida", "Role": "user", "content": "Later.", "createdAt": "2030-05-02T00:30:00+09:00", "threadId": 2}`,
		`{"User ID": "ida", "role": "user", "content": "First.", "created-at": 20300101, "thread_id": 1}`)
	checkChats(t, spec, "ida s0 2030-01-01 user: First.", "ida s1 2030-05-02 user: Later.")
	for _, field := range []string{"time", "session"} {
		spec.Options = settings{field: "craeted"}
		checkRefused(t, spec, `no record has the key "craeted"`, "createdAt")
	}
}

func TestEachMessageOfAGroupGoesToItsUser(t *testing.T) {
	const messages = `"messages": [{"id": 1, "role": "system", "content": "Be kind."}, {"id": 2, "user_id": "ida", "role": "user", "content": "I row."}, ` +
		`{"id": 3, "user_id": "oz", "role": "user", "content": "I ski."}, {"id": 4, "user_id": "bot", "role": "assistant", "content": "Brr."}]}`
	for _, start := range []string{`{`, `{"user_id": "ida", `} {
		checkChats(t, logOf(t, start+messages), "ida s0 system: Be kind.", "ida s0 user: I row.", "oz s0 user: I ski.", "oz s0 assistant: Brr.")
	}
	checkRefused(t, logOf(t, `{"user": "ida", `+messages), `message 3: its user_id is "oz", and its conversation's user is "ida"`)
	byID := logOf(t, `{"id": "c", `+messages)
	byID.Options = settings{"user": "id", "session": "id"}
	checkChats(t, byID, "c s0 system: Be kind.", "c s0 user: I row.", "c s0 user: I ski.", "c s0 assistant: Brr.")
}

// request writes a record of ida's from words such as "u:Hi", where r is the logged reply.
func request(day int, turns string) string {
	var messages []string
	var reply string
	for turn := range strings.FieldsSeq(turns) {
		role := map[byte]string{'s': "system", 'u': "user", 'a': "assistant", 'r': "assistant"}[turn[0]]
		if message := fmt.Sprintf(`{"role": %q, "content": %q}`, role, turn[2:]); turn[0] == 'r' {
			reply = `, "response": {"choices": [{"message": ` + message + `}]}`
		} else {
			messages = append(messages, message)
		}
	}
	return fmt.Sprintf(`{"user": "ida", "time": "2030-01-%02d", "request": {"messages": [%s]}%s}`, day, strings.Join(messages, ", "), reply)
}

func TestALogOfRequestsGivesEachMessageOnce(t *testing.T) {
	for name, c := range map[string]struct {
		requests []string
		want     string // each message's session and text
	}{
		"interleaved and retried": {[]string{request(1, "u:A r:B"), request(1, "u:X"), request(1, "u:A a:B u:C"), request(1, "u:A a:B u:C r:D")}, "0A 0B 1X 2C 2D"},
		"an edited message":       {[]string{request(1, "u:A a:B u:C"), request(1, "u:A a:B u:E")}, "0A 0B 0C 1E"},
		"a sliding window":        {[]string{request(1, "u:A a:B u:C r:D"), request(1, "u:C a:D u:E r:F"), request(1, "u:E a:F u:G")}, "0A 0B 0C 0D 0E 0F 0G"},
		"a changing prompt":       {[]string{request(1, "s:Mon u:A"), request(2, "s:Tue u:A a:B u:C")}, "0Mon 0A 0B 0C"},
		"a word that recurs":      {[]string{request(1, "u:more a:ok"), request(1, "u:more a:ok u:more a:ok")}, "0more 0ok 0more 0ok"},
		"said again days later":   {[]string{request(1, "u:A r:B"), request(2, "u:X"), request(3, "u:A r:B")}, "0A 0B 1X 2A 2B"},
		"the same opening":        {[]string{request(1, "u:Hi a:B u:C"), request(1, "u:Hi a:Y u:Z")}, "0Hi 0B 0C 1Hi 1Y 1Z"},
	} {
		var got []string
		for _, e := range loadFixture(t, logOf(t, c.requests...)).Episodes[0].Events {
			got = append(got, fmt.Sprint(e.Session, e.Text))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

const chatGPTFixture = `[{"create_time": 1893456000.5, "current_node": "e", "mapping": {
 "top": {"message": null, "parent": null},
 "s": {"parent": "top", "message": {"author": {"role": "system"}, "content": {"parts": ["Hidden."]}, "metadata": {"is_visually_hidden_from_conversation": true}}},
 "e": {"parent": "d", "message": {"id": "e", "author": {"role": "assistant"}, "create_time": null, "content": {"content_type": "text", "parts": ["A wren."]}}},
 "a": {"parent": "s", "message": {"id": "a", "author": {"role": "user"}, "create_time": 1893542400, "content": {"content_type": "multimodal_text", "parts": [{"content_type": "image_asset_pointer"}, "What bird?"]}}},
 "b": {"parent": "a", "message": {"id": "b", "author": {"role": "assistant"}, "create_time": 1893542401, "content": {"content_type": "text", "parts": ["A crow."]}}},
 "d": {"parent": "a", "message": {"id": "d", "author": {"role": "assistant"}, "content": {"content_type": "reasoning_recap", "content": "Thought a while"}}}}}]`

func TestAccountExports(t *testing.T) {
	const asked = "conversations s0 2030-01-02 user: What bird?"
	folder := writeFixtures(t, map[string]string{"conversations.json": chatGPTFixture, "user.json": `{"id": "u"}`})
	data := checkChats(t, Spec{Path: folder}, asked, "conversations s0 2030-01-02 assistant: A wren.")
	checkNotes(t, data, "abandoned branch: 1")
	if id := data.Episodes[0].Events[1].ID; id != "e" {
		t.Errorf("the reply's id is %q, want its own", id)
	}
	noLeaf := strings.NewReplacer(`"current_node": "e"`, `"current_node": null`, `"message": null, "parent": null`, `"parent": "b"`).Replace(chatGPTFixture)
	checkChats(t, Spec{Path: writeFixture(t, "conversations.json", noLeaf)}, asked, "conversations s0 2030-01-02 assistant: A crow.")

	checkChats(t, Spec{Path: writeFixture(t, "conversations.json", `[{"account": {"uuid": "ida"}, "chat_messages": []},
	 {"account": {"uuid": "ida"}, "chat_messages": [{"sender": "human", "text": "Tide?", "content": [], "created_at": "2030-01-02T08:00:00.000001Z"},
	  {"sender": "assistant", "text": "Hm. Low.", "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use", "name": "f", "input": {}},
	   {"type": "tool_result", "content": [{"type": "text", "text": "0.2 m"}]}, {"type": "text", "text": "Low."}]}]}]`)},
		"ida s0 2030-01-02 user: Tide?", "ida s0 2030-01-02 tool: 0.2 m", "ida s0 2030-01-02 assistant: Low.")
	checkRefused(t, Spec{Kind: "chats", Path: writeFixture(t, "export.zip", "PK")}, "unpack it")
}

func TestTablesAsSpreadsheetsSaveThem(t *testing.T) {
	const table = "User ID,Role,Text,Sent at\nida,user,\"Köln, \"\"home\"\"\nat last\",2030-01-02\nida,Assistant,Good.,2030-01-02\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.NewReplacer(", ", ", ", ",", "\t").Replace(table))
	if err != nil {
		t.Fatal(err)
	}
	spec := func(content string) Spec { return Spec{Kind: "chats", Path: writeFixture(t, "log.csv", content)} }
	dayFirst := spec(strings.ReplaceAll(table, "2030-01-02", "02/01/2030"))
	checkRefused(t, dayFirst, "log.csv:2: ", "day-first")
	dayFirst.Options = settings{"dates": "day-first"}
	for _, s := range []Spec{
		spec(table), spec(utf16), dayFirst,
		spec("\ufeffsep=;\r\n" + strings.NewReplacer(", ", ", ", ",", ";", "\n", "\r\n").Replace(table)),
		spec("Chats, January\n,,,\n" + table + ",,,\n\nUser ID,Role,Text,Sent at\n"),
		{Path: writeFixtures(t, map[string]string{"log.CSV": table})},
	} {
		checkChats(t, s, "ida s0 2030-01-02 user: Köln, \"home\"\nat last", "ida s0 2030-01-02 assistant: Good.")
	}
	for content, want := range map[string]string{
		table + "ida,user,Yes, please,2030-01-02": "log.csv:5: the row has 5 cells",
		table + `ida,user,"Open,2030-01-02`:       "log.csv:5: extraneous or missing",
		table + "1.23457E+15,user,Hi,2030-01-02":  "has rounded",
		table + "ida,user,Caf\xe9,2030-01-02":     "not UTF-8",
		"role,text,Text\n":                        "two columns",
		"\r\n":                                    "is empty",
		"ida,user,Hi\n":                           "add a header row",
	} {
		checkRefused(t, spec(content), want)
	}
}
