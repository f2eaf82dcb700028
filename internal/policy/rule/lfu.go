package rule

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

func init() {
	registerHeuristic(Rule{
		Name: "lfu", Summary: "forget the least often used or repeated", IgnoresNearest: true,
		Params: []Param{
			userOnly(0),
			{Name: "aging", Max: 2},  // the power of the idle time by which references are divided
			{Name: "length", Max: 2}, // the power of the length by which references are divided
		},
	}, func(v values) heuristic {
		aging, length := v.number("aging"), v.number("length")
		// The priority is ln(references / ((1 + idle messages)^aging · (1 + tokens)^length)).
		return heuristic{keep: func(d *contract.Decision, e *memory.Entry) float32 {
			return frequency(d, e) - aging*logIdle(d, e) - length*feature.TraitsOf(e).Form.Tokens
		}}
	})
}

// frequency is the log of the times that an entry has been said or used.
func frequency(_ *contract.Decision, e *memory.Entry) float32 {
	return feature.LogOf(e.Usage.Uses + len(e.Sources) - 1)
}

func logIdle(d *contract.Decision, e *memory.Entry) float32 {
	return feature.LogOf(d.Clock - max(e.Event(), e.Usage.LastEvent))
}
