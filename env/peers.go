//go:build peers

package env

import "github.com/mempolicy/mempolicy/policy"

// AddPlain records a choice that was made outside any Env and rewarded at once.
// Step 0 starts the trajectory afresh. It exists only under the build tag peers.
func (t *Trajectory) AddPlain(step int, d *policy.Decision, choice int, reward float32) {
	if step == 0 {
		t.reset()
	}
	t.recordRows(d, step)
	t.Choices = append(t.Choices, Choice{FirstOption: len(t.Options), Options: len(d.Candidates), Taken: choice, Reward: reward})
	for _, c := range d.Candidates {
		t.Options = append(t.Options, Option{Row: int32(c.Row), Output: uint8(d.Kind.Output(c.Action))})
	}
	taken := &t.Options[len(t.Options)-len(d.Candidates)+choice]
	taken.Gain, taken.Seen = reward, 1
}
