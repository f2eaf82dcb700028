package results

import (
	"context"

	"github.com/mempolicy/mempolicy/agent"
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
	// Shortened says that it was given a terser text at some time, to make room.
	Shortened bool `json:"shortened,omitempty"`
	// Merged says that it was Replaced by a repeat, and not by the policy's update.
	Merged bool `json:"merged,omitempty"`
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
	t.env.Watch(t.follow)
	step, err := t.env.Reset(ctx, ep, config)
	for t.inherit(); err == nil && step.Decision != nil; {
		choice := step.Decision.Best(p)
		switch d, taken := step.Decision, step.Decision.Candidates[choice]; { // the choices that edit nothing
		case d.Kind == policy.Draft && taken.Action == policy.Skip && ep.Events[step.Event].Task == nil: // not a working memory's
			t.end(d.Draft, Skipped)
		case taken.Action == policy.Retrieve && taken.Target != nil:
			at := t.place(taken.Target)
			t.Entries[at].Recalled = append(t.Entries[at].Recalled, step.Event)
		}
		step, err = t.env.Step(ctx, choice)
	}
	return t.Timeline, err
}

type tracer struct {
	Timeline
	env       env.Env
	places    map[uint64]int // in Entries, by entry ID
	evidence  map[int]bool   // by position in the episode
	rewritten *int           // the place of an entry whose successor is drafted next
	begun     bool
}

// inherit starts the lives of the entries that the episode began with.
func (t *tracer) inherit() {
	if !t.begun {
		for _, e := range t.env.Entries() {
			at := t.place(e)
			t.Entries[at].Start = 0
		}
	}
	t.begun = true
}

// follow notes an edit, just before it is made.
func (t *tracer) follow(c agent.Change) {
	t.inherit()
	var added *int
	if c.Added != nil {
		if added = new(t.place(c.Added)); t.rewritten != nil {
			t.Entries[*t.rewritten].By, t.rewritten = added, nil
		}
	}
	for _, r := range c.Removed {
		switch r.Cause {
		case agent.Revised:
		case agent.Shortened:
			t.Entries[*added].Shortened = true
		case agent.Replaced, agent.Merged:
			life := t.end(r.Entry, Replaced)
			life.By, life.Merged = added, r.Cause == agent.Merged
		case agent.Rewritten:
			t.end(r.Entry, Replaced)
			t.rewritten = new(t.place(r.Entry))
		default:
			t.end(r.Entry, Dropped)
		}
	}
}

func (t *tracer) end(e *memory.Entry, fate Fate) *Life {
	at := t.place(e)
	life := &t.Entries[at]
	if life.Fate, life.End = fate, t.env.Event(); fate == Skipped {
		t.rewritten = nil
	}
	return life
}

// place returns where an entry's life is, which starts now if the entry is new.
func (t *tracer) place(e *memory.Entry) int {
	if _, known := t.places[e.ID]; !known {
		life := Life{Text: label.Shorten(e.Doc.Text, 120), Start: t.env.Event(), End: t.Events, Fate: Kept}
		for _, source := range e.Sources {
			if at := t.env.Position(source); at >= 0 {
				life.Sources, life.Evidence = append(life.Sources, at), life.Evidence || t.evidence[at]
			}
		}
		t.places[e.ID], t.Entries = len(t.Entries), append(t.Entries, life)
	}
	return t.places[e.ID]
}
