package serve

import (
	"cmp"
	"context"
	"slices"

	"github.com/mempolicy/mempolicy/memory"
)

const mostScopesInARecall = 16

// RecallAcross is Recall over up to 16 scopes, such as a user's and a team's, within one budget.
// Standing facts come first. The scopes share the rest equally, and one that needs less
// leaves it to the others. The Recollection's ID is that of the first scope, which alone logs the query.
func (m *Memory) RecallAcross(ctx context.Context, scopes []string, q Query) (r Recollection, err error) {
	defer m.metrics.time("recall")()
	if q.Text, err = m.cleanText("query", q.Text); err != nil {
		return r, err
	}
	if err := q.check(len(scopes)); err != nil {
		return r, err
	}
	var shares []*share
	for i, name := range scopes {
		if !slices.Contains(scopes[:i], name) {
			shares = append(shares, &share{scope: name, visited: i > 0})
		}
	}
	if len(shares) == 1 {
		err = m.fill(ctx, shares[0], q, wholeBudget)
	} else {
		err = m.divide(ctx, shares, q)
	}
	if err != nil {
		return r, err
	}
	return gather(shares), nil
}

func (q Query) check(scopes int) error {
	switch f := q.Filter; {
	case scopes == 0 || scopes > mostScopesInARecall:
		return refuse(ErrInvalid, "the recall names %d scopes; use 1 to %d", scopes, mostScopesInARecall)
	case q.MaxTokens < 0:
		return refuse(ErrInvalid, "max_tokens is %d; use 1 or more, or leave it out", q.MaxTokens)
	case !f.Until.IsZero() && !f.From.Before(f.Until):
		return refuse(ErrInvalid, "the filter's until is not after its from; for one day, give that day and the next")
	}
	return nil
}

// A share is one scope's part in a recall.
type share struct {
	scope    string
	visited  bool // the query is another scope's text, which this one's readers must not see
	standing int  // tokens set aside for its standing facts
	demand   int  // roughly the tokens of its hits
	answer
}

func (m *Memory) fill(ctx context.Context, sh *share, q Query, budget int) (err error) {
	sh.answer, err = readScope(ctx, m, sh.scope, func(s *scope) (answer, error) { return m.answer(ctx, s, q, budget, sh.visited) })
	return err
}

// divide asks the scopes that need least first. It holds one at a time, so recalls cannot wait for each other.
func (m *Memory) divide(ctx context.Context, shares []*share, q Query) error {
	room := cmp.Or(q.MaxTokens, m.Policy().Context)
	for _, sh := range shares {
		left, err := readScope(ctx, m, sh.scope, func(s *scope) (int, error) {
			standing, left, _ := s.standing(q, room)
			most, _ := s.policy.settings.Offered()
			for _, h := range s.agent.Store().SearchAmong(memory.Query{Doc: memory.Analyse(q.Text), Limit: most, FunctionWords: 1}, s.newFinding(q, standing).keep, nil) {
				sh.demand += h.Entry.Size
			}
			return left, nil
		})
		if err != nil {
			return err
		}
		sh.standing, room = room-left, left
	}
	for i, sh := range slices.SortedStableFunc(slices.Values(shares), func(a, b *share) int { return a.demand - b.demand }) {
		if err := m.fill(ctx, sh, q, sh.standing+room/(len(shares)-i)); err != nil {
			return err
		}
		room += sh.standing - sh.cost
	}
	return nil
}

func gather(shares []*share) Recollection {
	r := Recollection{ID: shares[0].id, Entries: []Entry{}}
	var lines []datedLine
	var g gap
	for _, sh := range shares {
		r.Entries, lines, g = append(r.Entries, sh.entries...), append(lines, sh.lines...), g.plus(sh.gap)
		if len(shares) == 1 {
			break
		} else if r.IDs == nil {
			r.IDs = map[string]string{}
		}
		r.IDs[sh.scope] = sh.id
		for i := range sh.entries {
			r.Entries[len(r.Entries)-1-i].Scope = sh.scope
		}
	}
	r.Context = contextOf(lines)
	if r.Reason, r.Note = g.explain(); g.reason < complete && len(r.Entries) > 0 {
		r.Note = "besides the standing facts, " + r.Note
	}
	return r
}
