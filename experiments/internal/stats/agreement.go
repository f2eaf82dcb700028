package stats

import "math"

// A Pair is the sums and counts of two measures of one policy in one episode.
type Pair struct{ X, XCount, Y, YCount float64 }

// Add adds another pair.
func (p *Pair) Add(q Pair) { *p = Pair{p.X + q.X, p.XCount + q.XCount, p.Y + q.Y, p.YCount + q.YCount} }

// RankCorrelation returns Spearman's correlation of two measures over policies,
// given pairs by episode and then by policy. It is NaN if all tie on one side.
// Its interval redraws episodes, the same for every policy, and is nil if there are too few.
func RankCorrelation(pairs [][]Pair) (rho float64, interval *[2]float64) {
	correlate := func(episodes []int) float64 {
		var x, y []float64
		for policy := range pairs[0] {
			var total Pair
			for _, at := range episodes {
				total.Add(pairs[at][policy])
			}
			x, y = append(x, total.X/max(total.XCount, 1)), append(y, total.Y/max(total.YCount, 1))
		}
		return Spearman(x, y)
	}
	all := make([]int, len(pairs))
	for i := range all {
		all[i] = i
	}
	if rho = correlate(all); math.IsNaN(rho) || len(pairs) < FewestEpisodes {
		return rho, nil
	}
	low, high := Percentiles(len(pairs), func(drawn []int) float64 {
		if rho := correlate(drawn); !math.IsNaN(rho) {
			return rho
		}
		return 0 // a draw in which all tie shows no agreement
	})
	return rho, &[2]float64{low, high}
}
