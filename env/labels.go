package env

import (
	"slices"

	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// creditByLabels gives an option the line that its entry would earn if it were shown for
// the current question or, where it is removed, for every later one that names it.
func (e *Env) creditByLabels(o *Option, entry *memory.Entry, kind policy.Kind, action policy.Action) {
	o.Seen, o.Certain = 1, true
	if !o.Removes {
		earned := e.lineOf(e.episode.schemes[e.at], e.pieceOf(entry))
		o.Gain, o.Cost = earned.gain, earned.cost
		return
	}
	written := e.positions[entry.Event()]
	if written < 0 {
		return
	}
	for _, at := range e.episode.namedBy[written] {
		if at <= e.at {
			continue
		}
		scheme, p := e.episode.schemes[at], e.pieceOf(entry)
		if shrinks(kind, action) {
			o.Gain += fragility(scheme, p)
			continue
		}
		// An entry is not to blame before its replacement has arrived, and an
		// update by a message on something else removes it only by luck.
		blamed := slices.Min(e.episode.Events[at].Question.Evidence) <= e.at && (action != policy.Update || slices.Contains(e.episode.namedBy[e.at], at))
		if earned := e.lineOf(scheme, p); earned.gain > 0 || blamed && scheme.isStale(p) {
			o.Gain += earned.gain
			o.Cost += earned.cost
		}
	}
}

// shrinks reports whether a choice shortens or merges an entry.
func shrinks(kind policy.Kind, action policy.Action) bool {
	return kind == policy.Evict && action == policy.Update
}
