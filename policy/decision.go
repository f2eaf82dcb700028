// Package policy defines the decisions of a memory, their named features, and
// the rules and learned models that score them. It does no I/O.
//
// Its types are aliases. Their fields and methods are documented where they
// are declared, as in
//
//	go doc ./internal/policy/contract Settings
package policy

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
)

// A Policy scores the candidates of a decision, with its one method:
//
//	Score(d *Decision, out []float32)
//
// The highest is taken, and the first among equals. Score neither changes nor
// retains d, equal decisions get equal scores, and it may be called from
// several goroutines with different decisions.
type Policy = contract.Policy

// A Decision is a choice that an agent is waiting for: its Kind, its Candidates,
// and the rows of Features that describe them. Best returns the index of the
// candidate that a policy prefers. A Decision is valid until the agent's next step.
type Decision = contract.Decision

// A Candidate is one thing that can be done: an Action, the Row that describes
// it, and the Target entry, if it has one.
type Candidate = contract.Candidate

// An Action is what a candidate does.
type Action = contract.Action

// The actions.
const (
	Skip     = contract.Skip
	Write    = contract.Write
	Update   = contract.Update
	Forget   = contract.Forget
	Retrieve = contract.Retrieve
	Create   = contract.Create
)

// A Kind is an occasion for a decision. Each has its own Actions and Features,
// and Column finds a feature by name.
type Kind = contract.Kind

// The kinds of decision.
const (
	Draft    = contract.Draft    // a draft arrives: write it, skip it, or update an entry with it
	Evict    = contract.Evict    // the store is over budget: forget an entry
	Lookup   = contract.Lookup   // a question arrives: pay to search the transcript, or skip
	Recall   = contract.Recall   // retrieve one more hit, or skip to stop
	Feedback = contract.Feedback // feedback arrives: forget an entry just used, or skip
	Subtask  = contract.Subtask  // a subtask arrives: retrieve a tool or an expert, create a tool, or skip to solve it unaided
	Advice   = contract.Advice   // before building or solving: retrieve one more lesson, or skip to start
	Keep     = contract.Keep     // a task leaves a tool, lesson or expert: write it, skip it, or update an entry with it
	Review   = contract.Review   // a stored tool has failed: update to repair it, create to replace it, forget it, or skip
)

// Kinds lists the kinds of decision.
func Kinds() []Kind { return contract.Kinds() }
