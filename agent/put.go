package agent

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/agent/tasks"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// put is an edit that the caller has decided on, not the policy. It removes the entries with
// the IDs replaced, pinned or not, and adds facts. Each keeps its ID, which must then be free, or is
// given the next if that is 0. Each absorbs an entry with the same text. With no
// facts, what the removed entries outdated stays. An eviction may then be pending.
func (a *Agent) put(facts []*memory.Entry, replaced []uint64) error {
	c := &a.core
	if c.Pending != nil {
		return ErrPending
	}
	var removed []Removal
	for _, id := range replaced {
		if e := c.Store.Get(id); e != nil {
			removed = append(removed, Removal{Entry: e, Cause: Replaced})
		}
	}
	for _, e := range facts {
		if e.ID == 0 {
			c.LastID++
			e.ID = c.LastID
			measureNovelty(e.Doc, &c.Counts).Describe(&e.Arrival)
		}
		if twin := c.Store.Twin(e); twin != nil && !slices.ContainsFunc(removed, func(r Removal) bool { return r.Entry == twin }) {
			core.Inherit(e, twin)
			if e.Pinned = e.Pinned || twin.Pinned; twin.Time.After(e.Time) {
				e.Time = twin.Time
			}
			removed = append(removed, Removal{Entry: twin, Cause: Merged})
		}
		if policy.Describe(e); e.Kind != memory.Fact {
			asset, err := tasks.ReadAsset(e)
			if err != nil {
				return err
			}
			a.desk.Attach(e, asset)
		}
		c.Commit(e, removed...)
		removed = nil
	}
	if removed != nil {
		a.cutLinks(replaced)
		c.Commit(nil, removed...)
	}
	c.OfferEviction()
	return nil
}

// cutLinks frees the older entries that are linked to any of newer.
func (a *Agent) cutLinks(newer []uint64) {
	for _, e := range a.core.Store.Entries() {
		links := &e.Arrival.OutdatedBy
		if kept := slices.DeleteFunc(links[:], func(l memory.Link) bool { return l.ID != 0 && slices.Contains(newer, l.ID) }); len(kept) < len(links) {
			policy.Describe(e)
		}
	}
}
