package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

// Fitted is a policy after one step of its course.
type Fitted struct {
	Spec policy.Spec `json:"policy"`
	// Settings have the budgets of the step's first stream.
	Settings  policy.Settings   `json:"settings"`
	Writer    policy.WriterSpec `json:"writer,omitzero"`
	Unbounded bool              `json:"unbounded,omitempty"`
	Curve     []train.Point     `json:"curve,omitempty"`
	// Validation is the return under the experiment's reward, on the streams so far.
	Validation float64 `json:"validation"`
	// StepValidation is the return on this step's streams alone, as in Curve.
	StepValidation float64 `json:"step_validation"`
}

// Config returns the rules under which the policy plays a stream.
func (f *Fitted) Config(budget config.Budget, reward env.Reward, seed uint64, client *llm.Client) env.Config {
	settings := f.Settings
	settings.Memory, settings.Context, settings.Seed = budget.Memory, budget.Context, seed
	if f.Unbounded {
		settings.Memory = policy.MostTokens
	}
	return env.Config{Settings: settings, Writer: f.Writer, Reward: reward, LLM: client}
}

// sources holds the courses of a fit's write, forget and retrieve parts, and of its start.
type sources struct {
	parts [3][]Fitted
	start []Fitted
}

func (r *Runner) fit(ctx context.Context, f *plan.Fit, progress Progress) error {
	var from [4][]Fitted
	for i, choice := range append(f.Parts[:], f.Start) {
		if choice != nil {
			var err error
			if _, from[i], err = r.Chosen(ctx, choice, f.Seed, func(episodes int, _ float64) { progress(episodes, 0) }); err != nil {
				return err
			}
		}
	}
	trainer, err := newTrainer(f.Policy)
	if err != nil {
		return err
	}
	client := r.branch()
	var course []json.RawMessage // encoded at once, since the next step may change the weights in place
	for step := range f.Course {
		fitted, err := fitStep(ctx, client, trainer, f, step, sources{[3][]Fitted(from[:3]), from[3]}, progress)
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(fitted)
		if err != nil {
			return err
		}
		course = append(course, encoded)
	}
	return r.finish(f.ID, course, client)
}

func newTrainer(p *config.Policy) (train.Trainer, error) {
	if p.File != nil {
		return fileTrainer{p}, nil
	}
	return p.Method.New(p.Options)
}

// A fileTrainer learns nothing, and returns its file's policy.
type fileTrainer struct{ *config.Policy }

func (t fileTrainer) Fit(context.Context, train.Problem) (*train.Result, error) {
	unbounded := t.File.Role == policy.ReferenceRole && t.File.Settings.Memory == policy.MostTokens
	return &train.Result{Spec: t.File.Policy, Search: t.Agent.Search, Unbounded: unbounded}, nil
}

func fitStep(ctx context.Context, client *llm.Client, trainer train.Trainer, f *plan.Fit, step int, from sources, progress Progress) (*Fitted, error) {
	p, agent := f.Policy, f.Policy.Agent
	problem := train.Problem{Seed: f.Seed, WithoutFeatures: agent.WithoutFeatures}
	problem.Progress = func(episodes int, done float64) { progress(episodes, (float64(step)+done)/float64(len(f.Course))) }
	// A retrieval that is taken over keeps the search that it was fitted to.
	if retrieve := from.parts[2]; retrieve != nil {
		agent.Search = cmp.Or(agent.Search, retrieve[step].Settings.Search)
	}
	if from.start != nil && from.start[0].Spec.Model != nil {
		agent.Search = cmp.Or(agent.Search, from.start[0].Settings.Search)
	}
	if from.start != nil && step == 0 {
		problem.Start = &from.start[0].Spec
	}
	for _, part := range f.Course[step] {
		problem.Streams = append(problem.Streams, train.Stream{
			Config: env.Config{Settings: agent.Settings(part.Budget), Writer: agent.Writer, Reward: p.Reward, LLM: client},
			Train:  part.Pick(agent.Embedding, part.Train), Validation: part.Pick(agent.Embedding, part.Validation),
		})
	}
	result, err := trainer.Fit(ctx, problem)
	if err != nil {
		return nil, err
	}
	rules := result.Config(problem.Streams[0].Config)
	fitted := &Fitted{
		Spec: result.Spec, Settings: rules.Settings, Writer: rules.Writer, Unbounded: result.Unbounded,
		Curve: result.Curve, Validation: result.Validation, StepValidation: result.Validation,
	}
	fitted.Settings.Seed = f.Seed
	for i, place := range []**policy.Spec{&fitted.Spec.Write, &fitted.Spec.Forget, &fitted.Spec.Retrieve} {
		if from.parts[i] != nil {
			*place = &from.parts[i][step].Spec
		}
	}
	if composed := f.Parts != [3]*plan.Choice{}; composed || p.File != nil || p.Reward != f.Reward || step > 0 {
		fitted.Validation, err = validate(ctx, client, fitted, f, slices.Concat(f.Course[:step+1]...))
	}
	return fitted, err
}

// validate is for where the trainer's own figure is of another policy, reward
// or set of streams than the experiment's.
func validate(ctx context.Context, client *llm.Client, fitted *Fitted, f *plan.Fit, parts []*plan.Part) (float64, error) {
	compiled, err := fitted.Spec.Compile()
	if err != nil {
		return 0, err
	}
	var sum, streams float64
	for _, part := range parts {
		outcomes, err := train.Evaluate(ctx, part.Pick(fitted.Settings.Embedding, part.Validation), fitted.Config(part.Budget, f.Reward, f.Seed, client), compiled)
		if err != nil {
			return 0, err
		}
		var score env.Score
		for _, o := range outcomes {
			score.Add(o.Score())
		}
		if score.Questions > 0 {
			sum, streams = sum+score.Return(), streams+1
		}
	}
	return sum / max(streams, 1), nil
}
