package stream

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/internal/base/dates"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

// A chatOrigin is what a message or a whole conversation says of where it belongs. Any of it may be missing.
type chatOrigin struct {
	user, session string
	time          time.Time
}

// A chatTurn is a message, or the run of its parts that one role wrote.
type chatTurn struct {
	chatOrigin
	id, role, text string
}

// chatRoles are other programs' names for the roles, in lower case.
var chatRoles = map[string]string{
	"human": "user", "customer": "user",
	"ai": "assistant", "bot": "assistant", "gpt": "assistant", "model": "assistant", "chatgpt": "assistant", "chatbot": "assistant",
	"function_call": "assistant", "tool_call": "assistant", "reasoning": "assistant",
	"observation": "tool", "function_response": "tool", "function_call_output": "tool", "tool_response": "tool", "tool_result": "tool", "ipython": "tool",
}

var idKeys = []string{"id", "message_id", "uuid"}

func isIDKey(key string) bool {
	return slices.ContainsFunc(idKeys, func(id string) bool { return sameKey(id, key) })
}

var roundedNumber = regexp.MustCompile(`^\d[.,]\d+E\+\d\d$`)

func (l *chatLog) originOf(r record) (o chatOrigin, err error) {
	user := l.value(r, "user")
	if _, nested := user.(map[string]any); nested {
		return o, errors.New(`the user is an object; set the option user to the key that identifies one, such as "user.id"`)
	}
	o.user, o.session = plainText(user), plainText(l.value(r, "session"))
	if roundedNumber.MatchString(o.user) {
		return o, fmt.Errorf("the user is %s, which a spreadsheet has rounded, so that users may have merged; save the column as text", o.user)
	}
	when := plainText(l.value(r, "time"))
	if when == "" {
		return o, nil
	}
	if o.time, err = l.dates.Parse(when); errors.Is(err, dates.ErrOrder) {
		return o, fmt.Errorf("time %w, or set the option dates to %s or %s", err, dates.DayFirst, dates.MonthFirst)
	} else if err != nil {
		return o, fmt.Errorf("time %w", err)
	}
	return o, nil
}

// turnsOf gives at least one turn, which has no text if the message has none.
func (l *chatLog) turnsOf(r record) ([]chatTurn, error) {
	origin, err := l.originOf(r)
	if err != nil {
		return nil, err
	}
	name := strings.ToLower(plainText(l.value(r, "role")))
	if name == "" {
		return nil, l.lacks(r, "role")
	}
	role := cmp.Or(chatRoles[name], roleAliases[name], name)
	if !slices.Contains(eventRoles, role) {
		return nil, options.Unknown("role", fmt.Sprintf("%.40s", name), eventRoles)
	}
	var turns []chatTurn
	for _, key := range l.keys("text") {
		if turns = appendParts(nil, role, r.get(key)); turns != nil {
			l.found["text"] = true
			break
		}
	}
	if turns == nil {
		if l.noText == nil && role == "user" {
			l.noText = l.lacks(r, "text")
		}
		turns = []chatTurn{{role: role}}
	}
	id := plainText(r.first("", idKeys...))
	for i := range turns {
		l.usersSpeak = l.usersSpeak || turns[i].role == "user" && turns[i].text != ""
		if turns[i].chatOrigin, turns[i].id = origin, id; i > 0 && id != "" {
			turns[i].id = fmt.Sprintf("%s#%d", id, i+1)
		}
	}
	return turns, nil
}

// appendParts keeps only the text of content that comes in parts. What a tool
// fetched becomes the tool's turn, although it is sent inside a user's message.
func appendParts(turns []chatTurn, role string, content any) []chatTurn {
	switch content := content.(type) {
	case []any:
		for _, part := range content {
			turns = appendParts(turns, role, part)
		}
		return turns
	case map[string]any:
		part := record(content)
		kind := plainText(part.first("", "type", "content_type"))
		if result := part.first("", "function_response.response", "tool_result.content"); result != nil {
			return appendToolResult(turns, result)
		}
		if isToolResult(kind) {
			return appendToolResult(turns, part.first("", "content", "text", "result", "output"))
		}
		if strings.HasPrefix(kind, "reasoning") || part.get("thought") == true {
			return turns
		}
		return appendParts(turns, role, part.first("", "text", "content", "parts"))
	}
	switch text, last := plainText(content), len(turns)-1; {
	case text == "":
	case last >= 0 && turns[last].role == role:
		turns[last].text += "\n" + text
	default:
		turns = append(turns, chatTurn{role: role, text: text})
	}
	return turns
}

// isToolResult knows the types of part such as tool_result, tool-result and web_search_tool_result.
func isToolResult(kind string) bool {
	return strings.HasSuffix(kind, "result") || kind == "function_call_output" || kind == "document"
}

// appendToolResult writes out a result that is data and not text.
func appendToolResult(turns []chatTurn, result any) []chatTurn {
	if data, ok := result.(map[string]any); ok && appendParts(nil, "tool", data) == nil {
		result = plainText(data)
	}
	return appendParts(turns, "tool", result)
}

var replyKeys = []string{"response", "reply", "completion"}

// replyIn finds the model's reply in a logged request.
func replyIn(r record) []chatTurn {
	reply := r.first("", replyKeys...)
	body, isObject := reply.(map[string]any)
	if reply == nil {
		body = r
	}
	if choices, ok := record(body).first("", "choices", "candidates").([]any); ok && len(choices) > 0 {
		choice, _ := choices[0].(map[string]any)
		reply = record(choice).first("", "message", "content", "text")
	} else if isObject {
		reply = record(body).first("", "message", "content", "output", "text")
	}
	return appendParts(nil, "assistant", reply)
}

// currentBranch lists the messages of ChatGPT's tree from the root to a node or, without one, to the
// newest. The other branches were edited away or regenerated.
func currentBranch(tree map[string]any, leaf string, tally *noteTally) (messages []any) {
	node := func(id string) record {
		fields, _ := tree[id].(map[string]any)
		return fields
	}
	if node(leaf) == nil {
		made := func(id string) string { return plainText(node(id).get("message.create_time")) }
		for id := range tree {
			if cmp.Or(strings.Compare(made(id), made(leaf)), strings.Compare(id, leaf)) > 0 {
				leaf = id
			}
		}
	}
	taken := map[string]bool{}
	for id := leaf; node(id) != nil && !taken[id]; id = plainText(node(id).get("parent")) {
		taken[id] = true
		if n := node(id); n.get("message") != nil && n.get("message.metadata.is_visually_hidden_from_conversation") != true {
			messages = append(messages, n.get("message"))
		}
	}
	for id := range tree {
		if !taken[id] && node(id).get("message") != nil {
			tally.add("messages left out because they are on an abandoned branch")
		}
	}
	slices.Reverse(messages)
	return messages
}
