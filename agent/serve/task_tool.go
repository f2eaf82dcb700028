package serve

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/method"
	"github.com/mempolicy/mempolicy/internal/agent/tasks"
	"github.com/mempolicy/mempolicy/internal/base/secrets"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/sandbox"
)

// A NewTool is made for a task. It maps a JSON array of strings to a JSON string.
// Its Name is optional, and the memory adds a number to it.
type NewTool struct {
	Tool
	// Source is what a WASI module does, for people to read. The Description and
	// the Source, or a script's Code, are what counts against the memory budget.
	Source string
	// Tests must pass too. A task without examples has no others.
	Tests []agent.Example
}

// A Trial is how a new tool did on its tests.
type Trial struct {
	Passed  bool    `json:"passed"`
	Failure string  `json:"failure,omitempty" jsonschema:"the first test that it got wrong, or why the tests do not suffice"`
	Output  *string `json:"output,omitempty" jsonschema:"what it gave for the input, if it gave anything"`
}

// mostTaskCode bounds a module, which is held in RAM and not charged to the budget.
const mostTaskCode = 64 << 10

var toolNamePattern = regexp.MustCompile(`^[\w-]{0,48}$`)

func (m *Memory) checkTool(t *NewTool) (_ *agent.Tool, err error) {
	plain, source := t.Tool, t.Source
	plain.Name = cmp.Or(t.Name, "tool")
	if t.Language == sandbox.JavaScript {
		source = string(t.Code)
	}
	switch {
	case !toolNamePattern.MatchString(t.Name):
		return nil, refuse(ErrInvalid, "the tool's name is %.60q; use up to 48 ASCII letters, digits, hyphens and underscores", t.Name)
	case len(t.Code) > mostTaskCode:
		return nil, refuse(ErrInvalid, "code has %d bytes; a task's tool may have %d", len(t.Code), mostTaskCode)
	case strings.TrimSpace(t.Description) == "":
		return nil, refuse(ErrInvalid, "the tool has no description; say what it does, since it is offered by that")
	case !utf8.ValidString(t.Description) || !utf8.ValidString(source):
		return nil, refuse(ErrInvalid, "the tool's description or source is not UTF-8; send it in that encoding")
	case m.options.Redact && hasSecret(t.Description+"\n"+source+"\n"+string(t.Code)):
		return nil, refuse(ErrInvalid, "the tool seems to hold a secret, which this server does not store; have it take that as input")
	}
	tool := &agent.Tool{Name: t.Name, Description: t.Description, Source: source, Language: string(t.Language), Code: slices.Clone(t.Code)}
	tool.Tests, err = m.cleanExamples("tests", t.Tests, task.MostExamples, len(t.Source))
	return tool, cmp.Or(plain.check(), err)
}

func hasSecret(text string) bool { return secrets.Redact(text) != text }

// TryTool tests a tool for an open task as FinishTask would, and then runs it on
// input unless that is empty. It changes nothing, so a draft can be tried many times.
func (m *Memory) TryTool(ctx context.Context, name, taskID string, t NewTool, input []string) (Trial, error) {
	defer m.metrics.time("try_tool")()
	tool, err := m.checkTool(&t)
	if err != nil {
		return Trial{}, err
	}
	var tests []agent.Example
	state, err := withScope(ctx, m, name, func(s *scope) (*taskState, error) {
		state, open, err := s.findOpenTask(taskID)
		if err != nil {
			return nil, err
		}
		if !open {
			return nil, refuse(ErrConflict, "task %.40q has had its outcome; try the tool for an open one", taskID)
		}
		tests = s.controls.Desk.Tests(&state.Assignment)
		return state, nil
	})
	if err != nil {
		return Trial{}, err
	}
	runner := m.newRunner()
	tried, err := tasks.Try(ctx, runner, &state.Assignment, tool, tests)
	if err != nil {
		return Trial{}, err
	}
	trial := trialOf(tried)
	if len(input) == 0 {
		return trial, nil
	}
	outputs, _, err := runner.Run(ctx, tool, [][]string{input})
	if err == nil && outputs[0].OK {
		trial.Output = &outputs[0].Text
	}
	return trial, err
}

func trialOf(t *tasks.Trial) Trial {
	switch {
	case t.Passed:
		return Trial{Passed: true}
	case t.Failed == nil:
		return Trial{Failure: "too few tests; give the task two examples, or the tool tests of its own"}
	case !t.Gave.OK:
		return Trial{Failure: fmt.Sprintf("%q should give %q, but gave nothing: %s", t.Failed.Input, t.Failed.Output, cmp.Or(t.Gave.Text, "it failed, or its output is not a JSON string"))}
	}
	return Trial{Failure: fmt.Sprintf("%q should give %q, but gave %.300q", t.Failed.Input, t.Failed.Output, t.Gave.Text)}
}

// A runner runs the tools of one request. Together they get the time that the sandbox
// gives one call, since their scope waits meanwhile. After that, each run fails.
type runner struct {
	*Memory
	left time.Duration
}

func (m *Memory) newRunner() *runner { return &runner{m, sandbox.DefaultLimits().Time} }

func (r *runner) Run(ctx context.Context, tool *agent.Tool, rows [][]string) ([]agent.Output, int, error) {
	if err := r.toolSlots.Acquire(ctx, 1); err != nil {
		return nil, 0, err
	}
	defer r.toolSlots.Release(1)
	limited, cancel := context.WithTimeout(ctx, r.left)
	defer cancel()
	start := time.Now()
	// Each has a table of answers of its own, so that none outlives an erasure.
	outputs, tokens, err := method.NewRunner(r.sandbox).Run(limited, tool, rows)
	if r.left -= time.Since(start); err != nil && ctx.Err() == nil && limited.Err() != nil {
		return slices.Repeat([]agent.Output{{Text: sandbox.ErrTime.Error()}}, len(rows)), tokens, nil
	}
	return outputs, tokens, err
}

// assetOf returns the payload of a tool or a lesson, which the agent has already parsed once.
func assetOf(e *memory.Entry) *task.Asset {
	asset, _ := task.Parse(e.Payload)
	return cmp.Or(asset, new(task.Asset))
}

// heldTool returns the tool that an entry is, or nil. Its name ends in the entry's
// ID, so that it never comes to mean other code.
func heldTool(e *memory.Entry) *Tool {
	if e == nil || e.Kind != memory.Tool {
		return nil
	}
	t := assetOf(e).Tool
	return &Tool{partName(cmp.Or(t.Name, "tool"), e.ID), sandbox.Language(t.Language), t.Description, t.Code}
}

func offer(e *memory.Entry) *OfferedTool {
	if t := heldTool(e); t != nil {
		return &OfferedTool{Name: t.Name, Description: t.Description}
	}
	return nil
}

// findHeldTool returns the policy's tool with a name, or nil, and the id of the task that left it.
func (m *Memory) findHeldTool(ctx context.Context, scopeName, name string) (tool *Tool, taskID string, err error) {
	_, number, _ := strings.Cut(name, "~")
	id, _ := strconv.ParseUint(number, 10, 64)
	if id == 0 { // no entry has that ID, so the scope need not be loaded
		return nil, "", nil
	}
	tool, err = withScope(ctx, m, scopeName, func(s *scope) (*Tool, error) {
		e := s.agent.Store().Get(id)
		if t := heldTool(e); t != nil && t.Name == name {
			taskID = s.idOf(e.Event())
			return t, nil
		}
		return nil, nil
	})
	return tool, taskID, err
}
