package stats

import (
	"math"
	"testing"
)

// column makes a grid of one seed and one question in each episode.
func column(values ...float64) Grid {
	return NewGrid(len(values), []uint64{1}, func(episode, _ int) (float64, float64) { return values[episode], 1 })
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestOneSeedGivesStudentsInterval(t *testing.T) {
	low, high := new(Bootstrap).Mean(column(1, 2, 3, 4, 5)).Interval()
	const half = 2.776 * 0.7071 // t(4) · √(2.5/5)
	near(t, "low", low, 3-half, 0.15)
	near(t, "high", high, 3+half, 0.15)
}

func TestCopiesOfAnEpisodeAreNotEvidence(t *testing.T) {
	var b Bootstrap
	copies := NewGrid(5, []uint64{1, 2, 3}, func(episode, _ int) (float64, float64) { return 100 * float64(episode+1), 100 })
	_, want := b.Mean(column(1, 2, 3, 4, 5)).Interval()
	_, got := b.Mean(copies).Interval()
	near(t, "the upper end with more questions and identical seeds", got, want, 1e-9)
}

func TestInterquartileMeanSplitsTheCellsAtItsEdges(t *testing.T) {
	got := new(Bootstrap).InterquartileMean(column(1000, 8, 4, 2, 1, -50)).Value
	near(t, "IQM", got, (0.5*1+2+4+0.5*8)/3, 1e-12)
}

func TestNothingSeenStillHasWidth(t *testing.T) {
	low, high := new(Bootstrap).Mean(column(make([]float64, 10)...)).ShareInterval()
	near(t, "low", low, 0, 1e-12)
	near(t, "high", high, 0.2775, 1e-3) // Wilson's for 0 of 10
}

func TestPairingCancelsTheEpisodes(t *testing.T) {
	var b Bootstrap
	d := b.Mean(column(11, 21, 31, 41, 51, 61, 71)).Minus(b.Mean(column(10, 20, 30, 40, 50, 60, 70)))
	near(t, "p", d.P(), 2.0/128, 1e-12) // seven wins in seven
}

func TestPIsTheLevelOfTheIntervalThatReachesZero(t *testing.T) {
	for _, seeds := range [][]uint64{{1}, {1, 2, 3}, {1, 2, 3, 4, 5}} {
		s := new(Bootstrap).Mean(NewGrid(8, seeds, func(episode, seed int) (float64, float64) { return float64(episode*episode + 3*seed), 1 }))
		low, _ := s.Interval()
		s.Value -= low
		near(t, "p", s.P(), Level, 1e-4)
	}
}

func TestCorrectIsHolmsMethod(t *testing.T) {
	unanimous := func(value float64, episodes int) Sample { return Sample{Value: value, episodes: episodes} }
	// The raw p-values are 1/16, 1/512 and 1/1024; the last counts 4 times as a loss to the best of 4.
	got := Correct([]Sample{unanimous(1, 5), unanimous(1, 10), unanimous(-1, 11)}, 4)
	for i, want := range []float64{1.0 / 16, 3.0 / 512, 2.0 / 256} {
		near(t, "p", got[i], want, 1e-12)
	}
}

func TestImprovementCountsATieAsHalf(t *testing.T) {
	near(t, "probability", Improvement(column(1, 1, 1, 0), column(0, 0, 1, 1)), 2.5/4, 0)
}

func TestTwoSeedsThatAllButAgreeKeepAVerdict(t *testing.T) {
	losses := []float64{-0.12, -0.21, -0.16, -0.25, -0.14, -0.19, -0.13, -0.22, -0.17, -0.18}
	d := new(Bootstrap).Mean(NewGrid(len(losses), []uint64{1, 2}, func(episode, seed int) (float64, float64) {
		return losses[episode] + 0.005*float64(seed), 1
	}))
	if p := d.P() * 6 * 7; p > Level { // as the first of six shortfalls from the best of seven rules
		t.Errorf("losing every episode has the corrected p-value %v", p)
	}
}
