package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

// Split is the [split] table. A range is a position, a string such as "0-8, 12-",
// or a list of those.
type Split struct {
	// Episodes is a range that restricts the pool. The other ranges still count from the stream's start.
	Episodes any `json:"episodes"`
	// Train is the range to train on. Empty means the episodes not otherwise used.
	Train any `json:"train"`
	// Validation is the range to choose by, or `[]` for none. If unset, it is one training episode in eight.
	Validation any `json:"validation"`
	// Test is the range to test on. Empty means the episodes not otherwise used.
	Test any `json:"test"`
	// Folds replaces the three ranges. Each fold tests one run of consecutive episodes, and trains on the rest.
	Folds *int `json:"folds"`
}

// A Fold holds the positions of episodes, in order.
type Fold struct {
	Train      []int `json:"train"`
	Validation []int `json:"validation"`
	Test       []int `json:"test"`
}

var sides = [3]stream.Part{stream.Train, stream.Validation, stream.Test}

func (s *Split) ranges() [3]any { return [3]any{s.Train, s.Validation, s.Test} }

func (s *Split) explicit() bool { return s.Train != nil || s.Validation != nil || s.Test != nil }

func (s *Split) check() error {
	switch {
	case s.Folds == nil:
		return nil
	case s.explicit():
		return errors.New("folds cannot go with train, validation or test; remove one or the other")
	}
	return options.InRange("folds", *s.Folds, 2, 1000)
}

// Apply divides episodes, of which parts holds the side that the stream gives each.
func (s *Split) Apply(parts []stream.Part, trainOnly bool) ([]Fold, error) {
	pool, err := positions("episodes", s.Episodes, len(parts))
	if s.Episodes == nil {
		pool, err = positions("episodes", "0-", len(parts))
	}
	if err != nil {
		return nil, err
	}
	if len(pool) == 0 {
		return nil, errors.New(`episodes is empty; use a range such as "0-9"`)
	}
	held := slices.ContainsFunc(pool, func(i int) bool { return parts[i] != "" })
	var folds []Fold
	switch {
	case s.Folds != nil && held:
		err = errors.New("this stream holds its own test episodes back, which folds would mix with training; remove folds")
	case s.Folds != nil:
		folds, err = crossValidate(pool, *s.Folds)
	case s.explicit() || held:
		folds = make([]Fold, 1)
		folds[0], err = s.divide(pool, parts, held, trainOnly)
	case trainOnly:
		folds = []Fold{{Train: pool}}
	default:
		first := len(pool) - max(1, len(pool)/3)
		folds = []Fold{{Train: pool[:first], Test: pool[first:]}}
	}
	if s.Validation == nil {
		for i := range folds {
			folds[i].carve()
		}
	}
	return folds, err
}

func crossValidate(pool []int, n int) ([]Fold, error) {
	if n > len(pool) {
		return nil, fmt.Errorf("folds is %d, but there are %d episodes; use no more folds than episodes", n, len(pool))
	}
	folds := make([]Fold, n)
	for i := range folds {
		from, to := i*len(pool)/n, (i+1)*len(pool)/n
		folds[i] = Fold{Train: slices.Concat(pool[:from], pool[to:]), Test: pool[from:to]}
	}
	return folds, nil
}

// divide takes the ranges that are given. A side that is not given gets the
// episodes that the stream marks for it, or else the rest.
func (s *Split) divide(pool []int, parts []stream.Part, held, trainOnly bool) (Fold, error) {
	var chosen [3][]int
	taken := map[int]stream.Part{}
	for side, name := range sides {
		list, err := positions(string(name), s.ranges()[side], len(parts))
		if err != nil {
			return Fold{}, err
		}
		for _, i := range list {
			_, pooled := slices.BinarySearch(pool, i)
			switch {
			case !pooled:
				continue
			case taken[i] != "":
				return Fold{}, fmt.Errorf("episode %d is in both %s and %s; make the ranges distinct", i, taken[i], name)
			case parts[i] != "" && parts[i] != name && !s.onlyTests():
				return Fold{}, fmt.Errorf("%s includes episode %d, which the stream keeps for %s; change the range, or remove the split", name, i, parts[i])
			}
			taken[i], chosen[side] = name, append(chosen[side], i)
		}
	}
	if !held && s.Train == nil && s.Test == nil && !trainOnly {
		return Fold{}, errors.New("only validation is set; set train or test too")
	}
	for _, i := range pool {
		side := slices.Index(sides[:], parts[i])
		if side < 0 && s.Train == nil {
			side = 0
		} else if side < 0 {
			side = 2
		}
		if taken[i] == "" && s.ranges()[side] == nil {
			chosen[side] = append(chosen[side], i)
		}
	}
	return Fold{Train: chosen[0], Validation: chosen[1], Test: chosen[2]}, nil
}

// onlyTests reports that nothing is learned or chosen, so any episode may be tested.
func (s *Split) onlyTests() bool {
	empty := func(r any) bool {
		list, ok := r.([]any)
		return ok && len(list) == 0
	}
	return empty(s.Train) && empty(s.Validation)
}

// carve moves evenly spaced training episodes, about one in eight, to validation.
func (f *Fold) carve() {
	n := len(f.Train)
	if len(f.Validation) > 0 || n < 2 {
		return
	}
	count := max(1, (n+4)/8)
	for i := 1; i <= count; i++ {
		f.Validation = append(f.Validation, f.Train[i*n/count-1])
	}
	f.Train = slices.DeleteFunc(slices.Clone(f.Train), func(i int) bool { return slices.Contains(f.Validation, i) })
}

var rangePattern = regexp.MustCompile(`^\s*(\d{1,9})\s*(?:([-–])\s*(\d{0,9})\s*)?$`)

// positions expands a range over n episodes.
func positions(key string, value any, n int) (list []int, err error) {
	if value == nil {
		return nil, nil
	}
	elements, isList := value.([]any)
	if !isList {
		elements = []any{value}
	}
	for _, element := range elements {
		for piece := range strings.SplitSeq(fmt.Sprint(element), ",") {
			match := rangePattern.FindStringSubmatch(piece)
			if match == nil {
				return nil, fmt.Errorf(`%s has %q; use positions from 0, such as "0-8", "9-" or [0, 2, 5]`, key, piece)
			}
			from, _ := strconv.Atoi(match[1])
			to := from
			if match[3] != "" {
				to, _ = strconv.Atoi(match[3])
			} else if match[2] != "" {
				to = max(from, n-1)
			}
			if to < from || to >= n {
				return nil, fmt.Errorf("%s has %q, but the stream has %d episodes; use a rising range within 0-%d", key, piece, n, n-1)
			}
			for i := from; i <= to; i++ {
				list = append(list, i)
			}
		}
	}
	if i, ok := repeated(list); ok {
		return nil, fmt.Errorf("%s lists episode %d twice; remove one", key, i)
	}
	slices.Sort(list)
	return list, nil
}
