package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Problem is a task stated in words, with any material that comes with it.
type Problem struct{ Prompt, Context string }

// NewProblem returns the task of answering p.
func NewProblem(p Problem) *Task {
	return &Task{steps: []*task.Subtask{task.New(p.Prompt, nil)}, problem: &p}
}

// A Verdict is an opinion of a result, formed without the right answer.
type Verdict struct {
	Right    bool
	Critique string
	Step     int // the place in Result.Steps of the step most to blame
}

// A Thinker does the work on tasks that takes a language model. Where the model
// fails, a method returns the zero value and the tokens spent, and no error.
type Thinker interface {
	// Plan splits a problem into subtasks, the last of which gives the answer.
	Plan(ctx context.Context, p Problem) (requests []string, tokens int, err error)
	Judge(ctx context.Context, r *Result) (v *Verdict, tokens int, err error)
	// Lesson writes up a step of a result that has a verdict. The role is
	// "record" for a success, "reflection" for a failure, or "tool-lesson".
	Lesson(ctx context.Context, r *Result, step int, role string) (text string, tokens int, err error)
	// Expert describes a specialist in tasks like one that was solved.
	Expert(ctx context.Context, r *Result) (text string, tokens int, err error)
}

func (d *Desk) judges() bool {
	return d.workshop.Thinker != nil && d.Settings.Tasks.Has(policy.Judge)
}

// writer returns what words lessons and experts, or nil if they stay plain records.
func (d *Desk) writer() Thinker {
	if !d.Settings.Tasks.Has(policy.Writer) {
		return nil
	}
	return d.workshop.Thinker
}

// planSteps splits the problem in hand, if it is one. Without a plan it stays one step.
func (d *Desk) planSteps(ctx context.Context) error {
	r := d.result
	if r.task.problem == nil || !d.Settings.Tasks.Has(policy.Planner) {
		return nil
	}
	requests, tokens, err := d.workshop.Thinker.Plan(ctx, *r.task.problem)
	if d.bill.Solve += tokens; len(requests) > 0 {
		r.task = &Task{problem: r.task.problem}
	}
	for _, request := range requests {
		r.task.steps = append(r.task.steps, task.New(request, nil))
	}
	return err
}

// conclude has the answer judged, and tries again if the settings allow.
func (d *Desk) conclude(ctx context.Context) (err error) {
	if !d.judges() {
		return nil
	}
	r := d.result
	if r.Verdict = (&Verdict{Critique: "It gave no answer.", Step: len(r.Steps) - 1}); r.Output.OK {
		var tokens int
		r.Verdict, tokens, err = d.workshop.Thinker.Judge(ctx, r)
		d.bill.Solve += tokens
	}
	if err != nil || r.Verdict == nil || r.Verdict.Right || len(r.reflections) == d.Settings.Tasks.Retries {
		return err
	}
	return d.retry(ctx)
}

// retry reflects on the latest step and solves it again, with the same tool and
// lessons. Reflections take room in the context like any other lesson.
func (d *Desk) retry(ctx context.Context) error {
	r := d.result
	step := &r.Steps[len(r.Steps)-1]
	if step.Job.Problem == nil && step.Action != policy.Skip {
		return nil // a tool would only give the same again
	}
	text, tokens, err := d.workshop.Thinker.Lesson(ctx, r, len(r.Steps)-1, task.Reflection)
	size := memory.Analyse(text).Tokens
	if d.bill.Write += tokens; err != nil || text == "" || size > d.Room {
		return err
	}
	d.Room, r.reflections = d.Room-size, append(r.reflections, Lesson{Text: text})
	job, before := step.Job, step.Bill.Solve
	job.Lessons = slices.Concat(job.Lessons, r.reflections)
	err = d.workshop.solve(ctx, &step.Work, job, step.Input)
	if d.bill.Solve += step.Bill.Solve - before; err != nil {
		return err
	}
	return d.proceed(ctx)
}

// proseLessons drafts what a step teaches a language model. Each draft starts as
// a plain record, which costs nothing, so a policy pays only for what it keeps.
func (d *Desk) proseLessons(r *Result, at int, failed bool) (drafts []draftAsset) {
	step, settings := &r.Steps[at], &d.Settings.Tasks
	add := func(faculty policy.Faculty, role string, failed, reword bool, text string) {
		if !settings.Has(faculty) || failed && !settings.Has(policy.Failures) {
			return
		}
		draft := r.lessonDraft(at, role, text, nil, failed)
		if thinker := d.writer(); reword && thinker != nil {
			draft.write = func(ctx context.Context) (string, int, error) { return thinker.Lesson(ctx, r, at, role) }
		}
		drafts = append(drafts, draft)
	}
	if step.Action == policy.Create && step.Tool != nil {
		add(policy.ToolLessons, task.ToolLesson, !step.Passed, true,
			fmt.Sprintf("Tool for: %.300s\n%.300s\nPassed its tests: %t, after %d repairs.", step.Job.Request, step.Tool.Description, step.Passed, step.Rounds))
	}
	if at == len(r.Steps)-1 {
		for _, reflection := range r.reflections {
			add(policy.TaskLessons, task.Reflection, true, false, reflection.Text)
		}
	}
	if r.Verdict.Right {
		add(policy.TaskLessons, task.Record, false, true, step.record()+"\nThis was right.")
	} else if failed {
		add(policy.TaskLessons, task.Record, true, false, step.record()+"\nThis was wrong.")
		add(policy.TaskLessons, task.Reflection, true, true, fmt.Sprintf("%s\nThis was wrong. %.300s", step.record(), r.Verdict.Critique))
	}
	return drafts
}

// record is what was asked and answered, as Evo-Memory keeps it.
func (s *Step) record() string {
	asked := s.Job.Request
	if s.Job.Problem == nil {
		asked += " Input: " + strings.Join(s.Input, ", ")
	}
	answer := "none"
	if s.Output.OK {
		answer = s.Output.Text
	}
	return fmt.Sprintf("Task: %.600s\nWork: %.600s\nAnswer: %.200s", asked, s.Trace.Text, answer)
}
