package train

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/method/writer"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// A reviser improves SelfMem's strategy the paper's way: play the training
// episodes, and have a model rewrite the text from their scores and reviews.
type reviser struct {
	// Revisions is how often the strategy is rewritten.
	Revisions int `json:"revisions"`
	// Keep is "best" for the highest validation return, the first strategy included, or "last".
	Keep string `json:"keep"`
	// Misses is how many training answers that scored under a half the optimiser sees.
	Misses int `json:"misses"`
}

func init() {
	Register(Method{
		Name: "selfmem-revised", Summary: "SelfMem, with a strategy that a model revises from training scores",
		Role: policy.LearnedRole, Writer: policy.SelfMem, Uses: []string{writer.OptimiserRole},
		New: func(table map[string]any) (Trainer, error) {
			t := &reviser{Revisions: 4, Keep: "best", Misses: 8}
			err := options.Decode(table, t)
			if keeps := []string{"best", "last"}; err == nil && !slices.Contains(keeps, t.Keep) {
				err = options.Unknown("keep", t.Keep, keeps)
			}
			return t, cmp.Or(err, options.InRange("revisions", t.Revisions, 1, 1000), options.InRange("misses", t.Misses, 0, 1000))
		},
	})
}

func (t *reviser) Fit(ctx context.Context, p Problem) (*Result, error) {
	first := p.Streams[0].Config
	if first.LLM == nil {
		return nil, errors.New("revising a strategy needs a language model")
	}
	if t.Keep == "best" && !slices.ContainsFunc(p.Streams, func(s Stream) bool { return len(s.Validation) > 0 }) {
		return nil, errors.New(`keep = "best" needs validation episodes; set split.validation, or keep = "last"`)
	}
	latest := *preset{rule: "fifo", lookup: true}.result(p)
	var kept Result
	var attempts []writer.Attempt
	var err error
	if latest.Strategy, err = writer.Strategy(first.LLM, first.Writer); err != nil {
		return nil, err
	}
	for revision, played := 0, 0; ; revision++ {
		attempt, score, episodes, err := t.attempt(ctx, p, &latest)
		if err == nil {
			latest.Validation, err = meanReturn(ctx, p, &latest, validationPart)
		}
		if err != nil {
			return nil, err
		}
		attempts, played = append(attempts, attempt), played+episodes
		latest.Curve = append(latest.Curve, Point{played, score.Return(), latest.Validation})
		if revision == 0 || t.Keep == "last" || latest.Validation > kept.Validation {
			kept = latest
		}
		if p.Progress != nil {
			p.Progress(episodes, float64(revision+1)/float64(t.Revisions+1))
		}
		if revision == t.Revisions {
			kept.Curve = latest.Curve
			return &kept, nil
		}
		// After an unusable reply, which is counted, the strategy stays for another try.
		if revised, err := writer.Revise(ctx, first.LLM, attempts, p.Seed); err == nil {
			latest.Strategy = revised
		} else if !llm.Unusable(err) {
			return nil, err
		}
	}
}

// attempt plays the training episodes, and gathers what the optimiser may see of them.
func (t *reviser) attempt(ctx context.Context, p Problem, r *Result) (a writer.Attempt, score env.Score, episodes int, err error) {
	compiled, err := r.Spec.Compile()
	if err != nil {
		return a, score, 0, err
	}
	a = writer.Attempt{Strategy: r.Strategy, Findings: map[string]int{}}
	for _, s := range p.Streams {
		config := r.Config(s.Config)
		config.Settings.Seed = p.Seed
		outcomes, err := Evaluate(ctx, s.Train, config, compiled)
		if err != nil {
			return a, score, 0, err
		}
		episodes += len(outcomes)
		for _, o := range outcomes {
			score.Add(o.Score())
			for fault, n := range o.Findings {
				a.Findings[fault] += n
			}
			for _, answer := range o.Answers {
				if answer.Reading != nil && answer.Success < 0.5 {
					a.Misses = append(a.Misses, writer.Miss{Question: o.Episode.Events[answer.Event].Text, Answer: answer.Reading.Text, Success: answer.Success})
				}
			}
		}
	}
	questions := max(score.Questions, 1)
	a.Success, a.Tokens, a.Misses = score.Success/float64(questions), score.Tokens/questions, spread(a.Misses, t.Misses)
	return a, score, episodes, nil
}

// spread returns at most n evenly spaced items, so that they come from all episodes.
func spread[T any](items []T, n int) (some []T) {
	n = min(n, len(items))
	for i := range n {
		some = append(some, items[i*len(items)/n])
	}
	return some
}
