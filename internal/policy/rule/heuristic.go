package rule

import (
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

// A heuristic is the usual shape of a rule for facts. What is nil takes its default.
type heuristic struct {
	// admit picks the action for a draft, and for update its target. The default is write.
	admit func(d *contract.Decision) (contract.Action, *memory.Entry)
	// keep is an entry's priority: the lowest is forgotten, the oldest on a tie.
	keep func(d *contract.Decision, e *memory.Entry) float32
	// keepAmong fills out with priorities that depend on the other candidates.
	keepAmong func(d *contract.Decision, out []float32)
	// relevance is what the cutoff applies to. The default is a hit's search
	// score as a share of the best.
	relevance func(d *contract.Decision, row int) float32
	// rank fills out with the order of the retrieve candidates, highest first. A
	// negative value leaves a hit out. The default is by relevance.
	rank func(d *contract.Decision, out []float32)

	readsPairs bool // admit reads the rows of a draft
	ignoresUse bool // nothing reads an entry's Usage

	cutoff           float32
	lookup, userOnly bool
}

// values are a rule's parameters by name.
type values map[string]float64

func (v values) number(name string) float32 { return float32(v[name]) }
func (v values) count(name string) int      { return int(math.Round(v[name])) }
func (v values) on(name string) bool        { return v[name] >= 0.5 }

// userOnly is the switch that makes a heuristic skip every turn but the user's.
func userOnly(byDefault float64) Param {
	return Param{Name: "user_only", Default: byDefault, Max: 1, Scale: Switch} // writes only the user's messages
}

// registerHeuristic adds a rule with the parameters that all heuristics share:
// cutoff, and lookup, which searches the transcript wherever that is allowed.
func registerHeuristic(r Rule, build func(values) heuristic) {
	r.Params = slices.Concat(r.Params, []Param{
		{Name: "cutoff", Max: 1},                // leaves out hits that score below this share of the best
		{Name: "lookup", Max: 1, Scale: Switch}, // searches the transcript wherever that is allowed
	})
	r.New = func(params map[string]float64) contract.Policy {
		v := values(params)
		h := build(v)
		h.cutoff, h.lookup, h.userOnly = v.number("cutoff"), v.on("lookup"), v.on("user_only")
		return &h
	}
	RegisterRule(r)
}

func (h *heuristic) Score(d *contract.Decision, out []float32) {
	clear(out)
	switch d.Kind {
	case contract.Draft:
		h.scoreDraft(d, out)
	case contract.Evict:
		h.scoreEvict(d, out)
	case contract.Lookup:
		out[len(out)-1] = feature.Flag(h.lookup)
	case contract.Recall:
		h.scoreRecall(d, out)
	}
}

func (h *heuristic) Skims(k contract.Kind) bool {
	return k == contract.Evict || k == contract.Recall || k == contract.Feedback || k == contract.Draft && !h.readsPairs
}

func (h *heuristic) CutsOff(feedback bool) bool { return h.rank == nil && (h.ignoresUse || !feedback) }

func (h *heuristic) scoreDraft(d *contract.Decision, out []float32) {
	switch {
	case h.userOnly && !feature.IsUser(d.Draft):
		prefer(d, out, contract.Skip, nil)
	case h.admit != nil:
		action, target := h.admit(d)
		prefer(d, out, action, target)
	}
}

// prefer scores one candidate above the rest, if it is on offer.
func prefer(d *contract.Decision, out []float32, action contract.Action, target *memory.Entry) {
	for i, c := range d.Candidates {
		out[i] = feature.Flag(c.Action == action && c.Target == target)
	}
}

// scoreEvict shortens and merges all that it can before it forgets anything.
func (h *heuristic) scoreEvict(d *contract.Decision, out []float32) {
	if i := slices.IndexFunc(d.Candidates, func(c contract.Candidate) bool { return c.Action == contract.Update }); i >= 0 {
		out[i] = 1
		return
	}
	if h.keepAmong != nil {
		h.keepAmong(d, out)
	}
	for i, c := range d.Candidates {
		if h.keep != nil {
			out[i] = h.keep(d, c.Target)
		}
		out[i] = -out[i]
	}
}

// likely is the probability from which a rule takes an entry to be out of date on a question, and leaves it out.
const likely = 0.5

func (h *heuristic) scoreRecall(d *contract.Decision, out []float32) {
	if h.rank != nil {
		h.rank(d, out)
	}
	relevanceOf := h.relevance
	if relevanceOf == nil {
		relevanceOf = ofBest
	}
	stop := h.cutoff - 1e-6 // a hit at the cutoff is still taken
	for i, c := range d.Candidates {
		if c.Action == contract.Skip {
			out[i] = stop
		} else if feature.As[feature.RecallRow](d.Row(c.Row)).Change.Stale > likely {
			out[i] = -1
		} else if relevance := relevanceOf(d, c.Row); h.rank == nil || relevance <= stop {
			out[i] = relevance
		} else {
			out[i] += h.cutoff
		}
	}
}

func ofBest(d *contract.Decision, row int) float32 {
	return feature.As[feature.RecallRow](d.Row(row)).Match.OfBest
}

// amongBest reports whether fewer than k hits have a higher search score.
func amongBest(d *contract.Decision, row, k int) bool {
	return feature.As[feature.RecallRow](d.Row(row)).Match.Rank < feature.LogOf(k)
}

// idleHours is the time since an entry was said or last used.
func idleHours(d *contract.Decision, e *memory.Entry) float32 {
	return float32(max(0, d.Now.Unix()-max(e.Time.Unix(), e.Usage.LastTime.Unix()))) / 3600
}

func exp(x float32) float32 { return float32(math.Exp(float64(x))) }
func ln(x float32) float32  { return float32(math.Log(float64(x))) }
