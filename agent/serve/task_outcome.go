package serve

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/agent/tasks"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// An Outcome is how a task went, and what it leaves.
type Outcome struct {
	TaskID  string
	Success bool
	// Silent says that the tool to reuse gave no output.
	Silent bool
	// Lesson is advice for like tasks.
	Lesson string
	// Approach names the means that were used or, after a failure, ruled out. They
	// become a lesson's hints and, for a task with examples and no Lesson, its text.
	Approach []string
	// Tokens is what the work cost, which the policy takes as the worth of not doing it again.
	Tokens int
	// Tool is a new one, or nil.
	Tool *NewTool
}

// A Receipt says what became of an Outcome.
type Receipt struct {
	Trial     *Trial       `json:"trial,omitempty" jsonschema:"how the new tool did on its tests"`
	Tool      *OfferedTool `json:"tool,omitempty" jsonschema:"the new tool, if the policy has kept it"`
	Lessons   []Lesson     `json:"lessons" jsonschema:"those of the task that the policy has kept"`
	Next      *Plan        `json:"next,omitempty" jsonschema:"the policy asks for the tool that failed to be mended; send an outcome for this too, with a tool or without"`
	Duplicate bool         `json:"duplicate,omitempty" jsonschema:"the task had an outcome already, which stays"`
}

// FinishTask credits the entries that a task's plan named, and tests any new tool in the
// sandbox. The policy then decides what to keep, and what becomes of a tool that failed.
func (m *Memory) FinishTask(ctx context.Context, name string, o Outcome) (Receipt, error) {
	defer m.metrics.time("finish_task")()
	report, err := m.reportOf(&o)
	if err != nil {
		return Receipt{}, err
	}
	return withScope(ctx, m, name, func(s *scope) (Receipt, error) {
		state, open, err := s.findOpenTask(o.TaskID)
		if err != nil {
			return Receipt{}, err
		}
		if !open {
			r := s.receiptOf(state)
			r.Duplicate = true
			return r, nil
		}
		if state.Mended = state.Success != nil; !state.Mended {
			state.Success = &o.Success
		}
		s.ids[state.Event] = state.id
		s.agent.Equip(agent.Workshop{Runner: m.newRunner()})
		if err := s.controls.Desk.Report(ctx, &state.Assignment, report); err != nil {
			return Receipt{}, err
		}
		if _, err := s.decide(ctx); err != nil {
			return Receipt{}, err
		}
		r := s.receiptOf(state)
		if report.Trial != nil {
			r.Trial = new(trialOf(report.Trial))
		}
		return r, s.save(&database.Change{Tasks: []database.Task{state.row(nil)}})
	})
}

func (m *Memory) reportOf(o *Outcome) (_ *tasks.Report, err error) {
	const mostApproaches, longestApproach = 32, 64
	r := &tasks.Report{Right: o.Success, Silent: o.Silent, Tokens: o.Tokens}
	switch {
	case o.Tokens < 0:
		return nil, refuse(ErrInvalid, "tokens is %d; use 0 or more", o.Tokens)
	case len(o.Lesson) > mostTaskBytes:
		return nil, refuse(ErrInvalid, "lesson has %d bytes; use at most %d", len(o.Lesson), mostTaskBytes)
	case len(o.Approach) > mostApproaches || slices.ContainsFunc(o.Approach, func(a string) bool { return a == "" || len(a) > longestApproach }):
		return nil, refuse(ErrInvalid, "approach is %.60s; give at most %d names, of 1 to %d bytes each", fmt.Sprintf("%q", o.Approach), mostApproaches, longestApproach)
	}
	r.Lesson, _ = m.cleanText("lesson", strings.TrimSpace(o.Lesson)) // it fails only on length
	for _, approach := range o.Approach {
		approach, _ = m.cleanText("approach", approach)
		r.Approach = append(r.Approach, approach)
	}
	if o.Tool != nil {
		r.Tool, err = m.checkTool(o.Tool)
	}
	return r, err
}

// findOpenTask returns the task that an id names, and whether that id still awaits its outcome.
func (s *scope) findOpenTask(id string) (state *taskState, open bool, err error) {
	id, mending := strings.CutSuffix(id, mendSuffix)
	switch state, err = s.findTask(id); {
	case err != nil:
		return nil, false, err
	case !mending:
		return state, state.Success == nil, nil
	case state.Mending == nil && !state.Mended:
		return nil, false, refuse(ErrNotFound, "the policy has not asked for a tool to be mended after task %.40q; use the task_id of a plan", id)
	}
	return state, state.Mending != nil, nil
}

// receiptOf goes by what is held now, so that a retry needs nothing stored.
func (s *scope) receiptOf(state *taskState) Receipt {
	r := Receipt{Lessons: []Lesson{}}
	for _, e := range s.holders(state.Event) {
		if e.Kind == memory.Tool {
			r.Tool = offer(e)
		} else {
			r.Lessons = append(r.Lessons, s.lessonOf(e))
		}
	}
	if old := s.agent.Store().Get(state.Tool); old != nil && state.Mending != nil {
		r.Next = &Plan{TaskID: state.id + mendSuffix, Action: "replace", Tool: offer(old), Lessons: []Lesson{}, Tests: s.controls.Desk.Tests(&state.Assignment)}
		if state.Mending.Action == policy.Update {
			r.Next.Action, r.Next.Tool.Source = "repair", assetOf(old).Tool.Source
		}
	}
	return r
}
