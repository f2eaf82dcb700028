package tasks

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNoTransformationIsInTheCatalogueTwice(t *testing.T) {
	seen := map[string]string{}
	for _, part := range catalogues() {
		for _, f := range part.families {
			r := rand.New(rand.NewPCG(1, 1))
			behaviour := ""
			for range 30 {
				behaviour += fmt.Sprint(f.row(r, 0))
			}
			for _, key := range []string{f.name, behaviour} {
				if other, taken := seen[key]; taken {
					t.Errorf("%q repeats %q", f.name, other)
				}
				seen[key] = f.name
			}
		}
	}
}

func TestChainsUnwrapToTheirLastStepsInput(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	lengths := map[int]bool{}
	for i := range 60 {
		g := generator{Rand: r, catalogue: catalogues()[i%3], mix: Usual}
		g.unused = shuffled(r, g.families)
		sources := g.recurring(120)
		for _, s := range sources {
			steps := s.steps()
			if lengths[len(steps)] = true; len(steps) == 1 {
				continue
			}
			for _, step := range steps {
				if !slices.ContainsFunc(sources, func(alone source) bool {
					return alone.wrappers == nil && alone.last.name == step.name && alone.changed.family == nil
				}) {
					t.Errorf("%q is in a chain, but does not recur alone and unchanged", step.name)
				}
			}
			for j, w := range s.wrappers {
				if inner := steps[len(steps)-1-j].draw(r).Input; len(inner) != 1 || strings.IndexByte(inner[0], w.mark) >= 0 {
					t.Errorf("%q cannot be unwrapped from %q", inner, w.mark)
				}
			}
		}
	}
	if !lengths[2] || !lengths[3] {
		t.Errorf("lengths of chains: %v", lengths)
	}
}

func TestZipf(t *testing.T) {
	r, rank := rand.New(rand.NewPCG(1, 1)), Zipf(2, 2)
	second := 0
	for range 10_000 {
		second += rank(r)
	}
	if second < 1850 || second > 2150 { // ¼ / (1 + ¼) of the draws
		t.Errorf("the second rank came %d times, want about 2000", second)
	}
}
