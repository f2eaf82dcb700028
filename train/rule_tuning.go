package train

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/policy"
)

// A tuning is a search for a rule's parameters. Every trial goes through try,
// which keeps the best, so the result is never worse than anything tried.
type tuning struct {
	problem Problem
	free    []policy.Param

	best       Result
	bestReturn float64
	returns    map[string]float64 // of the trials played
	foreseen   map[string]float64 // of trials that differ from one played only in their cutoff
	limit      int                // on their number, or 0
	err        error              // the first; no trial is played after it
}

// with returns r with those of changes that are to free parameters.
func (t *tuning) with(r Result, changes map[string]float64) Result {
	r.Spec.Params = maps.Clone(r.Spec.Params)
	for _, p := range t.free {
		if value, ok := changes[p.Name]; ok && value == p.Default {
			delete(r.Spec.Params, p.Name)
		} else if ok {
			r.Spec.Params[p.Name] = value
		}
	}
	return r
}

// value returns a parameter of the best trial so far.
func (t *tuning) value(p policy.Param) float64 {
	if value, ok := t.best.Spec.Params[p.Name]; ok {
		return value
	}
	return p.Default
}

func (t *tuning) spent() bool { return t.err != nil || t.limit > 0 && len(t.returns) >= t.limit }

// try returns a trial's return on the training episodes, or −∞ once the tuning is spent.
func (t *tuning) try(ctx context.Context, trial Result) float64 {
	key := keyOf(trial)
	if got, played := t.returns[key]; played {
		return got
	}
	if t.spent() {
		return math.Inf(-1)
	}
	got, known := t.foreseen[key]
	if !known {
		got, t.err = meanReturn(ctx, t.problem, &trial, trainingPart)
	}
	if len(t.returns) == 0 || got > t.bestReturn {
		t.best, t.bestReturn = trial, got
	}
	t.returns[key] = got
	return got
}

func keyOf(trial Result) string { return fmt.Sprint(trial.Search, trial.Spec.Params) } // fmt sorts the keys

// foresee finds a trial's return at every cutoff from one play of each episode, if the rule allows that.
func (t *tuning) foresee(ctx context.Context, trial Result) {
	at := func(i int) Result { return t.with(trial, map[string]float64{"cutoff": cutoffs[i]}) }
	lowest := at(0)
	if _, known := t.foreseen[keyOf(lowest)]; known || t.spent() || keyOf(lowest) == keyOf(at(1)) {
		return
	}
	var returns []float64
	returns, t.err = cutoffReturns(ctx, t.problem, &lowest)
	for i, got := range returns {
		t.foreseen[keyOf(at(i))] = got
	}
}

var cutoffs = []float64{0, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95}

// chooseRetrieval climbs the cutoff under each search. The second search starts
// where the first ended.
func (t *tuning) chooseRetrieval(ctx context.Context) {
	searches := []policy.Search{t.best.Search}
	if t.problem.Streams[0].Config.Settings.Search == "" {
		searches = []policy.Search{policy.BM25, policy.Wide}
	}
	trial, at := t.best, slices.Index(cutoffs, 0.35)
	for _, trial.Search = range searches {
		t.foresee(ctx, trial)
		at = climb(at, len(cutoffs), func(i int) float64 {
			return t.try(ctx, t.with(trial, map[string]float64{"cutoff": cutoffs[i]}))
		})
	}
}

// climb returns a local maximum of f over 0 to n−1. It passes over level ground,
// where a cutoff is too low to matter.
func climb(start, n int, f func(int) float64) int {
	best, highest := start, f(start)
	for _, step := range []int{1, -1} {
		for i := start + step; 0 <= i && i < n; i += step {
			got := f(i)
			if got < highest {
				break
			}
			if got > highest {
				best, highest = i, got
			}
		}
		if best != start {
			break
		}
	}
	return best
}

// tuneAll tries first what a Gaussian around the defaults would rarely reach:
// switches, presets and the ends of the ranges. CMA-ES gets the other
// evaluations, and at least half.
func (t *tuning) tuneAll(ctx context.Context, presets []map[string]float64, evaluations int) {
	played := len(t.returns)
	t.limit = played + (evaluations+1)/2
	var continuous []policy.Param
	for _, p := range t.free {
		if p.Scale == policy.Switch {
			t.tryEnds(ctx, p)
		} else {
			continuous = append(continuous, p)
		}
	}
	t.tryPresets(ctx, presets)
	for _, p := range continuous {
		if p.Name != "cutoff" {
			t.tryEnds(ctx, p)
		}
	}
	t.tryPresets(ctx, presets) // again, since they may only now have an effect
	t.limit = played + evaluations
	t.chooseRetrieval(ctx)
	t.evolve(ctx, continuous)
}

func (t *tuning) tryEnds(ctx context.Context, p policy.Param) {
	for _, end := range []float64{p.Min, p.Max} {
		t.try(ctx, t.with(t.best, map[string]float64{p.Name: end}))
	}
}

func (t *tuning) tryPresets(ctx context.Context, presets []map[string]float64) {
	base := t.best
	for _, preset := range presets {
		t.try(ctx, t.with(base, preset))
	}
}
