package ope

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A sample is a recall cut into the parts that are weighted.
type sample struct {
	shown, wanted             []part
	shownTokens, wantedTokens int
	lookupWeight              float64
}

// A part is a whole context, or one entry.
type part struct {
	inputs inputs
	// witness is the part shown that stands for a wanted one, with a weight whose
	// mean over draws is 1. The weight is 0 where there is none.
	witness        inputs
	success, stale float64 // of the witness, or of a part shown
	weight         float64
	outOfReach     bool
}

func weigh(recalls []recall, unit Unit) ([]sample, error) {
	// A rarer context would turn up fewer than this many times if every recall were like it.
	const fewestSightings = 5
	samples, unnamed := make([]sample, len(recalls)), 0
	for i := range recalls {
		r, s := &recalls[i], &samples[i]
		shown := r.lottery.Shown()
		s.shownTokens, s.wantedTokens, s.lookupWeight = r.tokens(shown), r.tokens(r.picks), r.lookupWeight
		if unit != ByEntry {
			s.shown, s.wanted = r.asContexts(shown, unit, float64(len(recalls))/fewestSightings)
			continue
		}
		s.shown, s.wanted = r.asEntries(shown)
		if f := r.feedback; len(shown) > 0 && (*f.Success > 0 && f.Used == nil || f.Outdated && len(f.Stale) == 0) {
			unnamed++
		}
	}
	if float64(unnamed) > mostUnnamed*float64(len(recalls)) {
		return nil, fmt.Errorf(`the feedback on %d of %d recalls does not name the entries that helped or were stale; send their ids in "used" and "stale"`,
			unnamed, len(recalls))
	}
	return samples, nil
}

func (r *recall) tokens(hits []int) int {
	sum := r.spent
	for _, i := range hits {
		sum += r.hits[i].tokens
	}
	return sum
}

func (r *recall) asContexts(shown []int, unit Unit, mostRarity float64) (logged, wanted []part) {
	whole := func(hits []int) (p part) {
		p.inputs[0] = 1
		for _, i := range hits {
			p.inputs.add(&r.hits[i].inputs)
		}
		return p
	}
	was, would := whole(shown), whole(r.picks)
	was.success, was.stale = *r.feedback.Success, indicator(r.feedback.Outdated)
	weigh := r.weighContext
	if unit == BySum {
		weigh = r.weighSum
	}
	weight, rarity := weigh(shown)
	would.witness, would.success, would.stale, would.weight = was.inputs, was.success, was.stale, weight
	if would.outOfReach = rarity > mostRarity; would.outOfReach {
		would.weight = 0
	}
	return []part{was}, []part{would}
}

// weighContext returns the weight of this draw, and its mean square over all draws.
func (r *recall) weighContext(shown []int) (weight, rarity float64) {
	rarity = 1 / r.lottery.Chance(r.picks)
	if slices.Equal(slices.Sorted(slices.Values(shown)), slices.Sorted(slices.Values(r.picks))) {
		weight = rarity
	}
	return weight, rarity
}

// weighSum is weighContext for a reward that is linear in the hits shown. With a
// context written as 1 and then an indicator for each hit, the weight is
// wantedᵀ E[shown shownᵀ]⁻¹ shown.
func (r *recall) weighSum(shown []int) (weight, rarity float64) {
	n := len(r.hits) + 1
	moments := mat.NewSymDense(n, nil)
	moments.SetSym(0, 0, 1)
	for a, row := range r.lottery.Pairs() {
		for b, both := range row {
			moments.SetSym(a+1, b+1, both)
		}
		if moments.SetSym(0, a+1, row[a]); row[a] == 0 { // it never fits, and takes no part
			moments.SetSym(a+1, a+1, 1)
		}
	}
	vector := func(hits []int) *mat.VecDense {
		v := mat.NewVecDense(n, nil)
		v.SetVec(0, 1)
		for _, i := range hits {
			v.SetVec(i+1, 1)
		}
		return v
	}
	var factors mat.Cholesky
	var solved mat.VecDense
	if !factors.Factorize(moments) || factors.SolveVecTo(&solved, vector(r.picks)) != nil {
		return 0, math.Inf(1)
	}
	return mat.Dot(&solved, vector(shown)), mat.Dot(&solved, vector(r.picks))
}

// asEntries shares the success among the entries used, as training's entry credit does.
//
// A context is stale once, however many of its entries are. With s = 1 for a stale
// entry, that is 1 − Π(1 − s). Each wanted entry gets its term of that product,
// with the weighted w·s of those before it standing for their s.
func (r *recall) asEntries(shown []int) (logged, wanted []part) {
	f, chances := r.feedback, r.lottery.Chances()
	entry := func(i int) part {
		h := r.hits[i]
		p := part{inputs: h.inputs, witness: h.inputs}
		if !slices.Contains(shown, i) {
			return p
		}
		if f.Used == nil {
			p.success = *f.Success / float64(len(shown))
		} else if slices.Contains(f.Used, h.entry) {
			p.success = *f.Success / float64(len(f.Used))
		}
		p.stale, p.weight = indicator(slices.Contains(f.Stale, h.entry)), 1/chances[i]
		return p
	}
	for _, i := range shown {
		p := entry(i)
		p.stale /= float64(max(1, len(f.Stale)))
		logged = append(logged, p)
	}
	fresh := 1.0
	for _, i := range r.picks {
		p := entry(i)
		p.stale *= fresh
		fresh -= p.weight * p.stale
		wanted = append(wanted, p)
	}
	return logged, wanted
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// support returns Kish's effective sample size, and the share of recalls out of reach.
func support(samples []sample) (effectiveSize, outOfReach float64) {
	var sum, squares, reached float64
	for _, s := range samples {
		weight := indicator(len(s.wanted) == 0) // showing nothing has a known outcome
		for _, p := range s.wanted {
			weight += p.weight / float64(len(s.wanted))
			outOfReach += s.lookupWeight * indicator(p.outOfReach)
		}
		weight *= s.lookupWeight
		sum, squares, reached = sum+weight, squares+weight*weight, reached+s.lookupWeight
	}
	if sum == 0 {
		return 0, outOfReach / max(reached, 1)
	}
	return sum * sum / squares, outOfReach / reached
}
