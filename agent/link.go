package agent

import (
	"cmp"
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/pair"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

const (
	// Of the mostSearched entries nearest to a draft, the pair model judges the first mostJudged that it can.
	mostSearched, mostJudged = 12, 6
	// relatedWeight is what a word that often goes with one of the query's counts for, beside that word itself.
	relatedWeight = 0.5
)

// isJudged reports whether an entry is short enough to be one statement. What the
// assistant says is no fact of its own, and goes out of date only as an echo.
func isJudged(e *memory.Entry) bool {
	return e.Kind == memory.Fact && e.Size <= 128 && e.Role != "assistant"
}

func (a *Agent) isApart(e *memory.Entry) bool { return a.core.Apart != nil && a.core.Apart(e) }

// judge gives a.hits the pair model's verdicts, and keeps the nearest few and those that would be linked.
func (a *Agent) judge(draft *memory.Entry, nearest int) {
	encoder, judged, kept := "", 0, a.hits[:0]
	if s := &a.core.Settings; s.CompareMeaning || !s.Parts { // otherwise a part's vector is not its own
		encoder = s.Embedding
	}
	for rank, h := range a.hits {
		older, newer := h.Entry, draft
		late := older.NewerThan(newer)
		if late {
			older, newer = newer, older
		}
		// Only the user outdates what the user said.
		if judged < mostJudged && isJudged(h.Entry) && (text.IsUser(newer.Role) || newer.Role == older.Role) && !a.isApart(h.Entry) {
			m := pair.For(encoder, older.Doc, newer.Doc)
			v := m.Judge(older.Doc, newer.Doc)
			h.Change = memory.Change{
				Replaces: v[pair.Replaces], Withdraws: v[pair.Withdraws], Repeats: v[pair.Repeats], Late: late,
				Linked: v.Outdates() > m.Link, Obsolete: v.Outdates() > m.Sure && pair.SaysNoMore(older.Doc, newer.Doc, v),
			}
			judged++
		}
		if rank < nearest || h.Change.Linked {
			kept = append(kept, h)
		}
	}
	a.hits = kept
}

// link ties a draft that is about to be written to the entries that it may outdate, or be outdated by.
func (a *Agent) link(draft *memory.Entry) {
	for _, h := range a.hits {
		switch chance := h.Change.Outdates(); {
		case !h.Change.Linked:
		case h.Change.Late:
			core.Link(draft, h.Entry, chance)
		default:
			core.Link(h.Entry, draft, chance)
			a.linkEchoes(h.Entry, draft, chance)
		}
	}
}

// linkEchoes links to newer what others said back of a user's fact: a reply to it
// that has some of its old value, and any later text that has nearly all of its words.
func (a *Agent) linkEchoes(fact, newer *memory.Entry, chance float32) {
	if !text.IsUser(fact.Role) {
		return
	}
	value := pair.Supplanted(fact.Doc, newer.Doc)
	a.recall.lookedUp = a.core.Store.Search(memory.Query{Doc: fact.Doc, Limit: mostSearched, Kinds: 1 << memory.Fact}, a.recall.lookedUp)
	for _, h := range a.recall.lookedUp {
		e := h.Entry
		replies := slices.Contains(fact.Sources, e.Event()-1)
		if !text.IsUser(e.Role) && slices.ContainsFunc(value, e.Doc.Has) && (replies || h.Coverage > 0.8 && e.Event() > fact.Sources[0]) && !a.isApart(e) {
			core.Link(e, newer, chance)
		}
	}
}

// followLinks puts among the hits for a question the newer entries of those that are outdated. Each
// matches at least as well as its older one, which may have the question's words where it does not.
func (a *Agent) followLinks() {
	followed := false
	for _, old := range a.hits {
		chance := old.Entry.Arrival.OutdatedBy[0].Chance
		if chance == 0 {
			continue
		}
		for _, newer := range a.core.WithNewer(old.Entry)[1:] {
			at := slices.IndexFunc(a.hits, func(h memory.Hit) bool { return h.Entry == newer })
			if at < 0 {
				at, a.hits = len(a.hits), append(a.hits, memory.Hit{})
			}
			if a.hits[at].Score < old.Score {
				a.hits[at], followed = old, true
				a.hits[at].Entry, a.hits[at].Inherited = newer, chance
			}
		}
	}
	for i := range a.hits {
		if h := &a.hits[i]; h.Entry.Arrival.OutdatedBy[0].ID != 0 {
			h.Covered = covered(a.recall.query.Doc, h.Entry, a.core.WithNewer(h.Entry)[1:])
		}
	}
	if followed {
		outdated := func(h memory.Hit) float32 { return h.Entry.Arrival.OutdatedBy[0].Chance }
		slices.SortStableFunc(a.hits, func(x, y memory.Hit) int {
			return cmp.Or(cmp.Compare(y.Score, x.Score), cmp.Compare(outdated(x), outdated(y)))
		})
		a.hits = a.hits[:min(len(a.hits), a.recall.query.Limit)]
	}
}

// covered tells a question on what has changed from one on the rest of an entry. After "I moved to
// Bath", the entry "I live in Hull with my beagle" is outdated on where I live, and not on my beagle.
func covered(question *memory.Doc, older *memory.Entry, newer []*memory.Entry) float32 {
	var asked, spokenOf float32
	for t := range text.Shared(question.Content(), older.Doc.Content()) {
		if asked++; slices.ContainsFunc(newer, func(e *memory.Entry) bool { return e.Doc.Has(t.ID) || slices.Contains(pair.Related(e.Doc), t.ID) }) {
			spokenOf++
		}
	}
	const nearly = 0.1
	asClose := func(e *memory.Entry) bool {
		return text.Similarity(question, e.Doc) > text.Similarity(question, older.Doc)-nearly
	}
	if asked == 0 && slices.ContainsFunc(newer, asClose) {
		return 1
	}
	return spokenOf / max(asked, 1)
}

// cost returns what an entry would take of the latest question's budget as the first
// retrieved. An outdated one pays for its newer ones too.
func (a *Agent) cost(e *memory.Entry) int { return a.costBeside(e, nil) }

func (a *Agent) costBeside(e *memory.Entry, shown []*memory.Entry) (cost int) {
	if !isLinked(e) {
		return a.recall.costOf(e)
	}
	for _, needed := range a.core.WithNewer(e) {
		if !slices.Contains(shown, needed) {
			cost += a.recall.costOf(needed)
		}
	}
	return cost
}

// discount takes off the hits' costs what the context has paid for already.
func (a *Agent) discount() {
	r, shown := &a.recall, a.core.WithNewer(a.core.Context...)
	for _, i := range r.left {
		if e := a.hits[i].Entry; isLinked(e) {
			r.costs[i] = a.costBeside(e, shown)
		}
	}
}

func isLinked(e *memory.Entry) bool { return e.Arrival.Outdates > 0 || e.Arrival.OutdatedBy[0].ID != 0 }
