// Package agent is the decision loop: an event arrives, the agent offers
// candidates, a driver chooses, and the choice takes effect. It does no I/O.
// Simulation and production drive the same Agent.
package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mempolicy/mempolicy/internal/agent/controls"
	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/agent/tasks"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// An Agent is a memory and the decision it is waiting for. Give it an event with
// Observe, Ask, Feedback, Attempt or Grade, then Apply choices until Pending is
// nil. It is for one goroutine at a time.
type Agent struct {
	core       core.Core
	history    history
	transcript Transcript

	arrival arrival // of a message
	reader  reader
	recall  recall
	hits    []memory.Hit // for the draft or the question
	used    []*memory.Entry
	rating  *float32
	writing writing
	desk    tasks.Desk
}

func init() {
	controls.Of = func(agent any) *controls.Controls {
		a := agent.(*Agent)
		return &controls.Controls{Core: &a.core, Desk: &a.desk,
			Apply: a.Apply, AskAmong: a.askAmong, Cost: a.cost, Rehearse: a.rehearse, Put: a.put, EraseOnly: a.eraseOnly}
	}
}

// A Transcript is the searchable record of every message, outside the budget.
// A *memory.Store is one.
type Transcript interface {
	Add(*memory.Entry) *memory.Entry
	Search(memory.Query, []memory.Hit) []memory.Hit
}

// An Effect is what a choice did.
type Effect = core.Effect

// ErrPending is returned for an event that arrives while a decision is waiting.
var ErrPending = core.ErrPending

// Reset empties the agent and gives it new settings, keeping the room that it
// has grown. The transcript is needed only where settings allow lookups.
func (a *Agent) Reset(settings policy.Settings, transcript Transcript) error {
	if err := settings.Check(); err != nil {
		return err
	}
	if settings.Lookup && transcript == nil {
		return errors.New("agent: the settings allow lookups, but there is no transcript")
	}
	c := &a.core
	c.Store.Reset()
	c.Counts.Reset()
	c.Settings, c.Now, c.Clock, c.LastID, c.Pending, c.Context = settings, time.Time{}, 0, 0, nil, c.Context[:0]
	a.history, a.transcript, a.writing = history{}, transcript, writing{}
	a.arrival.waiting, a.recall.deferred, c.Readings = nil, false, nil
	a.desk.Reset(c)
	c.Expect(nil)
	return nil
}

// New returns an agent with an empty memory.
func New(settings policy.Settings, transcript Transcript) (*Agent, error) {
	a := new(Agent)
	return a, a.Reset(settings, transcript)
}

// Store returns the agent's memory. Change it only while nothing is pending. A
// watcher does not hear of changes made that way.
func (a *Agent) Store() *memory.Store { return &a.core.Store }

// Clock returns the number of messages and tasks so far.
func (a *Agent) Clock() int { return a.core.Clock }

// Pending returns the decision that the agent is waiting for, or nil.
func (a *Agent) Pending() *policy.Decision { return a.core.Pending }

// Apply takes the pending decision's candidate at index choice.
func (a *Agent) Apply(ctx context.Context, choice int) (Effect, error) {
	d := a.core.Pending
	if d == nil {
		return Effect{}, errors.New("agent: no decision is pending")
	}
	if choice < 0 || choice >= len(d.Candidates) {
		return Effect{}, fmt.Errorf("agent: choice %d is not among the %d candidates", choice, len(d.Candidates))
	}
	c := d.Candidates[choice]
	a.core.Pending = nil
	switch d.Kind {
	case policy.Draft:
		return a.applyDraft(c), nil
	case policy.Evict:
		effect := a.core.ApplyEviction(c)
		a.desk.Resume()
		return effect, nil
	case policy.Lookup:
		return a.applyLookup(c), nil
	case policy.Recall:
		return a.applyRecall(c), nil
	case policy.Feedback:
		return a.applyFeedback(c), nil
	default:
		return a.desk.Apply(ctx, d.Kind, c)
	}
}

// Settle applies p's best choice until the event is finished, and returns the tokens spent.
func (a *Agent) Settle(ctx context.Context, p policy.Policy) (spent int, err error) {
	for {
		written, err := a.Proceed(ctx)
		if spent += written; err != nil || a.core.Pending == nil {
			return spent, err
		}
		effect, err := a.Apply(ctx, a.core.Pending.Best(p))
		if spent += effect.Spent; err != nil {
			return spent, err
		}
	}
}
