package stats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// A world makes up test sets whose true mean success is known.
type world struct {
	name            string
	episodes, seeds int
	fewest, most    int     // questions in an episode
	mean            float64 // success
	skewed          bool    // a few episodes are far easier than the rest
	seedSpread      float64 // relative to the mean
}

var worlds = []world{
	{"10 long episodes, 5 seeds", 10, 5, 80, 200, 0.35, false, 0.03},
	{"10 long episodes, 1 seed", 10, 1, 80, 200, 0.35, false, 0},
	{"5 episodes, 1 seed", 5, 1, 15, 20, 0.35, false, 0},
	{"10 skewed, unequal episodes", 10, 5, 2, 60, 0.2, true, 0.03},
	{"100 single questions, 5 seeds", 100, 5, 1, 1, 0.6, false, 0.03},
	{"a rare event, 11 episodes", 11, 1, 2, 2, 0.05, false, 0},
	{"seeds dominate, 5 seeds", 40, 5, 15, 20, 0.35, false, 0.3},
	{"seeds dominate, 3 seeds", 40, 3, 15, 20, 0.35, false, 0.3},
	{"seeds dominate, 2 seeds", 40, 2, 15, 20, 0.35, false, 0.3},
}

// testSet draws episodes, and returns a function that plays a new policy on them.
// Only a learner varies by seed.
func (w world) testSet(random *rand.Rand) func(lead float64, learner bool) Grid {
	ease, questions := make([]float64, w.episodes), make([]float64, w.episodes)
	for i := range ease {
		questions[i], ease[i] = float64(w.fewest+random.IntN(w.most-w.fewest+1)), w.mean*(0.6+0.8*random.Float64())
		if u := random.Float64(); w.skewed {
			ease[i] = w.mean * 4 * u * u * u
		}
	}
	return func(lead float64, learner bool) Grid {
		seeds, luck := make([]uint64, w.seeds), make([]float64, w.seeds)
		for i := range seeds {
			if seeds[i] = uint64(i); learner {
				luck[i] = w.seedSpread * random.NormFloat64()
			}
		}
		var right float64
		return NewGrid(w.episodes, seeds, func(episode, seed int) (float64, float64) {
			if seed == 0 || learner {
				right = binomial(random, questions[episode], ease[episode]*(1+luck[seed])+lead)
			}
			return right, questions[episode]
		})
	}
}

func binomial(random *rand.Rand, n, p float64) (k float64) {
	if n > 60 {
		return n*p + math.Sqrt(n*p*(1-p))*random.NormFloat64()
	}
	for range int(n) {
		if random.Float64() < p {
			k++
		}
	}
	return k
}

// A rate counts how often something held.
type rate struct{ hits, tries float64 }

func (r *rate) count(hit bool) {
	if r.tries++; hit {
		r.hits++
	}
}

func (r *rate) cover(truth float64, interval func() (float64, float64)) {
	low, high := interval()
	r.count(low <= truth && truth <= high)
}

func (r rate) value() float64 { return r.hits / r.tries }
func (r rate) String() string { return fmt.Sprintf("%.3f", r.value()) }

// percentile is the plain bootstrap interval over episodes, for contrast.
func (s Sample) percentile() (low, high float64) {
	if s.byEpisode.errors == nil {
		return s.Value, s.Value
	}
	errors := slices.Sorted(slices.Values(s.byEpisode.errors))
	narrow := math.Sqrt(s.byEpisode.freedom / (s.byEpisode.freedom + 1))
	return s.Value + narrow*stat.Quantile(Level/2, stat.Empirical, errors, nil), s.Value + narrow*stat.Quantile(1-Level/2, stat.Empirical, errors, nil)
}

func TestCoverage(t *testing.T) {
	const lead = 0.05
	for _, w := range worlds {
		random := rand.New(rand.NewPCG(1, 2))
		var b Bootstrap
		var mean, share, difference, plain rate
		for range 1000 {
			play := w.testSet(random)
			s := b.Mean(play(0, true))
			mean.cover(w.mean, s.Interval)
			share.cover(w.mean, s.ShareInterval)
			difference.cover(lead, b.Mean(play(lead, true)).Minus(b.Mean(play(0, false))).Interval)
			if testing.Verbose() {
				plain.cover(w.mean, s.percentile)
			}
		}
		t.Logf("%-30s mean %v, share %v, difference %v; plain percentile %v", w.name, mean, share, difference, plain)
		check := func(what string, r rate, least float64) {
			if r.value() < least {
				t.Errorf("%s: the interval of a %s covers %v of the time", w.name, what, r)
			}
		}
		check("share", share, 0.925)
		if rare := w.mean <= 0.05; rare { // whose own rate is reported as a share
			check("difference", difference, 0.9)
		} else {
			check("difference", difference, 0.925)
			check("mean", mean, 0.925)
		}
	}
}

func TestInterquartileMeanCoverage(t *testing.T) {
	w, random := worlds[0], rand.New(rand.NewPCG(3, 4))
	var b Bootstrap
	var covered rate
	for range 500 {
		covered.cover(w.mean, b.InterquartileMean(w.testSet(random)(0, true)).Interval) // symmetric, so equal to the mean
	}
	t.Log("coverage", covered)
	if covered.value() < 0.92 {
		t.Errorf("the interval covers %v of the time", covered)
	}
}

// verdicts compares 8 rules and 4 learners with the best rule. The first learner has a lead.
func verdicts(b *Bootstrap, play func(float64, bool) Grid, lead float64) (differences []Sample, p []float64) {
	const rules, learners = 8, 4
	all := []Sample{b.Mean(play(lead, true))}
	best := learners
	for i := 1; i < learners+rules; i++ {
		if all = append(all, b.Mean(play(0, i < learners))); i > learners && all[i].Value > all[best].Value {
			best = i
		}
	}
	for i, s := range all {
		if i != best {
			differences = append(differences, s.Minus(all[best]))
		}
	}
	return differences, Correct(differences, rules)
}

func TestFamilyWiseError(t *testing.T) {
	for _, w := range []world{worlds[0], worlds[1], worlds[3], worlds[6], worlds[7], worlds[8]} {
		random := rand.New(rand.NewPCG(5, 6))
		var b Bootstrap
		var corrected, uncorrected rate
		for range 500 {
			differences, p := verdicts(&b, w.testSet(random), 0)
			corrected.count(slices.Min(p) <= Level)
			uncorrected.count(slices.ContainsFunc(differences, func(d Sample) bool { return d.P() <= Level }))
		}
		t.Logf("%-30s any false verdict %v; uncorrected %v", w.name, corrected, uncorrected)
		if corrected.value() > 0.065 {
			t.Errorf("%s: equal policies get a verdict in %v of runs", w.name, corrected)
		}
	}
}

// runs is how many test sets a cell of the table of seeds gets.
func runs() int {
	if os.Getenv("MEMPOLICY_SLOW") != "" {
		return 2000
	}
	return 150
}

// steady plays a policy whose seeds differ by a question or so in an episode, as a rule's do.
func steady(random *rand.Rand, g Grid) Grid {
	return NewGrid(g.episodes(), g.seeds, func(episode, _ int) (float64, float64) {
		at := episode * len(g.seeds)
		return g.sums[at] + math.Round(random.NormFloat64()), g.counts[at]
	})
}

// Each policy has a lead of 0.12, and is one of 11 that are compared with the same baseline.
func TestCoverageAndPowerBySeeds(t *testing.T) {
	const lead, family = 0.12, 11
	slack := 2.5 * math.Sqrt(Level*(1-Level)/float64(runs()))
	for _, c := range []struct {
		name   string
		spread float64
		power  [5]float64 // the least, by seeds
	}{
		{"seeds all but agree", 0, [5]float64{0.9, 0.65, 0.9, 0.9, 0.9}},
		{"a learner", 0.03, [5]float64{0.85, 0.1, 0.65, 0.9, 0.9}},
		{"an unsteady learner", 0.15, [5]float64{0.6, 0, 0.05, 0.2, 0.35}},
	} {
		for seeds := 1; seeds <= 5; seeds++ {
			w, random := world{episodes: 10, seeds: seeds, fewest: 80, most: 200, mean: 0.35, seedSpread: c.spread}, rand.New(rand.NewPCG(7, 8))
			var b Bootstrap
			var covered, found rate
			for range runs() {
				play := w.testSet(random)
				mine := play(lead, c.spread > 0)
				if c.spread == 0 {
					mine = steady(random, mine)
				}
				d := b.Mean(mine).Minus(b.Mean(play(0, false)))
				covered.cover(lead, d.Interval)
				found.count(d.Value > 0 && d.P() <= Level/family)
			}
			t.Logf("%-20s %d seeds: coverage %v, power %v", c.name, seeds, covered, found)
			blind := seeds == 1 && c.spread > 0 // one seed cannot show how training varies
			if !blind && covered.value() < 1-Level-slack || found.value() < c.power[seeds-1] {
				t.Errorf("%s, %d seeds: coverage is %v and power %v", c.name, seeds, covered, found)
			}
		}
	}
}

func TestADetectableLeadIsMostlyFound(t *testing.T) {
	const family = 11
	for _, w := range worlds[:2] {
		random := rand.New(rand.NewPCG(9, 10))
		var b Bootstrap
		var differences []Sample
		var claims []float64
		for range runs() {
			play := w.testSet(random)
			d := b.Mean(play(0, true)).Minus(b.Mean(play(0, false)))
			differences, claims = append(differences, d), append(claims, d.Detectable(family))
		}
		var found rate
		claimed := stat.Mean(claims, nil)
		for _, d := range differences {
			d.Value += claimed
			found.count(d.P() <= Level/family)
		}
		t.Logf("%-30s a lead of %.3f is found in %v", w.name, claimed, found)
		if math.Abs(found.value()-Power) > 0.12 {
			t.Errorf("%s: a lead of %.3f is called detectable, and found in %v of runs", w.name, claimed, found)
		}
	}
}
