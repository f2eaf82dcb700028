package remote

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/sandbox"
)

var taskOperations = []operation{
	define("begin_task", "POST /tasks", "Begin a task, and get the lessons to read and the tool to reuse, or word to create one.", beginTask),
	define("try_tool", "POST /tasks/{task_id}/trial", "Test a new tool for a task in the sandbox, and run it on an input. Nothing is stored.", tryTool).only(writing),
	define("finish_task", "POST /tasks/{task_id}/outcome", "Say how a task went, and offer a lesson or a tool to keep.", finishTask),
}

// A row is a list of columns, or one alone.
type row []label

func init() {
	column := valueSchemas[reflect.TypeFor[label]()]
	valueSchemas[reflect.TypeFor[row]()] = &jsonschema.Schema{Types: append([]string{"array"}, column.Types...), Items: column}
}

func (r *row) UnmarshalJSON(b []byte) error {
	if b[0] != '[' {
		b = append(append([]byte{'['}, b...), ']')
	}
	var columns []*label
	if err := json.Unmarshal(b, &columns); err != nil {
		return err
	}
	for _, column := range columns {
		if column == nil {
			return errors.New("a column is null")
		}
		*r = append(*r, *column)
	}
	return nil
}

type example struct {
	Input  row   `json:"input" jsonschema:"a string, or a list of strings"`
	Output label `json:"output" jsonschema:"the string wanted for it"`
}

var exampleSchema, newToolSchema = sync.OnceValue(schemaOf[example]), sync.OnceValue(schemaOf[newTool])

func (e *example) UnmarshalJSON(b []byte) error {
	return decodeWithin(b, e, exampleSchema(), "an example")
}

func examplesOf(given []example) (examples []agent.Example) {
	for _, e := range given {
		examples = append(examples, agent.Example{Input: labelTexts(e.Input), Output: string(e.Output)})
	}
	return examples
}

type beginTaskInput struct {
	Request  string    `json:"request,omitempty" jsonschema:"what is to be done, as a string"`
	Examples []example `json:"examples,omitempty" jsonschema:"a list of objects, each with an input, which is a string or a list of strings, and the output wanted for it"`
	ID       label     `json:"id,omitempty" jsonschema:"a name for the task, which makes it harmless to send again"`
}

func beginTask(ctx context.Context, m *serve.Memory, scope string, in beginTaskInput) (serve.Plan, error) {
	return m.BeginTask(ctx, scope, serve.Task{ID: string(in.ID), Request: in.Request, Examples: examplesOf(in.Examples)})
}

type newTool struct {
	Description string           `json:"description" jsonschema:"what it does, as a string"`
	Language    sandbox.Language `json:"language" jsonschema:"javascript or wasi"`
	Code        string           `json:"code" jsonschema:"a script whose function run(columns) returns a string, or a WASI module in base64"`
	Name        string           `json:"name,omitempty" jsonschema:"a short name, to which a number is added"`
	Source      string           `json:"source,omitempty" jsonschema:"what a WASI module does, for people to read"`
	Tests       []example        `json:"tests,omitempty" jsonschema:"further examples that it must get right; a task without examples needs some"`
}

func (t *newTool) UnmarshalJSON(b []byte) error {
	return decodeWithin(b, t, newToolSchema(), "the tool")
}

func (t *newTool) decode() (serve.NewTool, error) {
	tool, err := addToolInput{t.Name, t.Language, t.Code, t.Description}.decode()
	return serve.NewTool{Tool: tool, Source: t.Source, Tests: examplesOf(t.Tests)}, err
}

type tryToolInput struct {
	TaskID label   `json:"task_id" jsonschema:"the task_id of a plan"`
	Tool   newTool `json:"tool" jsonschema:"an object with description, language and code, and perhaps name, source and tests"`
	Input  row     `json:"input,omitempty" jsonschema:"a string or a list of strings to run the tool on"`
}

func tryTool(ctx context.Context, m *serve.Memory, scope string, in tryToolInput) (serve.Trial, error) {
	tool, err := in.Tool.decode()
	if err != nil {
		return serve.Trial{}, err
	}
	return m.TryTool(ctx, scope, string(in.TaskID), tool, labelTexts(in.Input))
}

type finishTaskInput struct {
	TaskID   label    `json:"task_id" jsonschema:"the task_id of a plan"`
	Success  bool     `json:"success" jsonschema:"true or false"`
	Lesson   string   `json:"lesson,omitempty" jsonschema:"advice for like tasks, as a string"`
	Tool     *newTool `json:"tool,omitempty" jsonschema:"an object with description, language and code, and perhaps name, source and tests"`
	Approach []string `json:"approach,omitempty" jsonschema:"a list of short names for the means that were used or, after a failure, ruled out"`
	Tokens   int      `json:"tokens,omitempty" jsonschema:"the whole number of tokens that the work cost"`
	Silent   bool     `json:"silent,omitempty" jsonschema:"true if the tool to reuse gave no output"`
}

func finishTask(ctx context.Context, m *serve.Memory, scope string, in finishTaskInput) (serve.Receipt, error) {
	o := serve.Outcome{TaskID: string(in.TaskID), Success: in.Success, Silent: in.Silent, Lesson: in.Lesson, Approach: in.Approach, Tokens: in.Tokens}
	if in.Tool != nil {
		tool, err := in.Tool.decode()
		if err != nil {
			return serve.Receipt{}, err
		}
		o.Tool = &tool
	}
	return m.FinishTask(ctx, scope, o)
}
