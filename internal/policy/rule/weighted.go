package rule

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

// A weightedTerm is the priority of one simple rule. Its scale brings it to the
// spread of the others, and is a power of two so that alone it keeps its order.
type weightedTerm struct {
	name     string
	userOnly float64 // as in the simple rule
	scale    float32
	priority func(*contract.Decision, *memory.Entry) float32
}

var weightedTerms = []weightedTerm{
	{"salience", 1, 1, salience},
	{"opening", 1, 8, opening},
	{"first_person", 1, 4, firstPerson},
	{"novelty", 1, 1, novelty},
	{"shortest", 0, 1, func(_ *contract.Decision, e *memory.Entry) float32 { return feature.TraitsOf(e).Form.Brevity }},
	{"fifo", 0, 1.0 / 8, func(d *contract.Decision, e *memory.Entry) float32 { return -feature.LogOf(d.Clock - e.Event()) }},
	{"lru", 0, 1.0 / 8, func(d *contract.Decision, e *memory.Entry) float32 { return -logIdle(d, e) }},
	{"lfu", 0, 1.0 / 2, frequency},
	{"random", 0, 1.0 / 4, chance},
}

func init() {
	r := Rule{
		Name: "weighted", Summary: "forget by a weighted sum of the simple rules", IgnoresNearest: true,
		Params:  []Param{userOnly(1)},
		Presets: []map[string]float64{{"salience": 0, "fifo": 1, "user_only": 1}},
	}
	for _, term := range weightedTerms {
		r.Params = append(r.Params, Param{Name: term.name, Default: float64(feature.Flag(term.name == "salience")), Max: 1}) // the weight of the priority of this name
		alone := map[string]float64{"salience": 0, "user_only": term.userOnly}
		alone[term.name] = 1
		r.Presets = append(r.Presets, alone)
	}
	registerHeuristic(r, newWeighted)
}

func newWeighted(v values) heuristic {
	terms := slices.DeleteFunc(slices.Clone(weightedTerms), func(t weightedTerm) bool { return v[t.name] == 0 })
	for i := range terms {
		terms[i].scale *= v.number(terms[i].name)
	}
	return heuristic{keep: func(d *contract.Decision, e *memory.Entry) (sum float32) {
		for i := range terms {
			sum += terms[i].scale * terms[i].priority(d, e)
		}
		return sum
	}}
}
