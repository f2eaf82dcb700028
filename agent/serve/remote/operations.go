package remote

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/sandbox"
)

var operations = []operation{
	define("observe", "POST /observe", "Give the memory a message. Its policy decides whether to keep it, and what to drop.", observe),
	define("recall", "POST /recall", "Get what the memory holds on a question, as dated lines for a prompt.", recall),
	define("feedback", "POST /feedback", "Say how a recall went. Whatever is left out counts as unknown.", feedback),
	define("list_entries", "GET /entries", "List all that the memory holds.", listEntries),
	define("pin", "PUT /entries/{id}/pin", "Keep a message's entries, or one part, from being changed or forgotten.", setPin(true)),
	define("unpin", "DELETE /entries/{id}/pin", "Let the policy change or forget them again.", setPin(false)),
	define("forget", "DELETE /entries/{id}", "Erase a message, with all its parts and its repeats, for good, from the entries, the transcript and the log.", forget),
	define("search_transcript", "GET /transcript", "Search the messages received, including those that the memory no longer holds.", search),
	define("export_scope", "GET /export", "Get the entries, transcript, recalls and tools.", export),
	define("forget_scope", "DELETE ", "Erase the entries, transcript, recalls and tools for good.", forgetScope),
	define("list_tools", "GET /tools", "List the stored tools.", listTools),
	define("add_tool", "PUT /tools/{name}", "Store a tool, in place of any with its name.", addTool).upload(),
	define("run_tool", "POST /tools/{name}/run", "Run a stored tool in a sandbox with no files or network.", runTool),
	define("forget_tool", "DELETE /tools/{name}", "Erase a tool for good.", forgetTool),
}

// In these types, a jsonschema tag also ends the error for a bad value.
type (
	nothing struct{}
	done    struct {
		OK bool `json:"ok"`
	}
	entryID struct {
		ID label `json:"id" jsonschema:"the id of an entry or a message, or an entry's part"`
	}
	messageID struct {
		ID label `json:"id" jsonschema:"the id of an entry or a message"`
	}
	toolName struct {
		Name string `json:"name" jsonschema:"the tool's name"`
	}
)

func finished(err error) (done, error) { return done{err == nil}, err }

type observeInput struct {
	Text    string `json:"text" jsonschema:"the message, as a string"`
	Role    string `json:"role,omitempty" jsonschema:"user (the default), assistant, system or tool"`
	Time    moment `json:"time,omitempty" jsonschema:"when it was said, like 2024-03-15T09:30:00Z or in Unix seconds; by default now"`
	ID      label  `json:"id,omitempty" jsonschema:"a name for the message, which makes it harmless to send again"`
	Session label  `json:"session,omitempty" jsonschema:"a name or number for the sitting; by default a pause of over 30 minutes starts a new one"`
}

func observe(ctx context.Context, m *serve.Memory, scope string, in observeInput) (serve.Observation, error) {
	if strings.TrimSpace(in.Text) == "" {
		return serve.Observation{}, invalid("text is blank; give the message")
	}
	return m.Observe(ctx, scope, serve.Message{ID: string(in.ID), Text: in.Text, Role: in.Role, Time: time.Time(in.Time), Session: string(in.Session)})
}

type recallInput struct {
	Query     string `json:"query" jsonschema:"the question or topic, as a string"`
	MaxTokens *int   `json:"max_tokens,omitempty" jsonschema:"a whole number of o200k tokens for the whole context to fit in; by default the policy's budget bounds the entries' text"`
}

func recall(ctx context.Context, m *serve.Memory, scope string, in recallInput) (serve.Recollection, error) {
	q := serve.Query{Text: in.Query, TextOnly: ctx.Value(countKey{}) == "text"}
	if strings.TrimSpace(q.Text) == "" {
		return serve.Recollection{}, invalid("query is blank; give a question or topic")
	}
	if in.MaxTokens != nil {
		if q.MaxTokens = *in.MaxTokens; q.MaxTokens == 0 {
			return serve.Recollection{}, invalid("max_tokens is 0; use 1 or more, or leave it out")
		}
	}
	return m.Recall(ctx, scope, q)
}

type feedbackInput struct {
	RecallID string    `json:"recall_id" jsonschema:"the recall_id that recall gave"`
	Success  *rating   `json:"success,omitempty" jsonschema:"true, false, or a number from 0 to 1"`
	Used     []label   `json:"used,omitempty" jsonschema:"a list of the recalled entries that helped, each by its part, or by an id for all that was recalled of that message"`
	Stale    staleness `json:"stale,omitempty" jsonschema:"a list of the recalled entries that are out of date and should leave the memory, each by its part (an id takes in all that was recalled of that message), or true if you cannot say which"`
}

func feedback(ctx context.Context, m *serve.Memory, scope string, in feedbackInput) (done, error) {
	return finished(m.Feedback(ctx, scope, serve.Feedback{RecallID: in.RecallID, Success: (*float64)(in.Success),
		Used: labelTexts(in.Used), Stale: labelTexts(in.Stale.ids), Outdated: in.Stale.unnamed}))
}

type entryList struct {
	Entries []serve.Entry `json:"entries"`
	Tokens  int           `json:"tokens"`
	Budget  int           `json:"budget"`
}

func listEntries(ctx context.Context, m *serve.Memory, scope string, _ nothing) (list entryList, err error) {
	list.Entries, err = m.Entries(ctx, scope)
	for _, e := range list.Entries {
		list.Tokens += e.Tokens
	}
	list.Budget = m.Policy().Memory
	return list, err
}

func setPin(pinned bool) func(context.Context, *serve.Memory, string, entryID) (serve.Entry, error) {
	return func(ctx context.Context, m *serve.Memory, scope string, in entryID) (serve.Entry, error) {
		return m.Pin(ctx, scope, string(in.ID), pinned)
	}
}

func forget(ctx context.Context, m *serve.Memory, scope string, in messageID) (done, error) {
	return finished(m.Forget(ctx, scope, string(in.ID)))
}

type searchInput struct {
	Query string `json:"query" jsonschema:"the words to look for"`
	Limit int    `json:"limit,omitempty" jsonschema:"the most messages wanted, up to 1000; by default 20"`
}

type messageList struct {
	Messages []serve.Message `json:"messages"`
}

func search(ctx context.Context, m *serve.Memory, scope string, in searchInput) (messageList, error) {
	found, err := m.Search(ctx, scope, in.Query, in.Limit)
	return messageList{found}, err
}

func export(ctx context.Context, m *serve.Memory, scope string, _ nothing) (serve.Export, error) {
	x, err := m.Export(ctx, scope)
	if err != nil {
		return serve.Export{}, err
	}
	return *x, nil
}

func forgetScope(ctx context.Context, m *serve.Memory, scope string, _ nothing) (done, error) {
	return finished(m.ForgetScope(ctx, scope))
}

type toolList struct {
	Tools []serve.Tool `json:"tools"`
}

func listTools(ctx context.Context, m *serve.Memory, scope string, _ nothing) (toolList, error) {
	tools, err := m.Tools(ctx, scope)
	return toolList{tools}, err
}

type addToolInput struct {
	Name        string           `json:"name" jsonschema:"the tool's name"`
	Language    sandbox.Language `json:"language" jsonschema:"javascript or wasi"`
	Code        string           `json:"code" jsonschema:"a script that defines function run(input), or a WASI module in base64"`
	Description string           `json:"description,omitempty" jsonschema:"what the tool does, as a string"`
}

func addTool(ctx context.Context, m *serve.Memory, scope string, in addToolInput) (done, error) {
	tool := serve.Tool{Name: in.Name, Language: in.Language, Description: in.Description, Code: []byte(in.Code)}
	if in.Language == sandbox.WASI {
		var err error
		if tool.Code, err = base64.StdEncoding.DecodeString(in.Code); err != nil {
			return done{}, invalid("code has %w; give the .wasm file in base64", err)
		}
	}
	return finished(m.AddTool(ctx, scope, tool))
}

type runToolInput struct {
	Name  string          `json:"name" jsonschema:"the tool's name"`
	Input json.RawMessage `json:"input,omitempty" jsonschema:"any JSON value; by default null"`
}

type toolOutput struct {
	Output json.RawMessage `json:"output"`
}

func runTool(ctx context.Context, m *serve.Memory, scope string, in runToolInput) (toolOutput, error) {
	if in.Input == nil {
		in.Input = []byte("null")
	}
	output, err := m.RunTool(ctx, scope, in.Name, in.Input)
	return toolOutput{output}, err
}

func forgetTool(ctx context.Context, m *serve.Memory, scope string, in toolName) (done, error) {
	return finished(m.ForgetTool(ctx, scope, in.Name))
}
