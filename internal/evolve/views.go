package evolve

import (
	"strings"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/base/schema"
)

// A jobView is a job as prompts see it: all text, and empty where it has none.
type jobView struct {
	Problem, Context string
	Request          string
	Examples         string // one to a line
	// Input is the row to transform, or the results of a problem's earlier steps.
	Input string
}

func viewJob(job agent.Job, input []string) jobView {
	v := jobView{Request: job.Request}
	if p := job.Problem; p != nil {
		v.Problem, v.Context, v.Input = p.Prompt, p.Context, strings.Join(input, "\n")
		if v.Request == p.Prompt { // it was not split
			v.Request = ""
		}
		return v
	}
	if v.Examples = viewExamples(job.Examples); input != nil {
		v.Input = schema.JSON(input)
	}
	return v
}

func viewExamples(examples []agent.Example) string {
	lines := make([]string, len(examples))
	for i, e := range examples {
		lines[i] = schema.JSON(e.Input) + " -> " + schema.JSON(e.Output)
	}
	return strings.Join(lines, "\n")
}

// A noteView is a lesson, or an expert's advice, numbered from 1.
type noteView struct {
	Number int
	Text   string
	entry  uint64
}

func viewNotes(lessons []agent.Lesson) (notes []noteView) {
	for _, lesson := range lessons {
		if lesson.Text != "" {
			notes = append(notes, noteView{len(notes) + 1, lesson.Text, lesson.Entry})
		}
	}
	return notes
}

// A stepView is a step that was taken, numbered from 1.
type stepView struct {
	jobView
	Number       int
	Work, Result string
	Tool         *agent.Tool
	Passed       bool
	Repairs      int
}

func viewSteps(r *agent.Result) []stepView {
	views := make([]stepView, len(r.Steps))
	for i := range r.Steps {
		s := &r.Steps[i]
		views[i] = stepView{viewJob(s.Job, s.Input), i + 1, s.Trace.Text, viewOutput(s.Output), s.Tool, s.Passed, s.Rounds}
	}
	return views
}

// viewOutput also bounds what a tool can pour into a prompt.
func viewOutput(o agent.Output) string {
	if !o.OK {
		return "(nothing) " + o.Text
	}
	return clip(o.Text, 2000)
}

func clip(s string, most int) string {
	if runes := []rune(s); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return s
}
