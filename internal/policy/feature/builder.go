// Package feature turns an agent's situation into decisions, and defines the
// built-in features of each kind.
package feature

import (
	"slices"
	"time"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// A State is everything that a decision may depend on, beside the event itself.
type State struct {
	Settings contract.Settings
	Store    memory.Store
	Counts   memory.Counts
	Now      time.Time
	Clock    int
}

// A Builder turns an agent's situation into decisions. It reuses one Decision,
// so each call ends the life of the last. The zero value is ready.
type Builder struct {
	d        contract.Decision
	state    *State
	words    []uint16
	question question
	reader   contract.Skimmer // or nil
	bare     bool             // the decision's rows are left out
}

// Expect says that p alone will read b's decisions to come, so that features
// that it ignores may be left out. With nil, every feature is computed.
func Expect(b *Builder, p contract.Policy) { b.reader, _ = p.(contract.Skimmer) }

func (b *Builder) begin(k contract.Kind, s *State) *contract.Decision {
	contract.Begin(&b.d, k, s.Now, s.Clock, s.Settings.Seed)
	b.state, b.words, b.bare = s, b.words[:0], b.reader != nil && b.reader.Skims(k)
	return &b.d
}

func (b *Builder) addRow(target *memory.Entry, words []uint16) []float32 {
	return contract.AddRow(&b.d, target, words)
}

// offer adds a candidate, unless its action is switched off.
func (b *Builder) offer(a contract.Action, row int, target *memory.Entry) {
	if b.state.Settings.Allows(a) {
		b.d.Candidates = append(b.d.Candidates, contract.Candidate{Action: a, Row: row, Target: target})
	}
}

func (b *Builder) fillEntry(r *evictRow, e *memory.Entry) {
	b.copyTraits(&r.Traits, e)
	r.Usage.fill(e, b.d.Clock)
	r.Link.Outdated, r.Link.Outdates = e.Arrival.OutdatedBy[0].Chance, e.Arrival.Outdates
}

func (b *Builder) copyTraits(t *Traits, e *memory.Entry) {
	if *t = *TraitsOf(e); b.state.Settings.LinkChanges {
		t.Cues.Topics = 0
	}
}

// Draft offers to write draft, to skip it, or to replace one of its nearest
// entries. twin is the entry that already holds the same text, if any.
func (b *Builder) Draft(s *State, draft, twin *memory.Entry, nearest []memory.Hit) *contract.Decision {
	d := b.begin(contract.Draft, s)
	d.Draft, d.Hits = draft, nearest
	free := s.Settings.Memory - s.Store.Used()
	if twin != nil {
		free += twin.Size
	}
	fits := func(room int) bool { return draft.Size <= room || s.Settings.Allows(contract.Forget) }
	describe := func(target *memory.Entry, words []uint16, rank int) {
		if b.bare {
			return
		}
		r := As[DraftRow](b.addRow(target, words))
		b.copyTraits(&r.Traits, draft)
		r.Change.fillAmong(nearest)
		r.Order.Repeat, r.Order.Room = Flag(twin != nil), Flag(draft.Size <= free)
		if rank >= 0 {
			b.fillDraftPair(r, draft, nearest[rank], rank)
		}
	}

	describe(nil, draft.Doc.Keys, slices.IndexFunc(nearest, func(h memory.Hit) bool { return h.Entry.NewerThan(draft) }))
	if fits(free) {
		b.offer(contract.Write, 0, nil)
	}
	b.offer(contract.Skip, 0, nil)
	if !s.Settings.Allows(contract.Update) {
		return d
	}
	for rank, h := range nearest {
		if e := h.Entry; fits(free+e.Size) && mayReplace(&s.Settings, draft, h) {
			start := len(b.words)
			b.words = pairWords(b.words, draft.Doc, e.Doc, topicsOf(s, draft.Doc)&topicsOf(s, e.Doc))
			describe(e, b.words[start:], rank)
			b.offer(contract.Update, len(d.Words)-1, e)
		}
	}
	return d
}

func mayReplace(s *contract.Settings, draft *memory.Entry, h memory.Hit) bool {
	e := h.Entry
	if s.LinkChanges {
		return !e.Pinned && h.Change.Obsolete && !h.Change.Late
	}
	overrules := s.Parts && IsUser(e) && !IsUser(draft) // only the user replaces what the user said
	return !e.Pinned && !overrules
}

func (b *Builder) fillDraftPair(r *DraftRow, draft *memory.Entry, h memory.Hit, rank int) {
	newer, older := draft, h.Entry
	if older.NewerThan(newer) {
		newer, older, r.Order.Late = older, newer, 1
	}
	r.Pair.fill(newer, older, b.state)
	if r.Wording.fill(newer.Doc, older.Doc, &r.Pair); b.state.Settings.LinkChanges {
		r.Wording.TopicalOnlyInNewer, r.Wording.TopicalOnlyInOlder = 0, 0
	}
	r.Change.Replaces, r.Change.Withdraws, r.Change.Repeats = h.Change.Replaces, h.Change.Withdraws, h.Change.Repeats
	r.Meaning.LikeTarget = text.Similarity(draft.Doc, h.Entry.Doc)
	b.copyTraits(&r.Target.Traits, h.Entry)
	r.Target.Usage.fill(h.Entry, b.d.Clock)
	r.Order.Rank, r.Order.Coverage = float32(rank), h.Coverage
}

// Lookup offers to search the transcript for a query that found hits in the store.
func (b *Builder) Lookup(s *State, query *memory.Doc, hits []memory.Hit) *contract.Decision {
	d := b.begin(contract.Lookup, s)
	d.Query, d.Hits = query, hits
	b.question.read(query, hits, &s.Counts)
	r := As[lookupRow](b.addRow(nil, nil))
	b.question.fillLookup(r, &s.Counts)
	r.Lookup.Price = LogOf(s.Settings.LookupPrice)
	r.Lookup.Room = 1 - Ratio(s.Store.Used(), s.Settings.Memory)
	b.offer(contract.Skip, 0, nil)
	b.offer(contract.Retrieve, 0, nil)
	return d
}

// Recall describes the hits for a query, of which the first held come from the
// store and the rest from the transcript. Next then offers them.
func (b *Builder) Recall(s *State, query *memory.Doc, hits []memory.Hit, held int) {
	d := b.begin(contract.Recall, s)
	d.Query, d.Hits, d.Taken = query, hits, -1
	q := &b.question
	if b.bare {
		b.rank(hits)
		return
	}
	q.read(query, hits, &s.Counts)
	q.brief(hits, s)
	for i := range hits {
		h := &hits[i]
		r := As[RecallRow](b.addRow(h.Entry, nil))
		b.fillEntry(&r.evictRow, h.Entry)
		r.Query, r.Match.Transcript = q.asked, Flag(i >= held)
		q.fillMatch(r, h)
		q.fillAmongHits(r, i, hits, s)
	}
}

// rank gives the hits only the features that a Skimmer reads.
func (b *Builder) rank(hits []memory.Hit) {
	var best float32
	sorted := true
	for i := range hits {
		best, sorted = max(best, hits[i].Score), sorted && (i == 0 || hits[i].Score <= hits[i-1].Score)
	}
	for i, better := 0, 0; i < len(hits); i++ {
		h := &hits[i]
		if !sorted {
			better = 0
			for j := range hits {
				better += int(Flag(hits[j].Score > h.Score))
			}
		} else if i > 0 && h.Score < hits[i-1].Score {
			better = i
		}
		r := As[RecallRow](b.addRow(h.Entry, nil))
		r.Match.OfBest, r.Match.Rank, r.Change.Stale = h.Score/best, LogOf(better), h.Entry.Arrival.OutdatedBy[0].Chance*h.Covered
	}
}

// Next offers to stop, or to retrieve one of the hits at the positions left,
// when the share full of the context is taken.
func (b *Builder) Next(left []int, full float32) *contract.Decision {
	d := &b.d
	d.Taken++
	d.Candidates = d.Candidates[:0]
	b.offer(contract.Skip, len(d.Words), nil)
	var bestLeft float32
	for _, i := range left {
		h := &d.Hits[i]
		if h.Score > bestLeft {
			bestLeft = h.Score
		}
		d.Candidates = append(d.Candidates, contract.Candidate{Action: contract.Retrieve, Row: i, Target: h.Entry})
	}
	if !b.bare {
		r := As[RecallRow](b.addRow(nil, nil))
		r.Query, r.Context.Full, r.Context.Entries = b.question.asked, full, LogOf(d.Taken)
		if len(left) > 0 {
			r.Context.BestLeft = bestLeft / b.question.best.Score
		}
	}
	return d
}

// Feedback offers to forget one of the entries just used. success may be nil.
func (b *Builder) Feedback(s *State, used []*memory.Entry, success *float32) *contract.Decision {
	d := b.begin(contract.Feedback, s)
	add := func(e *memory.Entry) *feedbackRow {
		r := As[feedbackRow](b.addRow(e, nil))
		r.Outcome.Company = LogOf(len(used))
		if success != nil {
			r.Outcome.Known, r.Outcome.Success = 1, *success
		}
		return r
	}
	if !b.bare {
		add(nil)
	}
	d.Candidates = append(d.Candidates, contract.Candidate{Action: contract.Skip})
	for i, e := range used {
		if !b.bare {
			b.fillEntry(&add(e).evictRow, e)
		}
		b.offer(contract.Forget, i+1, e)
	}
	return d
}
