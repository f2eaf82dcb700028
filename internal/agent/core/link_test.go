package core

import (
	"testing"

	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

func TestOnlyADoubtfulLinkLetsTheNewerEntryBeEvictedFirst(t *testing.T) {
	for _, c := range []struct {
		chance  float32
		offered int
	}{{0.3, 2}, {0.7, 1}} {
		var core Core
		core.Settings = policy.DefaultSettings(1, 1)
		var entries [2]*memory.Entry
		for i, s := range []string{"old", "new"} {
			core.Clock++
			policy.Describe(core.Start(&core.Draft, memory.Fact, memory.Analyse(s)))
			entries[i] = core.Commit(&core.Draft)
		}
		Link(entries[0], entries[1], c.chance)
		core.OfferEviction()
		offered := core.Pending.Candidates
		if len(offered) != c.offered {
			t.Fatalf("%+v: %d are offered", c, len(offered))
		}
		core.ApplyEviction(offered[len(offered)-1])
		if left := core.Store.Entries(); len(left) != 1 || left[0].Arrival.OutdatedBy[0].ID != 0 {
			t.Errorf("%+v: %d entries are left, or a link", c, len(left))
		}
	}
}
