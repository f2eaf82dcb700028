package experiments

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/internal/trial"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

// A searchLine is one candidate in search.jsonl.
type searchLine struct {
	Policy     string       `json:"policy"`
	Fold       int          `json:"fold"`
	Settings   config.Table `json:"settings"`
	Validation float64      `json:"validation_return"`
	Chosen     bool         `json:"chosen"`
}

func ignoreProgress(int, float64) {}

// addFit writes the policy, curves and search behind a test.
func (g *gatherer) addFit(ctx context.Context, p *plan.Point, t *plan.Test) error {
	if t.Choice == nil {
		return nil
	}
	fit, course, err := g.runner.Chosen(ctx, t.Choice, t.Seeds[0], ignoreProgress)
	if err != nil {
		return err
	}
	var label results.Trial
	for step, fitted := range course {
		if label = labelOf(p, t, step, t.On[0], t.Seeds[0]); p.Protocol != config.Transfer && t.Policy.Stream == nil {
			label.Stream = "" // one fit serves every stream
		}
		if len(fitted.Curve) > 0 {
			if err := g.lines[results.CurvesFile].Encode(results.Curve{Trial: label, Points: fitted.Curve}); err != nil {
				return err
			}
		}
	}
	label.Stage = 0
	last := &course[len(course)-1]
	saved := folder.SavedPolicy{Name: label.Name(), Policy: t.Policy.Name, Fold: t.Fold, Seed: t.Seeds[0], Validation: last.Validation}
	if p.Protocol == config.Continual {
		for _, fitted := range course {
			saved.Stages = append(saved.Stages, fitted.StepValidation)
		}
	}
	for _, on := range t.On {
		saved.Results = append(saved.Results, labelOf(p, t, len(course)-1, on, 0).Name())
	}
	if len(t.Choice.Candidates) > 1 && t.Seeds[0] == t.Choice.Candidates[0].Fits[0].Seed {
		if err := g.addSearch(saved.Name, t); err != nil {
			return err
		}
	}
	return g.savePolicy(saved, g.policyFile(t, fit, last))
}

func (g *gatherer) addSearch(name string, t *plan.Test) error {
	returns, err := g.runner.Validations(t.Choice)
	if err != nil {
		return err
	}
	winner, err := g.runner.Winner(t.Choice)
	for i, candidate := range t.Choice.Candidates {
		err = cmp.Or(err, g.lines[folder.SearchFile].Encode(searchLine{name, t.Fold, candidate.Settings.Table(), returns[i], i == winner}))
	}
	return err
}

func (g *gatherer) policyFile(t *plan.Test, fit *plan.Fit, fitted *trial.Fitted) *policy.File {
	f := &policy.File{Format: policy.Format, Name: t.Policy.Name, Role: t.Policy.Role(), Settings: fitted.Settings, Writer: fitted.Writer, Policy: fitted.Spec}
	f.Settings.Seed = t.Seeds[0]
	if fit.Policy.File != nil {
		f.Origin = fit.Policy.File.Origin
		return f
	}
	parts := slices.Concat(t.Course...)
	var hashes []string
	for _, part := range parts {
		hashes = append(hashes, part.Hash)
	}
	f.Origin = policy.Origin{
		Version: Version(), Kind: fit.Policy.Method.Name, Options: fit.Policy.Options, Config: g.plan.Config.Name,
		Stream: strings.Join(plan.Names(parts), ","), DataHash: strings.Join(hashes, ","), Seed: fit.Seed, Fold: t.Fold,
		TokenCost: fit.Policy.Reward.TokenCost, StalePenalty: fit.Policy.Reward.StalePenalty, ValidationReturn: fitted.Validation,
	}
	return f
}

func (g *gatherer) savePolicy(saved folder.SavedPolicy, f *policy.File) error {
	saved.Place()
	g.index = append(g.index, saved)
	if err := folder.Make(g.path(folder.Policies)); err != nil {
		return err
	}
	return folder.WritePolicy(g.path(saved.File), f)
}

// traceBest records the first test episode under the best policy of each role
// that has a budget. The summaries so far are those of the first point.
func (g *gatherer) traceBest(ctx context.Context) error {
	p := &g.plan.Points[0]
	for _, role := range []policy.Role{policy.LearnedRole, policy.SupervisedRole, policy.RuleRole} {
		var best *plan.Test
		var bestReturn float64
		for _, t := range p.Tests {
			if t.Choice == nil || t.Policy.Role() != role || t.On[0] != p.Tests[0].On[0] {
				continue
			}
			name := labelOf(p, t, len(t.Course)-1, t.On[0], 0).Name()
			at := slices.IndexFunc(g.summaries, func(s results.Summary) bool { return s.Name == name })
			if at >= 0 && (best == nil || g.summaries[at].Test.Return > bestReturn) {
				best, bestReturn = t, g.summaries[at].Test.Return
			}
		}
		if best != nil {
			if err := g.trace(ctx, p, best); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *gatherer) trace(ctx context.Context, p *plan.Point, t *plan.Test) error {
	on, seed, step := t.On[0], t.Seeds[0], len(t.Course)-1
	_, course, err := g.runner.Chosen(ctx, t.Choice, seed, ignoreProgress)
	if err != nil {
		return err
	}
	rules, compiled, err := course[step].Setup(ctx, g.plan.LLM, t, on, seed)
	if err != nil {
		return err
	}
	name := labelOf(p, t, step, on, seed).Name()
	timeline, err := results.Trace(ctx, name, on.Pick(rules.Settings.Embedding, on.Test)[0], rules, compiled)
	if err != nil {
		return err
	}
	return g.lines[results.TimelinesFile].Encode(timeline)
}
