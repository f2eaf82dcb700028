// Package evolve is the workshop that agent/method/evolve exports, and the actor
// that has a model play a world.
package evolve

import (
	"context"
	"embed"
	"encoding/json"
	"strings"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/base/schema"
	"github.com/mempolicy/mempolicy/internal/prompt"
	"github.com/mempolicy/mempolicy/policy"
)

// A role is a purpose of requests, with its prompt and its longest reply.
type role struct {
	name, prompt string
	maxTokens    int
}

var (
	planner      = role{"planner", "task-plan", 256}
	solver       = role{"solver", "task-solve", 1024}
	critic       = role{"critic", "task-judge", 512}
	toolWriter   = role{"tool-writer", "task-tool", 1024}
	lessonWriter = role{"lesson-writer", "task-lesson", 320}
	expertWriter = role{"expert-writer", "task-expert", 320}
)

//go:embed prompts
var prompts embed.FS

func init() {
	prompt.Register(prompt.Use{Name: "tasks", Files: prompts, Roles: []string{
		planner.name, solver.name, critic.name, toolWriter.name, lessonWriter.name, expertWriter.name,
	}})
}

// A model plays every role. It is safe for concurrent use.
type model struct {
	client   *llm.Client
	prompts  *prompt.Set
	runner   agent.Runner
	settings policy.Settings
}

// NewWorkshop returns a workshop whose tools are JavaScript, for runner to run.
func NewWorkshop(client *llm.Client, runner agent.Runner, settings policy.Settings) (agent.Workshop, error) {
	set, err := prompt.Load(prompts, client.Prompts())
	if client.DryRun() {
		runner = rehearsal{runner}
	}
	m := &model{client, set, runner, settings}
	return agent.Workshop{Maker: m, Solver: m, Runner: runner, Thinker: m}, err
}

// values are what a prompt's template is given.
type values map[string]any

// A query is one request to the model.
type query struct {
	role
	values values
	shape  schema.Schema
	// fault says why the decoded reply makes no sense, or is empty.
	fault func() string
	// placeholder is what a dry run takes the model to have said.
	placeholder any
}

// ask decodes the model's answer into reply.
func (m *model) ask(ctx context.Context, q query, reply any) (usable bool, tokens int, err error) {
	messages, err := m.prompts.Render(q.prompt, q.values)
	if err != nil {
		return false, 0, err
	}
	got, err := m.client.JSON(ctx, llm.Request{
		Purpose: q.name, Messages: messages, MaxTokens: q.maxTokens, Seed: m.settings.Seed,
		Schema: json.RawMessage(q.shape), Placeholder: schema.JSON(q.placeholder),
	}, reply)
	if err == nil && q.fault() != "" {
		err = m.client.Reject(q.name, q.fault())
	}
	if llm.Unusable(err) {
		return false, got.Total(), nil
	}
	return err == nil, got.Total(), err
}

// A loose is a string that a model may have written as a number or any other JSON.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(l)) != nil {
		*l = loose(data)
	}
	return nil
}

// A looseList is a list of them, or one alone.
type looseList []string

func (l *looseList) UnmarshalJSON(data []byte) error {
	var items []loose
	if json.Unmarshal(data, &items) != nil {
		items = make([]loose, 1)
		_ = items[0].UnmarshalJSON(data) // it takes any JSON
	}
	for _, item := range items {
		*l = append(*l, string(item))
	}
	return nil
}

func blank[S ~string](s S) bool { return strings.TrimSpace(string(s)) == "" }

// unless returns a fault, if what should hold does not.
func unless(holds bool, fault string) string {
	if holds {
		return ""
	}
	return fault
}
