package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/internal/trace"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Query asks for what a scope remembers.
type Query struct {
	Text string
	// MaxTokens bounds the whole Context, dates included, in o200k tokens. With
	// 0, the policy's context budget bounds the entries' text, as in training.
	MaxTokens int
	// TextOnly has MaxTokens bound the entries' text alone, as an experiment's context budget does.
	TextOnly bool
	// Filter narrows the search. Standing facts are shown whatever it says.
	Filter Filter
}

// A Recollection is the answer to a Query.
type Recollection struct {
	ID      string  `json:"recall_id" jsonschema:"names this recall in feedback"`
	Context string  `json:"context" jsonschema:"the entries as dated lines, oldest first, with the parts of a message on one line, ready for a prompt"`
	Entries []Entry `json:"entries" jsonschema:"standing facts, and then the rest in the order that the policy chose them"`
	Reason  string  `json:"reason,omitempty" jsonschema:"why there is nothing but standing facts, or less than there might be: empty, filtered, no_match, declined or cut"`
	Note    string  `json:"note,omitempty" jsonschema:"the reason in words"`
	// IDs is set for a recall over several scopes, each of which takes its own feedback.
	IDs map[string]string `json:"recall_ids,omitempty" jsonschema:"the recall_id for each of several scopes"`
}

// Recall returns a scope's standing facts, and the entries that the policy picks for a query. It is
// logged, and changes no entry unless a writer has messages to catch up on.
func (m *Memory) Recall(ctx context.Context, name string, q Query) (Recollection, error) {
	return m.RecallAcross(ctx, []string{name}, q)
}

// An answer is one scope's share of a Recollection.
type answer struct {
	id      string
	entries []Entry
	lines   []datedLine
	cost    int
	gap     gap
}

// wholeBudget stands for the query's own budget, where no other scope shares it.
const wholeBudget = -1

func (m *Memory) answer(ctx context.Context, s *scope, q Query, budget int, visited bool) (answer, error) {
	s.Recalls++
	line := &database.Recall{
		// The random part keeps feedback for another scope, or an erased one, from fitting.
		Number: s.Recalls, ID: fmt.Sprintf("%d-%.12s", s.Recalls, rand.Text()),
		After: s.Events, Asked: time.Now(), Policy: s.policy.Name + " " + s.policy.Hash, Query: q.Text,
	}
	bounded := q.MaxTokens > 0 || budget != wholeBudget
	if budget == wholeBudget {
		budget = cmp.Or(q.MaxTokens, s.policy.Context)
	}
	standing, room, left := s.standing(q, budget)
	f := s.newFinding(q, standing)
	f.standing = left
	x := &trace.Explorer{Rate: m.options.Explore, Seed: hash.Mix(hash.Mix(m.options.Seed, hash.String(s.Name)), uint64(s.Recalls))}
	x.Settings, x.Lottery.Budget, x.Cost = s.policy.settings, room, q.cost
	shown, err := s.retrieve(ctx, line, x, f)
	if err != nil {
		return answer{}, err
	}
	if s.policy.hasWriter() && bounded {
		shown = q.fit(shown, room)
	}
	a := s.recollect(line, slices.Concat(standing, shown), f)
	a.cost = budget - room
	for _, e := range shown {
		a.cost += f.costOf(e)
	}
	a.gap = f.gapIn(s, shown, budget-a.cost)
	if visited {
		line.Query, line.Trace, line.Erased = "", nil, true
	}
	if s.Bookmark == nil || s.policy.hasWriter() {
		return a, s.save(&database.Change{Recall: line})
	}
	return a, s.db.Commit(&database.Change{Scope: s.Scope, Recall: line})
}

// standing returns the standing facts that fit a budget, the newest first, the room left, and how
// many did not fit. One that may be outdated comes with the newer entry.
func (s *scope) standing(q Query, budget int) (shown []*memory.Entry, room, left int) {
	store := s.agent.Store()
	room = budget
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(s.always))) {
		group := slices.DeleteFunc(s.controls.Follow([]*memory.Entry{store.Get(id)}, nil), func(e *memory.Entry) bool { return slices.Contains(shown, e) })
		cost := 0
		for _, e := range group {
			cost += q.cost(e)
		}
		if cost > room {
			left++
		} else {
			shown, room = append(shown, group...), room-cost
		}
	}
	return shown, room, left
}

// cost is what an entry takes of the query's budget. No o200k token spans a
// line's end and the next line's bracket, so lines add up. Each part is charged
// for a line of its own, whose date is longer than what joins it to another.
func (q Query) cost(e *memory.Entry) int {
	if q.MaxTokens == 0 || q.TextOnly || e.Size > q.MaxTokens {
		return e.Size
	}
	return memory.Analyse(contextLine(e, e.Doc.Text)).Tokens
}

// fit keeps the last entries that there is room for. Only those that a writer
// shows unasked can pass it, and then the policy has retrieved nothing.
func (q Query) fit(shown []*memory.Entry, room int) []*memory.Entry {
	for i := len(shown) - 1; i >= 0; i-- {
		if room -= q.cost(shown[i]); room < 0 {
			return shown[i+1:]
		}
	}
	return shown
}

// retrieve returns the entries that the policy picks or, at a rate above 0, that x draws.
func (s *scope) retrieve(ctx context.Context, line *database.Recall, x *trace.Explorer, f *finding) (shown []*memory.Entry, err error) {
	if s.policy.settings.Lookup {
		if err := s.loadTranscript(ctx); err != nil {
			return nil, err
		}
	}
	query, err := s.policy.embed(ctx, text.WholeVector, memory.Analyse(line.Query))
	if err != nil {
		return nil, err
	}
	if err := s.controls.AskAmong(query[0], x.Lottery.Budget, f.offer, f.keep); err != nil {
		return nil, err
	}
	x.Cost = s.controls.Cost
	if _, err := s.settle(ctx); err != nil {
		return nil, err
	}
	for d := s.agent.Pending(); d != nil; d = s.agent.Pending() {
		if d.Taken == 0 {
			for _, h := range d.Hits {
				line.Offered = append(line.Offered, h.Entry.Sources...)
				if h.Entry.Form == memory.Written && x.Rate > 0 { // the trace has its text
					line.Offered = append(line.Offered, database.AnyEarlier)
				}
			}
		}
		choice := d.Best(s.policy.scorer)
		if x.Rate > 0 {
			choice = x.Watch(d, choice)
		}
		f.stopped = d.Kind == policy.Recall && d.Candidates[choice].Action == policy.Skip
		effect, err := s.apply(ctx, choice)
		if err != nil {
			return nil, err
		}
		line.Spent += effect.Spent
	}
	if x.Rate == 0 {
		return s.agent.Context(), nil
	}
	if x.Settings.LinkChanges { // a lottery's costs are fixed, whereas the agent charges once for a newer entry
		_, x.Lottery.Picks = x.Replay(line.Query, s.policy.scorer)
	}
	shown = s.controls.WithNewer(x.Context()...)
	line.Trace, err = x.Encode()
	return shown, err
}

// recollect writes the entries shown into the answer and the log.
func (s *scope) recollect(line *database.Recall, shown []*memory.Entry, f *finding) answer {
	r := answer{id: line.ID, lines: linesOf(shown)}
	for _, e := range shown {
		entry := s.entryOf(e)
		if f.keep != nil && f.passedAs(e) != 0 { // a repeat has the metadata that was asked for
			entry.Metadata = Metadata{s.labelsAt(f.passedAs(e)).Metadata}
		}
		r.entries = append(r.entries, entry)
		line.Shown = append(line.Shown, database.Shown{Entry: e.ID, Event: e.Event(), ID: entry.ID,
			Earlier: s.idsOf(e.Sources[:len(e.Sources)-1]), Tokens: e.Size, Hash: e.Doc.Hash})
		line.Offered = append(line.Offered, e.Sources...)
		s.metrics.tokens.WithLabelValues("recalled").Add(float64(e.Size))
	}
	s.metrics.tokens.WithLabelValues("lookup").Add(float64(line.Spent))
	slices.Sort(line.Offered)
	line.Offered = slices.Compact(line.Offered)
	return r
}
