package tasks

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/policy"
)

// A Report is how an Assignment went.
type Report struct {
	Right bool
	// Silent says that the tool to reuse gave no output.
	Silent bool
	// Lesson is what the task taught. If it is empty, lessons are worded from
	// Approach, which names the means that were used or, after a failure, ruled out.
	Lesson   string
	Approach []string
	Tokens   int
	// Tool is a new one, or nil. The agent sets Trial once it has tested that.
	Tool  *Tool
	Trial *Trial
}

// A Trial is how a tool did on its tests.
type Trial struct {
	Passed bool
	// Failed is the first test that it got wrong, and Gave its output. If it has
	// not passed and Failed is nil, the tests were too few to show anything.
	Failed *Example
	Gave   Output
}

// Tests returns the examples that a new tool for an assignment must get right, beside its own.
func (d *Desk) Tests(a *Assignment) []Example {
	if _, old := d.held(a.Tool); old != nil && a.Mending != nil && a.Mending.Action == policy.Update {
		tests, _ := a.awaited(&Result{task: a.task()}).repair(old)
		return tests
	}
	return a.Examples
}

// Try runs a tool for an assignment on some tests and its own, up to the first that it fails.
func Try(ctx context.Context, runner Runner, a *Assignment, tool *Tool, tests []Example) (*Trial, error) {
	tests = slices.Concat(tests, tool.Tests)
	for _, test := range tests {
		outputs, _, err := runner.Run(ctx, tool, [][]string{test.Input})
		if err != nil {
			return nil, err
		}
		if outputs[0] != (Output{Text: test.Output, OK: true}) {
			return &Trial{Failed: &test, Gave: outputs[0]}, nil
		}
	}
	// As for a tool made here, one example shows nothing.
	return &Trial{Passed: len(tests) > min(1, len(a.Examples))}, nil
}

// made tests a report's tool, if it has one, and returns it as work.
func (d *Desk) made(ctx context.Context, a *Assignment, report *Report, tests []Example) (work Work, err error) {
	work = Work{Tool: report.Tool, Approach: report.Approach, Bill: Bill{Solve: report.Tokens}}
	if report.Tool == nil {
		return work, nil
	}
	if report.Trial, err = Try(ctx, d.workshop.Runner, a, report.Tool, tests); err != nil {
		return work, err
	}
	if work.Passed = report.Trial.Passed; report.Trial.Failed != nil {
		work.Rounds = 1 // its maker has given up on it
	}
	return work, nil
}

// Report is Grade for an assignment, at any later time. If the policy wants a failed tool mended
// and the report brings none, a.Mending is set, and the rest waits for a second report.
func (d *Desk) Report(ctx context.Context, a *Assignment, report *Report) (err error) {
	switch {
	case d.Pending != nil:
		return core.ErrPending
	case d.workshop.Runner == nil:
		return errors.New("agent: a report needs a runner to test tools; call Equip")
	}
	r := d.restore(a, report)
	if a.Mending != nil {
		return d.finishMending(ctx, r)
	}
	if step := &r.Steps[0]; a.Action != policy.Retrieve {
		if step.Work, err = d.made(ctx, a, report, a.Examples); err != nil {
			return err
		}
		step.Output.OK = true
	}
	if _, err := d.Grade(ctx, r, report.Right); err != nil || a.Action != policy.Retrieve || report.Tool == nil {
		return err
	}
	// A tool that nobody asked for is offered last, unless it has been tried as the old one's next version.
	spare, err := d.made(ctx, a, report, a.Examples)
	if err != nil {
		d.Pending, d.agenda = nil, nil
		return err
	}
	d.plan(func() {
		if spare.Passed && !r.mended {
			draft := toolDraft(r.task.steps[0], &spare)
			draft.result = r
			d.offerDraft(draft)
		}
	})
	d.Resume()
	return nil
}

// restore makes the result that doing an assignment here would have left.
func (d *Desk) restore(a *Assignment, report *Report) *Result {
	r := &Result{task: a.task(), event: a.Event, Planned: 1, report: report, lesson: report.Lesson, Verdict: &Verdict{Right: report.Right}}
	step := Step{Action: a.Action, Entry: a.Tool, Job: Job{Request: a.Request, Examples: a.Examples, Problem: r.task.problem}}
	step.Output.OK, step.Trace.Called, step.Bill.Solve = !report.Silent, true, report.Tokens
	if m := a.Mending; m != nil {
		r.lesson, step.Bill.Solve = cmp.Or(report.Lesson, m.Lesson), m.Tokens
	}
	if _, asset := d.held(a.Tool); asset != nil {
		step.Tool, step.Approach = asset.Tool, asset.Hints
	}
	for _, id := range a.Lessons {
		if e, asset := d.held(id); asset != nil {
			step.Job.Lessons = append(step.Job.Lessons, Lesson{id, e.Doc.Text, asset.Hints})
		}
	}
	r.Steps, d.agenda = []Step{step}, nil
	return r
}

// awaitMending puts off the rest of a report until a second one brings a tool.
func (d *Desk) awaitMending(action policy.Action) {
	f := &d.failure
	a, report := f.result.task.assigned, f.result.report
	a.Mending, d.agenda = &Mending{action, -1, report.Lesson, report.Tokens}, nil
	if len(f.wrong) > 0 {
		a.Mending.Wrong = slices.IndexFunc(a.Examples, f.wrong[0].Equal)
	}
}

// awaited returns the failure that an assignment's mending is for.
func (a *Assignment) awaited(r *Result) *failure {
	f := &failure{result: r}
	if at := a.Mending.Wrong; at >= 0 {
		f.wrong = a.Examples[at : at+1]
	}
	return f
}

func (d *Desk) finishMending(ctx context.Context, r *Result) error {
	a := r.task.assigned
	d.failure = *a.awaited(r)
	if e, _ := d.held(a.Tool); e != nil && !e.Pinned {
		if _, err := d.mend(ctx, policy.Candidate{Action: a.Mending.Action, Target: e}); err != nil {
			return err
		}
	}
	a.Mending = nil
	d.planDrafts(r, 0, true)
	d.Resume()
	return nil
}

// takeMended is the work of mending where a report brings the tool.
func (d *Desk) takeMended(ctx context.Context, action policy.Action, old *task.Asset) (Work, *task.Subtask, error) {
	r := d.failure.result
	tests, subtask := r.task.steps[0].Examples, r.task.steps[0]
	if action == policy.Update {
		tests, subtask = d.failure.repair(old)
	}
	work, err := d.made(ctx, r.task.assigned, r.report, tests)
	if r.mended = true; work.Passed && action == policy.Update && subtask.Stated() {
		tool := *work.Tool // so that the next repair cannot weaken them either
		tool.Tests = slices.Concat(tests, tool.Tests)
		tool.Tests, work.Tool = tool.Tests[:min(len(tool.Tests), task.MostExamples)], &tool
	}
	return work, subtask, err
}

// reportedLesson drafts a lesson in the words of whoever did the task.
func reportedLesson(r *Result, failed bool) draftAsset {
	step := &r.Steps[0]
	draft := r.lessonDraft(0, task.Record, r.lesson, step.Approach, failed)
	if failed {
		draft.role, draft.asset.Hints = task.Reflection, reflect(step)
	}
	if step.Action == policy.Create {
		draft.role = task.ToolLesson
	}
	return draft
}
