// Package labelling gives chat logs the labels that training needs. A user's
// later turns become questions, and a labeller marks the earlier turns that bear
// on each, and those that are superseded.
package labelling

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// Options say how to label.
type Options struct {
	// Model labels if it is set. Otherwise the lexical proxy does.
	Model *llm.Client
	// Recent is how many of a session's latest messages an agent sees without a
	// memory. They are never evidence.
	Recent int
	// Turns, if above 0, is the most turns of one user that are put to the labeller.
	Turns int
	Seed  uint64
}

// A Result is labelled episodes, and how they came about.
type Result struct {
	Labeller string
	// Episodes are those given, in order, with new questions in place of any that they had.
	Episodes []*stream.Episode
	// Of the turns Considered, Questions got evidence, Stale also a superseded
	// turn, and Unusable a reply that could not be used.
	Considered, Questions, Stale, Unusable int
}

// mostCandidates bounds the earlier turns that a labeller sees for one question.
const mostCandidates = 8

// A log is one user's messages.
type log struct {
	events []stream.Event
	docs   []*text.Doc
	counts map[uint32]int // of the messages that hold each word
}

// A turn is a message that may become a question. Its lists hold positions in the log.
type turn struct {
	at              int
	candidates      []int // oldest first
	evidence, stale []int
	unusable        bool
}

type labeller interface {
	mark(ctx context.Context, l *log, t *turn) error
}

// Label labels each episode from its messages alone.
func Label(ctx context.Context, episodes []*stream.Episode, o Options) (*Result, error) {
	result, by := &Result{Labeller: lexicalName}, labeller(lexical{})
	if o.Model != nil {
		var err error
		if by, result.Labeller, err = newModel(ctx, o); err != nil {
			return nil, err
		}
	}
	for _, episode := range episodes {
		l := newLog(episode)
		turns := sample(l.turns(o.Recent), o.Turns, hash.Mix(o.Seed, hash.String(episode.ID)))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(64) // the client keeps to its own, lower limit
		for i := range turns {
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				return by.mark(ctx, l, &turns[i])
			})
		}
		if err := group.Wait(); err != nil {
			return nil, fmt.Errorf("labelling %q: %w", episode.ID, err)
		}
		result.Episodes = append(result.Episodes, &stream.Episode{ID: episode.ID, Part: episode.Part, Events: result.weave(l, turns)})
	}
	return result, nil
}

func newLog(episode *stream.Episode) *log {
	l := &log{counts: map[uint32]int{}}
	for _, event := range episode.Events {
		if event.Question == nil && event.Task == nil {
			doc := text.Analyse(event.Text)
			l.events, l.docs = append(l.events, event), append(l.docs, doc)
			for _, term := range doc.Content() {
				l.counts[term.ID]++
			}
		}
	}
	return l
}

// turns finds, for each of the user's messages, the earlier ones out of view
// that a search ranks highest. A system prompt is always in view.
func (l *log) turns(recent int) (turns []turn) {
	var store memory.Store
	var hits []memory.Hit
	stored := 0
	for at, event := range l.events {
		for ; stored < at && (at-stored > recent || l.events[stored].Session != event.Session); stored++ {
			if l.events[stored].Role != "system" {
				store.Add(&memory.Entry{ID: uint64(stored + 1), Doc: l.docs[stored]})
			}
		}
		if event.Role != "" && event.Role != "user" {
			continue
		}
		t := turn{at: at}
		hits = store.Search(memory.Query{Doc: l.docs[at], Limit: mostCandidates, Topics: 1}, hits)
		for _, hit := range hits {
			t.candidates = append(t.candidates, int(hit.Entry.ID)-1)
		}
		if slices.Sort(t.candidates); len(hits) > 0 {
			turns = append(turns, t)
		}
	}
	return turns
}

// sample keeps n of the items, in their order, or all if n is 0.
func sample[T any](items []T, n int, seed uint64) []T {
	if n == 0 || n >= len(items) {
		return items
	}
	kept := make([]T, n)
	for i, at := range slices.Sorted(slices.Values(rand.New(rand.NewPCG(seed, 0)).Perm(len(items))[:n])) {
		kept[i] = items[at]
	}
	return kept
}

// weave asks each turn that has evidence just before it arrives, as a live agent would search for it.
func (r *Result) weave(l *log, turns []turn) (events []stream.Event) {
	r.Considered += len(turns)
	moved := make([]int, len(l.events))
	place := func(positions []int) (placed []int) {
		for _, at := range positions {
			placed = append(placed, moved[at])
		}
		return placed
	}
	for at, event := range l.events {
		if len(turns) > 0 && turns[0].at == at {
			t := turns[0]
			if turns = turns[1:]; t.unusable {
				r.Unusable++
			} else if len(t.evidence) > 0 {
				question := event
				question.ID = "q:" + event.ID
				question.Question = &stream.Question{Evidence: place(t.evidence), Stale: place(t.stale), Category: "labelled by " + r.Labeller}
				events = append(events, question)
				r.Questions, r.Stale = r.Questions+1, r.Stale+min(1, len(t.stale))
			}
		}
		moved[at], events = len(events), append(events, event)
	}
	return events
}

// Pick returns the episodes in a range of positions, written as in a config's split.
func Pick(episodes []*stream.Episode, positions string) (picked []*stream.Episode, err error) {
	split := config.Split{Train: []any{}, Validation: []any{}, Test: positions}
	folds, err := split.Apply(make([]stream.Part, len(episodes)), false)
	if err != nil {
		return nil, err
	}
	for _, at := range folds[0].Test {
		picked = append(picked, episodes[at])
	}
	return picked, nil
}
