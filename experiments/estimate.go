package experiments

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/internal/trial"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
)

// Estimate writes what the run would still spend on models, and nothing if it
// uses none. It plays the trials that call a model with placeholder replies, so
// it needs [Options.DryRun].
func (r *Run) Estimate(ctx context.Context, w io.Writer) error {
	if r.plan.LLM == nil {
		return nil
	}
	if !r.options.DryRun {
		return errors.New("experiments: Estimate needs a run prepared with DryRun")
	}
	if err := r.prepareModels(ctx); err != nil {
		return err
	}
	if r.plan.Chats {
		if err := r.rehearse(parallel.With(ctx, r.options.Workers)); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(w, "\nEstimate of what is not cached, with every reply at its limit\n%s",
		results.SpendingTable(r.plan.LLM.Spending()))
	return err
}

// rehearse runs the trials that are still to do in a folder that it then deletes.
func (r *Run) rehearse(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "mempolicy-dry-run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	runner := trial.NewRunner(dir, r.plan.LLM)
	for _, stage := range r.plan.Stages {
		trials := slices.DeleteFunc(slices.Clone(stage), func(t plan.Trial) bool { return t.Test != nil && r.runner.Done(t.ID) })
		err := parallel.Each(ctx, len(trials), func(ctx context.Context, i int) error { return runner.Run(ctx, trials[i], ignoreProgress) })
		if err != nil {
			return err
		}
	}
	return nil
}
