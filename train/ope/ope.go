// Package ope estimates, from a served database's log, how another policy's
// retrieval choices would have done on the logged store. It says nothing of
// writing, updating or forgetting, which change the store.
package ope

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// A Unit is what gets an importance weight.
type Unit string

// The units.
const (
	// ByContext assumes nothing of the feedback, and needs a policy close to the logger's.
	ByContext Unit = "context"
	// ByEntry suits any policy. It needs feedback that names the entries used, and
	// assumes that an entry earns the same in any company.
	ByEntry Unit = "entry"
	// BySum makes the same assumption, and needs no names but more recalls. It is
	// the pseudo-inverse estimator for slates.
	BySum Unit = "sum"
)

var units = []Unit{ByContext, ByEntry, BySum}

// Options configure an estimate.
type Options struct {
	Reward env.Reward
	// By is by default the first of the units that the log supports.
	By Unit
}

// A Report gives means over the recalls whose success is known.
type Report struct {
	By      Unit `json:"by"`
	Recalls int  `json:"recalls"`
	Scopes  int  `json:"scopes"`
	// EffectiveSize is (Σw)²/Σw² over the recalls' weights.
	EffectiveSize float64 `json:"effective_sample_size"`
	// OutOfReach is the share of recalls for which exploration could hardly have
	// drawn the policy's context. The intervals allow for any outcome on those.
	OutOfReach float64 `json:"out_of_reach"`
	// Estimates start with "logged", which is what happened, exploration included.
	Estimates []Estimate `json:"estimates"`
	Notes     []string   `json:"notes,omitempty"`
}

// An Estimate is one estimator's figures.
type Estimate struct {
	Estimator string   `json:"estimator"`
	Success   Interval `json:"success"`
	Return    Interval `json:"return"`
	Gain      Interval `json:"gain"` // in return, over what was logged
}

// An Interval is a value and its 95% confidence limits.
type Interval struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// ErrUnsupported is wrapped by the error for a log that cannot support an estimate.
var ErrUnsupported = errors.New("the log cannot support an estimate")

const (
	leastRecalls       = 100
	leastEffectiveSize = 50
	mostOutOfReach     = 0.05
	mostUnnamed        = 0.05
)

// Evaluate estimates f's retrieval choices from the database at path, which may be in use.
func Evaluate(ctx context.Context, path string, f *policy.File, o Options) (*Report, error) {
	if o.By != "" && !slices.Contains(units, o.By) {
		return nil, fmt.Errorf("the unit is %q; use one of %v", o.By, units)
	}
	if err := cmp.Or(options.InRange("token_cost", o.Reward.TokenCost, 0, 1e6), options.InRange("stale_penalty", o.Reward.StalePenalty, 0, 1e6)); err != nil {
		return nil, err
	}
	log, err := readLog(ctx, path, f)
	if err != nil {
		return nil, err
	}
	if err := log.check(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	report, err := evaluate(log.recalls, o)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	report.Notes = log.notes()
	return report, nil
}

func evaluate(recalls []recall, o Options) (*Report, error) {
	if o.By != "" {
		return evaluateBy(recalls, o.By, o.Reward)
	}
	var reasons string
	for _, unit := range units {
		report, err := evaluateBy(recalls, unit, o.Reward)
		if err == nil {
			return report, nil
		}
		reasons += fmt.Sprintf("\n  by %s, %v", unit, err)
	}
	return nil, errors.New("no unit will do" + reasons)
}

func evaluateBy(recalls []recall, unit Unit, prices env.Reward) (*Report, error) {
	samples, err := weigh(recalls, unit)
	if err != nil {
		return nil, err
	}
	clusters, scopes := clustersOf(recalls)
	r := &Report{By: unit, Recalls: len(recalls), Scopes: scopes}
	const remedy = "log more recalls, raise --explore, or try a policy closer to the one that served"
	if r.EffectiveSize, r.OutOfReach = support(samples); r.OutOfReach > mostOutOfReach {
		return nil, fmt.Errorf("exploration could hardly have drawn the policy's context for %.0f%% of the recalls, and %.0f%% is the limit; %s",
			100*r.OutOfReach, 100*mostOutOfReach, remedy)
	} else if r.EffectiveSize < leastEffectiveSize {
		return nil, fmt.Errorf("the effective sample size is %.0f, and %d are needed; %s", r.EffectiveSize, leastEffectiveSize, remedy)
	}
	success, returns := estimate(samples, clusters, env.Reward{}), estimate(samples, clusters, prices)
	for i, name := range estimators {
		r.Estimates = append(r.Estimates, Estimate{name,
			success[i].interval(clusters).asShare(r.EffectiveSize), returns[i].interval(clusters), returns[i].less(returns[0]).interval(clusters)})
	}
	return r, nil
}
