package results_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/experiments/internal/resultstest"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// ablation is a sweep of two learners, which each lose 0.1 without a part. The last point has other data.
func ablation(t *testing.T) (*results.Results, string) {
	var groups [][]results.Record
	for i, value := range []string{"full", "ablated", "elsewhere"} {
		mine, theirs := learner("mine"), learner("neural")
		mine.Point, mine.DataHash = results.Point{{Key: "part", Value: value}}, []string{"x", "x", "y"}[i]
		theirs.Point, theirs.DataHash = mine.Point, mine.DataHash
		groups = append(groups, slices.Concat(records(mine, 0.55-0.1*float64(i), 10, 5), records(theirs, 0.5-0.1*float64(i), 10, 5)))
	}
	dir := resultstest.Folder(t, "", groups...)
	r, err := results.Read(dir)
	must(t, err)
	return r, dir
}

func TestEachWayToNameABaseline(t *testing.T) {
	r, dir := ablation(t)
	for baseline, want := range map[string][]float64{ // hundredths of return, for mine and neural at each point
		"neural":            {5, 0, 5, 0, 5, 0},
		"part=full":         {0, 0, -10, -10, 0, 0},
		"neural[part=full]": {5, 0, -5, -10, 0, 0},
	} {
		must(t, r.SetBaseline(dir, baseline))
		got := make([]float64, len(want))
		for i, s := range r.Policies {
			if v := s.VersusBaseline; v != nil {
				if got[i] = math.Round(100 * v.Return.Value); v.Return.Verdict == results.WithinNoise || v.Return.Detectable <= 0 {
					t.Errorf("%s against %s: %+v", s.Name, v.Against, v.Return)
				}
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("against %s: got %v, want %v", baseline, got, want)
		}
		var b strings.Builder
		must(t, r.WriteTable(&b))
		if text := b.String(); !strings.Contains(text, "against the baseline "+baseline) || strings.Contains(text, "different data") != (baseline != "neural") {
			t.Error(text)
		}
	}
	wantError(t, r.SetBaseline(dir, "nueral"), `such as "part=full"`)
}

func TestWithoutARuleTheBestIsComparedWithTheNext(t *testing.T) {
	all := summarise(t, records(learner("c"), 0.3, 10, 5), records(learner("a"), 0.5, 10, 5), records(learner("b"), 0.4, 10, 5))
	if v := all[1].VersusNext; v.Against != "b" || v.Return.Verdict != results.Better || all[0].VersusNext != nil {
		t.Errorf("%+v", v)
	}
}

func TestCompareWithOnePolicyOfTheFirstRun(t *testing.T) {
	first := folder(t, records(rule("fifo"), 0.1, 10, 1), records(learner("neural"), 0.4, 10, 5))
	second := folder(t, records(learner("mine"), 0.5, 10, 5), records(rule("fifo"), 0.1, 10, 1))
	c, err := results.CompareWithBaseline(first, second, "neural")
	must(t, err)
	if p := c.Policies; len(p) != 2 || p[0].Against != "neural" || p[0].Return.Verdict != results.Better || p[1].Return.Verdict != results.Worse {
		t.Errorf("%+v", p)
	}
	_, err = results.CompareWithBaseline(first, second, "mine")
	wantError(t, err, `no result "mine"`)
}
