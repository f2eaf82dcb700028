package agent

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/internal/pair"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// meaningWeight is what a standard deviation of closeness in meaning adds to a BM25 score.
const meaningWeight = 1.5

// recall is a question being answered.
type recall struct {
	query    memory.Query
	deferred bool  // the writer must catch up first
	left     []int // positions of the hits not yet taken
	budget   int
	costs    []int // of each hit
	cost     func(*memory.Entry) int
	lookedUp []memory.Hit
}

func (r *recall) costOf(e *memory.Entry) int {
	if r.cost == nil {
		return e.Size
	}
	return r.cost(e)
}

// Ask starts gathering a context for a query. Unless a writer has turns to catch up on,
// it changes nothing in the memory. A query that matches nothing leads to no decision.
func (a *Agent) Ask(query *memory.Doc) error {
	return a.AskWithin(query, a.core.Settings.Context, nil)
}

// AskWithin is Ask with its own context budget, to which each entry is charged
// what cost says, or its size if cost is nil.
func (a *Agent) AskWithin(query *memory.Doc, budget int, cost func(*memory.Entry) int) error {
	return a.askAmong(query, budget, cost, nil)
}

// askAmong is AskWithin among the entries that keep accepts, or all if it is nil.
func (a *Agent) askAmong(query *memory.Doc, budget int, cost func(*memory.Entry) int, keep func(*memory.Entry) bool) error {
	if a.core.Pending != nil {
		return ErrPending
	}
	s, r := &a.core.Settings, &a.recall
	r.query = memory.Query{Doc: query, FunctionWords: 1, Pieces: s.Parts, Kinds: 1 << memory.Fact}
	if r.query.Limit, _ = s.Offered(); s.Search == policy.Wide {
		r.query.FunctionWords, r.query.Neighbours, r.query.Topics = 0.1, 0.3, 0.25
		if s.LinkChanges {
			r.query.Topics, r.query.Related = relatedWeight, new(pair.Related(query))
		}
	}
	r.budget, r.cost, a.core.Among = budget, cost, keep
	a.core.ClearContext()
	if s.Embedding != "" && a.searches() {
		if query.Vector == nil {
			return fmt.Errorf("the policy needs embeddings from the model %s, and the query has none", s.Embedding)
		}
		r.query.Meaning = meaningWeight
	}
	if w := a.writing.writer; w != nil && w.Due(true) {
		r.deferred = true
	} else {
		a.search()
	}
	return nil
}

func (a *Agent) searches() bool {
	return len(a.recall.query.Doc.Terms) > 0 && a.core.Settings.Allows(policy.Retrieve)
}

// search offers the hits for the question, in the room that the writer's resident entries leave.
func (a *Agent) search() {
	c, r := &a.core, &a.recall
	if w := a.writing.writer; w != nil {
		c.Resident = w.Resident(r.query.Doc, &c.Store)
		if c.Among != nil {
			c.Resident = slices.DeleteFunc(slices.Clone(c.Resident), func(e *memory.Entry) bool { return !c.Among(e) })
		}
		for _, e := range c.Resident {
			r.budget = max(0, r.budget-r.costOf(e))
		}
	}
	if c.Room = r.budget; !a.searches() {
		return
	}
	a.hits = c.Store.SearchAmong(r.query, c.Among, a.hits)
	a.leaveRoomForTheUser()
	a.followLinks()
	if c.Settings.Lookup {
		c.Await(c.Builder.Lookup(&c.State, r.query.Doc, a.hits))
	} else {
		a.offerHits(len(a.hits))
	}
}

// Context returns the entries retrieved for the latest query, in the order chosen, then the newer
// ones that those are linked to, and then a writer's resident ones. They are valid until the next event.
func (a *Agent) Context() []*memory.Entry {
	return append(a.core.WithNewer(a.core.Context...), a.core.Resident...)
}

// rehearse returns those of some dropped entries that the latest query would have
// found within the context budget, had they been held. It changes nothing.
func (a *Agent) rehearse(dropped []*memory.Entry) (found []uint64) {
	store, room := &a.core.Store, a.recall.budget
	for _, e := range dropped {
		store.Add(e)
	}
	a.recall.lookedUp = store.Search(a.recall.query, a.recall.lookedUp)
	for _, h := range a.recall.lookedUp {
		if e := h.Entry; e.Size <= room {
			if room -= e.Size; slices.ContainsFunc(dropped, func(d *memory.Entry) bool { return d.ID == e.ID }) {
				found = append(found, e.ID)
			}
		}
	}
	for _, e := range dropped {
		store.Remove(e.ID)
	}
	return found
}

func (a *Agent) applyLookup(c policy.Candidate) (effect Effect) {
	held, r := len(a.hits), &a.recall
	if c.Action == policy.Retrieve {
		effect.Spent = a.core.Settings.LookupPrice
		r.lookedUp = a.transcript.Search(r.query, r.lookedUp)
		for _, found := range r.lookedUp {
			if a.core.Among != nil && !a.core.Among(found.Entry) {
				continue
			}
			same := func(h memory.Hit) bool { return h.Entry.Doc.Hash == found.Entry.Doc.Hash }
			if i := slices.IndexFunc(a.hits, same); i >= 0 {
				// Rank it on the same scale as the rest of what was found.
				found.Entry = a.hits[i].Entry
				a.hits[i] = found
			} else {
				a.hits = append(a.hits, found)
			}
		}
	}
	a.offerHits(held)
	return effect
}

func (a *Agent) offerHits(held int) {
	r := &a.recall
	r.left, r.costs = r.left[:0], r.costs[:0]
	for i := range a.hits {
		e := a.hits[i].Entry
		cost := a.cost(e)
		if slices.ContainsFunc(a.core.Resident, func(shown *memory.Entry) bool { return shown.Doc.Hash == e.Doc.Hash }) {
			cost = math.MaxInt
		}
		r.left, r.costs = append(r.left, i), append(r.costs, cost)
	}
	a.core.Builder.Recall(&a.core.State, r.query.Doc, a.hits, held)
	a.offerNext(-1)
}

// offerNext offers the hits that still fit, less the one just taken.
func (a *Agent) offerNext(taken int) {
	r, kept := &a.recall, 0
	for _, i := range r.left {
		if i != taken && r.costs[i] <= a.core.Room {
			r.left[kept] = i
			kept++
		}
	}
	if r.left = r.left[:kept]; kept > 0 {
		a.core.Await(a.core.Builder.Next(r.left, 1-float32(a.core.Room)/float32(r.budget)))
	}
}

func (a *Agent) applyRecall(c policy.Candidate) Effect {
	if c.Action == policy.Retrieve {
		a.core.Context = append(a.core.Context, c.Target)
		if a.core.Room -= a.recall.costs[c.Row]; isLinked(c.Target) {
			a.discount()
		}
		a.offerNext(c.Row)
	}
	return Effect{}
}

// leaveRoomForTheUser holds what others said to a quarter of the hits, where the user's entries can take the rest.
// An assistant's replies are most of a large memory, and would otherwise leave the policy nothing else to choose.
func (a *Agent) leaveRoomForTheUser() {
	s, r := &a.core.Settings, &a.recall
	limit, others := r.query.Limit, 0
	if !s.Parts || s.Search != policy.Wide || len(a.hits) < limit {
		return
	}
	for _, h := range a.hits {
		if !text.IsUser(h.Entry.Role) {
			others++
		}
	}
	if others <= limit/4 {
		return
	}
	r.lookedUp = a.core.Store.SearchAmong(r.query, func(e *memory.Entry) bool { return text.IsUser(e.Role) && (a.core.Among == nil || a.core.Among(e)) }, r.lookedUp)
	others = max(limit/4, limit-len(r.lookedUp))
	a.hits = slices.DeleteFunc(a.hits, func(h memory.Hit) bool { return text.IsUser(h.Entry.Role) })
	a.hits = append(a.hits[:others], r.lookedUp[:limit-others]...)
	slices.SortStableFunc(a.hits, func(x, y memory.Hit) int { return cmp.Compare(y.Score, x.Score) })
}
