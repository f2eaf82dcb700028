package agent

import (
	"math/bits"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// offerEviction asks what to forget, if the store is over its budget.
func (a *Agent) offerEviction() {
	s := &a.state
	if s.Store.Used() <= s.Settings.Memory {
		return
	}
	entries := s.Store.Entries()
	seed := hash.Mix(hash.Mix(hash.Mix(s.Settings.Seed, uint64(s.Clock)), a.history.LastID), uint64(len(entries)))
	offered := a.sample.draw(entries, s.Settings.EvictSample, seed)
	if len(offered) == 0 { // the sample was all pinned
		offered = a.sample.draw(entries, 0, seed)
	}
	a.await(a.builder.Evict(s, offered))
}

func (a *Agent) applyEvict(c policy.Candidate) Effect {
	id := c.Target.ID
	a.state.Store.Remove(id)
	a.offerEviction()
	return Effect{Removed: id}
}

type sampler struct {
	chosen  []uint64 // a bit for each position
	entries []*memory.Entry
}

// draw returns the newest entry and n others, or all if n is 0, in order of ID
// and without the pinned ones. It uses Floyd's algorithm, whose draws do not
// grow in number with the store.
func (s *sampler) draw(entries []*memory.Entry, n int, seed uint64) []*memory.Entry {
	others := len(entries) - 1
	if n == 0 || n > others {
		n = others
	}
	s.chosen = append(s.chosen[:0], make([]uint64, others/64+1)...)
	s.chosen[others/64] |= 1 << (others % 64)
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
