package train

import (
	"cmp"
	"context"

	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// A preset is a published method or baseline: a writer, and a rule that has nothing to tune.
type preset struct {
	rule string
	// lookup has the rule search the transcript wherever the config allows it.
	lookup, unbounded bool
}

func init() {
	for _, m := range []struct {
		name, writer, summary string
		preset
	}{
		{policy.Mem0, policy.Mem0, "classic Mem0: a model extracts facts, then adds, updates or deletes", preset{rule: "fifo"}},
		{policy.MemGPT, policy.MemGPT, "a queue whose older half a model folds into a summary", preset{rule: "fifo", lookup: true}},
		{policy.SelfMem, policy.SelfMem, "a model tends a workspace with tools, by a fixed strategy", preset{rule: "fifo", lookup: true}},
		{policy.RunningSummary, policy.RunningSummary, "one summary, which a model keeps rewriting", preset{rule: "fifo"}},
		{policy.FullContext, policy.FullContext, "show the whole conversation, with no budget", preset{rule: "fifo", unbounded: true}},
		{"rag", "", "plain RAG: keep nothing, and search the transcript for every question", preset{rule: "none", lookup: true}},
	} {
		role := policy.RuleRole
		if m.unbounded {
			role = policy.ReferenceRole
		}
		Register(Method{Name: m.name, Summary: m.summary, Role: role, Writer: m.writer, Fixed: true,
			New: func(table map[string]any) (Trainer, error) { return m.preset, options.Decode(table, &struct{}{}) }})
	}
}

func (s preset) result(p Problem) *Result {
	r := &Result{Spec: policy.Spec{Rule: s.rule}, Search: cmp.Or(p.Streams[0].Config.Settings.Search, policy.BM25), Unbounded: s.unbounded}
	if s.lookup {
		r.Spec.Params = map[string]float64{"lookup": 1}
	}
	return r
}

func (s preset) Fit(ctx context.Context, p Problem) (r *Result, err error) {
	r = s.result(p)
	r.Validation, err = meanReturn(ctx, p, r, validationPart)
	return r, err
}
