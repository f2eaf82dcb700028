package results

import (
	"context"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Timeline is what one policy did with its memory during one episode.
type Timeline struct {
	Name    string `json:"name"` // of the policy, as in results.json
	Episode string `json:"episode"`
	Events  int    `json:"events"` // the episode's length
	Entries []Life `json:"entries"`
}

// A Life is the course of one entry. Times are positions in the episode.
type Life struct {
	Text     string `json:"text"`               // its beginning
	Evidence bool   `json:"evidence,omitempty"` // for some question
	Start    int    `json:"start"`
	End      int    `json:"end"`
	Fate     Fate   `json:"fate"`
	Recalled []int  `json:"recalled,omitempty"`
	// Sources are the messages that its text came from.
	Sources []int `json:"sources,omitempty"`
	// By is the place, among the timeline's entries, of the one that replaced it.
	By *int `json:"by,omitempty"`
}

// A Fate is how an entry ended.
type Fate string

// The fates.
const (
	Kept     Fate = "kept"
	Replaced Fate = "replaced"
	Dropped  Fate = "dropped"
	Skipped  Fate = "skipped" // never written
)

// Trace plays an episode with p, and returns its timeline under a name.
func Trace(ctx context.Context, name string, ep *env.Episode, config env.Config, p policy.Policy) (Timeline, error) {
	t := tracer{Timeline: Timeline{Name: name, Episode: ep.ID, Events: len(ep.Events)}, places: map[uint64]int{}, evidence: map[int]bool{}}
	for _, event := range ep.Events {
		if event.Question != nil {
			for _, at := range event.Question.Evidence {
				t.evidence[at] = true
			}
		}
	}
	var e env.Env
	step, err := e.Reset(ctx, ep, config)
	for err == nil && step.Decision != nil {
		choice := step.Decision.Best(p)
		taken, now := step.Decision.Candidates[choice], step.Event
		t.note(step, taken)
		if step, err = e.Step(ctx, choice); taken.Action != policy.Retrieve || len(e.Entries()) != len(t.held) {
			t.reconcile(e.Entries(), taken.Action, now)
		}
	}
	return t.Timeline, err
}

type tracer struct {
	Timeline
	places   map[uint64]int // in Entries, by entry ID
	evidence map[int]bool   // by position in the episode
	held     []int          // the places of the entries in the store
}

func (t *tracer) note(step env.Step, taken policy.Candidate) {
	if d := step.Decision; d.Kind == policy.Draft {
		if life := t.life(d.Draft, step.Event); taken.Action == policy.Skip {
			life.Fate, life.End = Skipped, step.Event
		}
	}
	if taken.Target == nil {
		return
	}
	switch life := t.life(taken.Target, step.Event); taken.Action {
	case policy.Update:
		life.Fate, life.End = Replaced, step.Event
	case policy.Forget:
		life.Fate, life.End = Dropped, step.Event
	case policy.Retrieve:
		life.Recalled = append(life.Recalled, step.Event)
	}
}

// reconcile follows what no choice named: entries that were inherited or built,
// repeats that a write absorbed, and those that a consolidation removed.
func (t *tracer) reconcile(store []*memory.Entry, after policy.Action, now int) {
	before, present := t.held, make([]bool, len(t.Entries)+len(store))
	t.held = make([]int, len(store))
	for i, e := range store {
		t.life(e, now)
		t.held[i] = t.places[e.ID]
		present[t.held[i]] = true
	}
	for _, at := range before {
		if life := &t.Entries[at]; !present[at] && life.Fate == Kept {
			if life.Fate, life.End = Dropped, now; after == policy.Write || after == policy.Update {
				life.Fate = Replaced
			}
		}
	}
}

// life returns an entry's life, which starts now if the entry is new.
func (t *tracer) life(e *memory.Entry, now int) *Life {
	at, known := t.places[e.ID]
	if !known {
		at, t.places[e.ID] = len(t.Entries), len(t.Entries)
		t.Entries = append(t.Entries, Life{Text: label.Shorten(e.Doc.Text, 120), Evidence: t.evidence[now], Start: now, End: t.Events, Fate: Kept})
	}
	return &t.Entries[at]
}
