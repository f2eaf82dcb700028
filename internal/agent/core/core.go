// Package core is what conversations and tasks share inside an agent: its state,
// its pending decision, the one way in which its memory changes, and eviction.
package core

import (
	"errors"

	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Core is an agent's memory and the decision that it is waiting for.
type Core struct {
	policy.State
	Builder policy.Builder
	Pending *policy.Decision
	Watch   func(Change) // or nil
	// Apart, unless nil, says which entries are about something else than the latest
	// message, whatever their words. The two are then never linked.
	Apart func(*memory.Entry) bool
	// Readings, unless nil, are shared with other agents that hear the same messages.
	Readings Readings

	LastID uint64
	Draft  memory.Entry // what the current event may add
	// Context is the entries shown for the latest question or task, and Room the tokens left for more.
	Context []*memory.Entry
	Room    int
	// Resident is a writer's entries, which are shown whatever the policy retrieves.
	Resident []*memory.Entry
	// Among, unless nil, accepts the entries that the latest question was asked among.
	Among func(*memory.Entry) bool

	eviction eviction
	revision memory.Entry
	removals []Removal
}

// ErrPending is returned for an event that arrives while a decision is waiting.
var ErrPending = errors.New("agent: a decision is pending; apply a choice first")

// An Effect is what a choice did.
type Effect struct {
	// Added and Removed are the IDs of the entries written and dropped, or 0.
	Added, Removed uint64
	// Merged is the ID of an entry with the same text that Added has absorbed.
	Merged uint64
	// Spent is the tokens paid for the choice itself, beside any context.
	Spent int
	// Work itemises Spent on a task, and Step is the place in it of the subtask that Added came from.
	Work Bill
	Step int
}

// A Bill itemises the tokens spent on work.
type Bill struct {
	Create int // the first draft of a tool, and its test
	Repair int // later drafts, and finding the failing case
	Solve  int // solving, running tools, planning and judging
	Write  int // having a model write lessons and experts
}

// Total sums the bill.
func (b Bill) Total() int { return b.Create + b.Repair + b.Solve + b.Write }

// Expect says that p alone will read the decisions to come, or, with nil, that anyone may.
func (c *Core) Expect(p policy.Policy) { feature.Expect(&c.Builder, p) }

// Await makes d the pending decision, unless it has nothing to choose from.
func (c *Core) Await(d *policy.Decision) {
	if len(d.Candidates) > 0 {
		c.Pending = d
	}
}

// Start makes e an entry that the current event may add, under the next ID.
func (c *Core) Start(e *memory.Entry, kind memory.Kind, doc *memory.Doc) *memory.Entry {
	c.LastID++
	e.CopyFrom(&memory.Entry{ID: c.LastID, Kind: kind, Doc: doc, Size: doc.Tokens, Time: c.Now})
	e.Sources = append(e.Sources, c.Clock)
	return e
}

// RecordUse counts a use of an entry, with its outcome if that is known.
func (c *Core) RecordUse(e *memory.Entry, success *float32) {
	u := &e.Usage
	u.Uses++
	u.LastEvent, u.LastTime = c.Clock, c.Now
	if success != nil {
		RecordOutcome(u, *success)
	}
}

// RecordOutcome counts how a use went.
func RecordOutcome(u *memory.Usage, success float32) {
	const stepSize = 0.3
	u.Successes += success
	u.Failures += 1 - success
	u.Value += stepSize * (success - u.Value)
}

// ClearContext empties the context, resident entries included.
func (c *Core) ClearContext() { c.Context, c.Resident = c.Context[:0], nil }

// DescribeTurn is what an entry keeps of a neighbouring turn.
func DescribeTurn(d *memory.Doc, shared float32) memory.Turn {
	return memory.Turn{
		Tokens: d.Tokens, Shared: shared, Asks: d.Marks[text.Questions] > 0,
		FirstPerson: int(d.Marks[text.FirstPerson]), SecondPerson: int(d.Marks[text.SecondPerson]),
	}
}
