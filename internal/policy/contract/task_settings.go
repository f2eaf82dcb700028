package contract

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// TaskSettings say how an agent works on tasks. The zero value is the usual.
type TaskSettings struct {
	// HeldBack is how many examples a new tool is tested on, unseen by its
	// maker. Zero means 2. The maker always sees at least half.
	HeldBack int `json:"held_back,omitempty"`
	// Repairs bounds the rounds in which a new tool is mended. Zero means 2.
	Repairs int `json:"repairs,omitempty"`
	// Trials is how many of the most similar tools are run on a subtask's
	// examples, at a price, before the policy chooses.
	Trials int `json:"trials,omitempty"`
	// Consolidate is the number of tasks between consolidations of the memory. Zero means never.
	Consolidate int `json:"consolidate,omitempty"`
	// Without lists the faculties that are switched off: "experts", "task-lessons", "tool-lessons", "failures" and "repair", and a
	// model's "planner", "judge" and "writer".
	Without []Faculty `json:"without,omitempty"`
	// LLM has a language model plan, solve, judge and write tools, experts
	// and lessons, in place of the program synthesiser.
	LLM bool `json:"llm,omitempty"`
	// Turns bounds the model's replies on one subtask. Zero means 4.
	Turns int `json:"turns,omitempty"`
	// Retries is how often an answer that the judge rejects is reflected on
	// and tried again, as in Reflexion.
	Retries int `json:"retries,omitempty"`
	// Refine lets the model discard lessons while it solves, as in ReMem.
	Refine bool `json:"refine,omitempty"`
	// Window bounds the tokens of observations that are held in a world. Zero means all that the context has room for.
	Window int `json:"window,omitempty"`
	// Shuffle has the lessons from a world name the wrong places, as a control.
	Shuffle bool `json:"shuffle,omitempty"`
}

// UsesLLM reports whether work on tasks needs a language model.
func (s *TaskSettings) UsesLLM() bool { return s.LLM }

// UnmarshalJSON sets only the keys given, and suggests the nearest to an unknown one.
func (s *TaskSettings) UnmarshalJSON(b []byte) error {
	var table map[string]any
	if json.Unmarshal(b, &table) != nil {
		return fmt.Errorf("it is %s; use a table, such as {trials = 2}", b)
	}
	type plain TaskSettings
	s.Without = slices.Clone(s.Without) // decoding reuses the list, which may be shared
	return options.Decode(table, (*plain)(s))
}

// A Faculty is a part of the work on tasks that can be switched off.
type Faculty string

// The faculties. Tool creation is the action Create.
const (
	Experts     Faculty = "experts"
	TaskLessons Faculty = "task-lessons" // records and reflections
	ToolLessons Faculty = "tool-lessons"
	Failures    Faculty = "failures" // lessons of any kind from what went wrong
	Repair      Faculty = "repair"

	// These are a language model's. With no planner a task is one subtask, with
	// no judge the agent is told whether it was right, and with no writer
	// lessons and experts are kept as plain records.
	Planner Faculty = "planner"
	Judge   Faculty = "judge"
	Writer  Faculty = "writer"
)

// Has reports whether a faculty is on.
func (s *TaskSettings) Has(f Faculty) bool { return !slices.Contains(s.Without, f) }

// Tests returns how many of a subtask's examples are held back from a maker.
func (s *TaskSettings) Tests(examples int) int { return min(cmp.Or(s.HeldBack, 2), examples/2) }

// Rounds returns the most rounds of repair for one tool.
func (s *TaskSettings) Rounds() int {
	if !s.Has(Repair) {
		return 0
	}
	return cmp.Or(s.Repairs, 2)
}

func (s *TaskSettings) check() error {
	faculties := []string{string(Experts), string(TaskLessons), string(ToolLessons), string(Failures), string(Repair),
		string(Planner), string(Judge), string(Writer)}
	for _, f := range s.Without {
		if !slices.Contains(faculties, string(f)) {
			return options.Unknown("faculty in tasks.without", string(f), faculties)
		}
	}
	if s.Retries > 0 && !s.Has(Judge) {
		return errors.New(`tasks.retries needs the judge, to say when to try again; remove "judge" from tasks.without`)
	}
	return cmp.Or(
		options.InRange("tasks.window", s.Window, 0, MostTokens),
		options.InRange("tasks.turns", s.Turns, 0, 50),
		options.InRange("tasks.retries", s.Retries, 0, 10),
		options.InRange("tasks.held_back", s.HeldBack, 0, 100),
		options.InRange("tasks.repairs", s.Repairs, 0, 20),
		options.InRange("tasks.trials", s.Trials, 0, 64),
		options.InRange("tasks.consolidate", s.Consolidate, 0, 1_000_000),
	)
}
