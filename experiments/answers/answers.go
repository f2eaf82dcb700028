// Package answers has a model answer the test questions of a finished run from
// the contexts that it recorded, and scores the answers. Nothing is trained or
// played again. docs/reference/llm.md describes the scores and the files.
package answers

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// Options choose what is asked and scored. The zero value takes everything.
type Options struct {
	// Out is the output folder. The default is answers, in the run's folder.
	Out string
	// Scores names the scores. The default is those that suit each data set.
	Scores []string
	// Only and Seeds restrict the policies and their seeds.
	Only  []string
	Seeds []uint64
	// Sample, unless it is 0, is the most questions of an episode to ask.
	Sample int
	// Baseline is the policy that the others are compared with. The default
	// is the run's own baseline, if that is a policy, or else its best rule.
	Baseline string
	// Set overrides keys of the run's config, as KEY=VALUE: those of [llm], and a stream's path.
	Set []string
	// ChangedData accepts data that is no longer what the run was tested on.
	ChangedData bool
	// DryRun prints an estimate of the cost, and neither sends nor writes anything.
	DryRun bool
	// Log, if set, gets notes for a person to read.
	Log io.Writer
	// Progress, if set, is called after each context, by one goroutine at a time.
	Progress func(done, all int)
}

// Score answers the questions of the run in dir, saves the answers and their
// scores, and prints tables to w. Replies are cached, so after a spending cap or
// an outage the same call resumes.
func Score(ctx context.Context, dir string, o Options, w io.Writer) error {
	o.Out, o.Log = cmp.Or(o.Out, filepath.Join(dir, "answers")), cmp.Or(o.Log, io.Discard)
	r, err := open(ctx, dir, o)
	if err != nil {
		return err
	}
	r.llm.DryRun = o.DryRun
	client, err := llm.New(r.llm)
	if err != nil {
		return err
	}
	if o.DryRun {
		return r.estimate(ctx, client, w)
	}
	if err := folder.Make(o.Out); err != nil {
		return fmt.Errorf("%w; give --out a folder that you can write", err)
	}
	stopped := r.ask(ctx, client)
	if err := cmp.Or(stopped, folder.RecordSpending(o.Out, client, o.Log)); err != nil {
		return err
	}
	if err := r.saveAnswers(); err != nil { // first, since they show why nothing could be scored
		return err
	}
	if err := r.summarise(); err != nil {
		return err
	}
	if err := folder.WriteJSON(filepath.Join(o.Out, scoresFile), r); err != nil {
		return err
	}
	if _, err := io.WriteString(w, r.tables()); err != nil {
		return err
	}
	fmt.Fprintf(o.Log, "%s and %s are in %s\n", scoresFile, answersFile, o.Out)
	return nil
}

func (r *run) estimate(ctx context.Context, client *llm.Client, w io.Writer) error {
	if err := r.ask(ctx, client); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "%s%d contexts to answer\n\nEstimate of what is not cached, with every reply at its limit\n%s",
		lines(r.Notes), len(r.items()), results.SpendingTable(client.Spending()))
	return err
}
