package rule

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

func init() {
	registerHeuristic(Rule{
		Name: "zep-style", Summary: "a contradiction closes whichever fact is older by event time",
		Presets: importancePresets,
		Params:  withKeepImportant(append(judgeParams(), userOnly(0))...),
	}, func(v values) heuristic {
		return heuristic{admit: newJudge(v).closeOlder, readsPairs: true, keep: keepImportant(v)}
	})
}

// closeOlder skips a draft that a newer entry replaces, and otherwise updates
// the nearest entry that the draft replaces.
func (j *judge) closeOlder(d *contract.Decision) (contract.Action, *memory.Entry) {
	var closed *memory.Entry
	for _, c := range d.Candidates {
		if c.Action != contract.Update {
			continue
		}
		switch r := feature.As[feature.DraftRow](d.Row(c.Row)); {
		case r.Order.Late > 0 && j.replaces(&r.Pair, c.Target, d.Draft):
			return contract.Skip, nil
		case r.Order.Late == 0 && closed == nil && (r.Change.Outdates > 0 || j.replaces(&r.Pair, d.Draft, c.Target)):
			closed = c.Target
		}
	}
	if closed == nil {
		return contract.Write, nil
	}
	return contract.Update, closed
}
