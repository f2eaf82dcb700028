package tasks

import (
	"context"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Measure says how like a lesson is to the matter in hand, and whether it is to be offered at all.
type Measure func(*memory.Entry, *task.Asset) (like task.Likeness, offered bool)

// measure appends to offers[:0] the lessons that are offered, in the order of rank.
func (d *Desk) measure(offers []policy.Offer, m Measure) []policy.Offer {
	offers = offers[:0]
	for _, e := range d.Store.Entries() {
		if asset := d.asset(e); asset != nil && e.Kind == memory.Experience {
			if like, offered := m(e, asset); offered {
				offers = append(offers, policy.Offer{Entry: e, Asset: asset, Like: like})
			}
		}
	}
	return mostAlikeFirst(offers)
}

// Consult empties the context and offers lessons for it, for work that is done away from the desk.
func (d *Desk) Consult(goal *task.Subtask, room int, m Measure) {
	d.result, d.building, d.read = &Result{event: d.Clock}, false, d.read[:0]
	d.Room, d.Context = room, d.Context[:0]
	s := &d.situation
	s.Steps, s.At, s.Tools = []*task.Subtask{goal}, 0, s.Tools[:0]
	s.Lessons = d.measure(s.Lessons, m)
	d.shortlist(s)
	_ = d.offerAdvice(context.Background()) // with no task it performs nothing, so it cannot fail
}

// OfferLesson offers to keep a lesson from such work. One that is held word
// for word needs no decision, and only counts as said again.
func (d *Desk) OfferLesson(role string, doc *memory.Doc, asset *task.Asset, m Measure) {
	if twin := d.Store.Twin(&memory.Entry{Kind: memory.Experience, Role: role, Doc: doc}); twin != nil {
		next := d.Revise(twin)
		core.Inherit(next, &memory.Entry{Sources: []int{d.Clock}})
		d.Commit(next, core.Removal{Entry: twin, Cause: core.Revised})
		return
	}
	if !d.stage(draftAsset{kind: memory.Experience, role: role, text: doc.Text, asset: asset, result: d.result}) {
		return
	}
	s := &d.situation
	nearest := d.measure(s.Lessons, m)
	s.Lessons = s.Lessons[:0]
	d.Pending = d.Builder.Keep(&d.State, s, &policy.Offer{Entry: &d.Draft, Asset: asset}, nearest[:min(len(nearest), d.Settings.Nearest)])
}
