package experiments

import (
	"context"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/sandbox"
)

// checkEngine starts the JavaScript engine if a model may yet write tools for it,
// so that its absence is found before anything is paid for.
func (r *Run) checkEngine(ctx context.Context) error {
	if !slices.ContainsFunc(r.pending(r.plan.Stages...), func(t plan.Trial) bool {
		return t.Fit != nil && t.Fit.Policy.WritesScripts() || t.Test != nil && t.Test.Policy.WritesScripts()
	}) {
		return nil
	}
	box, err := sandbox.New(ctx, sandbox.Options{})
	if err != nil {
		return err
	}
	defer box.Close()
	_, err = box.Run(ctx, sandbox.Tool{Language: sandbox.JavaScript, Code: []byte("function run() { return 0 }")}, []byte("0"))
	return err
}
