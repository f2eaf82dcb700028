package env

import (
	"cmp"
	"context"
	"slices"

	"github.com/mempolicy/mempolicy/internal/reader"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// answer scores the context of the current question, credits its entries, and
// gives feedback where the stream does. It returns the reward, less what was
// charged when it was spent.
func (e *Env) answer(ctx context.Context) (float64, error) {
	q, scheme, shown := e.episode.Events[e.at].Question, e.episode.schemes[e.at], e.agent.Context()
	a := e.spareAnswer()
	e.markContext(&a, shown)
	if e.examiner != nil {
		if scored, err := e.examiner.mark(ctx, e.episode, &a, inOrderOfArrival(shown)); !scored {
			e.outcome.Unscored++
			return 0, err
		}
	}
	for i, l := range e.share(scheme, &a) {
		if a.Reading != nil {
			l.gain = a.shareOf(l.gain, len(shown))
		}
		if entry := shown[i]; e.agent.Store().Get(entry.ID) == entry {
			e.ledger.credit(entry.ID, l)
			if account := e.ledger.account(entry.ID); e.rehearses() && entry.Form != memory.Whole && account.full != nil {
				account.fragile += fragility(scheme, piece{account.full, e.pieces[i].sources})
			}
		}
		if e.trajectory != nil && i < len(e.trajectory.retrievals) {
			e.trajectory.creditRetrieval(i, l)
		}
	}
	if e.rehearses() {
		e.rehearse(scheme)
	}
	reward := e.book(a)
	if !q.Feedback {
		return reward, nil
	}
	// A live agent learns whether its answer was right, not which entry made it so.
	e.rating = float32(a.Success)
	if a.Stale {
		e.rating = 0
	}
	return reward, e.agent.Feedback(e.used, &e.rating)
}

// markContext scores a context for the current question, and leaves its entries in e.pieces and e.used.
func (e *Env) markContext(a *Answer, shown []*memory.Entry) {
	e.pieces, e.used = e.pieces[:0], e.used[:0]
	for _, entry := range shown {
		e.pieces, e.used = append(e.pieces, e.pieceOf(entry)), append(e.used, entry.ID)
	}
	e.episode.mark(a, e.at, e.pieces)
}

// pieceOf places an entry's sources in the episode.
func (e *Env) pieceOf(entry *memory.Entry) piece {
	first := len(e.sources)
	for _, source := range entry.Sources {
		if at := e.positions[source]; at >= 0 {
			e.sources = append(e.sources, at)
		}
	}
	return piece{entry.Doc, slices.Clip(e.sources[first:])}
}

// spareAnswer returns the answer that an earlier episode left in the next place, for the room in its lists.
func (e *Env) spareAnswer() Answer {
	all := slices.Grow(e.outcome.Answers, 1+len(e.toAsk)-e.asked) // at once, since each growth leaves a copy behind
	e.outcome.Answers = all
	return all[:len(all)+1][len(all)]
}

// share splits an answer's reward into a line for each entry shown, and books its loss.
// A turn's credit goes to its entries by their worth, and the stale penalty to the stale ones.
func (e *Env) share(scheme *markScheme, a *Answer) []line {
	e.lines = e.lines[:0]
	stale := 0
	for _, p := range e.pieces {
		e.lines = append(e.lines, line{cost: float32(e.config.Reward.price(p.doc.Tokens))})
		if a.Stale && scheme.isStale(p) {
			stale++
		}
	}
	for i, p := range e.pieces {
		if a.Stale && scheme.isStale(p) {
			e.lines[i].cost += float32(e.config.Reward.StalePenalty) / float32(stale)
		}
	}
	for n := range scheme.evidence {
		k, v := &scheme.evidence[n], &a.Evidence[n]
		e.docs = k.from(e.docs, e.pieces)
		var total float64
		for _, doc := range e.docs {
			total += k.worth(doc)
		}
		for i, p := range e.pieces {
			if v.Credit > 0 && slices.Contains(p.sources, k.position) {
				e.lines[i].gain += float32(v.Credit*k.worth(p.doc)/total) / float32(len(scheme.evidence))
			}
		}
		if v.Credit < 1 {
			e.docs = e.ledger.trace(v, k, e.docs)
			e.outcome.Loss.add(v.Loss, len(scheme.evidence))
		}
	}
	return e.lines
}

// lineOf is what a piece would earn for a question if it were shown with the rest of its turns.
func (e *Env) lineOf(scheme *markScheme, p piece) line {
	l := line{gain: float32(scheme.worth(p)), cost: float32(e.config.Reward.price(p.doc.Tokens))}
	if scheme.isStale(p) {
		l.cost += float32(e.config.Reward.StalePenalty)
	}
	return l
}

// inOrderOfArrival keeps a conversation readable, whatever the order of retrieval.
// The parts of a message make one entry.
func inOrderOfArrival(shown []*memory.Entry) (entries []reader.Entry) {
	var parts []string
	sorted := slices.SortedFunc(slices.Values(shown), func(a, b *memory.Entry) int { return cmp.Compare(a.ID, b.ID) })
	for i, entry := range sorted {
		parts = append(parts, entry.Doc.Text)
		if i+1 == len(sorted) || len(entry.Extracts) == 0 || sorted[i+1].Event() != entry.Event() {
			entries, parts = append(entries, reader.Entry{Text: text.Join(parts), Time: entry.Time}), nil
		}
	}
	return entries
}

// shareOf is an entry's part of a reader's success: by its share of the evidence
// shown, or equal where none was.
func (a *Answer) shareOf(evidence float32, entries int) float32 {
	if a.Reading.Recall == 0 {
		return float32(a.Success) / float32(entries)
	}
	return evidence * float32(a.Success/a.Reading.Recall)
}

// book adds an answer whose Tokens are its context's, and returns its reward for those alone.
func (e *Env) book(a Answer) float64 {
	e.ledger.asked++
	reward := e.config.Reward.of(&a)
	e.outcome.Spent.Context += a.Tokens
	a.Tokens, e.unbilled = a.Tokens+e.unbilled, 0
	a.Reward = e.config.Reward.of(&a)
	e.outcome.Answers = append(e.outcome.Answers, a)
	return reward
}

// billTheRest charges the last answer with what was spent after it.
func (e *Env) billTheRest() {
	if n := len(e.outcome.Answers); n > 0 && e.unbilled > 0 {
		a := &e.outcome.Answers[n-1]
		a.Tokens, e.unbilled = a.Tokens+e.unbilled, 0
		a.Reward = e.config.Reward.of(a)
	}
}
