package serve

import (
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/memory"
)

// A finding follows one scope's search, to say afterwards why it showed no more.
type finding struct {
	query    Query
	keep     func(*memory.Entry) bool // nil if every entry may be a hit
	passedAs func(*memory.Entry) int
	hits     []*memory.Entry // best first
	costs    map[*memory.Entry]int
	standing int  // facts that did not fit
	stopped  bool // the policy chose to take no more
}

// newFinding searches among what passes q's filter, less the standing facts that are shown already.
func (s *scope) newFinding(q Query, shown []*memory.Entry) *finding {
	f := &finding{query: q, costs: map[*memory.Entry]int{}}
	if q.Filter == (Filter{}) && len(s.always)+len(s.labels)+len(s.transcript.labels) == 0 && !s.policy.settings.Lookup {
		return f
	}
	standing := map[uint64]bool{} // by text, since the transcript has them too
	for _, e := range shown {
		standing[e.Doc.Hash] = true
	}
	f.passedAs = s.sieve(q.Filter)
	f.keep = func(e *memory.Entry) bool { return !standing[e.Doc.Hash] && f.passedAs(e) != 0 }
	return f
}

// offer is the cost function that the agent calls for each hit.
func (f *finding) offer(e *memory.Entry) int {
	if _, known := f.costs[e]; !known {
		f.hits, f.costs[e] = append(f.hits, e), f.query.cost(e)
	}
	return f.costs[e]
}

func (f *finding) costOf(e *memory.Entry) int {
	if cost, known := f.costs[e]; known {
		return cost
	}
	return f.query.cost(e)
}

// A gap is why a recall shows no more than it does. Of several scopes' reasons, the highest is given.
type gap struct {
	reason         reason
	standing, hits int // that did not fit
}

type reason int

const (
	empty reason = iota
	filtered
	noMatch
	declined
	complete
	cut
)

func (f *finding) gapIn(s *scope, shown []*memory.Entry, room int) gap {
	g, entries := gap{standing: f.standing}, s.agent.Store().Entries()
	for i, e := range f.hits {
		// A policy that stopped might not have wanted the rest, but was never offered a best hit that is too long.
		if (!f.stopped || i == 0) && f.costs[e] > room && !s.always[e.ID] && !slices.ContainsFunc(shown, func(other *memory.Entry) bool { return other.ID == e.ID }) {
			g.hits++
		}
	}
	switch {
	case g.standing+g.hits > 0:
		g.reason = cut
	case len(shown) > 0:
		g.reason = complete
	case len(f.hits) > 0:
		g.reason = declined
	case len(entries) == 0:
		g.reason = empty
	case f.query.Filter != (Filter{}) && !slices.ContainsFunc(entries, f.keep):
		g.reason = filtered
	default:
		g.reason = noMatch
	}
	return g
}

func (g gap) plus(other gap) gap {
	return gap{max(g.reason, other.reason), g.standing + other.standing, g.hits + other.hits}
}

func (g gap) explain() (reason, note string) {
	switch g.reason {
	case empty:
		return "empty", "the memory holds nothing; check the scope's name"
	case filtered:
		return "filtered", "no entry passes the filter"
	case noMatch:
		return "no_match", "no entry matches the query; try other words, or search the transcript"
	case declined:
		return "declined", "the policy found every match too weak to show"
	case cut:
		if note = fmt.Sprintf("%d of the matches", g.hits); g.standing > 0 {
			note = fmt.Sprintf("%d of the standing facts and %s", g.standing, note)
		}
		return "cut", note + " did not fit; raise max_tokens to see more"
	default:
		return "", ""
	}
}
