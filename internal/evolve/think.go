package evolve

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/base/schema"
)

const mostSubtasks = 4

// Plan implements agent.Thinker.
func (m *model) Plan(ctx context.Context, p agent.Problem) ([]string, int, error) {
	var reply struct {
		Subtasks []string `json:"subtasks"`
	}
	words := strings.Fields(p.Prompt)
	usable, tokens, err := m.ask(ctx, query{
		role: planner, shape: schema.Object(schema.Several(schema.String, 1, mostSubtasks).As("subtasks")),
		values: values{"Problem": p.Prompt, "HasContext": p.Context != "", "Most": mostSubtasks},
		fault: func() string {
			n := len(reply.Subtasks)
			return unless(1 <= n && n <= mostSubtasks && !slices.ContainsFunc(reply.Subtasks, blank),
				fmt.Sprintf("it has %d subtasks; a plan needs 1 to %d, none empty", n, mostSubtasks))
		},
		placeholder: values{"subtasks": []string{"1 " + strings.Join(words[:len(words)/2], " "), "2 " + strings.Join(words[len(words)/2:], " ")}},
	}, &reply)
	if !usable {
		return nil, tokens, err
	}
	return reply.Subtasks, tokens, nil
}

var verdicts = map[string]bool{"right": true, "true": true, "wrong": false, "false": false}

// Judge implements agent.Thinker. A result holds no gold answer, so the critic cannot be shown one.
func (m *model) Judge(ctx context.Context, r *agent.Result) (*agent.Verdict, int, error) {
	var reply struct{ Critique, Verdict, Step loose }
	word := func() string { return strings.ToLower(strings.Trim(string(reply.Verdict), " .")) }
	steps := viewSteps(r)
	usable, tokens, err := m.ask(ctx, query{
		role: critic, shape: schema.Object(schema.String.As("critique"), schema.OneOf("right", "wrong").As("verdict"), schema.Integer.As("step")),
		values: values{"Problem": steps[0].Problem, "Context": steps[0].Context, "Steps": steps},
		fault: func() string {
			_, known := verdicts[word()]
			return unless(known, fmt.Sprintf(`the verdict %.40q is neither "right" nor "wrong"`, reply.Verdict))
		},
		placeholder: values{"verdict": "right"},
	}, &reply)
	if !usable {
		return nil, tokens, err
	}
	step, _ := strconv.Atoi(string(reply.Step))
	if step < 1 || step > len(steps) {
		step = len(steps)
	}
	return &agent.Verdict{Right: verdicts[word()], Critique: string(reply.Critique), Step: step - 1}, tokens, nil
}

// Lesson implements agent.Thinker.
func (m *model) Lesson(ctx context.Context, r *agent.Result, step int, kind string) (string, int, error) {
	var reply struct {
		Title   loose `json:"title"`
		UseWhen loose `json:"use_when"`
		Advice  loose `json:"advice"`
	}
	usable, tokens, err := m.ask(ctx, query{
		role: lessonWriter, shape: schema.Object(schema.String.As("title"), schema.String.As("use_when"), schema.String.As("advice")),
		values:      values{"Kind": kind, "Step": viewSteps(r)[step], "Critique": r.Verdict.Critique},
		fault:       func() string { return unless(!blank(reply.Advice), "it has no advice") },
		placeholder: values{"advice": "(dry run)"},
	}, &reply)
	if !usable {
		return "", tokens, err
	}
	return labelled("Lesson", reply.Title, "Use when", reply.UseWhen, "Advice", reply.Advice), tokens, nil
}

// Expert implements agent.Thinker.
func (m *model) Expert(ctx context.Context, r *agent.Result) (string, int, error) {
	var reply struct {
		Role, Expertise loose
		Suggestions     looseList
	}
	steps := viewSteps(r)
	suggestions := func() loose { return loose(strings.Join(reply.Suggestions, " ")) }
	usable, tokens, err := m.ask(ctx, query{
		role: expertWriter, shape: schema.Object(schema.String.As("role"), schema.String.As("expertise"), schema.Several(schema.String, 1, 3).As("suggestions")),
		values: values{"Problem": steps[0].Problem, "Steps": steps},
		fault: func() string {
			return unless(!blank(reply.Role) && !blank(suggestions()), "it has no role or no suggestions")
		},
		placeholder: values{"role": "(dry run)", "suggestions": "(dry run)"},
	}, &reply)
	if !usable {
		return "", tokens, err
	}
	return labelled("Expert", reply.Role, "Expertise", reply.Expertise, "Suggestions", suggestions()), tokens, nil
}

// labelled puts each pair of a label and a text on a line, unless the text is blank.
func labelled(pairs ...loose) string {
	var lines []string
	for pair := range slices.Chunk(pairs, 2) {
		if !blank(pair[1]) {
			lines = append(lines, string(pair[0])+": "+strings.TrimSpace(string(pair[1])))
		}
	}
	return strings.Join(lines, "\n")
}
