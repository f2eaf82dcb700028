package options

import (
	"math"
	"reflect"
	"strings"
	"testing"
)

type schedule struct {
	Episodes int `json:"episodes"`
}

type sample struct {
	schedule
	Rate   float64 `json:"rate,omitempty"`
	Keep   string  `json:"keep"`
	Greedy bool    `json:"greedy"`
	Hidden []int   `json:"hidden"`
	Secret int     `json:"-"`
}

func TestDecodeSetsOnlyWhatIsNamed(t *testing.T) {
	got := sample{Keep: "last", Rate: 0.5}
	err := Decode(map[string]any{"episodes": int64(7), "rate": int64(2), "hidden": []any{int64(8)}}, &got)
	if want := (sample{schedule: schedule{7}, Rate: 2, Keep: "last", Hidden: []int{8}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestDecodeNamesTheKeyAndTheFix(t *testing.T) {
	for _, c := range []struct {
		key   string
		value any
		want  string
	}{
		{"episodez", 1, `unknown key "episodez"; did you mean "episodes"? (valid: episodes, rate, keep, greedy, hidden)`},
		{"RATE", 1, `did you mean "rate"?`},
		{"Secret", 1, `unknown key "Secret"`},
		{"episodes", 1.5, "episodes is 1.5; use a whole number"},
		{"rate", "fast", `rate is "fast"; use a number`},
		{"rate", math.NaN(), "rate is NaN; use a finite value"},
		{"keep", 3, "keep is 3; use a quoted string"},
		{"greedy", "yes", "use true or false"},
		{"hidden", 8, "use a list"},
	} {
		if err := Decode(map[string]any{c.key: c.value}, new(sample)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s = %v: got %v, want %q", c.key, c.value, err, c.want)
		}
	}
}

func TestNumber(t *testing.T) {
	for _, value := range []any{2, int64(2), 2.0} {
		if got, err := Number("k", value); got != 2 || err != nil {
			t.Errorf("Number(%#v) = %v, %v", value, got, err)
		}
	}
	for _, value := range []any{"2", true, nil} {
		if _, err := Number("k", value); err == nil {
			t.Errorf("Number(%#v) gives no error", value)
		}
	}
}

func TestInRangeIncludesItsEndsAndRejectsNaN(t *testing.T) {
	for _, c := range []struct {
		value float64
		ok    bool
	}{{0, true}, {1, true}, {-0.1, false}, {1.1, false}, {math.NaN(), false}} {
		if err := InRange("gamma", c.value, 0, 1); (err == nil) != c.ok {
			t.Errorf("InRange(%v) = %v", c.value, err)
		}
	}
}
