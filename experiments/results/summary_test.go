package results_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/resultstest"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

var must, records = resultstest.Must, resultstest.Records

func rule(name string) results.Trial    { return results.Trial{Policy: name, Role: policy.RuleRole} }
func learner(name string) results.Trial { return results.Trial{Policy: name, Role: policy.LearnedRole} }

func summarise(t *testing.T, policies ...[]results.Record) []results.Summary {
	t.Helper()
	summaries, err := results.Summarise(slices.Concat(policies...))
	must(t, err)
	return summaries
}

func table(t *testing.T, summaries []results.Summary) string {
	t.Helper()
	r, err := results.New("", summaries)
	must(t, err)
	var b strings.Builder
	must(t, r.WriteTable(&b))
	return b.String()
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one that says %q", err, text)
	}
}

func TestMeansAreOverQuestionsAndCountsAreOfOneSeed(t *testing.T) {
	all := records(learner("p"), 0, 2, 2)
	for i, score := range []env.Score{
		{Questions: 1, Reward: 1, Success: 1, Tokens: 8},
		{Questions: 3, Reward: -1, Tokens: 24, CanBeStale: 2, Stale: 2},
		{Questions: 1, Reward: 1, Success: 1, Tokens: 8},
		{Questions: 3, Reward: 1, Success: 2, Tokens: 40, CanBeStale: 2, Stale: 1, Fresh: 1},
	} {
		all[i].Score, all[i].Loss = score, env.Loss{Evicted: float64(score.Questions) - score.Success}
		all[i].Writes, all[i].UnusedWrites = 4, 3
		all[i].Extras = map[string]results.Ratio{"repair rounds": {Sum: float64(i), Count: 1}, "never tried": {}}
	}
	s := summarise(t, all)[0].Test
	got := []float64{s.Return, s.Success, s.Tokens, s.Stale, float64(s.Questions), float64(s.CanBeStale), s.Fresh, s.Loss.Evicted, s.UnusedWrites, s.Actions["forget"]}
	if want := []float64{2.0 / 8, 4.0 / 8, 10, 3.0 / 4, 4, 2, 0.5, 4.0 / 8, 0.75, 12}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if want := map[string]results.Estimate{"repair rounds": {Value: 1.5}}; !reflect.DeepEqual(s.Extras, want) {
		t.Errorf("extras are %v, want %v", s.Extras, want)
	}
}

func TestVerdicts(t *testing.T) {
	all := summarise(t, records(rule("weak"), 0.3, 10, 1), records(rule("strong"), 0.4, 10, 1),
		records(learner("ahead"), 0.42, 10, 5), records(learner("level"), 0.4, 10, 5))
	if !all[1].BestRule || all[1].Versus != nil {
		t.Fatalf("the best rule is %+v", all[1])
	}
	for i, want := range map[int]results.Verdict{0: results.Worse, 2: results.Better, 3: results.WithinNoise} {
		if v := all[i].Versus; v.Against != "strong" || v.Return.Verdict != want || v.Success.Verdict != want {
			t.Errorf("%s: %+v, want %s", all[i].Name, v, want)
		}
	}
	if all[2].Test.Intervals.Return[0] > all[1].Test.Return {
		t.Error("the lead should be one that only pairing can show")
	}
	if text := table(t, all); !strings.Contains(text, "within noise") || !strings.Contains(text, "evidence recall") {
		t.Error(text)
	}
}

func TestTooFewEpisodesGetNoInterval(t *testing.T) {
	all := summarise(t, records(rule("r"), 0, 4, 5), records(learner("l"), 0.7, 4, 5))
	if s := all[1]; s.Test.Intervals != (results.Intervals{}) || s.Versus.Return.Verdict != results.NoInterval {
		t.Errorf("%+v, %+v", s.Test.Intervals, s.Versus)
	}
	if text := table(t, all); strings.Contains(text, "±0") || !strings.Contains(text, "at least 5 test episodes") {
		t.Error(text)
	}
}

func TestEpisodesWithoutQuestionsCanBeEncoded(t *testing.T) {
	var all []results.Record
	for _, r := range slices.Concat(records(rule("r"), 0, 6, 2), records(learner("l"), 0, 6, 2)) {
		all = append(all, results.Record{Trial: r.Trial, Episode: r.Episode})
	}
	r, err := results.Read(resultstest.Folder(t, "", all)) // JSON refuses NaN
	must(t, err)
	if s := r.Policies[1]; s.Test.Return != 0 || s.Versus.Return.Verdict != results.NoInterval {
		t.Errorf("%+v", s)
	}
}

func TestOrderOfRecordsChangesNothing(t *testing.T) {
	a, b := records(rule("r"), 0.3, 12, 3), records(learner("l"), 0.4, 12, 3)
	want := summarise(t, a, b)
	slices.Reverse(b)
	if got := summarise(t, a, b); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestIncompleteRecordsAreRefused(t *testing.T) {
	whole, elsewhere := records(rule("r"), 0, 6, 2), rule("s")
	elsewhere.Stream = "beam"
	for want, all := range map[string][]results.Record{
		"has 11 records":     whole[1:],
		"two records":        slices.Concat(whole, whole[:1]),
		"different episodes": slices.Concat(whole, records(rule("s"), 0, 5, 2)),
		"different groups":   slices.Concat(whole, records(elsewhere, 0, 6, 2)),
	} {
		_, err := results.Summarise(all)
		wantError(t, err, want)
	}
	_, err := results.New("", slices.Repeat(summarise(t, whole), 2))
	wantError(t, err, `two results are named "r"`)
}

func TestTableFitsATerminalAndHoldsNoControlCodes(t *testing.T) {
	wide := results.Trial{Policy: "\x1b[2J" + strings.Repeat("北", 80), Role: policy.SupervisedRole}
	for line := range strings.Lines(table(t, summarise(t, records(rule("r"), -0.5, 10, 2), records(wide, -0.5, 10, 2)))) {
		if uniseg.StringWidth(line) >= 110 || strings.Contains(line, "\x1b") {
			t.Errorf("%d columns: %q", uniseg.StringWidth(line), line)
		}
	}
}

func TestTransferAndForgetting(t *testing.T) {
	var all []results.Summary
	for stage, returns := range [][]float64{{0.5, 0.125}, {0.375, 0.75}} {
		for i, stream := range []string{"a", "b"} {
			g := results.Group{Stream: stream, Stage: stage + 1, Trained: []string{"a", "b"}[stage]}
			all = append(all,
				results.Summary{Name: g.Extend("l"), Policy: "l", Role: policy.LearnedRole, Group: g, Test: results.Test{Return: returns[i]}},
				results.Summary{Name: g.Extend("r"), Policy: "r", Role: policy.RuleRole, Group: g, Test: results.Test{Return: 0.25 + 0.25*float64(stage)}, BestRule: true})
		}
	}
	r, err := results.New("", all)
	must(t, err)
	m := r.Continual[0]
	if len(r.Continual) != 1 || *m.Return[1][0] != 0.375 ||
		!reflect.DeepEqual(m.Transfer, []*float64{nil, new(0.125 - 0.25)}) || !reflect.DeepEqual(m.Forgetting, []*float64{new(0.5 - 0.375), nil}) {
		t.Error(table(t, all))
	}
}

func TestAlongIsPlacedAtTheMiddleOfEachPart(t *testing.T) {
	s := summarise(t, records(rule("r"), 0.3, 6, 1))[0].Test
	if len(s.Along) != 2 || s.Along[0].Position != 3 || s.Along[1].Position != 8 || math.Abs(s.Along[1].Success.Value-s.Success) > 1e-12 {
		t.Errorf("%+v", s.Along)
	}
}

// BenchmarkSummarise is one point of a sweep: 5 policies, 5 seeds and 24 episodes.
func BenchmarkSummarise(b *testing.B) {
	var all []results.Record
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		all = append(all, records(rule(name), 0.3, 24, 5)...)
	}
	for b.Loop() {
		_, err := results.Summarise(all)
		must(b, err)
	}
}

func TestIntervalsStayInThePossibleRange(t *testing.T) {
	good, bad := records(learner("good"), 0, 6, 2), records(rule("bad"), 0, 6, 2)
	for i := range good {
		right := []float64{10, 10, 4, 10, 9, 10, 10, 9, 10, 10, 10, 8}[i]
		good[i].Score, bad[i].Score = env.Score{Questions: 10, Success: right, Reward: right}, env.Score{Questions: 10, Success: 10 - right, Reward: 10 - right}
		good[i].Extras = map[string]results.Ratio{"final validity": {Sum: right, Count: 10}, "repair rounds": {Sum: right, Count: 10}}
	}
	all := summarise(t, good, bad)
	g, b := all[0], all[1]
	for name, ends := range map[string]*results.Interval{
		"return": g.Test.Intervals.Return, "IQM": g.Test.IQM.Interval, "a share": g.Test.Extras["final validity"].Interval,
		"a low return": b.Test.Intervals.Return, "a low IQM": b.Test.IQM.Interval, "a lead": g.Versus.Return.Interval, "a lead in success": g.Versus.Success.Interval,
	} {
		if ends[0] < 0 && !strings.Contains(name, "lead") || ends[1] > 1 || ends[0] >= ends[1] {
			t.Errorf("the interval of %s is %v", name, *ends)
		}
	}
	if rounds := g.Test.Extras["repair rounds"].Interval; rounds[1] <= 1 {
		t.Errorf("rounds are no share, but their interval is %v", *rounds)
	}
}
