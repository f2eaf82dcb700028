package train

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/policy"
)

func tuningProblem(t *testing.T) Problem {
	t.Helper()
	data, err := stream.Load(stream.Spec{Kind: "drift", Options: map[string]any{"train": 3, "validation": 1, "test": 1, "messages": 120}})
	if err != nil {
		t.Fatal(err)
	}
	episodes, err := env.Prepare(t.Context(), data.Episodes)
	if err != nil {
		t.Fatal(err)
	}
	config := env.Config{Settings: policy.DefaultSettings(150, 40), Reward: env.DefaultReward()}
	config.Settings.Search = ""
	return Problem{Seed: 1, Streams: []Stream{{Config: config, Train: episodes[:3], Validation: episodes[3:4]}}}
}

// fitMethod returns a method's result, and its return on the training episodes.
func fitMethod(t *testing.T, workers int, p Problem, name string, table map[string]any) (*Result, float64) {
	t.Helper()
	method, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	trainer, err := method.New(table)
	if err != nil {
		t.Fatal(err)
	}
	r, err := trainer.Fit(parallel.With(t.Context(), workers), p)
	if err != nil {
		t.Fatal(err)
	}
	got, err := meanReturn(t.Context(), p, r, trainingPart)
	if err != nil {
		t.Fatal(err)
	}
	return r, got
}

func TestMoreTuningIsNeverWorseOnTrainingData(t *testing.T) {
	p := tuningProblem(t)
	for _, rule := range []string{"weighted", "zep-style"} {
		_, cutoff := fitMethod(t, 2, p, rule, nil)
		_, once := fitMethod(t, 2, p, rule, map[string]any{"tune": "all", "evaluations": 1})
		_, all := fitMethod(t, 2, p, rule, map[string]any{"tune": "all", "evaluations": 40})
		if once < cutoff || all <= cutoff {
			t.Errorf("%s returns %v with its cutoff tuned, %v after one more evaluation and %v after 40", rule, cutoff, once, all)
		}
	}
}

func TestTuningDependsOnlyOnTheSeedAndTheTrainingEpisodes(t *testing.T) {
	p, table := tuningProblem(t), map[string]any{"tune": "all", "evaluations": 40, "user_only": true, "length": 0.5}
	want, _ := fitMethod(t, 1, p, "generative-agents", table)
	p.Streams[0].Validation = nil
	got, _ := fitMethod(t, 3, p, "generative-agents", table)
	if !reflect.DeepEqual(got.Spec, want.Spec) || got.Search != want.Search {
		t.Errorf("got %v, want %v", got.Spec.Params, want.Spec.Params)
	}
	if given := got.Spec.Params; given["user_only"] != 1 || given["length"] != 0.5 || given["lookup"] != 0 {
		t.Errorf("tuning changed what the config set or does not allow: %v", given)
	}
}

// A combination is a rule that recalls a fact only as far as x is near 0.62 and y near 300.
type combination struct{ closeness float32 }

func (c combination) Score(d *policy.Decision, out []float32) {
	clear(out)
	if d.Kind == policy.Recall {
		out[1] = c.closeness - d.Noise(d.Candidates[1])
	}
}

func init() {
	policy.RegisterRule(policy.Rule{
		Name:   "combination",
		Params: []policy.Param{{Name: "x", Default: 0.3, Max: 1}, {Name: "y", Default: 10, Min: 1, Max: 1e4, Scale: policy.Log}},
		New: func(v map[string]float64) policy.Policy {
			return combination{float32(1 - math.Abs(v["x"]-0.62) - math.Abs(math.Log10(v["y"]/300))/4)}
		},
	})
}

func TestCMAESFindsAnOptimumInsideTheRanges(t *testing.T) {
	events := []stream.Event{{Text: "tea"}}
	for i := range 100 {
		events = append(events, stream.Event{Text: "tea" + strings.Repeat("?", i), Question: &stream.Question{Evidence: []int{0}}})
	}
	episodes, err := env.Prepare(t.Context(), []*stream.Episode{{Events: events}})
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(3) {
		p := Problem{Seed: seed, Streams: []Stream{{Config: env.Config{Settings: policy.DefaultSettings(9, 9)}, Train: episodes}}}
		r, _ := fitMethod(t, 1, p, "combination", map[string]any{"tune": "all", "evaluations": 150})
		if x, y := r.Spec.Params["x"], r.Spec.Params["y"]; math.Abs(x-0.62) > 0.06 || y < 150 || y > 600 {
			t.Errorf("seed %d ends at x = %v and y = %v, want about 0.62 and 300", seed, x, y)
		}
	}
}

func TestClimbStopsOnceTheReturnFalls(t *testing.T) {
	for _, c := range []struct {
		returns     []float64
		want, calls int
	}{
		{[]float64{0, 1, 2, 3, 1, 0}, 3, 3},
		{[]float64{3, 2, 1, 0, 0, 0}, 0, 4},
		{[]float64{0, 1, 2, 1, 0, 0}, 2, 3},
		{[]float64{1, 1, 1, 1, 2, 0}, 4, 4},
	} {
		calls := 0
		got := climb(2, len(c.returns), func(i int) float64 {
			calls++
			return c.returns[i]
		})
		if got != c.want || calls != c.calls {
			t.Errorf("%v: got %d in %d calls, want %d in %d", c.returns, got, calls, c.want, c.calls)
		}
	}
}

func TestBadRuleOptionsAreNamed(t *testing.T) {
	for want, table := range map[string]map[string]any{
		`did you mean "all"?`:          {"tune": "al"},
		`did you mean "aging"?`:        {"ageing": 1},
		"aging is 9; use a value from": {"aging": 9},
		"aging is true; use a number":  {"aging": true},
		"evaluations is 0":             {"evaluations": 0},
	} {
		method, err := Find("lfu")
		if err == nil {
			_, err = method.New(table)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v, want %q", table, err, want)
		}
	}
}

func TestCancellingStopsTheTuning(t *testing.T) {
	p := tuningProblem(t)
	trainer, err := newRuleTrainer(policy.Rule{Name: "fifo"}, map[string]any{"tune": "all"})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := trainer.Fit(ctx, p); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}
