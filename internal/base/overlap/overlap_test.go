package overlap

import (
	"math"
	"strings"
	"testing"
)

func TestOverlap(t *testing.T) {
	for _, tc := range []struct {
		answer, reference string
		f1                float64
		exact             bool
	}{
		{"The Red car.", "red car", 1, true},
		{"car red", "red car", 1, false},
		{"red red red", "red", 0.5, false}, // precision 1/3, recall 1
		{"$1,000", "1000", 1, true},
		{"", "A", 0, false},
		{"北京", "南京", 0.5, false},
	} {
		if f1, exact := F1(tc.answer, tc.reference), ExactMatch(tc.answer, tc.reference); f1 != tc.f1 || exact != tc.exact {
			t.Errorf("%+v: got %v, %v", tc, f1, exact)
		}
	}
}

func TestBenchmarksScores(t *testing.T) {
	order := func(answer, reference string) float64 {
		return Order(strings.Fields(answer), strings.Fields(reference))
	}
	for _, tc := range []struct {
		score             func(answer, reference string) float64
		answer, reference string
		want              float64
	}{
		{StemmedF1, "Painting and the horses!", "horse, painted", 1},
		{StemmedF1, "is one", "I on", 0},
		{StemmedF1, "the", "a", 0},
		{ListF1, "rowing, old maps, tea", "maps, rowing", (2.0/3 + 1) / 2},
		{BLEU1, "Red, red car.", "red car", 0.4},
		{BLEU1, "Ana's", "ana 's dog at 6:40", math.Exp(1 - 5.0/2)},
		{BLEU1, "", "red", 0},
		{order, "a b c", "a b c", 1},
		{order, "c b a", "a b c", 0},
		{order, "a c b", "a b c", 2.0 / 3},                 // two pairs agree, and one does not
		{order, "a x", "a b c", (1/math.Sqrt(30) + 1) / 2}, // three agree, two do not, and the answer ties b with c
		{order, "a", "a", 1},
	} {
		if got := tc.score(tc.answer, tc.reference); !(math.Abs(got-tc.want) < 1e-12) {
			t.Errorf("%q against %q: got %v, want %v", tc.answer, tc.reference, got, tc.want)
		}
	}
}
