package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/internal/config"
)

// mostTrials bounds the memory that a plan itself takes.
const mostTrials = 200_000

// checkSize refuses too large a run before its trials are listed, which would take
// minutes. It takes every point to have the folds and seeds of the first.
func (p *planner) checkSize(ctx context.Context, points []config.Point) error {
	c, err := p.doc.At(points[0])
	if err != nil {
		return err
	}
	trials := 0
	for _, policy := range c.Reported() {
		rounds, err := p.scopes(ctx, c, points[0], policy.Stream)
		if err != nil {
			return err
		}
		candidates, err := p.doc.Search(policy.Name)
		if err != nil {
			return err
		}
		each := 1 // the test
		if len(candidates) > 1 && policy.Method.Oracle == nil {
			each += len(candidates)
		}
		if perSeed(policy) {
			each *= len(c.Seeds)
		}
		trials += each * len(rounds) * c.Variants(policy, points)
	}
	if trials > mostTrials {
		return fmt.Errorf("%s makes about %d trials, over the limit of %d; sweep fewer values, seeds or policies", p.doc.Source, trials, mostTrials)
	}
	return nil
}

func perSeed(p *config.Policy) bool {
	return p.Method.PerSeed || slices.ContainsFunc(p.Sources(), perSeed)
}
