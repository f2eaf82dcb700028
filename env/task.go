package env

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/method"
	"github.com/mempolicy/mempolicy/agent/method/evolve"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/sandbox"
)

// builtInWorkshop lasts as long as the process, so that every replay shares its caches.
var builtInWorkshop = sync.OnceValues(func() (agent.Workshop, error) {
	box, err := sandbox.New(context.Background(), sandbox.Options{})
	return method.NewWorkshop(box), err
})

func (c *Config) workshop() (agent.Workshop, error) {
	if c.Workshop != nil {
		return *c.Workshop, nil
	}
	w, err := builtInWorkshop()
	switch {
	case err != nil || !c.Settings.Tasks.UsesLLM():
		return w, err
	case c.LLM == nil:
		return w, errors.New("env: tasks.llm is set, but there is no model client; set Config.LLM")
	}
	return evolve.NewWorkshop(c.LLM, w.Runner, c.Settings)
}

// prepareTask leaves the labels behind.
func prepareTask(event *stream.Event) (*agent.Task, error) {
	if event.Task.Quest != nil {
		return nil, nil // its world says the rest
	}
	if steps := event.Task.Steps; event.Task.IsProblem() {
		return agent.NewProblem(agent.Problem{Prompt: steps[0].Problem, Context: steps[0].Context}), nil
	}
	steps := make([][]agent.Example, len(event.Task.Steps))
	for i, step := range event.Task.Steps {
		for _, example := range step.Examples {
			steps[i] = append(steps[i], agent.Example(example))
		}
	}
	return agent.NewTask(event.Text, steps, event.Task.Input)
}

// changedSuffix ends the name of a family once its format has changed.
const changedSuffix = " (changed)"

// taskPlay is what an Env keeps while it plays tasks.
type taskPlay struct {
	workshop agent.Workshop
	unscored bool // the latest task has no answer to charge
	started  int
}

func (e *Env) startTask(ctx context.Context) (err error) {
	t := &e.tasks
	if t.started == 0 {
		if t.workshop, err = e.config.workshop(); err != nil {
			return err
		}
	}
	if every := e.config.Settings.Tasks.Consolidate; every > 0 && t.started > 0 && t.started%every == 0 {
		if _, err := e.agent.Consolidate(); err != nil {
			return err
		}
	}
	e.positions = append(e.positions, e.at)
	t.started++
	e.agent.Equip(t.workshop)
	return e.agent.Attempt(ctx, e.episode.tasks[e.at])
}

// bill books tokens spent on a task. Those spent after its answer still count against it.
func (e *Env) bill(b agent.Bill) {
	spent := &e.outcome.Spent
	spent.Create, spent.Repair, spent.Solve = spent.Create+b.Create, spent.Repair+b.Repair, spent.Solve+b.Solve
	spent.Write += b.Write
	if e.finish != nil || e.tasks.unscored {
		e.unbilled += b.Total()
		return
	}
	a := &e.outcome.Answers[len(e.outcome.Answers)-1]
	a.Tokens += b.Total()
	a.Reward = e.config.Reward.of(a)
}

// answerTask is answer for a task. The agent learns only whether it was right
// or, if it has a judge, not even that.
func (e *Env) answerTask(ctx context.Context) (float64, error) {
	gold, result := e.episode.Events[e.at].Task, e.agent.Result()
	if e.tasks.unscored = result.Output.Lost; e.tasks.unscored {
		e.outcome.Unscored++
		e.outcome.Tools.count(result, false)
		return e.grade(ctx, result, false)
	}
	right := result.Output.OK && gold.Accepts(result.Output.Text)
	a := Answer{Event: e.at, CanBeStale: strings.HasSuffix(gold.Family, changedSuffix)}
	if right {
		a.Success = 1
	}
	if e.config.Settings.Tasks.UsesLLM() {
		a.Output = new(result.Output.Text)
	}
	a.Stale = !right && slices.ContainsFunc(result.Steps, func(s agent.Step) bool { return e.predatesChange(s.Entry) })
	for _, entry := range e.agent.Context() {
		a.Tokens += entry.Size
		e.ledger.account(entry.ID).used = true
		if at := e.positions[entry.Event()]; at >= 0 {
			a.Sources = append(a.Sources, at)
		}
	}
	e.outcome.Tools.count(result, right)
	if e.trajectory != nil {
		if err := e.creditTask(ctx, result, &a); err != nil {
			return 0, fmt.Errorf("crediting task %s: %w", e.episode.Events[e.at].ID, err)
		}
	}
	reward := e.book(a)
	afterwards, err := e.grade(ctx, result, right)
	return reward + afterwards, err
}

// grade gives the agent its feedback, and returns the reward for what it then spends.
func (e *Env) grade(ctx context.Context, result *agent.Result, right bool) (float64, error) {
	diagnosis, err := e.agent.Grade(ctx, result, right)
	e.bill(diagnosis)
	return -e.config.Reward.price(diagnosis.Total()), err
}

// predatesChange reports whether an entry was made for the current task's family before its format changed.
func (e *Env) predatesChange(id uint64) bool {
	family, changed := strings.CutSuffix(e.episode.Events[e.at].Task.Family, changedSuffix)
	entry := e.agent.Store().Get(id)
	if !changed || entry == nil {
		return false
	}
	at := e.positions[entry.Event()]
	return at >= 0 && e.episode.Events[at].Task.Family == family
}

// ToolCounts say how tools fared while tasks were being answered.
type ToolCounts struct {
	// Of the tools Built, FirstPass passed their tests at once, and Passed in the
	// end. Rounds sums their repairs.
	Built, FirstPass, Passed, Rounds int
	// Reused counts the runs of stored tools, and ReusedRight those in a task that came out right.
	Reused, ReusedRight int
	// Judged counts the answers on which a judge gave a verdict, and JudgedRightly those where gold agrees.
	Judged, JudgedRightly int
}

func (c *ToolCounts) count(r *agent.Result, right bool) {
	one := func(b bool) int {
		if b {
			return 1
		}
		return 0
	}
	if r.Verdict != nil && r.Output.OK {
		c.Judged++
		c.JudgedRightly += one(r.Verdict.Right == right)
	}
	for i := range r.Steps {
		s := &r.Steps[i]
		c.Built += one(s.Action == policy.Create)
		c.FirstPass += one(s.Passed && s.Rounds == 0)
		c.Passed += one(s.Passed)
		c.Rounds += s.Rounds
		c.Reused += one(s.Entry != 0)
		c.ReusedRight += one(s.Entry != 0 && right)
	}
}

// Entries returns what the agent holds, valid until the next step.
func (e *Env) Entries() []*memory.Entry { return e.agent.Store().Entries() }

// Snapshot returns the agent's memory at the end of an episode, for Config.Start.
func (e *Env) Snapshot() ([]byte, error) { return e.agent.Snapshot() }

// inherit restores a memory from another episode, whose events have no place in this one.
func (e *Env) inherit(snapshot []byte) error {
	if err := e.agent.Restore(snapshot); err != nil {
		return err
	}
	for range e.agent.Clock() {
		e.positions = append(e.positions, -1)
	}
	for _, entry := range e.agent.Store().Entries() {
		a := e.ledger.account(entry.ID)
		a.fate, a.inherited = held, true
	}
	return nil
}
