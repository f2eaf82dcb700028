package evolve

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/base/schema"
	"github.com/mempolicy/mempolicy/sandbox"
)

const mostTests = 4

type toolReply struct {
	Description loose      `json:"description"`
	Code        string     `json:"code"`
	Tests       []toolTest `json:"tests"`
}

type toolTest struct {
	Arguments looseList `json:"arguments"`
	Result    loose     `json:"result"`
}

// A rehearsal is a dry run's runner. Without the JavaScript engine, every tool answers as the placeholder's does.
type rehearsal struct{ agent.Runner }

func (r rehearsal) Run(ctx context.Context, tool *agent.Tool, rows [][]string) ([]agent.Output, int, error) {
	outputs, tokens, err := r.Runner.Run(ctx, tool, rows)
	if errors.Is(err, sandbox.ErrNoEngine) {
		return slices.Repeat([]agent.Output{{Text: "x", OK: true}}, len(rows)), tokens, nil
	}
	return outputs, tokens, err
}

var codeFence = regexp.MustCompile("^```\\w*\\s|```$")

// Make implements agent.Maker. Where a job has no examples, the first draft brings tests, and repairs keep them.
func (m *model) Make(ctx context.Context, job agent.Job) (p agent.Product, err error) {
	wantsTests := job.Problem != nil && job.Broken == nil
	fields := []schema.Field{schema.String.As("description"), schema.String.As("code")}
	if wantsTests {
		fields = append(fields, schema.Several(schema.Object(schema.List(schema.String).As("arguments"), schema.String.As("result")), 1, mostTests).As("tests"))
	}
	failure, tokens, err := m.describeFailure(ctx, job)
	if p.Tokens = tokens; err != nil {
		return p, err
	}
	var reply toolReply
	usable, tokens, err := m.ask(ctx, query{
		role: toolWriter, shape: schema.Object(fields...),
		values: values{"Job": viewJob(job, nil), "Notes": viewNotes(job.Lessons), "Broken": job.Broken, "Failure": failure, "WantsTests": wantsTests},
		fault: func() string {
			return cmp.Or(unless(!blank(reply.Code), "it has no code"), unless(!wantsTests || len(reply.Tests) > 0, "it has no tests"))
		},
		placeholder: toolReply{"(dry run)", "function run(args) { return 'x' }", []toolTest{{Result: "x"}}},
	}, &reply)
	if p.Tokens += tokens; !usable {
		return p, err
	}
	source := strings.TrimSpace(codeFence.ReplaceAllString(strings.TrimSpace(reply.Code), ""))
	p.Tool = &agent.Tool{Description: string(reply.Description), Source: source, Language: string(sandbox.JavaScript), Code: []byte(source)}
	if job.Broken != nil {
		p.Tool.Description, p.Tool.Tests = cmp.Or(p.Tool.Description, job.Broken.Description), job.Broken.Tests
	} else if wantsTests {
		for _, test := range reply.Tests[:min(len(reply.Tests), mostTests)] {
			p.Tool.Tests = append(p.Tool.Tests, agent.Example{Input: append([]string{}, test.Arguments...), Output: string(test.Result)})
		}
	}
	return p, nil
}

// describeFailure runs a broken tool on its failing case, so that the model sees the wrong result or the error.
func (m *model) describeFailure(ctx context.Context, job agent.Job) (text string, tokens int, err error) {
	if job.Broken == nil || len(job.Examples) == 0 {
		return job.Critique, 0, nil
	}
	failing := job.Examples[len(job.Examples)-1]
	got, tokens, err := m.runner.Run(ctx, job.Broken, [][]string{failing.Input})
	if err != nil {
		return "", tokens, err
	}
	text = "run(" + schema.JSON(failing.Input) + ") should give: " + failing.Output + "\nIt gave: " + viewOutput(got[0])
	return strings.TrimSpace(job.Critique + "\n" + text), tokens, nil
}
