package core

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/pair"
	"github.com/mempolicy/mempolicy/memory"
)

// Link notes that newer may have made older out of date. Of more links than an
// entry has room for, it keeps the likeliest. Links run forward in time, so they form no ring.
func Link(older, newer *memory.Entry, chance float32) {
	if !newer.NewerThan(older) {
		return
	}
	newer.Arrival.Outdates = max(newer.Arrival.Outdates, chance)
	chance = max(chance, unlink(older, newer.ID))
	switch links, link := &older.Arrival.OutdatedBy, (memory.Link{ID: newer.ID, Chance: chance}); {
	case chance > links[0].Chance:
		links[0], links[1] = link, links[0]
	case chance > links[1].Chance:
		links[1] = link
	}
}

// unlink returns the probability of the link that it cuts, or 0 if there is none.
func unlink(older *memory.Entry, newer uint64) (chance float32) {
	switch links := &older.Arrival.OutdatedBy; newer {
	case links[0].ID:
		chance, links[0], links[1] = links[0].Chance, links[1], memory.Link{}
	case links[1].ID:
		chance, links[1] = links[1].Chance, memory.Link{}
	}
	return chance
}

// passLinks gives the links to an entry that is about to go to whatever stands for it:
// the entry added, or those that outdate it in turn. It returns the older entries that
// would be left alone with nothing but an outdated value. An erased text was never said, so what it outdated is true again.
func (c *Core) passLinks(r Removal, added *memory.Entry) (orphans []uint64) {
	gone := r.Entry
	if added != nil && added.ID == gone.ID || gone.Arrival.Outdates == 0 && gone.Arrival.OutdatedBy[0].ID == 0 {
		return nil
	}
	heirs := c.Follow([]*memory.Entry{gone}, nil)[1:]
	if added != nil {
		for _, link := range gone.Arrival.OutdatedBy {
			if newer := c.Store.Get(link.ID); newer != nil && r.Cause == Merged {
				Link(added, newer, link.Chance)
			}
		}
		heirs = []*memory.Entry{added}
	}
	for _, older := range c.Store.Entries() {
		chance := unlink(older, gone.ID)
		if chance == 0 {
			continue
		}
		for _, heir := range heirs {
			Link(older, heir, chance)
		}
		if len(heirs) == 0 && r.Cause != Erased && !older.Pinned && older.Arrival.OutdatedBy[0].ID == 0 &&
			!isDoubtful(memory.Link{Chance: chance}) && saysNoMore(older.Doc, gone.Doc) {
			orphans = append(orphans, older.ID)
		}
	}
	return orphans
}

func saysNoMore(older, newer *memory.Doc) bool {
	return pair.SaysNoMore(older, newer, pair.For("", older, newer).Judge(older, newer))
}

// withoutNeeded takes out of offered the entries that an older one is linked to, which must go first.
func (c *Core) withoutNeeded(offered []*memory.Entry) []*memory.Entry {
	if !slices.ContainsFunc(offered, func(e *memory.Entry) bool { return e.Arrival.Outdates > 0 }) {
		return offered
	}
	for _, older := range c.Store.Entries() {
		if links := &older.Arrival.OutdatedBy; links[0].ID != 0 && !older.Pinned {
			offered = slices.DeleteFunc(offered, func(e *memory.Entry) bool {
				return slices.ContainsFunc(links[:], func(l memory.Link) bool { return l.ID == e.ID && !isDoubtful(l) })
			})
		}
	}
	return offered
}

// isDoubtful reports whether a link is less likely than not. Such a link does not hold its
// newer entry against eviction, or small talk would pile up behind whatever it resembles.
func isDoubtful(l memory.Link) bool { return l.Chance <= 0.5 }

// cutDoubtful takes back the doubtful links to an entry that is being evicted.
func (c *Core) cutDoubtful(newer *memory.Entry) {
	if newer.Arrival.Outdates == 0 {
		return
	}
	for _, older := range c.Store.Entries() {
		for _, l := range older.Arrival.OutdatedBy {
			if l.ID == newer.ID && isDoubtful(l) {
				unlink(older, l.ID)
			}
		}
	}
}

// WithNewer returns entries, and then the newer ones that no context has them without. If
// the latest question was asked among some entries only, links are followed among those.
func (c *Core) WithNewer(entries ...*memory.Entry) []*memory.Entry {
	return c.Follow(slices.Clip(entries), c.Among)
}

// Follow appends to entries those that they are linked to, and theirs in turn, each once.
// Unless keep is nil, it passes over those that keep refuses.
func (c *Core) Follow(entries []*memory.Entry, keep func(*memory.Entry) bool) []*memory.Entry {
	for i := 0; i < len(entries); i++ {
		for _, link := range entries[i].Arrival.OutdatedBy {
			if link.ID == 0 || slices.ContainsFunc(entries, func(e *memory.Entry) bool { return e.ID == link.ID }) {
				continue
			}
			if newer := c.Store.Get(link.ID); newer != nil && (keep == nil || keep(newer)) {
				entries = append(entries, newer)
			}
		}
	}
	return entries
}
