package core

import (
	"slices"

	"github.com/mempolicy/mempolicy/memory"
)

// A Change is one edit of a memory, which removes some entries and may add one.
// The entry added names its sources. If it has the ID of one removed, it is that
// entry's next version.
type Change struct {
	Added   *memory.Entry // or nil
	Removed []Removal
}

// A Removal is an entry that an edit takes out, and why.
type Removal struct {
	Entry *memory.Entry
	Cause Cause
}

// A Cause is why an entry is removed.
type Cause string

// The causes.
const (
	Replaced  Cause = "replaced"  // by the policy's update
	Forgotten Cause = "forgotten" // by the policy, for room or after feedback
	Shortened Cause = "shortened" // the entry added is its terse form
	Merged    Cause = "merged"    // the entry added says the same, and takes over its sources
	Revised   Cause = "revised"   // the entry added is the same but for its pin or its sources
	Rewritten Cause = "rewritten" // by a writer, which drafts its successor next
	Withdrawn Cause = "withdrawn" // by a writer or by feedback, as no longer true
	Erased    Cause = "erased"
)

// Commit makes an edit, and returns the entry added as it is stored. Nothing else
// adds an entry to the store or removes one. An entry that is revised keeps its
// address if it is the last of those removed. An outdated entry that the edit
// would leave without its newer one is forgotten first, unless it may still say something true.
func (c *Core) Commit(added *memory.Entry, removed ...Removal) *memory.Entry {
	for _, r := range removed {
		for _, id := range c.passLinks(r, added) {
			if orphan := c.Store.Get(id); orphan != nil {
				c.Remove(orphan, Forgotten)
			}
		}
	}
	if c.Watch != nil {
		c.removals = append(c.removals[:0], removed...) // so that removed stays off the heap
		c.Watch(Change{added, c.removals})
	}
	for _, r := range removed {
		c.Store.Remove(r.Entry.ID)
	}
	if added == nil {
		return nil
	}
	return c.Store.Add(added)
}

// Remove is the edit that only removes e.
func (c *Core) Remove(e *memory.Entry, why Cause) { c.Commit(nil, Removal{e, why}) }

// Revise returns a copy of e to change and commit in its place, valid until the next call.
func (c *Core) Revise(e *memory.Entry) *memory.Entry {
	c.revision.CopyFrom(e)
	return &c.revision
}

// Merge makes heir stand for an earlier entry too.
func (c *Core) Merge(earlier, heir *memory.Entry) {
	next := c.Revise(heir)
	Inherit(next, earlier)
	c.Commit(next, Removal{earlier, Merged}, Removal{heir, Revised})
}

// MostSources bounds the event numbers that a much-repeated text keeps.
const MostSources = 32

// Inherit adds the record and the sources of an earlier entry to its heir's.
func Inherit(heir, earlier *memory.Entry) {
	u, past := &heir.Usage, earlier.Usage
	if past.LastEvent > u.LastEvent {
		u.LastEvent, u.LastTime, u.Value = past.LastEvent, past.LastTime, past.Value
	}
	u.Uses, u.Successes, u.Failures = u.Uses+past.Uses, u.Successes+past.Successes, u.Failures+past.Failures
	heir.Sources = append(heir.Sources, earlier.Sources...)
	if slices.Sort(heir.Sources); heir.Kind == memory.Fact {
		heir.Sources = slices.Compact(heir.Sources)
	}
	heir.Sources = slices.Delete(heir.Sources, 0, max(0, len(heir.Sources)-MostSources))
	heir.Extracts = slices.DeleteFunc(slices.Insert(heir.Extracts, 0, earlier.Extracts...), func(x memory.Extract) bool { return x.Event < heir.Sources[0] })
	heir.Extracts = slices.Delete(heir.Extracts, 0, max(0, len(heir.Extracts)-2*MostSources))
}

// Pin keeps the policy from changing an entry, or lets it again. It does nothing if the entry is not held.
func (c *Core) Pin(id uint64, pinned bool) error {
	if c.Pending != nil {
		return ErrPending
	}
	if e := c.Store.Get(id); e != nil && e.Pinned != pinned {
		next := c.Revise(e)
		next.Pinned = pinned
		c.Commit(next, Removal{Entry: e, Cause: Revised})
	}
	return nil
}

// Withdraw removes an entry that feedback has called out of date, unless it is pinned or gone.
func (c *Core) Withdraw(id uint64) error {
	if c.Pending != nil {
		return ErrPending
	}
	if e := c.Store.Get(id); e != nil && !e.Pinned {
		c.Remove(e, Withdrawn)
	}
	return nil
}
