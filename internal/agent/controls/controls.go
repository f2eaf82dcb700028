// Package controls gives the module's own drivers, env and agent/serve, what they need
// of an agent beyond its exported methods. Being here keeps it out of what a release promises.
package controls

import (
	"context"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/agent/tasks"
	"github.com/mempolicy/mempolicy/memory"
)

// Controls belong to one agent, and outlast its Reset. Each function is
// the agent's method of the same name, and is described there.
type Controls struct {
	*core.Core
	Desk *tasks.Desk

	Apply     func(ctx context.Context, choice int) (core.Effect, error)
	AskAmong  func(query *memory.Doc, budget int, cost func(*memory.Entry) int, keep func(*memory.Entry) bool) error
	Cost      func(*memory.Entry) int
	Rehearse  func(dropped []*memory.Entry) (found []uint64)
	Put       func(facts []*memory.Entry, replaced []uint64) error
	EraseOnly func(doc *memory.Doc, events []int, message func(event int) *memory.Doc) error
}

// Of returns the controls of an *agent.Agent. Package agent sets it, since this one cannot import that.
var Of func(agent any) *Controls

// PlayCutoffs is the method playCutoffs of env.Env, which env sets for train to tune rules with.
var PlayCutoffs any
