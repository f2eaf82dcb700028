package env

import (
	"cmp"
	"math"

	"github.com/mempolicy/mempolicy/internal/world"
	"github.com/mempolicy/mempolicy/policy"
)

// Credit in a world is counted in steps, each worth its share of the step limit and the
// price of its context. An observation gains the steps that it spares the scripted actor. A lesson
// costs the visits that it leads to, and gains the search that one of them ends. Both pay for
// their tokens at every step. These estimates only train: the reward is what the world gave.

type questCredit struct {
	read   []uint64 // the lessons shown so far
	step   float32  // the worth of the latest
	stakes []stake  // on observations, where asked counts steps
	// lead is the lesson whose place is being searched, or 0.
	lead   uint64
	tries  world.Sighting
	search float32
}

// recordWorking is record for a decision on the working memory.
func (t *Trajectory) recordWorking(e *Env, d *policy.Decision, choice int) {
	q := &e.quest
	t.recordRows(d, e.at)
	t.Choices = append(t.Choices, Choice{FirstOption: len(t.Options), Options: len(d.Candidates), Taken: choice})
	for i, c := range d.Candidates {
		o := Option{Row: int32(c.Row), Output: uint8(d.Kind.Output(c.Action))}
		if entry := cmp.Or(c.Target, d.Draft); o.Output > 0 {
			folds := c.Action == policy.Update
			o.Removes, o.Entry, o.Size = true, uint32(entry.ID), int32(entry.Size)
			if folds {
				o.Size = int32(math.Exp(float64(d.Row(c.Row)[freedColumn])) + 0.5)
			}
			if i != choice {
				q.stakes = append(q.stakes, stake{option: len(t.Options), asked: q.answer.Steps, before: e.ledger.account(entry.ID).line, shrinks: folds})
			}
		}
		t.Options = append(t.Options, o)
	}
}

// creditStep charges the context of the step about to be taken, and pays the observations that it rests on.
func (e *Env) creditStep(move *world.Move, tokens int) {
	q := &e.quest
	price := func(tokens int) float32 { return float32(e.config.Reward.price(tokens)) }
	q.step = 1/float32(q.Limit) + price(tokens)
	lessons, past := q.player.Context()
	for i, entry := range past {
		e.ledger.credit(entry.ID, line{q.step * move.Spared[i], price(entry.Size)})
		e.ledger.account(entry.ID).closed = q.answer.Steps + 1
	}
	for _, entry := range lessons {
		e.creditLesson(entry.ID, line{cost: price(entry.Size)})
	}
	if move.Lesson >= 0 {
		q.lead, q.tries, q.search = lessons[move.Lesson].ID, move.Tries, move.Search
	}
}

// creditLead charges a lesson for a step to its place, and pays it if the thing is there.
func (e *Env) creditLead(command, observation string) {
	q, seen := &e.quest, world.Read(world.Line(command, observation))
	if q.lead == 0 || cmp.Or(seen.Place, seen.Shut) != q.tries.Place { // a model went its own way
		q.lead = 0
		return
	}
	earned := line{cost: q.step}
	if seen.Shows(q.tries.Thing) {
		earned.gain = q.step * q.search
	}
	if e.creditLesson(q.lead, earned); seen.Shut == "" {
		q.lead = 0
	}
}

func (e *Env) creditLesson(id uint64, earned line) {
	if e.trajectory != nil {
		e.ledger.credit(id, earned)
		e.trajectory.creditPick(0, id, earned.gain, earned.cost)
	}
}

// settleObservations credits each sparing with what its observation earned in the rest of the task.
func (e *Env) settleObservations() {
	q := &e.quest
	for _, s := range q.stakes {
		o := &e.trajectory.Options[s.option]
		a := e.ledger.account(uint64(o.Entry))
		held := a.closed - s.asked
		if held <= 0 {
			continue
		}
		o.Seen = float32(held) / float32(q.answer.Steps-s.asked)
		if o.Gain, o.Cost = a.gain-s.before.gain, a.cost-s.before.cost; s.shrinks { // a fold keeps all that the scripted actor reads
			o.Gain, o.Cost = 0, float32(e.config.Reward.price(held*int(o.Size)))
		}
	}
}
