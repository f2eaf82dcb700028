package results

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/internal/stats"
)

// plays is one policy's records, sorted so that their order of arrival changes nothing.
type plays struct {
	Trial    // of any one of them
	episodes []string
	seeds    []uint64
	records  []*Record // by episode, then seed
}

// arrange checks that one policy's records hold each episode once under each seed.
func arrange(records []Record) (*plays, error) {
	episodes, seeds := map[string]bool{}, map[uint64]bool{}
	for i := range records {
		episodes[records[i].Episode], seeds[records[i].Seed] = true, true
	}
	p := &plays{Trial: records[0].Trial, episodes: slices.Sorted(maps.Keys(episodes)), seeds: slices.Sorted(maps.Keys(seeds))}
	if want := len(episodes) * len(seeds); len(records) < want {
		return nil, fmt.Errorf("%q has %d records, not one for each of %d episodes under each of %d seeds", p.Name(), len(records), len(episodes), len(seeds))
	}
	p.records = make([]*Record, len(episodes)*len(seeds))
	for i := range records {
		r := &records[i]
		episode, _ := slices.BinarySearch(p.episodes, r.Episode)
		seed, _ := slices.BinarySearch(p.seeds, r.Seed)
		place := &p.records[episode*len(seeds)+seed]
		if *place != nil {
			return nil, fmt.Errorf("%q has two records of episode %q under seed %d", p.Name(), r.Episode, r.Seed)
		}
		*place = r
	}
	return p, nil
}

// at returns the record at two positions.
func (p *plays) at(episode, seed int) *Record { return p.records[episode*len(p.seeds)+seed] }

// A measure picks a ratio from a record.
type measure func(*Record) Ratio

func (p *plays) grid(m measure) stats.Grid {
	return stats.NewGrid(len(p.episodes), p.seeds, func(episode, seed int) (float64, float64) {
		r := m(p.at(episode, seed))
		return r.Sum, r.Count
	})
}

func perQuestion(r *Record, sum float64) Ratio { return Ratio{sum, float64(r.Score.Questions)} }

func returnOf(r *Record) Ratio  { return perQuestion(r, r.Score.Reward) }
func successOf(r *Record) Ratio { return perQuestion(r, r.Score.Success) }
func tokensOf(r *Record) Ratio  { return perQuestion(r, float64(r.Score.Tokens)) }
func staleOf(r *Record) Ratio   { return Ratio{float64(r.Score.Stale), float64(r.Score.CanBeStale)} }

// lowestReturn is that of a policy with no success, which shows a stale turn
// wherever it can and always spends as it did in its dearest episode.
func (p *plays) lowestReturn() float64 {
	var tokens, stale float64
	for _, r := range p.records {
		tokens = max(tokens, float64(r.Score.Tokens)/float64(max(r.Score.Questions, 1)))
		if r.Score.CanBeStale > 0 {
			stale = 1
		}
	}
	lowest := -p.Prices.TokenCost*tokens/1000 - p.Prices.StalePenalty*stale
	for _, r := range p.records { // whose prices may be missing
		lowest = min(lowest, r.Score.Return())
	}
	return lowest
}

func (r *Record) asked() int { return r.Score.Questions + r.Unscored }

// checkPaired says why two policies cannot be compared episode by episode, if they cannot.
func checkPaired(a, b *plays) error {
	if !slices.Equal(a.episodes, b.episodes) {
		for _, id := range slices.Concat(a.episodes, b.episodes) {
			if !slices.Contains(a.episodes, id) || !slices.Contains(b.episodes, id) {
				return fmt.Errorf("they were tested on different episodes (%d and %d; only one has %q)", len(a.episodes), len(b.episodes), id)
			}
		}
	}
	for i, id := range a.episodes {
		want := a.at(i, 0).asked()
		for _, p := range []*plays{a, b} {
			for seed := range p.seeds {
				if got := p.at(i, seed).asked(); got != want {
					return fmt.Errorf("episode %q has %d questions in one record and %d in another", id, want, got)
				}
			}
		}
	}
	return nil
}

// checkSameTest is checkPaired for policies that may have played different data.
func checkSameTest(a, b *plays) error {
	err := checkPaired(a, b)
	if err == nil && a.DataHash != b.DataHash && a.DataHash != "" && b.DataHash != "" {
		err = errors.New("their episodes have the same ids but come from different data")
	}
	return err
}

// A family is comparisons whose errors are controlled together.
type family struct {
	bootstrap          *stats.Bootstrap
	comparisons        []*Comparison
	returns, successes []stats.Sample
	ranges             []Interval // in which the differences in return must lie
}

// add compares p with a baseline. The result lacks its differences until settle.
func (f *family) add(p, baseline *plays) *Comparison {
	mine, theirs := p.grid(returnOf), baseline.grid(returnOf)
	c := &Comparison{Against: baseline.Name(), Improvement: stats.Improvement(mine, theirs)}
	mean := f.bootstrap.Mean
	f.comparisons = append(f.comparisons, c)
	f.returns = append(f.returns, mean(mine).Minus(mean(theirs)))
	f.ranges = append(f.ranges, Interval{p.lowestReturn() - 1, 1 - baseline.lowestReturn()})
	f.successes = append(f.successes, mean(p.grid(successOf)).Minus(mean(baseline.grid(successOf))))
	return c
}

// settle tests every difference, given how many baselines there were to pick from.
func (f *family) settle(baselines int) {
	returns, successes := stats.Correct(f.returns, baselines), stats.Correct(f.successes, baselines)
	for i, c := range f.comparisons {
		c.Return, c.Success = f.judge(f.returns[i], returns[i], f.ranges[i], baselines), f.judge(f.successes[i], successes[i], Interval{-1, 1}, baselines)
	}
}

func (f *family) judge(s stats.Sample, p float64, possible Interval, baselines int) Difference {
	tests := len(f.comparisons)
	if s.Value < 0 { // a shortfall has the stricter test
		tests *= baselines
	}
	d := Difference{Estimate: estimate(s, possible[0], possible[1]), P: p, Detectable: s.Detectable(tests)}
	switch {
	case !s.Enough():
		d.Verdict = NoInterval
	case p > stats.Level:
		d.Verdict = WithinNoise
	case s.Value > 0:
		d.Verdict = Better
	default:
		d.Verdict = Worse
	}
	return d
}

// estimate cuts the interval to the range in which the true figure must lie.
func estimate(s stats.Sample, least, most float64) Estimate {
	return bounded(s, func() (low, high float64) {
		low, high = s.Interval()
		return max(low, min(least, s.Value)), min(high, max(most, s.Value))
	})
}

// share is estimate for a mean that lies between 0 and 1.
func share(s stats.Sample) Estimate { return bounded(s, s.ShareInterval) }

func bounded(s stats.Sample, interval func() (low, high float64)) Estimate {
	if !s.Enough() {
		return Estimate{Value: s.Value}
	}
	low, high := interval()
	return Estimate{s.Value, &Interval{low, high}}
}
