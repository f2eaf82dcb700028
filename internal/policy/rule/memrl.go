package rule

import (
	"math"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

func init() {
	registerHeuristic(Rule{
		Name: "memrl", Summary: "of the k1 most similar, use the k2 best by similarity and learned value",
		IgnoresNearest: true, Presets: importancePresets,
		Params: withKeepImportant(
			userOnly(0),
			Param{Name: "k1", Default: 5, Min: 1, Max: 64, Scale: Log}, // how many of the most similar hits are considered
			Param{Name: "k2", Default: 3, Min: 1, Max: 64, Scale: Log}, // how many of those are shown
			Param{Name: "value", Default: 0.5, Max: 1},                 // the weight of learned value, against similarity, in ranking hits
			Param{Name: "keep_value", Default: 4, Max: 16},             // the weight of learned value in what is kept
		),
	}, func(v values) heuristic {
		important, keepValue := keepImportant(v), v.number("keep_value")
		return heuristic{
			keep: func(d *contract.Decision, e *memory.Entry) float32 { return important(d, e) + keepValue*e.Usage.Value },
			rank: memRL{v.count("k1"), v.count("k2"), v.number("value")}.rank,
		}
	})
}

type memRL struct {
	k1, k2 int
	weight float32
}

// rank orders the k1 most similar by (1 − weight) z(similarity) + weight z(Q).
func (m memRL) rank(d *contract.Decision, out []float32) {
	var similarity, value moments
	for row, h := range d.Hits {
		if amongBest(d, row, m.k1) {
			similarity.add(h.Score)
			value.add(h.Entry.Usage.Value)
		}
	}
	for i, c := range d.Candidates {
		out[i] = -1
		if c.Target != nil && d.Taken < m.k2 && amongBest(d, c.Row, m.k1) {
			z := (1-m.weight)*similarity.z(d.Hits[c.Row].Score) + m.weight*value.z(c.Target.Usage.Value)
			out[i] = z + float32(similarity.n) // no z-score of n values is below −n
		}
	}
}

type moments struct{ n, mean, squares float64 }

func (m *moments) add(x float32) {
	m.n++
	deviation := float64(x) - m.mean
	m.mean += deviation / m.n
	m.squares += deviation * (float64(x) - m.mean)
}

func (m *moments) z(x float32) float32 {
	return feature.Ratio(float32(float64(x)-m.mean), float32(math.Sqrt(m.squares/m.n)))
}
