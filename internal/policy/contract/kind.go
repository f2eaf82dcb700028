package contract

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// An Action is what a candidate does.
type Action uint8

// The actions.
const (
	Skip Action = iota
	Write
	Update
	Forget
	Retrieve
	Create
)

var actionNames = []string{"skip", "write", "update", "forget", "retrieve", "create"}

func (a Action) String() string { return actionNames[a] }

// MarshalText implements encoding.TextMarshaler.
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Action) UnmarshalText(name []byte) error {
	i := slices.Index(actionNames, string(name))
	if i < 0 {
		return options.Unknown("action", string(name), actionNames)
	}
	*a = Action(i)
	return nil
}

// A Kind is an occasion for a decision. Each has its own actions and features.
type Kind uint8

// The kinds of decision.
const (
	Draft    Kind = iota // a draft arrives: write it, skip it, or update an entry with it
	Evict                // the store is over budget: forget an entry, or update a part by shortening or merging it
	Lookup               // a question arrives: pay to search the transcript, or skip
	Recall               // retrieve one more hit, or skip to stop
	Feedback             // feedback arrives: forget an entry just used, or skip
	Subtask              // a subtask arrives: retrieve a tool or an expert, create a tool, or skip to solve it unaided
	Advice               // before building or solving: retrieve one more lesson, or skip to start
	Keep                 // a task leaves a tool, lesson or expert: write it, skip it, or update an entry with it
	Review               // a stored tool has failed: update to repair it, create to replace it, forget it, or skip
)

type schema struct {
	name string
	// actions starts with the default, which the others are measured against.
	actions  []Action
	features []Feature
	columns  map[string]int // by feature name
	builtIn  int            // features that are not registered ones
}

var schemas = []*schema{
	Draft:    {name: "draft", actions: []Action{Write, Skip, Update}},
	Evict:    {name: "evict", actions: []Action{Skip, Forget, Update}},
	Lookup:   {name: "lookup", actions: []Action{Skip, Retrieve}},
	Recall:   {name: "recall", actions: []Action{Skip, Retrieve}},
	Feedback: {name: "feedback", actions: []Action{Skip, Forget}},
	Subtask:  {name: "subtask", actions: []Action{Skip, Retrieve, Create}},
	Advice:   {name: "advice", actions: []Action{Skip, Retrieve}},
	Keep:     {name: "keep", actions: []Action{Write, Skip, Update}},
	Review:   {name: "review", actions: []Action{Skip, Update, Create, Forget}},
}

// Kinds lists the kinds of decision.
func Kinds() []Kind {
	kinds := make([]Kind, len(schemas))
	for i := range kinds {
		kinds[i] = Kind(i)
	}
	return kinds
}

func (k Kind) String() string { return schemas[k].name }

// OnTasks reports whether a kind of decision arises in work on tasks.
func OnTasks(k Kind) bool { return k >= Subtask }

// Actions lists a scorer's outputs for this kind. The first is the default,
// which the others are measured against; an eviction never offers its default.
func (k Kind) Actions() []Action { return schemas[k].actions }

// Output returns the position of an action in Actions, or -1.
func (k Kind) Output(a Action) int { return slices.Index(schemas[k].actions, a) }

// Features names the columns of this kind's rows. Do not change the slice.
func (k Kind) Features() []Feature { return schemas[k].features }

// Column returns the position of a named feature in this kind's rows, or -1.
func (k Kind) Column(name string) int {
	if column, known := schemas[k].columns[name]; known {
		return column
	}
	return -1
}
