package rule

import (
	"math"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

func init() {
	registerHeuristic(Rule{
		Name: "generative-agents", Summary: "rank by normalised recency + importance + relevance",
		IgnoresNearest: true, Presets: importancePresets,
		Params: withImportance(
			userOnly(0),
			Param{Name: "keep_recency", Default: 1, Max: 2},                        // the weight of recency in what is kept
			Param{Name: "recency", Default: 1, Max: 2},                             // the weight of recency in ranking hits
			Param{Name: "importance", Default: 1, Max: 2},                          // the weight of importance in ranking hits
			Param{Name: "half_life", Default: 138.3, Min: 1, Max: 1e5, Scale: Log}, // the hours in which recency halves; the default is 0.995 per hour
		),
	}, func(v values) heuristic {
		g := &generative{
			newImportance(v), math.Ln2 / v.number("half_life"),
			v.number("keep_recency"), v.number("recency"), v.number("importance"),
		}
		return heuristic{keepAmong: g.keep, rank: g.rank}
	})
}

type generative struct {
	importance *importance
	decay      float32 // per hour

	keepRecency, recencyWeight, importanceWeight float32
}

func (g *generative) recency(d *contract.Decision, e *memory.Entry) float32 {
	return exp(-g.decay * idleHours(d, e))
}

// keep is the published sum without relevance, since nothing is being asked.
func (g *generative) keep(d *contract.Decision, out []float32) {
	importance, idle := emptySpan, emptySpan
	for i, c := range d.Candidates {
		out[i] = g.importance.of(c.Target)
		importance.add(out[i])
		idle.add(idleHours(d, c.Target))
	}
	recency := span{exp(-g.decay * idle.most), exp(-g.decay * idle.least)}
	for i, c := range d.Candidates {
		out[i] = importance.normalise(out[i]) + g.keepRecency*recency.normalise(g.recency(d, c.Target))
	}
}

// rank normalises over all the hits, so that taking one does not reorder the rest.
func (g *generative) rank(d *contract.Decision, out []float32) {
	relevance, importance, idle := emptySpan, emptySpan, emptySpan
	for _, h := range d.Hits {
		relevance.add(h.Score)
		importance.add(g.importance.of(h.Entry))
		idle.add(idleHours(d, h.Entry))
	}
	recency := span{exp(-g.decay * idle.most), exp(-g.decay * idle.least)}
	for i, c := range d.Candidates {
		if e := c.Target; e != nil {
			out[i] = relevance.normalise(d.Hits[c.Row].Score) +
				g.recencyWeight*recency.normalise(g.recency(d, e)) +
				g.importanceWeight*importance.normalise(g.importance.of(e))
		}
	}
}

// A span maps the values added to it on to 0 to 1.
type span struct{ least, most float32 }

var emptySpan = span{math.MaxFloat32, -math.MaxFloat32}

func (s *span) add(x float32)               { s.least, s.most = min(s.least, x), max(s.most, x) }
func (s *span) normalise(x float32) float32 { return feature.Ratio(x-s.least, s.most-s.least) }
