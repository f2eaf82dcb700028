// Package player is an agent's side of tasks in a world.
package player

import (
	"context"
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/controls"
	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/internal/world"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// patience is how many steps of only moving and looking make a player stuck.
const patience = 6

// A Player takes an agent through one task at a time. The agent's memory holds the lessons. Beside
// it is a working memory of observations, which lasts for one task and shares the context budget
// with the lessons being read. After Begin, Advance and Finish, Apply choices until nothing is Pending.
type Player struct {
	agent   *controls.Controls
	working core.Core
	agenda  []func()

	subtask *task.Subtask
	goal    world.Goal
	log     world.Log
	view    world.View
	luck    uint64
	idle    int             // steps since it last acted on a thing or read lessons
	read    []*memory.Entry // the lessons that have left the context
}

// Begin starts a task for an agent that has nothing pending, and offers lessons for it.
func (p *Player) Begin(a *controls.Controls, goal, observation string, commands []string, luck uint64) {
	a.Clock++
	a.ClearContext()
	w := &p.working
	w.Store.Reset()
	w.Settings, w.Clock, w.Pending = a.Settings, 0, nil
	w.Settings.Parts = true // so that an eviction may shorten, which is to fold
	p.agent, p.agenda, p.read, p.luck = a, nil, p.read[:0], luck
	p.subtask, p.goal = subtaskOf(goal), world.ReadGoal(goal)
	p.view.Goal, p.view.Latest, p.view.Commands = goal, observation, commands
	p.log.Start(commands)
	p.consult()
}

// Pending returns the decision that the player is waiting for, or nil.
func (p *Player) Pending() *policy.Decision {
	if p.Working() {
		return p.working.Pending
	}
	return p.agent.Pending
}

// Working reports whether a decision on the working memory is pending.
func (p *Player) Working() bool { return p.working.Pending != nil }

// Apply takes the pending decision's candidate at index choice, which must be one.
func (p *Player) Apply(ctx context.Context, choice int) (effect core.Effect, err error) {
	w := &p.working
	switch d := w.Pending; {
	case d == nil:
		effect, err = p.agent.Apply(ctx, choice)
	case d.Kind == policy.Evict:
		w.Pending = nil
		effect = w.ApplyEviction(d.Candidates[choice])
	default:
		if w.Pending = nil; d.Candidates[choice].Action == policy.Write {
			effect.Added = w.Commit(&w.Draft).ID
		}
		w.OfferEviction()
	}
	p.resume()
	return effect, err
}

func (p *Player) resume() {
	for p.Pending() == nil && len(p.agenda) > 0 {
		offer := p.agenda[0]
		p.agenda = p.agenda[1:]
		offer()
	}
}

// Context returns the lessons being read and the observations held, as View has them.
func (p *Player) Context() (lessons, past []*memory.Entry) {
	return p.agent.Context, p.working.Store.Entries()
}

// View returns all that an actor may know, valid until the next call.
func (p *Player) View() *world.View {
	texts := func(room []string, entries []*memory.Entry) []string {
		room = slices.Grow(room[:0], len(entries)+1)
		for _, e := range entries {
			room = append(room, e.Doc.Text)
		}
		return room
	}
	lessons, past := p.Context()
	v := &p.view
	v.Lessons, v.Past, v.Luck = texts(v.Lessons, lessons), texts(v.Past, past), hash.Mix(p.luck, uint64(p.log.Steps))
	return v
}

// Discard takes a lesson out of the context for the rest of the task.
func (p *Player) Discard(lesson *memory.Entry) {
	c := p.agent.Core
	p.read, c.Context = append(p.read, lesson), slices.DeleteFunc(c.Context, func(e *memory.Entry) bool { return e == lesson })
}

// Advance takes what came of a command. Unless the task is over, which it is with no commands, it
// offers the observation before that one to the working memory, and other lessons if the player is stuck.
func (p *Player) Advance(command, observation string, commands []string) {
	v, earlier := &p.view, p.view.Latest
	admissible := slices.Contains(v.Commands, command)
	v.Latest, v.Commands = world.Line(command, observation), commands
	if p.idle++; p.log.Add(command, admissible, world.Read(v.Latest)) {
		p.idle = 0
	}
	if len(commands) == 0 {
		return
	}
	if p.idle >= patience {
		p.agenda = append(p.agenda, p.consult)
	}
	p.agenda = append(p.agenda, func() { p.offerObservation(earlier) })
	p.resume()
}

func (p *Player) offerObservation(line string) {
	c, w := p.agent.Core, &p.working
	w.Settings.Memory = c.Settings.Context
	for _, lesson := range c.Context {
		w.Settings.Memory -= lesson.Size
	}
	if window := c.Settings.Tasks.Window; window > 0 {
		w.Settings.Memory = min(w.Settings.Memory, window)
	}
	doc, goal := text.Folding(world.Read(line).Doc, world.Read(world.Fold(line, p.goal)).Doc), world.Read(p.view.Goal).Doc
	// The two memories number their entries together, so that an ID names one entry.
	w.Clock, w.LastID = p.log.Steps, c.LastID
	e := w.Start(&w.Draft, memory.Fact, doc)
	c.LastID, e.Form, e.Role = e.ID, memory.Part, "tool"
	// It is described as a reply to the goal, with every word as rare as any other.
	e.Arrival = memory.Arrival{Position: p.log.Steps, Rarity: float32(len(doc.Content())), Previous: core.DescribeTurn(goal, 0)}
	for range text.Shared(doc.Content(), goal.Content()) {
		e.Arrival.Previous.Shared++
	}
	policy.Describe(e)
	w.Await(w.Builder.Draft(&w.State, e, nil, nil))
}

// consult offers the lessons not yet read, for up to half the context, in place of those that are there.
func (p *Player) consult() {
	c := p.agent.Core
	p.read, p.idle = append(p.read, c.Context...), 0
	p.agent.Desk.Consult(p.subtask, c.Settings.Context/2, p.relevance())
}

// Finish ends the task. Each lesson that was read is rated by whether things were
// where it said, and then those that the task leaves are offered.
func (p *Player) Finish(won bool) {
	c := p.agent.Core
	for _, e := range append(p.read, c.Context...) {
		var outcome *float32
		for _, lead := range world.Read(e.Doc.Text).Leads {
			if look := p.log.Look(lead.Place); look != nil && p.goal.Seeks(lead.Thing) {
				outcome = new(flag(look.Shows(lead.Thing)))
			}
		}
		c.RecordUse(e, outcome)
	}
	settings := &c.Settings.Tasks
	if !settings.Has(policy.TaskLessons) || !won && !settings.Has(policy.Failures) {
		return
	}
	var shuffle uint64
	if settings.Shuffle {
		shuffle = hash.Mix(p.luck, 1<<32) | 1<<63
	}
	for _, lesson := range p.log.Lessons(p.view.Goal, won, shuffle) {
		p.agenda = append(p.agenda, func() { p.offerLesson(lesson, won) })
	}
	p.resume()
}
