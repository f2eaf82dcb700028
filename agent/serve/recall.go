package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/trace"
	"github.com/mempolicy/mempolicy/memory"
)

// A Query asks for what a scope remembers.
type Query struct {
	Text string
	// MaxTokens bounds the whole Context, dates included, in o200k tokens. With
	// 0, the policy's context budget bounds the entries' text, as in training.
	MaxTokens int
	// TextOnly has MaxTokens bound the entries' text alone, as an experiment's context budget does.
	TextOnly bool
}

// A Recollection is the answer to a Query.
type Recollection struct {
	ID      string  `json:"recall_id" jsonschema:"names this recall in feedback"`
	Context string  `json:"context" jsonschema:"the entries as dated lines, oldest first, with the parts of a message on one line, ready for a prompt"`
	Entries []Entry `json:"entries" jsonschema:"in the order that the policy chose them"`
}

// Recall returns the entries that the policy picks for a query. It is logged, and
// changes no entry unless a writer has messages to catch up on.
func (m *Memory) Recall(ctx context.Context, name string, q Query) (Recollection, error) {
	defer m.metrics.time("recall")()
	var err error
	if q.Text, err = cleanText("query", q.Text); err != nil {
		return Recollection{}, err
	}
	if q.MaxTokens < 0 {
		return Recollection{}, refuse(ErrInvalid, "max_tokens is %d; use 1 or more, or leave it out", q.MaxTokens)
	}
	return withScope(ctx, m, name, func(s *scope) (Recollection, error) {
		s.Recalls++
		line := &database.Recall{
			// The random part keeps feedback for another scope, or an erased one, from fitting.
			Number: s.Recalls, ID: fmt.Sprintf("%d-%.12s", s.Recalls, rand.Text()),
			After: s.Events, Asked: time.Now(), Policy: s.policy.Name + " " + s.policy.Hash, Query: q.Text,
		}
		x := &trace.Explorer{Rate: m.options.Explore, Seed: hash.Mix(hash.Mix(m.options.Seed, hash.String(name)), uint64(s.Recalls))}
		x.Settings, x.Lottery.Budget, x.Cost = s.policy.settings, cmp.Or(q.MaxTokens, s.policy.Context), q.cost
		shown, err := s.retrieve(ctx, line, x)
		if err != nil {
			return Recollection{}, err
		}
		if s.policy.hasWriter() {
			shown = q.fit(shown)
		}
		r := s.recollect(line, shown)
		if s.Bookmark == nil || s.policy.hasWriter() {
			return r, s.save(&database.Change{Recall: line})
		}
		return r, s.db.Commit(&database.Change{Scope: s.Scope, Recall: line})
	})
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

// fit keeps the last entries that are within MaxTokens. Only those that a writer
// shows unasked can pass it, and then the policy has retrieved nothing.
func (q Query) fit(shown []*memory.Entry) []*memory.Entry {
	for i, room := len(shown)-1, q.MaxTokens; q.MaxTokens > 0 && i >= 0; i-- {
		if room -= q.cost(shown[i]); room < 0 {
			return shown[i+1:]
		}
	}
	return shown
}

// retrieve returns the entries that the policy picks or, at a rate above 0, that x draws.
func (s *scope) retrieve(ctx context.Context, line *database.Recall, x *trace.Explorer) (shown []*memory.Entry, err error) {
	if s.policy.settings.Lookup {
		if err := s.loadTranscript(ctx); err != nil {
			return nil, err
		}
	}
	query, err := s.policy.embed(ctx, false, memory.Analyse(line.Query))
	if err != nil {
		return nil, err
	}
	if err := s.agent.AskWithin(query[0], x.Lottery.Budget, x.Cost); err != nil {
		return nil, err
	}
	x.Cost = s.agent.Cost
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
		effect, err := s.apply(ctx, choice)
		if err != nil {
			return nil, err
		}
		line.Spent += effect.Spent
	}
	if x.Rate == 0 {
		return s.agent.Context(), nil
	}
	shown = s.agent.WithNewer(x.Context()...)
	line.Trace, err = x.Encode()
	return shown, err
}

// recollect writes the entries shown into the answer and the log.
func (s *scope) recollect(line *database.Recall, shown []*memory.Entry) Recollection {
	r := Recollection{ID: line.ID, Context: contextOf(shown), Entries: []Entry{}}
	for _, e := range shown {
		entry := s.entryOf(e)
		r.Entries = append(r.Entries, entry)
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
