package main

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/internal/pair"
)

// relatedStems finds the stems that stand for each other: one is in a statement of a fact,
// the other in another statement of it, and that is so on several lines and more than by chance.
func relatedStems(sameFact [][]*statement) map[uint32][]uint32 {
	const leastCosine, most = 0.15, 5
	lines, together := map[uint32]int{}, map[[2]uint32]int{}
	for _, statements := range sameFact {
		stems, pairs := map[uint32]bool{}, map[[2]uint32]bool{}
		naming := map[*statement][]uint32{}
		for _, s := range statements {
			naming[s] = pair.Naming(s.doc)
		}
		for _, a := range statements {
			for _, x := range naming[a] {
				stems[x] = true
				for _, b := range statements {
					for _, y := range naming[b] {
						if !b.doc.Has(x) && !a.doc.Has(y) {
							pairs[[2]uint32{x, y}] = true
						}
					}
				}
			}
		}
		for x := range stems {
			lines[x]++
		}
		for p := range pairs {
			together[p]++
		}
	}
	// One line is no evidence, so it is not counted.
	cosine := func(p [2]uint32) float64 { return float64(together[p]-1) / math.Sqrt(float64(lines[p[0]]*lines[p[1]])) }
	maps.DeleteFunc(together, func(p [2]uint32, _ int) bool { return cosine(p) < leastCosine })
	related := map[uint32][]uint32{}
	for _, p := range slices.SortedFunc(maps.Keys(together), func(p, q [2]uint32) int {
		return cmp.Or(cmp.Compare(cosine(q), cosine(p)), slices.Compare(p[:], q[:]))
	}) {
		if len(related[p[0]]) < most {
			related[p[0]] = append(related[p[0]], p[1])
		}
	}
	return related
}
