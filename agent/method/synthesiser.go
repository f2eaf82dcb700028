package method

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/base/memo"
	"github.com/mempolicy/mempolicy/internal/synth"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/sandbox"
)

// TokensPerEvaluation prices one candidate tried in a search, and one row run
// through a tool. It puts an unaided solve, at most 70 evaluations, near the 300
// tokens in which a language model would read five examples and answer.
const TokensPerEvaluation = 4

// A Synthesiser makes tools and solves unaided by searching for a program. It
// needs no language model, ignores requests, and is safe for concurrent use.
type Synthesiser struct {
	searches *memo.Table[key, finding]
	programs *memo.Table[string, *program] // by source, so that equal programs share a module
}

type finding struct {
	program  *program // nil if none fits
	approach []string
	spent    int
}

type program struct {
	*synth.Program
	tool func() *agent.Tool
}

// NewSynthesiser returns a synthesiser that remembers its latest searches.
func NewSynthesiser() *Synthesiser {
	return &Synthesiser{memo.New[key, finding](1 << 18), memo.New[string, *program](1 << 14)}
}

// Make implements agent.Maker. The tool is a WASI module.
func (s *Synthesiser) Make(ctx context.Context, job agent.Job) (agent.Product, error) {
	f, err := s.search(ctx, job, synth.DefaultEffort)
	p := agent.Product{Approach: f.approach, Tokens: f.spent * TokensPerEvaluation}
	if f.program != nil {
		p.Tool = f.program.tool()
	}
	return p, err
}

// Solve implements agent.Solver with a short search, whose program is run once and dropped.
func (s *Synthesiser) Solve(ctx context.Context, job agent.Job, input []string) (agent.Product, error) {
	f, err := s.search(ctx, job, synth.UnaidedEffort)
	p := agent.Product{Approach: f.approach, Tokens: f.spent * TokensPerEvaluation}
	if f.program != nil {
		p.Output.Text, p.Output.OK = f.program.Run(input)
	}
	return p, err
}

func (s *Synthesiser) search(ctx context.Context, job agent.Job, effort int) (finding, error) {
	hints := make([]string, 0, 16)
	for _, lesson := range job.Lessons {
		for _, hint := range lesson.Hints {
			switch {
			case hint == task.GiveUp && len(hints) == 0: // unless a more trusted lesson has a plan
				effort = synth.UnaidedEffort
			case hint != task.GiveUp && !slices.Contains(hints, hint):
				hints = append(hints, hint)
			}
		}
	}
	b := appendFields(binary.AppendUvarint(make([]byte, 0, 1024), uint64(effort)), hints...)
	for _, e := range job.Examples {
		b = appendFields(appendFields(b, e.Input...), e.Output)
	}
	return s.searches.Get(sha256.Sum256(b), func() (finding, error) {
		return s.searchAfresh(job.Examples, hints, effort), ctx.Err()
	})
}

func (s *Synthesiser) searchAfresh(shown []agent.Example, hints []string, effort int) finding {
	examples, options := make([]synth.Example, len(shown)), synth.Options{Effort: effort}
	for i, e := range shown {
		examples[i] = synth.Example(e)
	}
	for _, hint := range hints {
		options.Hints = append(options.Hints, synth.Hint(hint))
	}
	var kinds []synth.Hint
	options.RuledOut = func(kind synth.Hint) {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	found, spent, ok := synth.Search(examples, options)
	f := finding{spent: spent}
	if ok {
		f.program, kinds = s.intern(found), found.Hints()
	}
	for _, kind := range kinds {
		f.approach = append(f.approach, string(kind))
	}
	return f
}

func (s *Synthesiser) intern(p *synth.Program) *program {
	source := p.String()
	shared, _ := s.programs.Get(source, func() (*program, error) {
		return &program{p, sync.OnceValue(func() *agent.Tool {
			return &agent.Tool{Description: p.Description(), Source: source, Language: string(sandbox.WASI), Code: p.Compile()}
		})}, nil
	})
	return shared
}
