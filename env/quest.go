package env

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/agent/player"
	"github.com/mempolicy/mempolicy/internal/evolve"
	"github.com/mempolicy/mempolicy/internal/world"
	"github.com/mempolicy/mempolicy/policy"
)

// questPlay drives a world. Unlike a replay's, its events depend on what the memory held.
type questPlay struct {
	*stream.Quest // nil unless the current event is one
	world         stream.World
	player        player.Player
	scripted      world.Scripted
	model         *evolve.Actor // nil if the scripted actor plays
	answer        Answer
	questCredit
}

// A decider waits for choices: the agent or, in a world, its player.
type decider interface {
	Pending() *policy.Decision
	Apply(ctx context.Context, choice int) (agent.Effect, error)
}

func (e *Env) decider() decider {
	if e.quest.Quest != nil {
		return &e.quest.player
	}
	return &e.agent
}

func (e *Env) startQuest(ctx context.Context, event *stream.Event) (err error) {
	q := &e.quest
	if e.config.Settings.Tasks.UsesLLM() && q.model == nil {
		if e.config.LLM == nil {
			return errors.New("env: tasks.llm is set, but there is no model client; set Config.LLM")
		}
		if q.model, err = evolve.NewActor(e.config.LLM, e.config.Settings); err != nil {
			return err
		}
	}
	q.world = event.Task.Quest.Open()
	first, err := q.world.Reset(ctx)
	if err == nil && len(first.Commands) == 0 {
		err = errors.New("it begins with no admissible command")
	}
	if err != nil {
		return fmt.Errorf("task %s: %w", event.ID, err)
	}
	q.Quest, q.questCredit = event.Task.Quest, questCredit{stakes: q.stakes[:0]}
	q.answer = Answer{Event: e.at, CanBeStale: len(q.Outdated) > 0}
	e.positions, e.finish = append(e.positions, e.at), (*Env).act
	q.player.Begin(e.controls, event.Text, first.Text, first.Commands, q.Luck)
	return nil
}

// act takes one step, once the context for it is decided.
func (e *Env) act(ctx context.Context) (float64, error) {
	q, a := &e.quest, &e.quest.answer
	view := q.player.View()
	tokens := e.readContext(view)
	move := q.scripted.Act(view)
	command := move.Command
	if e.trajectory != nil {
		e.creditStep(move, tokens)
	}
	if q.model != nil {
		turn, err := q.model.Act(ctx, view)
		if err != nil {
			return 0, err
		}
		lessons, _ := q.player.Context()
		lessons = slices.Clone(lessons)
		for _, at := range turn.Discarded {
			q.player.Discard(lessons[at])
		}
		command = turn.Command
		beyond := max(0, turn.Tokens-tokens)
		e.outcome.Spent.Solve, e.unbilled = e.outcome.Spent.Solve+beyond, e.unbilled+beyond
	}
	seen := stream.Observation{Text: "Nothing happens.", Commands: view.Commands}
	if command != "" {
		var err error
		if seen, err = q.world.Step(ctx, command); err != nil {
			return 0, fmt.Errorf("task %s: %w", e.episode.Events[e.at].ID, err)
		}
	}
	a.Steps, a.Progress = a.Steps+1, max(a.Progress, seen.Progress)
	if e.trajectory != nil {
		e.creditLead(command, seen.Text)
	}
	if a.Progress == 1 || a.Steps >= q.Limit {
		seen.Commands = nil
	}
	if q.player.Advance(command, seen.Text, seen.Commands); len(seen.Commands) > 0 {
		e.finish = (*Env).act
		return 0, ctx.Err()
	}
	return e.endQuest(), nil
}

// readContext books what an actor reads for one step, and returns its tokens.
func (e *Env) readContext(view *world.View) (tokens int) {
	q, a := &e.quest, &e.quest.answer
	tokens = world.Read(view.Goal).Doc.Tokens + world.Read(view.Latest).Doc.Tokens
	for _, command := range view.Commands {
		tokens += world.Read(command).Doc.Tokens
	}
	lessons, past := q.player.Context()
	for _, entry := range past {
		tokens += entry.Size
	}
	for _, entry := range lessons {
		if tokens += entry.Size; slices.Contains(q.read, entry.ID) {
			continue
		}
		q.read, e.ledger.account(entry.ID).used = append(q.read, entry.ID), true
		shown := Shown{Text: entry.Doc.Text}
		if at := e.positions[entry.Event()]; at >= 0 {
			a.Sources, shown.Sources = append(a.Sources, at), []int{at}
		}
		a.Entries = append(a.Entries, shown)
		if slices.ContainsFunc(world.Read(entry.Doc.Text).Leads, func(l stream.Sighting) bool { return slices.Contains(q.Outdated, l) }) {
			a.Stale = true
			e.creditLesson(entry.ID, line{cost: float32(e.config.Reward.StalePenalty)})
		}
	}
	a.Tokens += tokens
	return tokens
}

func (e *Env) endQuest() float64 {
	q := &e.quest
	won := q.answer.Progress == 1
	if won {
		q.answer.Success = 1
	}
	if e.trajectory != nil {
		e.settleObservations()
	}
	spent := e.unbilled
	reward := e.book(q.answer) - e.config.Reward.price(spent)
	q.player.Finish(won)
	return reward
}
