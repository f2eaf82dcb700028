package rule

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/memory"
)

func init() {
	registerHeuristic(Rule{
		Name: "memorybank", Summary: "forget by exp(−t/S), where each recall adds to S and resets t",
		IgnoresNearest: true, Presets: importancePresets,
		Params: withImportance(
			userOnly(0),
			Param{Name: "importance", Max: 16}, // the power of importance by which an entry's strength is multiplied
			Param{Name: "gain", Default: 1, Min: 0.01, Max: 100, Scale: Log},         // the strength that each use adds
			Param{Name: "offset", Default: 0.001, Min: 0.001, Max: 1000, Scale: Log}, // the days added to the time since the last use
		),
	}, func(v values) heuristic {
		w, power, gain, offset := newImportance(v), v.number("importance"), v.number("gain"), v.number("offset")
		// S = (1 + gain · recalls) · importance^power. The priority is ln(S/t), which
		// orders entries as exp(−t/S) does and never underflows to a tie.
		return heuristic{keep: func(d *contract.Decision, e *memory.Entry) float32 {
			days := offset + idleHours(d, e)/24
			return ln((1+gain*float32(e.Usage.Uses))/days) + power*w.log(e)
		}}
	})
}
