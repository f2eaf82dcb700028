package rule

import (
	"cmp"
	"slices"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

// The memcon rule plays a table: in each coarse state it runs the operation with
// the highest value, the first on a tie. Its parameters are the values, named
// "state.operation", and package train learns them.

type operation struct {
	name string
	heuristic
}

var (
	newDraftOperations      = []operation{{"write", heuristic{}}, {"skip", heuristic{admit: admitNothing}}}
	familiarDraftOperations = append(slices.Clone(newDraftOperations), operation{"update", heuristic{admit: replaceNearest}})
	evictOperations         = []operation{
		{"oldest", heuristic{}}, {"least_used", heuristic{keep: frequency}}, {"longest", heuristic{keep: shortness}},
		{"least_salient", heuristic{keep: salience}}, {"least_opening", heuristic{keep: opening}},
	}
	lookupOperations = []operation{{"skip", heuristic{}}, {"search", heuristic{lookup: true}}}
	recallOperations = []operation{
		{"deep", heuristic{}},
		{"medium", heuristic{cutoff: 0.4}},
		{"shallow", heuristic{cutoff: 0.7}},
	}
)

// A query is answerable, and a draft familiar, if one entry holds this share of its words.
const covered = 0.6

func isFamiliar(d *contract.Decision) bool { return d.Draft.Arrival.Resemblance >= covered }

func isAnswerable(d *contract.Decision) bool {
	return slices.ContainsFunc(d.Hits, func(h memory.Hit) bool { return h.Coverage >= covered })
}

// coarseStates are tried in order, and the first that fits is the state.
var coarseStates = []struct {
	name       string
	kind       contract.Kind
	fits       func(*contract.Decision) bool // nil fits any decision of the kind
	operations []operation
}{
	{"familiar_user_draft", contract.Draft, func(d *contract.Decision) bool { return feature.IsUser(d.Draft) && isFamiliar(d) }, familiarDraftOperations},
	{"new_user_draft", contract.Draft, func(d *contract.Decision) bool { return feature.IsUser(d.Draft) }, newDraftOperations},
	{"other_draft", contract.Draft, nil, newDraftOperations},
	{"full", contract.Evict, nil, evictOperations},
	{"strong_lookup", contract.Lookup, isAnswerable, lookupOperations},
	{"weak_lookup", contract.Lookup, nil, lookupOperations},
	{"strong_recall", contract.Recall, isAnswerable, recallOperations},
	{"weak_recall", contract.Recall, nil, recallOperations},
}

func init() {
	r := Rule{Name: "memcon", Summary: "a table of operations by coarse state", New: newOperationTable}
	for _, s := range coarseStates {
		for _, o := range s.operations {
			r.Params = append(r.Params, Param{Name: s.name + "." + o.name, Min: -1e6, Max: 1e6})
		}
	}
	RegisterRule(r)
}

// An operationTable has the operation to run in each of coarseStates.
type operationTable []heuristic

func newOperationTable(q map[string]float64) contract.Policy {
	var table operationTable
	for _, s := range coarseStates {
		best := slices.MaxFunc(s.operations, func(a, b operation) int { return cmp.Compare(q[s.name+"."+a.name], q[s.name+"."+b.name]) })
		table = append(table, best.heuristic)
	}
	return table
}

func (t operationTable) Score(d *contract.Decision, out []float32) {
	clear(out)
	for i := range coarseStates {
		if s := &coarseStates[i]; s.kind == d.Kind && (s.fits == nil || s.fits(d)) {
			t[i].Score(d, out)
			return
		}
	}
}

func replaceNearest(d *contract.Decision) (contract.Action, *memory.Entry) {
	return contract.Update, d.Hits[0].Entry
}
