package trial

import (
	"context"
	"slices"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/internal/contestant"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/policy/rule"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

// Played is a test's result on one stream, under one seed, after one step of its course.
type Played struct {
	Step     int       `json:"step"`
	Stream   int       `json:"stream"` // in the test's On
	Seed     uint64    `json:"seed"`
	Episodes []Episode `json:"episodes"`
	// Sample is set in a test that is Sampled, for its first seed and last step.
	Sample [][]cases.Play `json:"sample,omitempty"`
	// Tally is set for a contestant, under the seed that it played.
	Tally *contestant.Tally `json:"tally,omitempty"`
}

// An Episode is how one test episode went.
type Episode struct {
	// Record has no names in its Trial, since several points may share a test.
	Record results.Record `json:"record"`
	// Contexts has, for each question, its position and then those of its sources.
	Contexts [][]int `json:"contexts,omitempty"`
	// Entries are the distinct entries shown, and Shown lists each question's by their places there.
	Entries []env.Shown `json:"entries,omitempty"`
	Shown   [][]int     `json:"shown,omitempty"`
	// Replies go beside Contexts, where a model answered.
	Replies []*Reply `json:"replies,omitempty"`
}

// Answer returns what was shown for the nth question.
func (e *Episode) Answer(n int) *env.Answer {
	a := &env.Answer{Event: e.Contexts[n][0], Sources: e.Contexts[n][1:]}
	for _, place := range e.Shown[n] {
		a.Entries = append(a.Entries, e.Entries[place])
	}
	return a
}

func (e *Episode) addContexts(answers []env.Answer) {
	places := map[string][]int{} // by text
	for _, a := range answers {
		shown := make([]int, len(a.Entries))
		for i, entry := range a.Entries {
			known := places[entry.Text]
			at := slices.IndexFunc(known, func(place int) bool { return slices.Equal(e.Entries[place].Sources, entry.Sources) })
			if at < 0 {
				at, known = len(known), append(known, len(e.Entries))
				places[entry.Text], e.Entries = known, append(e.Entries, entry)
			}
			shown[i] = known[at]
		}
		e.Contexts, e.Shown = append(e.Contexts, append([]int{a.Event}, a.Sources...)), append(e.Shown, shown)
	}
}

// A Reply is a model's answer and its score.
type Reply struct {
	Answer  string  `json:"answer"`
	Success float64 `json:"success"`
}

// Played returns the result of a test that is done.
func (r *Runner) Played(t *plan.Test) (played []Played, err error) {
	err = r.load(t.ID, &played)
	return played, err
}

func (r *Runner) test(ctx context.Context, t *plan.Test, progress Progress) (err error) {
	if t.Policy.Contestant != nil {
		return r.contest(ctx, t, progress)
	}
	var course []Fitted
	if t.Choice != nil {
		if _, course, err = r.Chosen(ctx, t.Choice, t.Seeds[0], progress); err != nil {
			return err
		}
	}
	var all []Played
	client := r.branch()
	for step := range t.Course {
		for stream, part := range t.On {
			var outcomes []*env.Outcome
			for _, seed := range t.Seeds {
				if t.Choice == nil {
					outcomes, err = consult(ctx, client, t, part, seed)
				} else if outcomes == nil || client != nil || !course[step].ignoresSeed(t, outcomes) {
					outcomes, err = play(ctx, client, &course[step], t, part, seed)
				}
				if err != nil {
					return err
				}
				all = append(all, Played{Step: step, Stream: stream, Seed: seed, Episodes: digest(outcomes, t.Contexts)})
				if t.Sampled && seed == t.Seeds[0] && step == len(t.Course)-1 {
					all[len(all)-1].Sample = cases.Keep(outcomes)
				}
			}
		}
	}
	return r.finish(t.ID, all, client)
}

func play(ctx context.Context, client *llm.Client, f *Fitted, t *plan.Test, part *plan.Part, seed uint64) ([]*env.Outcome, error) {
	config, compiled, err := f.Setup(ctx, client, t, part, seed)
	if err != nil {
		return nil, err
	}
	return train.Evaluate(ctx, part.Pick(f.Settings.Embedding, part.Test), config, compiled)
}

// ignoresSeed reports whether every seed would give the same outcomes.
func (f *Fitted) ignoresSeed(t *plan.Test, outcomes []*env.Outcome) bool {
	s := &f.Spec
	return rule.IgnoresSeed(s.Rule, f.Settings, f.Unbounded) &&
		s.Write == nil && s.Forget == nil && s.Retrieve == nil && t.Policy.Agent.Inherit == 0 &&
		!slices.ContainsFunc(outcomes, func(o *env.Outcome) bool { return o.Episode.HasTasks() })
}

// Setup returns the rules and the policy for a part's test episodes. Where the
// agent inherits a memory, the seed picks the training episodes that leave it.
func (f *Fitted) Setup(ctx context.Context, client *llm.Client, t *plan.Test, part *plan.Part, seed uint64) (env.Config, policy.Policy, error) {
	config, donors := f.Config(part.Budget, t.Reward, seed, client), t.Policy.Agent.Inherit
	compiled, err := f.Spec.Compile()
	var e env.Env
	for i := 0; i < donors && err == nil; i++ {
		at := (seed*uint64(donors) + uint64(i)) % uint64(len(part.Train))
		if _, err = e.Play(ctx, part.Pick(f.Settings.Embedding, part.Train)[at], config, compiled); err == nil {
			config.Start, err = e.Snapshot()
		}
	}
	return config, compiled, err
}

func consult(ctx context.Context, client *llm.Client, t *plan.Test, part *plan.Part, seed uint64) (outcomes []*env.Outcome, err error) {
	config := env.Config{Settings: t.Policy.Agent.Settings(part.Budget), Reward: t.Reward, LLM: client}
	config.Settings.Seed = seed
	for _, ep := range part.Pick("", part.Test) {
		o, err := env.Rescore(ctx, t.Policy.Method.Oracle(ep, config), config)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

func replies(answers []env.Answer) (all []*Reply) {
	for i, a := range answers {
		text := a.Output
		if a.Reading != nil {
			text = &a.Reading.Text
		}
		if text != nil {
			if all == nil {
				all = make([]*Reply, len(answers))
			}
			all[i] = &Reply{*text, a.Success}
		}
	}
	return all
}

func digest(outcomes []*env.Outcome, contexts bool) []Episode {
	episodes := make([]Episode, len(outcomes))
	for i, o := range outcomes {
		episodes[i].Record = results.NewRecord(results.Trial{}, o)
		if contexts {
			episodes[i].addContexts(o.Answers)
			episodes[i].Replies = replies(o.Answers)
		}
	}
	return episodes
}
