package tasks

import (
	"context"
	"errors"
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// An Assignment is a task of one step that someone else does. It holds all that
// its report needs, so it can be stored, and other events may come in between.
type Assignment struct {
	// Without Examples, the task is stated in words by Request.
	Request  string    `json:"request,omitempty"`
	Examples []Example `json:"examples,omitempty"`

	// The agent fills in the rest. Action is Retrieve to reuse the entry Tool,
	// Create to build a tool, and Skip to go without.
	Event   int           `json:"event"`
	Action  policy.Action `json:"action"`
	Tool    uint64        `json:"tool,omitempty"`
	Lessons []uint64      `json:"lessons,omitempty"`
	// Mending is set while the policy waits for the next version of Tool.
	Mending *Mending `json:"mending,omitempty"`
}

// A Mending is what a report left undone, because it brought no tool.
type Mending struct {
	Action policy.Action `json:"action"` // Update to repair, Create to replace
	Wrong  int           `json:"wrong"`  // the place of the first example that the tool got wrong, or -1
	Lesson string        `json:"lesson,omitempty"`
	Tokens int           `json:"tokens,omitempty"`
}

func (a *Assignment) task() *Task {
	t := &Task{steps: []*task.Subtask{task.New(a.Request, a.Examples)}, assigned: a}
	if len(a.Examples) == 0 {
		t.problem = &Problem{Prompt: a.Request}
	}
	return t
}

// Assign starts on the choices for a task, and leaves the work undone.
func (d *Desk) Assign(ctx context.Context, a *Assignment) error {
	switch {
	case d.Pending != nil:
		return core.ErrPending
	case d.workshop.Runner == nil || d.workshop.Thinker != nil:
		return errors.New("agent: assigning a task needs a runner and no thinker; call Equip")
	case a.Request == "" && len(a.Examples) == 0:
		return errors.New("agent: the task has no request and no examples; give it either")
	}
	if every := d.Settings.Tasks.Consolidate; every > 0 && d.Assigned > 0 && d.Assigned%every == 0 {
		if _, err := d.Consolidate(); err != nil {
			return err
		}
	}
	d.Assigned++
	d.begin(a.task())
	a.Event, d.result.Planned = d.Clock, 1
	return d.startStep(ctx)
}

// handOver notes what was chosen for a step, in place of doing it.
func (a *Assignment) handOver(step *Step) {
	a.Action, a.Tool, a.Lessons = step.Action, step.Entry, nil
	for _, lesson := range step.Job.Lessons {
		a.Lessons = append(a.Lessons, lesson.Entry)
	}
}

// Erase removes a task that arrived at the given events: the entries that come
// from it or hold any of its examples, and its place among the misses of a tool.
func (d *Desk) Erase(a *Assignment, events []int) error {
	if d.Pending != nil {
		return core.ErrPending
	}
	holds := func(s *task.Subtask) bool {
		return s.Stated() && s.Request == a.Request ||
			slices.ContainsFunc(s.Examples, func(e Example) bool { return slices.ContainsFunc(a.Examples, e.Equal) })
	}
	for _, e := range slices.Clone(d.Store.Entries()) {
		switch asset := d.asset(e); {
		case asset == nil:
		case slices.ContainsFunc(e.Sources, func(event int) bool { return slices.Contains(events, event) }),
			slices.ContainsFunc(asset.For, holds),
			asset.Version > 1 && a.Request != "" && asset.For[0].Request == a.Request: // a repair keeps the first request
			d.Remove(e, core.Erased)
		case slices.ContainsFunc(asset.Misses, holds):
			next, rest := d.Revise(e), *asset
			rest.Misses = slices.DeleteFunc(slices.Clone(asset.Misses), holds)
			d.setAsset(next, &rest)
			d.Commit(next, core.Removal{Entry: e, Cause: core.Erased})
		}
	}
	d.result, d.Context = nil, d.Context[:0]
	return nil
}

// held returns an entry and its payload, or nil twice if it has gone.
func (d *Desk) held(id uint64) (*memory.Entry, *task.Asset) {
	if e := d.Store.Get(id); e != nil {
		return e, d.asset(e)
	}
	return nil, nil
}
