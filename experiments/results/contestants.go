package results

import (
	"encoding/json"

	"github.com/mempolicy/mempolicy/policy"
)

// ContestantRole is the role of an outside system that kept to the memory budget.
const ContestantRole policy.Role = "contestant"

// MarkSourceless says that the contexts named no sources, so that only a reader can have scored them.
func (r *Record) MarkSourceless() {
	r.Unmeasured, r.Score.CanBeStale, r.Score.Fresh = !r.Prices.Success.NeedsReader(), 0, 0
	for _, name := range []string{recallExtra, withEvidence, withoutEvidence} {
		delete(r.Extras, name)
	}
	if r.Unmeasured {
		r.Categories, r.Along = nil, nil
	}
}

// MarshalJSON writes null for the figures that were not measured, so that no program takes them for zeros.
func (t Test) MarshalJSON() ([]byte, error) {
	type plain Test
	if !t.Unmeasured {
		return json.Marshal(plain(t))
	}
	t.Intervals = Intervals{Tokens: t.Intervals.Tokens}
	return json.Marshal(struct {
		plain
		Return  *float64  `json:"return"`
		Success *float64  `json:"success"`
		Stale   *float64  `json:"stale"`
		IQM     *Estimate `json:"iqm"`
	}{plain: plain(t)})
}
