package rule

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

func init() {
	registerHeuristic(Rule{
		Name: "mem0-style", Summary: "pick out facts, and add each, update a neighbour with it, or do nothing",
		Presets: importancePresets,
		Params: withKeepImportant(append(judgeParams(),
			userOnly(1),
			Param{Name: "floor", Default: 0.01, Max: 0.2},         // the importance below which a draft is skipped
			Param{Name: "known", Default: 0.95, Min: 0.5, Max: 1}, // the share of a draft that a neighbour may cover before the draft is skipped
		)...),
	}, func(v values) heuristic {
		m := &mem0{newImportance(v), newJudge(v), v.number("floor"), v.number("known")}
		return heuristic{admit: m.admit, readsPairs: true, keep: keepImportant(v)}
	})
}

type mem0 struct {
	importance *importance
	judge      *judge
	floor      float32 // a less important draft holds no fact
	known      float32 // a draft that a neighbour covers more fully adds nothing
}

// admit goes by order of arrival, as Mem0 does: it never looks at event times.
func (m *mem0) admit(d *contract.Decision) (contract.Action, *memory.Entry) {
	if m.importance.of(d.Draft) < m.floor {
		return contract.Skip, nil
	}
	action := contract.Write
	for _, c := range d.Candidates {
		if c.Action != contract.Update {
			continue
		}
		r := feature.As[feature.DraftRow](d.Row(c.Row))
		if r.Change.Outdates > 0 || m.judge.replaces(&r.Pair, d.Draft, c.Target) {
			return contract.Update, c.Target
		}
		if r.Order.Coverage > m.known && r.Pair.SameSubject > 0 && isStatement(c.Target.Doc) {
			action = contract.Skip
		}
	}
	return action, nil
}
