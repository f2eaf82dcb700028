package rule

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

func init() {
	for _, r := range []struct {
		name, summary string
		heuristic
	}{
		{"none", "remember nothing", heuristic{admit: admitNothing}},
		{"fifo", "forget the oldest", heuristic{}},
		{"lru", "forget the least recently used", heuristic{keep: recency}},
		{"random", "forget at random", heuristic{keep: chance}},
		{"shortest", "keep the shortest turns", heuristic{keep: shortness}},
		{"user-fifo", "user turns only; forget the oldest", heuristic{admit: admitUser}},
		{"novelty", "user turns with the highest share of new stems", heuristic{admit: admitUser, keep: novelty}},
		{"first-person", "user turns with the most I, my, we, me, our per token", heuristic{admit: admitUser, keep: firstPerson}},
		{"opening", "first-person, divided by 1 + position in the session", heuristic{admit: admitUser, keep: opening}},
		{"salience", "user turns by (first-person words + new stems + 3 time words) per token", heuristic{admit: admitUser, keep: salience}},
	} {
		r.ignoresUse = r.name != "lru"
		registerHeuristic(Rule{Name: r.name, Summary: r.summary, IgnoresNearest: true}, fixed(r.heuristic))
	}
	registerHeuristic(Rule{Name: "unbounded", Summary: "keep everything, with no memory budget", Unbounded: true, IgnoresNearest: true}, fixed(heuristic{ignoresUse: true}))
	registerHeuristic(Rule{Name: "unbounded-user", Summary: "keep every user turn, with no memory budget", Unbounded: true, IgnoresNearest: true}, fixed(heuristic{admit: admitUser, ignoresUse: true}))
}

// IgnoresSeed reports whether a rule plays a conversation alike under every seed. Those that
// do never have to draw entries to evict, and nothing else that they do is random.
func IgnoresSeed(name string, s contract.Settings, unbounded bool) bool {
	return name == "none" && s.Allows(contract.Skip) || unbounded && (name == "unbounded" || name == "unbounded-user")
}

func fixed(h heuristic) func(values) heuristic {
	return func(values) heuristic { return h }
}

func admitNothing(*contract.Decision) (contract.Action, *memory.Entry) { return contract.Skip, nil }

func admitUser(d *contract.Decision) (contract.Action, *memory.Entry) {
	if feature.IsUser(d.Draft) {
		return contract.Write, nil
	}
	return contract.Skip, nil
}

func recency(d *contract.Decision, e *memory.Entry) float32 {
	return float32(max(e.Event(), e.Usage.LastEvent) - d.Clock)
}

func chance(d *contract.Decision, e *memory.Entry) float32 {
	return d.Noise(contract.Candidate{Action: contract.Forget, Target: e})
}

func shortness(_ *contract.Decision, e *memory.Entry) float32 { return -float32(e.Size) }

func novelty(_ *contract.Decision, e *memory.Entry) float32 {
	return feature.TraitsOf(e).Novelty.NewShare
}

func firstPerson(_ *contract.Decision, e *memory.Entry) float32 {
	return feature.TraitsOf(e).Cues.FirstPersonRate
}

func opening(d *contract.Decision, e *memory.Entry) float32 {
	return firstPerson(d, e) / float32(1+e.Arrival.Position)
}

func salience(_ *contract.Decision, e *memory.Entry) float32 {
	marks := &e.Doc.Marks
	return feature.PerToken(int(marks[text.FirstPerson])+e.Arrival.NewStems+3*int(marks[text.TimeWord]), e.Doc)
}
