package tasks

import (
	"context"
	"errors"
	"slices"

	"github.com/mempolicy/mempolicy/agent/internal/core"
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
	if right && (len(r.Steps) > 1 || r.task.problem != nil) && d.Settings.Tasks.Has(policy.Experts) {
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
		if step.Action == policy.Retrieve {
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

// applyReview stores a repaired or replaced tool only if it passes. Otherwise the old one stays.
func (d *Desk) applyReview(ctx context.Context, c policy.Candidate) (effect core.Effect, err error) {
	switch c.Action {
	case policy.Skip:
		return effect, nil
	case policy.Forget:
		effect.Removed = c.Target.ID
		d.Remove(c.Target, core.Forgotten)
		return effect, nil
	}
	f, old, settings := d.failure, d.asset(c.Target), &d.Settings.Tasks
	subtask := f.result.task.steps[f.at]
	job := Job{Request: subtask.Request, Examples: subtask.Examples, Problem: f.result.task.problem}
	var work Work
	switch {
	case c.Action == policy.Create:
		work, err = d.workshop.build(ctx, settings, job)
	case job.Problem != nil:
		job.Broken, job.Critique = old.Tool, f.result.Steps[f.at].Trace.Text+"\n"+f.result.Verdict.Critique
		work, err = d.workshop.refine(ctx, job, old.Tool.Tests, settings.Rounds()-1)
		subtask = old.For[0]
	default:
		// A repair must keep what the tool did, so it is tested on the old examples too.
		known := old.For[0].Examples
		tests := slices.Concat(f.wrong[:1], known, subtask.Examples)
		job.Examples, job.Broken = append(slices.Clip(known), f.wrong[0]), old.Tool
		job.Lessons = []Lesson{{Hints: old.Hints}}
		work, err = d.workshop.refine(ctx, job, tests, settings.Rounds()-1)
		subtask = task.New(old.For[0].Request, tests[:1+len(known)])
	}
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
