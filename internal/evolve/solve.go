package evolve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/base/schema"
)

const (
	answer  = "answer"
	call    = "call"
	discard = "discard"
)

// A move is one turn of the solver.
type move struct {
	Thought   loose     `json:"thought"`
	Action    string    `json:"action"`
	Arguments looseList `json:"arguments"`
	Answer    *loose    `json:"answer"`
}

func (m *move) action() string { return cmp.Or(strings.ToLower(strings.TrimSpace(m.Action)), answer) }

// Solve implements agent.Solver as ReAct does: in each turn the model thinks,
// and then answers, calls the tool or, as in ReMem, discards lessons.
func (m *model) Solve(ctx context.Context, job agent.Job, input []string) (p agent.Product, err error) {
	notes := viewNotes(job.Lessons)
	var log []string
	defer func() { p.Trace.Text = strings.Join(log, "\n") }()
	for left := cmp.Or(m.settings.Tasks.Turns, 4); left > 0; left-- {
		var t move
		open := m.openActions(job, notes, left)
		usable, tokens, err := m.ask(ctx, query{
			role: solver, shape: moveSchema(open), fault: func() string { return t.fault(job, open) },
			values: values{
				"Job": viewJob(job, input), "Notes": notes, "Tool": job.Tool, "Work": strings.Join(log, "\n"),
				"MayCall": slices.Contains(open, call), "MayDiscard": slices.Contains(open, discard),
			},
			// A dry run makes one move before it answers, if any is open.
			placeholder: move{Action: open[min(len(log), 1)*(len(open)-1)], Answer: new(loose("(dry run)"))},
		}, &t)
		if p.Tokens += tokens; !usable {
			p.Output.Lost = true
			return p, err
		}
		log = append(log, "Thought: "+string(t.Thought))
		switch t.action() {
		case answer:
			p.Output = agent.Output{Text: string(*t.Answer), OK: true}
			return p, nil
		case call:
			outputs, tokens, err := m.runner.Run(ctx, job.Tool, [][]string{t.Arguments})
			if p.Tokens += tokens; err != nil {
				return p, err
			}
			p.Trace.Called = true
			log = append(log, fmt.Sprintf("Called the tool with %s. It gave: %s", schema.JSON(t.Arguments), viewOutput(outputs[0])))
		default:
			notes = slices.DeleteFunc(notes, func(n noteView) bool {
				named := slices.Contains(t.Arguments, strconv.Itoa(n.Number))
				if named {
					p.Trace.Discarded = append(p.Trace.Discarded, n.entry)
				}
				return named
			})
			log = append(log, "Discarded notes "+strings.Join(t.Arguments, ", ")+".")
		}
	}
	return p, nil
}

// openActions leaves the last turn for answering.
func (m *model) openActions(job agent.Job, notes []noteView, turnsLeft int) (open []string) {
	if job.Tool != nil && turnsLeft > 1 {
		open = append(open, call)
	}
	if m.settings.Tasks.Refine && len(notes) > 0 && turnsLeft > 1 {
		open = append(open, discard)
	}
	return append(open, answer)
}

func moveSchema(open []string) schema.Schema {
	if len(open) == 1 {
		return schema.Object(schema.String.As("thought"), schema.String.As("answer"))
	}
	return schema.Object(schema.String.As("thought"), schema.OneOf(open...).As("action"), schema.List(schema.String).As("arguments"), schema.String.As("answer"))
}

// fault lets a transformation's output be empty, but not a problem's answer.
func (m *move) fault(job agent.Job, open []string) string {
	if !slices.Contains(open, m.action()) {
		return fmt.Sprintf("the action %.40q is none of %s", m.Action, strings.Join(open, ", "))
	}
	return unless(m.action() != answer || m.Answer != nil && (job.Problem == nil || !blank(*m.Answer)), "it has no answer")
}
