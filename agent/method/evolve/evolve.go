// Package evolve has a language model do an agent's work on tasks, in the roles
// of Mem²Evolve: planner, solver, critic, and writers of tools, lessons and
// experts. The agent's policy still decides what is reused, built and kept.
//
// A reply that cannot be used is counted by the client, paid for, and gives
// nothing. Any other failure of a call is an error.
package evolve

import (
	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/evolve"
	"github.com/mempolicy/mempolicy/policy"
)

// NewWorkshop returns a workshop whose tools are JavaScript, for runner to run.
func NewWorkshop(client *llm.Client, runner agent.Runner, settings policy.Settings) (agent.Workshop, error) {
	return evolve.NewWorkshop(client, runner, settings)
}
