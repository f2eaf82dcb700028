package tasks

import (
	"context"
	"errors"
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/policy"
)

// mostMisses bounds the failed subtasks that a tool remembers.
const mostMisses = 2

// A failure is a stored tool that is to blame for a step.
type failure struct {
	result *Result
	at     int
	wrong  []Example // the step's examples that it gets wrong
}

// Grade counts an outcome against the entries used, and plans what to mend and keep.
func (d *Desk) Grade(ctx context.Context, r *Result, right bool) (Bill, error) {
	if d.Pending != nil {
		return Bill{}, core.ErrPending
	}
	if r == nil || len(r.Steps) == 0 {
		return Bill{}, errors.New("agent: there is no finished task to grade; call Attempt and settle its decisions")
	}
	switch {
	case d.judges() && r.Verdict == nil:
		return Bill{}, nil
	case d.judges():
		right = r.Verdict.Right
	case d.workshop.Thinker != nil:
		r.Verdict = &Verdict{Right: right, Step: len(r.Steps) - 1}
	}
	blamed, wrong, bill, err := d.diagnose(ctx, r, right)
	if err != nil {
		return bill, err
	}
	d.recordUseOf(r.Expert, right)
	for at := range r.Steps {
		step := &r.Steps[at]
		d.recordUseOf(step.Entry, !blamed[at])
		for _, lesson := range step.Job.Lessons {
			if lesson.Entry != r.Expert {
				d.recordUseOf(lesson.Entry, !blamed[at] && !slices.Contains(step.Trace.Discarded, lesson.Entry))
			}
		}
		if blamed[at] && step.Action == policy.Retrieve && (step.Job.Problem == nil || step.Trace.Called) {
			d.plan(func() { d.offerReview(failure{r, at, wrong[at]}) })
		}
		d.planDrafts(r, at, blamed[at])
	}
	if right && (len(r.Steps) > 1 || r.task.problem != nil) && r.task.assigned == nil && d.Settings.Tasks.Has(policy.Experts) {
		d.plan(func() { d.offerExpert(r) })
	}
	d.Resume()
	return bill, nil
}

// diagnose blames a wrong answer on the steps that visibly went wrong or, if
// none did, on the last. It runs the stored tools on their steps' examples.
// A Problem has no examples, so there the verdict names the step.
func (d *Desk) diagnose(ctx context.Context, r *Result, right bool) (blamed []bool, wrong [][]Example, bill Bill, err error) {
	blamed, wrong = make([]bool, len(r.Steps)), make([][]Example, len(r.Steps))
	if right {
		return blamed, wrong, bill, nil
	}
	if r.task.problem != nil {
		blamed[r.Verdict.Step] = true
		return blamed, wrong, bill, nil
	}
	for at := range r.Steps {
		step := &r.Steps[at]
		if step.Action == policy.Retrieve && step.Tool != nil { // an assignment's may have gone
			var tokens int
			wrong[at], tokens, err = d.workshop.Test(ctx, step.Tool, step.Job.Examples)
			if bill.Repair += tokens; err != nil {
				return nil, nil, bill, err
			}
		}
		// A sound tool may give nothing because an earlier step fed it nonsense.
		silent := !step.Output.OK && !slices.Contains(blamed, true)
		blamed[at] = silent || len(wrong[at]) > 0 || step.Action == policy.Create && !step.Passed
	}
	if !slices.Contains(blamed, true) {
		blamed[len(blamed)-1] = true
	}
	return blamed, wrong, bill, nil
}

func (d *Desk) recordUseOf(id uint64, worked bool) {
	var success float32
	if worked {
		success = 1
	}
	if e := d.Store.Get(id); e != nil {
		d.RecordUse(e, &success)
	}
}

func (d *Desk) plan(offer func()) { d.agenda = append(d.agenda, offer) }

// Resume works through the agenda until a decision is pending.
func (d *Desk) Resume() {
	for d.Pending == nil && len(d.agenda) > 0 {
		offer := d.agenda[0]
		d.agenda = d.agenda[1:]
		offer()
	}
}

// recollect puts a finished step back on the desk.
func (d *Desk) recollect(r *Result, at int) *policy.Situation {
	s := &d.situation
	s.Steps, s.At, s.Tools, s.Lessons = r.task.steps, at, s.Tools[:0], s.Lessons[:0]
	return s
}

func (d *Desk) offerReview(f failure) {
	step := &f.result.Steps[f.at]
	e := d.Store.Get(step.Entry)
	if e == nil {
		return
	}
	s := d.recollect(f.result, f.at)
	offer := compare(e, d.asset(e), s)
	if len(f.wrong) > 0 { // otherwise the tool was the right choice, and the row a rare one
		marked := *offer.Asset
		marked.Misses = append([]*task.Subtask{s.Steps[f.at].Brief()}, marked.Misses[:min(len(marked.Misses), mostMisses-1)]...)
		d.setAsset(e, &marked)
	}
	if !e.Pinned {
		wrong := float32(1) // by the verdict, where there are no examples
		if step.Job.Problem == nil {
			wrong = float32(len(f.wrong)) / float32(len(step.Job.Examples))
		}
		d.failure, d.Pending = f, d.Builder.Review(&d.State, s, &offer, wrong, !step.Output.OK)
	}
}

func (d *Desk) applyReview(ctx context.Context, c policy.Candidate) (effect core.Effect, err error) {
	switch report := d.failure.result.report; {
	case c.Action == policy.Skip:
	case c.Action == policy.Forget:
		effect.Removed = c.Target.ID
		d.Remove(c.Target, core.Forgotten)
	case report != nil && report.Tool == nil:
		d.awaitMending(c.Action)
	default:
		return d.mend(ctx, c)
	}
	return effect, nil
}

// mend stores a repaired or replaced tool only if it passes. Otherwise the old one stays.
func (d *Desk) mend(ctx context.Context, c policy.Candidate) (effect core.Effect, err error) {
	f, old, remake := d.failure, d.asset(c.Target), d.remake
	if f.result.report != nil {
		remake = d.takeMended
	}
	work, subtask, err := remake(ctx, c.Action, old)
	d.bill = sum(d.bill, work.Bill)
	if err != nil || !work.Passed {
		return effect, err
	}
	next := toolDraft(subtask, &work)
	next.result, next.at, next.links = f.result, f.at, slices.Clone(c.Target.Links)
	if c.Action == policy.Update {
		next.asset.Effort = old.Effort // what it would cost to make again
	}
	if !d.stage(next) || !d.draftFits(c.Target) {
		return effect, nil
	}
	return d.storeDraft(c.Target), nil
}

// remake has the maker replace or repair the tool that failed, and returns the subtask that the new one is for.
func (d *Desk) remake(ctx context.Context, action policy.Action, old *task.Asset) (Work, *task.Subtask, error) {
	f, settings := &d.failure, &d.Settings.Tasks
	subtask := f.result.task.steps[f.at]
	job := Job{Request: subtask.Request, Examples: subtask.Examples, Problem: f.result.task.problem}
	if action == policy.Create {
		work, err := d.workshop.build(ctx, settings, job)
		return work, subtask, err
	}
	if job.Broken = old.Tool; job.Problem != nil {
		job.Critique = f.result.Steps[f.at].Trace.Text + "\n" + f.result.Verdict.Critique
	} else {
		job.Examples, job.Lessons = append(slices.Clip(old.For[0].Examples), f.wrong[0]), []Lesson{{Hints: old.Hints}}
	}
	tests, subtask := f.repair(old)
	work, err := d.workshop.refine(ctx, job, tests, settings.Rounds()-1)
	return work, subtask, err
}

// repair returns the tests of a repair, which must keep what the tool did, and the subtask that it is for.
func (f *failure) repair(old *task.Asset) ([]Example, *task.Subtask) {
	if f.result.task.problem != nil {
		return old.Tool.Tests, old.For[0]
	}
	known := old.For[0].Examples
	tests := slices.Concat(f.wrong[:1], known, f.result.task.steps[f.at].Examples)
	return tests, task.New(old.For[0].Request, tests[:1+len(known)])
}
