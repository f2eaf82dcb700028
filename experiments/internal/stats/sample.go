package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// Level is the error rate of intervals and of a family of tests.
	Level = 0.05
	// Power is the chance of finding a lead that is called detectable.
	Power = 0.8
	// FewestEpisodes is the least that gets an interval.
	FewestEpisodes = 5
	// PlentyOfSeeds is the least whose variance is known well enough to pool.
	PlentyOfSeeds = 5
	// mostGain is how many times their own degrees of freedom fewer seeds than that can
	// get from the episodes. Without a limit, two seeds give false verdicts in 7 runs of 100.
	mostGain = 6
	// rounding is the largest difference that floating point alone could explain.
	rounding = 1e-9
)

// A Sample is a statistic and how it moves under resampling.
type Sample struct {
	Value             float64
	episodes          int
	count             float64 // of questions, under one seed
	byEpisode, bySeed source
}

// A source is the noise that comes from one axis of a grid. The zero value is none.
type source struct {
	errors          []float64 // by resample
	deviation, skew float64   // of the errors
	freedom         float64   // degrees of
}

func newSource(errors []float64, freedom float64) source {
	mean := stat.Mean(errors, nil)
	var squares, cubes float64
	for _, e := range errors {
		e -= mean
		squares, cubes = squares+e*e, cubes+e*e*e
	}
	deviation := math.Sqrt(squares / Resamples)
	if deviation <= rounding {
		return source{}
	}
	return source{errors, deviation, cubes / squares / deviation, max(freedom, 1)}
}

func (s source) minus(other source) source {
	if other.errors == nil {
		return s
	}
	errors, freedom := floats.ScaleTo(make([]float64, Resamples), -1, other.errors), other.freedom
	if s.errors != nil {
		floats.Add(errors, s.errors)
		freedom = min(freedom, s.freedom)
	}
	return newSource(errors, freedom)
}

// toward returns the noise on one side of the estimate, -1 or 1. A small sample
// understates its long tail, so that side is stretched by the skew times
// (2z² + 1)/6z, the first Cornish–Fisher term of Student's statistic at z = 1.96.
func (s source) toward(side float64) distuv.StudentsT {
	return distuv.StudentsT{Sigma: s.deviation * (1 + 0.74*max(0, side*s.skew)), Nu: s.freedom}
}

// Minus returns the paired difference from a sample of the same Bootstrap and episodes.
func (s Sample) Minus(other Sample) Sample {
	s.Value -= other.Value
	s.byEpisode, s.bySeed = s.byEpisode.minus(other.byEpisode), s.bySeed.minus(other.bySeed)
	return s
}

// Enough reports whether there are enough episodes for an interval and a test.
func (s Sample) Enough() bool { return s.episodes >= FewestEpisodes }

// noise returns the statistic's error as seen from one side: Student's t, with the
// degrees of freedom of Welch and Satterthwaite, so that a source with little
// variance has little say in the tails.
//
// Under PlentyOfSeeds, that alone would trust a seed variance that is small by
// luck. The scale is then widened until the 95% interval is Banerjee's
// √(t²·Ve + t²·Vs), where each t has its own degrees of freedom.
func (s Sample) noise(side float64) distuv.StudentsT {
	episodes, seeds := s.byEpisode.toward(side), s.bySeed.toward(side)
	if seeds.Sigma == 0 {
		return episodes
	} else if episodes.Sigma == 0 {
		return seeds
	}
	ve, vs := episodes.Sigma*episodes.Sigma, seeds.Sigma*seeds.Sigma
	pooled := distuv.StudentsT{Sigma: math.Sqrt(ve + vs), Nu: (ve + vs) * (ve + vs) / (ve*ve/episodes.Nu + vs*vs/seeds.Nu)}
	if seeds.Nu < PlentyOfSeeds-1 {
		pooled.Nu = min(pooled.Nu, mostGain*seeds.Nu)
		pooled.Sigma *= math.Hypot(reach(episodes), reach(seeds)) / reach(pooled)
	}
	return pooled
}

// reach returns how far a 95% interval goes on one side.
func reach(t distuv.StudentsT) float64 {
	if t.Sigma == 0 {
		return 0
	}
	return t.Quantile(1 - Level/2)
}

// Interval returns a 95% interval, if there are Enough episodes.
func (s Sample) Interval() (low, high float64) {
	return s.Value - reach(s.noise(-1)), s.Value + reach(s.noise(1))
}

// ShareInterval is Interval for a mean that lies between 0 and 1. It is Wilson's
// interval for the number of coin tosses that would be as noisy, so it stays in
// range and has width even where nothing was ever seen.
func (s Sample) ShareInterval() (low, high float64) {
	p, z := min(max(s.Value, 0), 1), distuv.UnitNormal.Quantile(1-Level/2)
	k := z * z / s.count // z² over the tosses; without any spread to go by, each question is one
	if reach := reach(s.noise(0)); reach > 0 && p > 0 && p < 1 {
		k = reach * reach / (p * (1 - p))
	}
	centre, half := (p+k/2)/(1+k), math.Sqrt(k*p*(1-p)+k*k/4)/(1+k)
	return min(max(centre-half, 0), p), max(min(centre+half, 1), p)
}

// P returns the two-sided p-value of the statistic being 0: the error rate of
// the interval that just reaches it.
func (s Sample) P() float64 {
	distance, side := math.Abs(s.Value), -math.Copysign(1, s.Value)
	noise := s.noise(side)
	switch {
	case !s.Enough() || distance <= rounding:
		return 1
	case noise.Sigma == 0: // the same difference in every episode: a sign test
		return math.Pow(2, float64(1-s.episodes))
	}
	return 2 * noise.Survival(distance)
}

// Detectable returns the true lead that would be called better in four runs of
// five, as one of a family of comparisons. It is 0 where there is no noise to go by.
func (s Sample) Detectable(family int) float64 {
	noise := s.noise(math.Copysign(1, s.byEpisode.skew)) // the wider side
	if !s.Enough() || noise.Sigma == 0 {
		return 0
	}
	return noise.Quantile(1-Level/2/float64(family)) + noise.Quantile(Power)
}

// Decimals is how many to print of a difference: three, or as many as it takes not to look like zero.
func Decimals(difference float64) int {
	decimals := 3
	for size := math.Abs(difference); size > rounding && size*math.Pow10(decimals) <= 0.5; {
		decimals++
	}
	return decimals
}

// Correct returns the p-values of a family of differences, by Holm's method.
// Where the baseline was picked as the best of several on the same data, falling
// short of it is that many times likelier by chance, and is corrected for too.
func Correct(differences []Sample, baselines int) []float64 {
	p, order := make([]float64, len(differences)), make([]int, len(differences))
	for i, d := range differences {
		p[i], order[i] = d.P(), i
		if d.Value < 0 {
			p[i] *= float64(baselines)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	var highest float64
	for rank, i := range order {
		highest = max(highest, min(1, p[i]*float64(len(p)-rank)))
		p[i] = highest
	}
	return p
}
