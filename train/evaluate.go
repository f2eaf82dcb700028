package train

import (
	"context"
	"slices"
	"sync"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/policy"
)

var spareEnvs = sync.Pool{New: func() any { return new(env.Env) }}

// Evaluate plays each episode with p, without learning, on all free cores.
func Evaluate(ctx context.Context, episodes []*env.Episode, config env.Config, p policy.Policy) ([]*env.Outcome, error) {
	outcomes := make([]*env.Outcome, len(episodes))
	err := parallel.Each(ctx, len(episodes), func(ctx context.Context, i int) (err error) {
		e := spareEnvs.Get().(*env.Env)
		defer spareEnvs.Put(e)
		outcomes[i], err = e.Play(ctx, episodes[i], config, p)
		return err
	})
	return outcomes, err
}

func trainingPart(s Stream) []*env.Episode   { return s.Train }
func validationPart(s Stream) []*env.Episode { return s.Validation }

// meanReturn plays r on one part of each stream, and averages their returns.
func meanReturn(ctx context.Context, p Problem, r *Result, part func(Stream) []*env.Episode) (float64, error) {
	compiled, err := r.Spec.Compile()
	if err != nil {
		return 0, err
	}
	var sum, streams float64
	for _, s := range p.Streams {
		config := r.Config(s.Config)
		config.Settings.Seed = p.Seed
		outcomes, err := Evaluate(ctx, part(s), config, compiled)
		if err != nil {
			return 0, err
		}
		var score env.Score
		for _, o := range outcomes {
			score.Add(o.Score())
		}
		if score.Questions > 0 {
			sum += score.Return()
			streams++
		}
	}
	return sum / max(streams, 1), nil
}

// cutoffReturns is meanReturn on the training episodes at each of the cutoffs, from one
// play of each. It is nil for a rule or a stream that needs a play for each cutoff.
func cutoffReturns(ctx context.Context, p Problem, r *Result) ([]float64, error) {
	compiled, err := r.Spec.Compile()
	if err != nil {
		return nil, err
	}
	sums, streams := make([]float64, len(cutoffs)), 0.0
	for _, s := range p.Streams {
		config, scores := r.Config(s.Config), make([][]env.Score, len(s.Train))
		config.Settings.Seed = p.Seed
		err := parallel.Each(ctx, len(s.Train), func(ctx context.Context, i int) (err error) {
			e := spareEnvs.Get().(*env.Env)
			defer spareEnvs.Put(e)
			scores[i], err = e.PlayCutoffs(ctx, s.Train[i], config, compiled, cutoffs)
			return err
		})
		if err != nil || slices.ContainsFunc(scores, func(s []env.Score) bool { return s == nil }) {
			return nil, err
		}
		var total env.Score
		for i := range sums {
			total = env.Score{}
			for _, episode := range scores {
				total.Add(episode[i])
			}
			sums[i] += total.Return()
		}
		streams += float64(min(total.Questions, 1))
	}
	for i := range sums {
		sums[i] /= max(streams, 1)
	}
	return sums, nil
}
