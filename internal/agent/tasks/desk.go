// Package tasks is the part of an agent that does tasks, and keeps the tools, lessons
// and experts that they leave.
package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Task is a row to put through a chain of transformations, or a Problem. It never changes.
type Task struct {
	steps   []*task.Subtask
	input   []string
	problem *Problem
	// assigned is set if someone else does the work.
	assigned *Assignment
}

// NewTask analyses a task.
func NewTask(request string, steps [][]Example, input []string) (*Task, error) {
	if len(steps) == 0 {
		return nil, errors.New("agent: the task has no steps; give it one, with examples")
	}
	t, clauses := &Task{input: input}, strings.Split(request, ", then ")
	for i, examples := range steps {
		if len(examples) == 0 {
			return nil, fmt.Errorf("agent: step %d of the task has no examples; give it one or more", i+1)
		}
		if len(clauses) == len(steps) {
			request = clauses[i]
		}
		t.steps = append(t.steps, task.New(request, examples))
	}
	return t, nil
}

// A Result is how a task was done.
type Result struct {
	// Output is not OK if a step gave nothing. Steps ends with that step.
	Output Output
	Steps  []Step
	// Planned is the number of steps that the task needs.
	Planned int
	// Verdict is the judge's, and nil if there is none or its reply was unusable.
	Verdict *Verdict
	// Expert is the ID of the expert in charge, or 0.
	Expert uint64

	task        *Task
	event       int
	reflections []Lesson // written for retries

	// Of an assignment: its report, the lesson in that, and whether its tool was tried in a failed one's place.
	report *Report
	lesson string
	mended bool
}

// A Step is how one subtask was done.
type Step struct {
	// Action is Retrieve for a stored tool, Create for a new one, and Skip for none.
	Action policy.Action
	Entry  uint64 // the ID of the stored tool, or 0
	Job    Job
	Input  []string
	Work

	lineage uint64 // of the tool that the memory holds for it
}

// A Desk holds the task in hand.
type Desk struct {
	*core.Core
	Assigned int // the number of assignments so far
	workshop Workshop
	assets   map[uint64]*task.Asset // the entries' payloads, parsed

	result    *Result
	situation policy.Situation
	input     []string // of the current step
	building  bool
	tool      *memory.Entry  // retrieved for the current step, or nil
	read      []policy.Offer // the current step's lessons
	crew      []task.Member  // of the expert in charge
	bill      Bill           // not yet reported in an core.Effect

	agenda  []func() // what feedback has left to offer
	staged  draftAsset
	failure failure
}

// Reset clears the desk of an agent whose memory has been emptied.
func (d *Desk) Reset(c *core.Core) {
	d.Core, d.Assigned, d.result, d.agenda, d.bill = c, 0, nil, nil, Bill{}
	clear(d.assets)
}

// Equip gives the agent the means to do tasks. They outlast Reset.
func (d *Desk) Equip(w Workshop) { d.workshop = w }

// Attempt starts on a task.
func (d *Desk) Attempt(ctx context.Context, t *Task) error {
	if d.Pending != nil {
		return core.ErrPending
	}
	if w := d.workshop; w.Maker == nil || w.Solver == nil || w.Runner == nil {
		return errors.New("agent: tasks need a maker, a solver and a runner; call Equip")
	}
	if t.problem != nil && d.workshop.Thinker == nil {
		return errors.New("agent: a task stated in words needs a language model; set agent.tasks.llm = true")
	}
	d.begin(t)
	if err := d.planSteps(ctx); err != nil {
		return err
	}
	d.result.Planned = len(d.result.task.steps)
	return d.startStep(ctx)
}

func (d *Desk) begin(t *Task) {
	d.Clock++
	d.Room = d.Settings.Context
	d.ClearContext()
	d.result, d.input, d.crew, d.bill, d.agenda = &Result{task: t, event: d.Clock}, t.input, nil, Bill{}, nil
}

// Result returns the work on the latest task, or nil.
func (d *Desk) Result() *Result { return d.result }

func (d *Desk) startStep(ctx context.Context) error {
	s := &d.situation
	s.Steps, s.At, d.read = d.result.task.steps, len(d.result.Steps), d.read[:0]
	d.tool, d.building = nil, false
	if d.crew != nil {
		if e := d.findTool(d.crew[s.At].Lineage); e != nil && e.Size <= d.Room {
			return d.reuse(ctx, e)
		}
	}
	d.survey(s)
	if err := d.tryTools(ctx); err != nil {
		return err
	}
	d.Pending = d.Builder.Subtask(&d.State, s, d.Room)
	return nil
}

// tryTools runs the most alike tools on the examples, if the settings ask for trials.
func (d *Desk) tryTools(ctx context.Context) error {
	s, left := &d.situation, d.Settings.Tasks.Trials
	for i := 0; i < len(s.Tools) && left > 0 && !s.Steps[s.At].Stated(); i++ {
		if o := &s.Tools[i]; o.Entry.Kind == memory.Tool {
			wrong, tokens, err := d.workshop.Test(ctx, o.Asset.Tool, s.Steps[s.At].Examples)
			d.bill.Solve += tokens
			if o.Tried, o.Passed = true, len(wrong) == 0; err != nil || o.Passed {
				return err
			}
			left--
		}
	}
	return nil
}

// show puts an entry in the context, once.
func (d *Desk) show(e *memory.Entry) {
	if !slices.Contains(d.Context, e) {
		d.Context, d.Room = append(d.Context, e), d.Room-e.Size
	}
}

func (d *Desk) applySubtask(ctx context.Context, c policy.Candidate) error {
	switch {
	case c.Action != policy.Retrieve:
		d.building = c.Action == policy.Create
		return d.offerAdvice(ctx)
	case c.Target.Kind == memory.Expert:
		d.show(c.Target)
		d.result.Expert = c.Target.ID
		expert, steps := d.asset(c.Target), d.situation.Steps
		for at := range steps {
			d.crew = append(d.crew, expert.Crew[task.Counterpart(steps, expert.For, at)])
		}
		return d.startStep(ctx)
	}
	return d.reuse(ctx, c.Target)
}

func (d *Desk) reuse(ctx context.Context, e *memory.Entry) error {
	d.show(e)
	if d.result.task.problem != nil { // the solver calls the tool, and may want lessons too
		d.tool = e
		d.survey(&d.situation)
		return d.offerAdvice(ctx)
	}
	asset := d.asset(e)
	step := Step{Action: policy.Retrieve, Entry: e.ID, Job: d.job(), lineage: asset.Lineage}
	if a := d.result.task.assigned; a != nil {
		a.handOver(&step)
		return nil
	}
	step.Tool, step.Approach = asset.Tool, asset.Hints
	err := d.workshop.answer(ctx, &step.Work, d.input)
	return d.finishStep(ctx, step, err)
}

func (d *Desk) offerAdvice(ctx context.Context) error {
	if advice := d.Builder.Advice(&d.State, &d.situation, d.building, d.read, d.Room); len(advice.Candidates) > 1 {
		d.Pending = advice
		return nil
	}
	return d.perform(ctx)
}

func (d *Desk) applyAdvice(ctx context.Context, c policy.Candidate) error {
	if c.Action == policy.Skip {
		return d.perform(ctx)
	}
	at := slices.IndexFunc(d.situation.Lessons, func(o policy.Offer) bool { return o.Entry == c.Target })
	d.read = append(d.read, d.situation.Lessons[at])
	d.show(c.Target)
	return d.offerAdvice(ctx)
}

// job is the current subtask, with the expert's suggestion and the lessons read.
func (d *Desk) job() Job {
	subtask := d.situation.Steps[d.situation.At]
	job := Job{Request: subtask.Request, Examples: subtask.Examples, Problem: d.result.task.problem}
	if d.crew != nil {
		job.Lessons = []Lesson{{d.result.Expert, d.Store.Get(d.result.Expert).Doc.Text, d.crew[d.situation.At].Hints}}
	}
	for _, o := range d.read {
		job.Lessons = append(job.Lessons, Lesson{o.Entry.ID, o.Entry.Doc.Text, o.Asset.Hints})
	}
	return job
}

func (d *Desk) perform(ctx context.Context) (err error) {
	if d.result.task == nil { // the lessons were for Consult
		return nil
	}
	step := Step{Action: policy.Skip, Job: d.job()}
	if d.building {
		step.Action = policy.Create
	} else if e := d.tool; e != nil {
		step.Action, step.Entry, step.Job.Tool, step.lineage = policy.Retrieve, e.ID, d.asset(e).Tool, d.asset(e).Lineage
	}
	if a := d.result.task.assigned; a != nil {
		a.handOver(&step)
		return nil
	}
	step.Work, err = d.workshop.Perform(ctx, &d.Settings.Tasks, step.Job, d.input, d.building)
	return d.finishStep(ctx, step, err)
}

// finishStep books a step's work, and proceeds unless it ended in err.
func (d *Desk) finishStep(ctx context.Context, step Step, err error) error {
	r := d.result
	d.bill = sum(d.bill, step.Bill)
	if err != nil {
		return err
	}
	step.Input = d.input
	r.Steps = append(r.Steps, step)
	return d.proceed(ctx)
}

// proceed starts the next step, unless the latest was the last or gave nothing.
func (d *Desk) proceed(ctx context.Context) error {
	r := d.result
	step := &r.Steps[len(r.Steps)-1]
	switch {
	case !step.Output.OK || len(r.Steps) == r.Planned:
		r.Output = step.Output
		return d.conclude(ctx)
	case step.Job.Problem != nil:
		d.input = append(slices.Clip(step.Input), step.Job.Request+"\nResult: "+step.Output.Text)
	default:
		d.input = []string{step.Output.Text}
	}
	return d.startStep(ctx)
}

// Apply takes a choice of one of the kinds that tasks bring. After an
// error nothing is pending, and the effect has what was spent.
func (d *Desk) Apply(ctx context.Context, kind policy.Kind, c policy.Candidate) (effect core.Effect, err error) {
	switch kind {
	case policy.Subtask:
		err = d.applySubtask(ctx, c)
	case policy.Advice:
		err = d.applyAdvice(ctx, c)
	case policy.Keep:
		effect, err = d.applyKeep(ctx, c)
	default:
		effect, err = d.applyReview(ctx, c)
	}
	effect.Work, d.bill = d.bill, Bill{}
	effect.Spent = effect.Work.Total()
	if err != nil {
		d.agenda = nil
	}
	d.Resume()
	return effect, err
}
