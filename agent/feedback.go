package agent

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// Feedback says that entries were used, and how it went: success is from 0 to
// 1, or nil if unknown. IDs that are no longer held are passed over.
func (a *Agent) Feedback(used []uint64, success *float32) error {
	return a.hear(used, success, true)
}

// Rate gives the outcome of a use that Feedback has already counted without one.
func (a *Agent) Rate(used []uint64, success float32) error {
	return a.hear(used, &success, false)
}

func (a *Agent) hear(used []uint64, success *float32, isNewUse bool) error {
	if a.core.Pending != nil {
		return ErrPending
	}
	a.used, a.rating = a.used[:0], success
	for _, id := range used {
		e := a.core.Store.Get(id)
		if e == nil {
			continue
		}
		if isNewUse {
			a.core.RecordUse(e, success)
		} else {
			core.RecordOutcome(&e.Usage, *success)
		}
		if !e.Pinned && !slices.Contains(a.used, e) {
			a.used = append(a.used, e)
		}
	}
	a.offerFeedback()
	return nil
}

func (a *Agent) offerFeedback() {
	if len(a.used) > 0 && a.core.Settings.Allows(policy.Forget) {
		a.core.Await(a.core.Builder.Feedback(&a.core.State, a.used, a.rating))
	}
}

func (a *Agent) applyFeedback(c policy.Candidate) (effect Effect) {
	if c.Action == policy.Forget {
		effect.Removed = c.Target.ID
		a.core.Remove(c.Target, Forgotten)
		a.used = slices.DeleteFunc(a.used, func(e *memory.Entry) bool { return a.core.Store.Get(e.ID) == nil })
		a.offerFeedback()
	}
	return effect
}
