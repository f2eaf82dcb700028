package core

import (
	"math/bits"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// An eviction is a run of choices on one sample of the entries.
type eviction struct {
	sampler
	newest    uint64 // the ID from which the entries offered are newcomers
	newcomers int    // those still held
	others    int    // the others that have been forgotten
}

// OfferEviction asks how to make room, if the store is over its budget.
func (c *Core) OfferEviction() {
	if c.Store.Used() <= c.Settings.Memory {
		return
	}
	entries, run := c.Store.Entries(), &c.eviction
	_, most := c.Settings.Offered()
	run.newcomers, run.others = 1, 0
	for run.newcomers < min(most, len(entries)) && entries[len(entries)-1-run.newcomers].Event() == c.Clock {
		run.newcomers++
	}
	run.newest = entries[len(entries)-run.newcomers].ID
	seed := hash.Mix(hash.Mix(hash.Mix(c.Settings.Seed, uint64(c.Clock)), c.LastID), uint64(len(entries)))
	offered := c.withoutNeeded(run.draw(entries, run.newcomers, c.Settings.EvictSample, seed))
	if len(offered) == 0 { // the sample was all pinned or needed
		offered = c.withoutNeeded(run.draw(entries, run.newcomers, 0, seed))
	}
	c.Await(c.Builder.Evict(&c.State, offered))
}

// ApplyEviction forgets, merges or shortens an entry, and asks again if that was not enough.
func (c *Core) ApplyEviction(choice policy.Candidate) Effect {
	e, run := choice.Target, &c.eviction
	effect, shortened, relinked := Effect{Removed: e.ID}, false, false
	if choice.Action == policy.Forget {
		c.cutDoubtful(e)
		c.Remove(e, Forgotten)
	} else if heir := c.Heir(e); heir != nil {
		effect = Effect{Added: heir.ID, Merged: e.ID}
		c.Merge(e, heir)
		relinked = heir.Arrival.Outdates > 0 || heir.Arrival.OutdatedBy[0].ID != 0
	} else {
		effect, shortened = Effect{Added: e.ID, Removed: e.ID}, true
		c.shorten(e)
	}
	if !shortened && e.ID >= run.newest {
		run.newcomers--
	} else if choice.Action == policy.Forget {
		run.others++
	}
	// Parts are small and many, so one sample serves until its poorest are gone.
	const poorest = 2
	if c.Settings.Parts && c.Store.Used() > c.Settings.Memory && run.newcomers > 0 && run.others < poorest && !relinked {
		c.Await(c.Builder.EvictAgain(e, shortened))
	}
	if c.Pending == nil {
		c.OfferEviction()
	}
	return effect
}

func (c *Core) shorten(e *memory.Entry) {
	next := c.Revise(e)
	next.Doc, next.Form = text.Terse(e.Doc), memory.Terse
	next.Size = next.Doc.Tokens
	policy.Describe(next)
	c.Commit(next, Removal{e, Shortened})
}

type sampler struct {
	chosen  []uint64 // a bit for each position
	entries []*memory.Entry
}

// draw returns the newest entries and n others, or all if n is 0, in order of ID
// and without the pinned ones. It uses Floyd's algorithm, whose draws do not
// grow in number with the store.
func (s *sampler) draw(entries []*memory.Entry, newest, n int, seed uint64) []*memory.Entry {
	others := len(entries) - newest
	if n == 0 || n > others {
		n = others
	}
	s.chosen = append(s.chosen[:0], make([]uint64, len(entries)/64+1)...)
	for at := others; at < len(entries); at++ {
		s.chosen[at/64] |= 1 << (at % 64)
	}
	for top := others - n; top < others; top++ {
		at, _ := bits.Mul64(hash.Mix(seed, uint64(top)), uint64(top+1))
		if s.chosen[at/64]&(1<<(at%64)) != 0 {
			at = uint64(top)
		}
		s.chosen[at/64] |= 1 << (at % 64)
	}
	s.entries = s.entries[:0]
	for i, word := range s.chosen {
		for ; word != 0; word &= word - 1 {
			if e := entries[64*i+bits.TrailingZeros64(word)]; !e.Pinned {
				s.entries = append(s.entries, e)
			}
		}
	}
	return s.entries
}
