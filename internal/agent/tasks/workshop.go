package tasks

import (
	"context"
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/policy"
)

type (
	// An Example is a row of Input columns and the Output wanted for it.
	Example = task.Example
	// A Tool has a Description, a Source for people to read, and the Code that
	// runs, in one of the sandbox's Languages.
	Tool = task.Tool
)

// A Lesson is advice that was retrieved for a job.
type Lesson struct {
	Entry uint64 // the ID of the lesson or expert that gives it, or 0
	Text  string
	// Hints say the same for a program: an approach to try first, "avoid " and
	// one to try last, or "give up early".
	Hints []string
}

// A Job is a transformation to be worked out, or a step of a Problem.
type Job struct {
	Request  string
	Examples []Example
	// Problem is set if the task is stated in words. The job's input is then
	// the results of the earlier steps.
	Problem *Problem
	Lessons []Lesson // the most trusted first
	// Broken, in a repair, is the tool that gets the last example wrong or,
	// if there is none, that Critique finds fault with.
	Broken   *Tool
	Critique string
	// Tool is one that the solver of a Problem may call.
	Tool *Tool
}

// An Output is what a tool or a solver gives for one row.
type Output struct {
	Text string
	OK   bool // false if it gave nothing; Text may then say why
	// Lost says that it gave nothing since a model's reply was unusable, which is no wrong answer.
	Lost bool
}

// A Product is what a maker or a solver came up with.
type Product struct {
	Tool   *Tool  // from a maker; nil if it found none
	Output Output // from a solver
	// Approach names the means that it used or, if it found nothing, ruled out.
	Approach []string
	Trace    Trace // from a solver
	Tokens   int
}

// A Trace is how a language model went about solving.
type Trace struct {
	Text      string   // its reasoning and its calls
	Called    bool     // it ran the job's tool
	Discarded []uint64 // the entries of the lessons that it found to be noise
}

// A Maker writes tools. Finding none is not an error.
type Maker interface {
	Make(ctx context.Context, job Job) (Product, error)
}

// A Solver transforms one row without a tool. Finding no answer is not an error.
type Solver interface {
	Solve(ctx context.Context, job Job, input []string) (Product, error)
}

// A Runner runs a tool on each row. A failure of the tool is not an error.
type Runner interface {
	Run(ctx context.Context, tool *Tool, rows [][]string) (outputs []Output, tokens int, err error)
}

// A Workshop is what an agent does tasks with. The agent changes nothing that
// its parts return, so they may return the same values again.
type Workshop struct {
	Maker  Maker
	Solver Solver
	Runner Runner
	// Thinker is optional, except for tasks stated in words.
	Thinker Thinker
}

// A Bill itemises the tokens spent on work.
type Bill = core.Bill

func sum(a, b Bill) Bill {
	return Bill{Create: a.Create + b.Create, Repair: a.Repair + b.Repair, Solve: a.Solve + b.Solve, Write: a.Write + b.Write}
}

// Work is what came of building a tool, running one, or solving unaided.
type Work struct {
	Output   Output
	Tool     *Tool // the last draft, or the stored tool; nil if there was none
	Approach []string
	Trace    Trace
	// Passed says that a new tool got every example right, some of them unseen
	// by its first draft, or else passed that draft's own tests. Rounds counts its repairs.
	Passed bool
	Rounds int
	Bill   Bill
}

// Perform does a job for one row: with a new tool if build is set, else unaided.
// A tool that has not passed still answers, for want of a better. A step of a
// Problem always goes to the solver, with the job's tool or a new one that passed.
func (w Workshop) Perform(ctx context.Context, s *policy.TaskSettings, job Job, input []string, build bool) (work Work, err error) {
	if work.Tool = job.Tool; build {
		work, err = w.build(ctx, s, job)
	}
	switch {
	case err != nil:
	case !build || job.Problem != nil:
		err = w.solve(ctx, &work, job, input)
	case work.Tool != nil:
		err = w.answer(ctx, &work, input)
	}
	return work, err
}

func (w Workshop) solve(ctx context.Context, work *Work, job Job, input []string) error {
	if work.Passed {
		job.Tool = work.Tool
	}
	p, err := w.Solver.Solve(ctx, job, input)
	work.Output, work.Approach, work.Trace = p.Output, p.Approach, p.Trace
	work.Bill.Solve += p.Tokens
	return err
}

func (w Workshop) answer(ctx context.Context, work *Work, input []string) error {
	outputs, tokens, err := w.Runner.Run(ctx, work.Tool, [][]string{input})
	if work.Bill.Solve += tokens; err == nil {
		work.Output = outputs[0]
	}
	return err
}

// build makes a tool from the first of a job's examples, and tests it on all.
func (w Workshop) build(ctx context.Context, s *policy.TaskSettings, job Job) (Work, error) {
	all := job.Examples
	job.Examples = all[:len(all)-s.Tests(len(all))]
	work, err := w.refine(ctx, job, all, s.Rounds())
	work.Passed = work.Passed && (len(job.Examples) < len(all) || job.Problem != nil)
	return work, err
}

// refine makes a tool and, for some rounds, remakes it with the first test that it fails as one more example.
// Given no tests, it takes the first draft's own, which no repair can then weaken.
func (w Workshop) refine(ctx context.Context, job Job, tests []Example, rounds int) (work Work, err error) {
	for ; ; work.Rounds++ {
		account := &work.Bill.Create
		if job.Broken != nil {
			account = &work.Bill.Repair
		}
		p, err := w.Maker.Make(ctx, job)
		*account += p.Tokens
		if err != nil || p.Tool == nil {
			return work, err
		}
		work.Tool, work.Approach = p.Tool, p.Approach
		if len(tests) == 0 {
			tests = p.Tool.Tests
		}
		wrong, tokens, err := w.Test(ctx, p.Tool, tests)
		*account += tokens
		if err != nil || len(wrong) == 0 || work.Rounds == rounds {
			work.Passed = err == nil && len(wrong) == 0 && len(tests) > 0
			return work, err
		}
		job.Examples, job.Broken = append(slices.Clip(job.Examples), wrong[0]), p.Tool
	}
}

// Test returns the examples that a tool gets wrong.
func (w Workshop) Test(ctx context.Context, tool *Tool, examples []Example) (wrong []Example, tokens int, err error) {
	rows := make([][]string, len(examples))
	for i, e := range examples {
		rows[i] = e.Input
	}
	outputs, tokens, err := w.Runner.Run(ctx, tool, rows)
	if err != nil {
		return nil, tokens, err
	}
	for i, e := range examples {
		if outputs[i] != (Output{Text: e.Output, OK: true}) {
			wrong = append(wrong, e)
		}
	}
	return wrong, tokens, nil
}
