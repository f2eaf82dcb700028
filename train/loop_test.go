package train

import (
	"reflect"
	"strings"
	"testing"
)

func TestConvergenceCountsChecksSinceTheHighest(t *testing.T) {
	for _, c := range []struct {
		returns []float64
		want    bool
	}{
		{[]float64{3, 2}, false},
		{[]float64{3, 1, 2}, true},
		{[]float64{3, 3, 3}, true},
		{[]float64{-3, -4, -2, -5}, false},
	} {
		var curve []Point
		for _, r := range c.returns {
			curve = append(curve, Point{Validation: r})
		}
		if got := (Schedule{Patience: 2}).converged(curve); got != c.want || (Schedule{}).converged(curve) {
			t.Errorf("%v has converged: %v, want %v, and never without patience", c.returns, got, c.want)
		}
	}
}

func TestPatienceCutsAFitShort(t *testing.T) {
	p, done := longestFirst(t, 1), 0.0
	p.Streams[0].Validation, p.Progress = p.Streams[0].Train, func(_ int, share float64) { done = share }
	whole, _ := fitMethod(t, 1, p, "memcon", map[string]any{"checks": 20})
	short, _ := fitMethod(t, 1, p, "memcon", map[string]any{"checks": 20, "patience": 3})
	if n := len(short.Curve); n < 4 || n >= 20 || !reflect.DeepEqual(short.Curve, whole.Curve[:n]) || done != 1 {
		t.Errorf("the curve is %v at a progress of %v, and without patience %v", short.Curve, done, whole.Curve)
	}
}

func TestNeuralLearnsBeforeEachCheckThatMayStopIt(t *testing.T) {
	trainer, err := methods["neural"].New(map[string]any{"episodes": 400, "batch": 1, "checks": 400, "patience": 2})
	if err != nil {
		t.Fatal(err)
	}
	p := tuningProblem(t)
	for stage := range 2 { // as in a continual run
		r, err := trainer.Fit(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		last := r.Curve[len(r.Curve)-1].Episodes
		if fitted := trainer.(*online).learner.(*neural).done; last == 400 || fitted != float64(last)/400 {
			t.Errorf("stage %d stopped after %d episodes, and was last fitted after %v", stage, last, 400*fitted)
		}
		trainer.(*online).learner.(*neural).done = 0.9 // as if it had stopped late
	}
}

func TestPatienceNeedsValidationEpisodes(t *testing.T) {
	trainer, err := methods["linucb"].New(map[string]any{"patience": 2})
	if err == nil {
		_, err = trainer.Fit(t.Context(), longestFirst(t, 1))
	}
	if err == nil || !strings.Contains(err.Error(), "needs validation episodes") {
		t.Errorf("got %v", err)
	}
}
