package agent

import (
	"context"

	"github.com/mempolicy/mempolicy/internal/agent/tasks"
)

type (
	// A Task is a row to put through a chain of transformations, or a Problem. It never changes.
	Task = tasks.Task
	// A Problem is a task stated in words, with any material that comes with it.
	Problem = tasks.Problem
	// An Example is a row of Input columns and the Output wanted for it.
	Example = tasks.Example
	// A Result is how a task was done.
	Result = tasks.Result
	// A Step is how one subtask was done.
	Step = tasks.Step
	// A Verdict is an opinion of a result, formed without the right answer.
	Verdict = tasks.Verdict

	// A Workshop is what an agent does tasks with.
	Workshop = tasks.Workshop
	// A Maker writes tools.
	Maker = tasks.Maker
	// A Solver transforms one row without a tool.
	Solver = tasks.Solver
	// A Runner runs a tool on each row.
	Runner = tasks.Runner
	// A Thinker does the work on tasks that takes a language model.
	Thinker = tasks.Thinker

	// A Job is a transformation to be worked out, or a step of a Problem.
	Job = tasks.Job
	// A Lesson is advice that was retrieved for a job.
	Lesson = tasks.Lesson
	// A Tool has a Description, a Source for people to read, and the Code that runs.
	Tool = tasks.Tool
	// An Output is what a tool or a solver gives for one row.
	Output = tasks.Output
	// A Product is what a maker or a solver came up with.
	Product = tasks.Product
	// A Trace is how a language model went about solving.
	Trace = tasks.Trace
	// Work is what came of building a tool, running one, or solving unaided.
	Work = tasks.Work
	// A Bill itemises the tokens spent on work.
	Bill = tasks.Bill
)

// NewTask analyses a task, given the examples of each step. If the request has
// a clause for each step, joined by ", then ", each step gets its own.
func NewTask(request string, steps [][]Example, input []string) (*Task, error) {
	return tasks.NewTask(request, steps, input)
}

// NewProblem returns the task of answering p.
func NewProblem(p Problem) *Task { return tasks.NewProblem(p) }

// Equip gives the agent the means to do tasks. They outlast Reset.
func (a *Agent) Equip(w Workshop) { a.desk.Equip(w) }

// Attempt starts on a task. Once nothing is pending, Result has the answer and
// Context the entries used. Nothing is remembered until Grade.
func (a *Agent) Attempt(ctx context.Context, t *Task) error { return a.desk.Attempt(ctx, t) }

// Result returns the work on the latest task, or nil.
func (a *Agent) Result() *Result { return a.desk.Result() }

// Grade says whether a result was right. The agent counts the outcome against
// the entries used, then offers to mend the tools that failed and to keep what
// the task taught. It returns the tokens spent on finding the failing step.
// An agent with a judge goes by its verdict instead, and learns nothing without one.
func (a *Agent) Grade(ctx context.Context, r *Result, right bool) (Bill, error) {
	return a.desk.Grade(ctx, r, right)
}

// Consolidate merges each tool, lesson and expert into its latest repeat, and
// prunes those that have failed at least twice and more often than they worked.
// Each effect names an entry that is gone, as Merged or Removed.
func (a *Agent) Consolidate() ([]Effect, error) { return a.desk.Consolidate() }
