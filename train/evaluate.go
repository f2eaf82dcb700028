package train

import (
	"context"
	"slices"
	"sync"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/agent/controls"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/policy"
)

var spareEnvs = sync.Pool{New: func() any { return new(env.Env) }}

// playEach calls play for each episode on all free cores.
func playEach[T any](ctx context.Context, episodes []*env.Episode, play func(context.Context, *env.Env, *env.Episode) (T, error)) ([]T, error) {
	results := make([]T, len(episodes))
	err := parallel.Each(ctx, len(episodes), func(ctx context.Context, i int) (err error) {
		e := spareEnvs.Get().(*env.Env)
		defer spareEnvs.Put(e)
		results[i], err = play(ctx, e, episodes[i])
		return err
	})
	return results, err
}

// Evaluate plays each episode with p, without learning, on all free cores.
func Evaluate(ctx context.Context, episodes []*env.Episode, config env.Config, p policy.Policy) ([]*env.Outcome, error) {
	return playEach(ctx, episodes, func(ctx context.Context, e *env.Env, ep *env.Episode) (*env.Outcome, error) {
		return e.Play(ctx, ep, config, p)
	})
}

func trainingPart(s Stream) []*env.Episode   { return s.Train }
func validationPart(s Stream) []*env.Episode { return s.Validation }

// A scoring plays an episode and returns some scores for it, or nil if it cannot.
type scoring func(*env.Env, context.Context, *env.Episode, env.Config, policy.Policy) ([]env.Score, error)

// meanReturns plays r on one part of each stream, and averages the streams' returns
// for each of n scores. It is nil if any episode has no scores.
func meanReturns(ctx context.Context, p Problem, r *Result, part func(Stream) []*env.Episode, n int, score scoring) ([]float64, error) {
	compiled, err := r.Spec.Compile()
	if err != nil {
		return nil, err
	}
	means, streams := make([]float64, n), 0
	for _, s := range p.Streams {
		config := r.Config(s.Config)
		config.Settings.Seed = p.Seed
		scores, err := playEach(ctx, part(s), func(ctx context.Context, e *env.Env, ep *env.Episode) ([]env.Score, error) {
			return score(e, ctx, ep, config, compiled)
		})
		if err != nil || slices.ContainsFunc(scores, func(s []env.Score) bool { return s == nil }) {
			return nil, err
		}
		var total env.Score
		for i := range means {
			total = env.Score{}
			for _, episode := range scores {
				total.Add(episode[i])
			}
			means[i] += total.Return()
		}
		streams += min(total.Questions, 1)
	}
	for i := range means {
		means[i] /= float64(max(streams, 1))
	}
	return means, nil
}

func meanReturn(ctx context.Context, p Problem, r *Result, part func(Stream) []*env.Episode) (float64, error) {
	means, err := meanReturns(ctx, p, r, part, 1, func(e *env.Env, ctx context.Context, ep *env.Episode, c env.Config, p policy.Policy) ([]env.Score, error) {
		outcome, err := e.Play(ctx, ep, c, p)
		if err != nil {
			return nil, err
		}
		return []env.Score{outcome.Score()}, nil
	})
	if err != nil {
		return 0, err
	}
	return means[0], nil
}

var playCutoffs = controls.PlayCutoffs.(func(*env.Env, context.Context, *env.Episode, env.Config, policy.Policy, []float64) ([]env.Score, error))

// cutoffReturns is meanReturn on the training episodes at each of the cutoffs, from one
// play of each. It is nil for a rule or a stream that needs a play for each cutoff.
func cutoffReturns(ctx context.Context, p Problem, r *Result) ([]float64, error) {
	return meanReturns(ctx, p, r, trainingPart, len(cutoffs), func(e *env.Env, ctx context.Context, ep *env.Episode, c env.Config, p policy.Policy) ([]env.Score, error) {
		return playCutoffs(e, ctx, ep, c, p, cutoffs)
	})
}
