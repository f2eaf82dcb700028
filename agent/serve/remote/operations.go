package remote

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/sandbox"
)

// An operation is destructive unless it is marked otherwise.
var operations = append([]operation{
	define("observe", "POST /observe", "Give the memory a message. Its policy decides whether to keep it, and what to drop.", observe),
	define("observe_all", "POST /messages", "Observe several messages in order. They are stored all or none.", observeAll).upload(),
	define("recall", "POST /recall", "Get what the memory holds on a question, as dated lines for a prompt.", recall).only(reading),
	define("feedback", "POST /feedback", "Say how a recall went. Whatever is left out counts as unknown.", feedback),
	define("list_entries", "GET /entries", "List all that the memory holds.", listEntries).only(reading),
	define("get_entry", "GET /entries/{id}", "Get a message with its entries and their history, or one part.", getEntry).only(reading),
	define("update_entry", "PATCH /entries/{id}", "Correct a message's entries or one part, make them standing facts, or change metadata or expiry.", updateEntry),
	define("restore_entry", "POST /entries/{id}/restore", "Put back what was replaced, corrected or dropped of a message, or one part.", restoreEntry),
	define("pin", "PUT /entries/{id}/pin", "Keep a message's entries, or one part, from being changed or forgotten.", setPin(true)).only(writing),
	define("unpin", "DELETE /entries/{id}/pin", "Let the policy change or forget them again.", setPin(false)).only(writing),
	define("forget", "DELETE /entries/{id}", "Erase a message, with all its parts and its repeats, for good, from the entries, the transcript and the log.", forget),
	define("search_transcript", "GET /transcript", "Search the messages received, or list the last, including those that the memory no longer holds.", search).only(reading),
	define("export_scope", "GET /export", "Get the entries, transcript, recalls, tools and history.", export).only(reading),
	define("import_scope", "POST /import", "Fill a new scope with the entries, transcript and tools of an export.", importScope).upload().withDatesIn("entries", "transcript", "tasks").only(writing),
	define("forget_scope", "DELETE ", "Erase the entries, transcript, recalls and tools for good.", forgetScope),
	define("list_tools", "GET /tools", "List the stored tools.", listTools).only(reading),
	define("add_tool", "PUT /tools/{name}", "Store a tool, in place of any with its name.", addTool).upload(),
	define("run_tool", "POST /tools/{name}/run", "Run a stored tool in a sandbox with no files or network.", runTool).only(writing),
	define("forget_tool", "DELETE /tools/{name}", "Erase a tool for good.", forgetTool),
}, taskOperations...)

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

type feedbackInput struct {
	RecallID string    `json:"recall_id" jsonschema:"the recall_id that recall gave"`
	Success  *rating   `json:"success,omitempty" jsonschema:"true, false, or a number from 0 to 1"`
	Used     []label   `json:"used,omitempty" jsonschema:"a list of the recalled entries that helped, each by its part, or by an id for all that was recalled of that message"`
	Stale    staleness `json:"stale,omitempty" jsonschema:"a list of the recalled entries that are out of date and should leave the memory, each by its part (an id takes in all that was recalled of that message), or true if you cannot say which"`
}

type feedbackAnswer struct {
	done
	Removed serve.Removals `json:"removed,omitzero" jsonschema:"the entries that have left the memory for it"`
}

func feedback(ctx context.Context, m *serve.Memory, scope string, in feedbackInput) (feedbackAnswer, error) {
	removed, err := m.ApplyFeedback(ctx, scope, serve.Feedback{RecallID: in.RecallID, Success: (*float64)(in.Success),
		Used: labelTexts(in.Used), Stale: labelTexts(in.Stale.ids), Outdated: in.Stale.unnamed})
	return feedbackAnswer{done{err == nil}, removed}, err
}

type searchInput struct {
	Query string `json:"query,omitempty" jsonschema:"the words to look for; without any, the last messages come in order"`
	Limit int    `json:"limit,omitempty" jsonschema:"the most messages wanted, up to 1000; by default 20"`
}

type messageList struct {
	Messages []serve.Message `json:"messages"`
}

func search(ctx context.Context, m *serve.Memory, scope string, in searchInput) (messageList, error) {
	if in.Query == "" {
		latest, err := m.Latest(ctx, scope, in.Limit)
		return messageList{latest}, err
	}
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

// importInput is an export. What an import leaves out may have any shape.
type importInput struct {
	Scope      string             `json:"scope,omitempty" jsonschema:"the scope that it came from, which is ignored"`
	Entries    []serve.Entry      `json:"entries" jsonschema:"the export's list of entries"`
	Transcript []serve.Message    `json:"transcript" jsonschema:"the export's list of messages"`
	Tools      []serve.Tool       `json:"tools,omitempty" jsonschema:"the export's list of tools"`
	Tasks      []serve.LoggedTask `json:"tasks,omitempty" jsonschema:"the export's list of tasks"`
	Recalls    json.RawMessage    `json:"recalls,omitempty" jsonschema:"ignored"`
	History    json.RawMessage    `json:"history,omitempty" jsonschema:"ignored"`
}

type imported struct {
	Messages int             `json:"messages"`
	Removed  []serve.Removal `json:"removed" jsonschema:"the entries that have expired, or did not fit the budget"`
}

func importScope(ctx context.Context, m *serve.Memory, scope string, in importInput) (imported, error) {
	removed, err := m.Import(ctx, scope, &serve.Export{Entries: in.Entries, Transcript: in.Transcript, Tools: in.Tools, Tasks: in.Tasks})
	return imported{len(in.Transcript), removed}, err
}

// listScopes is on no one scope, and so is not in the table.
var listScopes = define("list_scopes", "GET /v1/scopes", "List the scopes that the token may read, in order.",
	func(ctx context.Context, m *serve.Memory, _ string, in scopesInput) (scopeList, error) {
		scopes, err := m.Scopes(ctx, in.Prefix, in.After, in.Limit)
		return scopeList{scopes}, err
	}).only(reading)

type scopesInput struct {
	Prefix string `json:"prefix,omitempty" jsonschema:"what the names must start with"`
	After  string `json:"after,omitempty" jsonschema:"the last name of the page before"`
	Limit  int    `json:"limit,omitempty" jsonschema:"the most scopes wanted, up to 1000, which is the default"`
}

type scopeList struct {
	Scopes []serve.ScopeInfo `json:"scopes"`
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

func (in addToolInput) decode() (tool serve.Tool, err error) {
	tool = serve.Tool{Name: in.Name, Language: in.Language, Description: in.Description, Code: []byte(in.Code)}
	if in.Language == sandbox.WASI {
		if tool.Code, err = base64.StdEncoding.DecodeString(in.Code); err != nil {
			return tool, invalid("code has %w; give the .wasm file in base64", err)
		}
	}
	return tool, nil
}

func addTool(ctx context.Context, m *serve.Memory, scope string, in addToolInput) (done, error) {
	tool, err := in.decode()
	if err != nil {
		return done{}, err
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
