package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/internal/trial"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/internal/base/progress"
	"github.com/mempolicy/mempolicy/internal/encoder"
	"github.com/mempolicy/mempolicy/internal/reader"
	"github.com/mempolicy/mempolicy/sandbox"
)

// prepareModels makes the calls that come before any trial.
func (r *Run) prepareModels(ctx context.Context) error {
	if err := r.checkEngine(ctx); r.options.DryRun && errors.Is(err, sandbox.ErrNoEngine) {
		r.logf("note: the real run would stop at once: %v", err)
	} else if err != nil {
		return err
	}
	vectors, err := r.plan.Embed(r.withOptions(ctx), func(d *plan.Data, model string) {
		switch {
		case r.options.DryRun:
		case encoder.ID(model) != "":
			r.logf("embedding %s with %s, in process", d.Spec.Kind, encoder.Source(model))
		case strings.Contains(model, "/"):
			r.logf("embedding %s with the server's %s; to run it in process, call it %[3]s%[2]s", d.Spec.Kind, model, encoder.Local)
		default:
			r.logf("embedding %s with %s", d.Spec.Kind, model)
		}
	})
	r.shared, r.warnings = nil, nil
	for _, model := range slices.Sorted(maps.Keys(vectors)) {
		r.shared = append(r.shared, results.Usage{Purpose: llm.Embedding, Model: model, Usage: vectors[model]})
	}
	if err != nil || !r.plan.Judges {
		return err
	}
	return r.checkJudge(ctx)
}

// withOptions gives work outside the trials the run's workers, and its log for the progress of a download.
func (r *Run) withOptions(ctx context.Context) context.Context {
	if r.options.Log != nil {
		ctx = progress.To(ctx, r.options.Log)
	}
	return parallel.With(ctx, r.options.Workers)
}

// checkJudge warns, at once and in the results, of a judge that cannot tell right from wrong.
func (r *Run) checkJudge(ctx context.Context) error {
	client := r.plan.LLM.Branch()
	judge, err := reader.NewJudge(client)
	if err != nil {
		return err
	}
	misjudged, asked, err := judge.Check(ctx)
	if err != nil || client.DryRun() {
		return err
	}
	if misjudged > 0 {
		r.warnings = append(r.warnings, fmt.Sprintf(
			"Do not trust the judged scores: the judge got %d of %d plain control answers wrong. Use a stronger one, or F1.", misjudged, asked))
		r.logf("%s", r.warnings[0])
	}
	model, err := client.Model(ctx, reader.JudgeRole)
	r.shared = append(r.shared, results.Usage{Purpose: reader.JudgeRole, Model: model, Usage: client.Usage()[reader.JudgeRole]})
	return err
}

// usage itemises what the finished trials asked of models. A fit that several
// policies share counts under the first.
func (r *Run) usage(ctx context.Context) ([]results.Usage, error) {
	if !r.plan.Chats {
		return r.shared, nil
	}
	b := &usageBook{Run: r, rows: slices.Clone(r.shared), seen: map[string]bool{}}
	for _, p := range r.plan.Points {
		for _, t := range p.Tests {
			b.addFits(ctx, t.Policy.Name, t.Choice)
			for _, id := range append(trial.EpisodeIDs(t), t.ID) {
				b.add(ctx, id, t.Policy.Name, "test")
			}
		}
	}
	return b.rows, b.err
}

type usageBook struct {
	*Run
	rows []results.Usage
	seen map[string]bool // fits and tests, by ID
	err  error
}

func (b *usageBook) addFits(ctx context.Context, policy string, c *plan.Choice) {
	if c == nil {
		return
	}
	for _, candidate := range c.Candidates {
		for _, f := range candidate.Fits {
			for _, source := range append(f.Parts[:], f.Start) {
				b.addFits(ctx, policy, source)
			}
			b.add(ctx, f.ID, policy, "fit")
		}
	}
}

func (b *usageBook) add(ctx context.Context, id, policy, phase string) {
	if b.seen[id] {
		return
	}
	b.seen[id] = true
	usage, err := b.runner.Usage(id)
	b.err = cmp.Or(b.err, err)
	for _, purpose := range slices.Sorted(maps.Keys(usage)) {
		at := slices.IndexFunc(b.rows, func(u results.Usage) bool { return u.Policy == policy && u.Phase == phase && u.Purpose == purpose })
		if at < 0 {
			model, err := b.plan.LLM.Model(ctx, purpose)
			at, b.err = len(b.rows), cmp.Or(b.err, err)
			b.rows = append(b.rows, results.Usage{Policy: policy, Phase: phase, Purpose: purpose, Model: model})
		}
		row := &b.rows[at]
		row.Add(usage[purpose])
		row.Cost = b.plan.LLM.Cost(purpose, row.Tokens) // at today's prices, which are no part of a trial
	}
}

// recordSpending adds what this process has spent to the run's record, once.
func (r *Run) recordSpending() error {
	if r.plan.LLM == nil || r.recorded {
		return nil
	}
	r.recorded = true
	return folder.RecordSpending(r.Dir(), r.plan.LLM, cmp.Or(r.options.Log, io.Discard))
}

// unusableWarnings names each policy's purposes for which a fifth or more of the replies were lost.
func unusableWarnings(usage []results.Usage) (warnings []string) {
	for _, u := range usage {
		if lost := u.Unusable(); lost > 0 && 5*lost >= u.Requests {
			fault := slices.MaxFunc(slices.Sorted(maps.Keys(u.Failures)), func(a, b llm.Fault) int { return u.Failures[a] - u.Failures[b] })
			fix := "use a stronger model"
			if fault == llm.Empty || fault == llm.Truncated {
				fix = fmt.Sprintf("raise llm.roles.%s.max_tokens", u.Purpose)
			}
			warnings = append(warnings, fmt.Sprintf("Do not trust the scores of %s: %d of the %s's %d replies were unusable, mostly %s; %s.",
				cmp.Or(u.Policy, "this run"), lost, u.Purpose, u.Requests, fault, fix))
		}
	}
	return warnings
}
