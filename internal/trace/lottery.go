package trace

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/hash"
)

// A Lottery varies a policy's context by a coin for each hit. Each context has
// one path through the coins, so its probability is a product, in whatever order
// another policy would pick its entries.
type Lottery struct {
	Budget int   `json:"budget"`
	Costs  []int `json:"costs"` // of each hit
	Picks  []int `json:"picks"` // the hits that the policy chose, in its order
	// Coins are in the order tossed. The picks come last, so that an added hit
	// pushes out those that the policy wanted least.
	Coins []Coin `json:"coins"`
}

// A Coin decides on one hit.
type Coin struct {
	Hit         int     `json:"hit"`
	Probability float64 `json:"probability"` // of being taken, if it still fits
	Taken       bool    `json:"taken"`
}

// chanceOfTaking reverses the choice on the nth best hit with probability rate/n,
// since policies mostly differ on good hits.
func chanceOfTaking(picked bool, rate float64, n int) float64 {
	reversal := min(0.5, rate/float64(n))
	if picked {
		return 1 - reversal
	}
	return reversal
}

func toss(probability float64, seed uint64) bool { return float64(hash.Unit(seed)) < probability }

// Draw tosses the coins.
func (l *Lottery) Draw(rate float64, seed uint64) {
	l.Coins = make([]Coin, 0, len(l.Costs))
	room := l.Budget
	decide := func(hit int, picked bool) {
		c := Coin{Hit: hit, Probability: chanceOfTaking(picked, rate, hit+1)}
		if c.Taken = l.Costs[hit] <= room && toss(c.Probability, hash.Mix(seed, uint64(hit))); c.Taken {
			room -= l.Costs[hit]
		}
		l.Coins = append(l.Coins, c)
	}
	for hit := range l.Costs {
		if !slices.Contains(l.Picks, hit) {
			decide(hit, false)
		}
	}
	for _, hit := range l.Picks {
		decide(hit, true)
	}
}

// Shown returns the hits taken: the policy's first, and then those added.
func (l *Lottery) Shown() (hits []int) {
	added := len(l.Coins) - len(l.Picks)
	for _, c := range slices.Concat(l.Coins[added:], l.Coins[:added]) {
		if c.Taken {
			hits = append(hits, c.Hit)
		}
	}
	return hits
}

// Chance returns the probability that a draw shows exactly these hits.
func (l *Lottery) Chance(hits []int) float64 {
	chance, room := 1.0, l.Budget
	for _, c := range l.Coins {
		switch wanted, fits := slices.Contains(hits, c.Hit), l.Costs[c.Hit] <= room; {
		case wanted && !fits:
			return 0
		case wanted:
			chance, room = chance*c.Probability, room-l.Costs[c.Hit]
		case fits:
			chance *= 1 - c.Probability
		}
	}
	return chance
}

// Chances returns, for each hit, the probability that a draw shows it.
func (l *Lottery) Chances() []float64 {
	chances := make([]float64, len(l.Costs))
	spent, costs := l.nothingSpent()
	for _, c := range l.Coins {
		chances[c.Hit] = spent.toss(costs[c.Hit], c.Probability)
	}
	return chances
}

// Pairs returns, for each two hits, the probability that a draw shows both.
func (l *Lottery) Pairs() [][]float64 {
	pairs := make([][]float64, len(l.Costs))
	for hit := range pairs {
		pairs[hit] = make([]float64, len(l.Costs))
	}
	spent, costs := l.nothingSpent()
	given := make(spending, len(spent)) // the part of spent in which the first was taken
	for i, first := range l.Coins {
		clear(given)
		for sum := costs[first.Hit]; sum < len(given); sum++ {
			given[sum] = spent[sum-costs[first.Hit]] * first.Probability
		}
		for _, second := range l.Coins[i+1:] {
			both := given.toss(costs[second.Hit], second.Probability)
			pairs[first.Hit][second.Hit], pairs[second.Hit][first.Hit] = both, both
		}
		pairs[first.Hit][first.Hit] = spent.toss(costs[first.Hit], first.Probability)
	}
	return pairs
}

// spending is the probability of each sum of costs, up to the budget.
type spending []float64

func (l *Lottery) nothingSpent() (s spending, costs []int) {
	total := 0
	for _, cost := range l.Costs {
		total += cost
	}
	if total <= l.Budget { // everything fits, so costs do not matter
		return spending{1}, make([]int, len(l.Costs))
	}
	s = make(spending, l.Budget+1)
	s[0] = 1
	return s, l.Costs
}

// toss adds a coin to s, and returns the probability that its hit is taken.
func (s spending) toss(cost int, probability float64) (taken float64) {
	for sum := len(s) - 1 - cost; sum >= 0; sum-- {
		moved := s[sum] * probability
		s[sum] -= moved
		s[sum+cost] += moved
		taken += moved
	}
	return taken
}
