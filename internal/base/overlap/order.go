package overlap

import (
	"cmp"
	"math"
	"slices"
)

// Order is BEAM's score for a list of events: (τ + 1) / 2, where τ is Kendall's
// tau-b between the two lists' rankings of the items in either. What a list
// lacks ties for its last place, and what it repeats has its later place.
func Order(answer, reference []string) float64 {
	items := slices.Compact(slices.Sorted(slices.Values(slices.Concat(answer, reference))))
	ranks := func(list []string) []int {
		r := slices.Repeat([]int{len(items) + 1}, len(items))
		for place, item := range list {
			at, _ := slices.BinarySearch(items, item)
			r[at] = place + 1
		}
		return r
	}
	x, y := ranks(answer), ranks(reference)
	var agreement, untiedX, untiedY int
	for i := range items {
		for j := range i {
			dx, dy := cmp.Compare(x[i], x[j]), cmp.Compare(y[i], y[j])
			agreement, untiedX, untiedY = agreement+dx*dy, untiedX+dx*dx, untiedY+dy*dy
		}
	}
	if untiedX == 0 || untiedY == 0 { // τ is undefined
		if slices.Equal(answer, reference) {
			return 1
		}
		return 0
	}
	return (float64(agreement)/math.Sqrt(float64(untiedX)*float64(untiedY)) + 1) / 2
}
