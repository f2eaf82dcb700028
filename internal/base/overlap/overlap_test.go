package overlap

import "testing"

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
