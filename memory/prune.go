package memory

import (
	"cmp"
	"math"
	"slices"
)

// In a large store, the lists of common words are most of a search's work and seldom
// change its hits. So the rare words are scored first, until the rest could not together
// lift an unseen entry among the best. The long lists are then read only for the entries
// still in the running. This is MaxScore (Turtle and Flood, 1995), and it changes no hit.

const (
	// fewPostings for each hit wanted are quicker to read than to prune.
	fewPostings = 16
	// lookupCost is how many postings can be read in the time that it takes to find one entry's.
	lookupCost = 96
	// rounding covers the difference between sums that are taken in different orders.
	rounding = 1.001
)

// A pruner is room for prune.
type pruner struct {
	order    []*probe
	sums     []float32 // by slot: what the probes so far have added; 0 unless it is running
	running  []int32
	narrowed []posting
}

// prune cuts the probes' lists down to entries that may be among the best q.Limit.
func (s *Store) prune(q *Query, wanted func(slot int32) bool) {
	postings := 0
	for i := range s.probes {
		postings += len(s.probes[i].list)
	}
	if postings/fewPostings <= q.Limit+len(s.probes) {
		return
	}
	p := &s.pruner
	related, rest := p.start(s, q)
	var bar float32 // a score that q.Limit wanted entries are known to reach
	for _, pr := range p.order {
		// Raising the bar costs a pass over the running entries.
		if len(pr.list) > len(p.running)/2 {
			bar = p.raise(s, bar, q.Limit, wanted)
		}
		if most := related + float32(rest); most*rounding < bar {
			p.drop(bar/rounding - most)
			p.narrow(pr)
		}
		p.add(s, pr, q.weight(pr))
		rest -= float64(q.most(pr))
	}
	if bar = p.raise(s, bar, q.Limit, wanted); related*rounding < bar {
		p.drop(bar/rounding - related)
		for i := range s.probes {
			p.narrow(&s.probes[i])
		}
	}
	for _, slot := range p.running {
		p.sums[slot] = 0
	}
}

// start orders the probes that add up, rarest first. It returns the most that
// the related terms can give an entry, and the most that the others can.
func (p *pruner) start(s *Store, q *Query) (related float32, rest float64) {
	p.order, p.running, p.narrowed = p.order[:0], p.running[:0], p.narrowed[:0]
	p.sums = append(p.sums, make([]float32, len(s.slots)-len(p.sums))...)
	for i := range s.probes {
		if pr := &s.probes[i]; pr.field == relatedField {
			related = max(related, q.most(pr))
		} else {
			p.order, rest = append(p.order, pr), rest+float64(q.most(pr))
		}
	}
	slices.SortFunc(p.order, func(a, b *probe) int {
		return cmp.Compare(float32(len(a.list))*q.most(b), float32(len(b.list))*q.most(a))
	})
	return related, rest
}

// weight is what a posting adds to a score, before any saturation. It is above 0.
func (q *Query) weight(pr *probe) float32 {
	weights := [...]float32{1, q.FunctionWords, q.Neighbours, q.Neighbours, q.Neighbours * withinWeight, q.Topics, q.Topics}
	return max(weights[pr.field]*pr.idf, 1e-20)
}

// most is the most that a probe can add to a score.
func (q *Query) most(pr *probe) float32 {
	if pr.field <= functionField {
		return q.weight(pr) * (bm25K1 + 1)
	}
	return q.weight(pr)
}

func (p *pruner) add(s *Store, pr *probe, weight float32) {
	sums, lengths, saturates := p.sums, s.lengths, pr.field <= functionField
	perTerm := bm25K1 * bm25B * float32(len(s.entries)) / float32(s.length)
	n := len(p.running)
	running := slices.Grow(p.running, len(pr.list))[:n+len(pr.list)]
	for _, at := range pr.list {
		gain := weight
		if saturates {
			gain *= at.count * (bm25K1 + 1) / (at.count + bm25K1*(1-bm25B) + perTerm*lengths[at.slot])
		}
		running[n] = at.slot
		n += oneIf(math.Float32bits(sums[at.slot]) == 0)
		sums[at.slot] += gain
	}
	p.running = running[:n]
}

// raise returns the limit-th highest sum of a wanted entry, or bar if that is higher.
func (p *pruner) raise(s *Store, bar float32, limit int, wanted func(slot int32) bool) float32 {
	s.ranks = s.ranks[:0]
	for _, slot := range p.running {
		if sum := p.sums[slot]; sum > bar && wanted(slot) {
			if s.insertRank(rank{sum, slot}, limit); len(s.ranks) == limit {
				bar = s.ranks[limit-1].score
			}
		}
	}
	return bar
}

// drop takes the entries whose sums are below least out of the running.
func (p *pruner) drop(least float32) {
	sums, running, n := p.sums, p.running, 0
	for _, slot := range running {
		stays := oneIf(sums[slot] >= least)
		sums[slot] *= float32(stays)
		running[n] = slot
		n += stays
	}
	p.running = running[:n]
}

// oneIf compiles to no branch, which matters where the outcome cannot be predicted.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// narrow leaves in a probe's list only the running entries.
func (p *pruner) narrow(pr *probe) {
	first := len(p.narrowed)
	if len(pr.list) > lookupCost*len(p.running) {
		whole := pr.index.lists.Get(pr.term)
		for _, slot := range p.running {
			for _, place := range pr.index.places[slot] {
				if place.term == pr.term {
					p.narrowed = append(p.narrowed, whole[place.at])
				}
			}
		}
	} else {
		for _, at := range pr.list {
			if p.sums[at.slot] > 0 {
				p.narrowed = append(p.narrowed, at)
			}
		}
	}
	pr.list = p.narrowed[first:]
}
