// Package task describes subtasks by their shapes, and defines what the entries
// that tasks leave behind hold beside their text.
package task

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// An Example is a row of input columns and the output wanted for it.
type Example struct {
	Input  []string `json:"input"`
	Output string   `json:"output"`
}

// Equal reports whether two examples are the same.
func (e Example) Equal(other Example) bool {
	return e.Output == other.Output && slices.Equal(e.Input, other.Input)
}

// A Tool is code that maps a JSON array of strings to a JSON string.
type Tool struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description"`
	Source      string `json:"source"`
	Language    string `json:"language"` // as package sandbox names it
	Code        []byte `json:"code"`     // what runs
	// Tests are its maker's own, for a subtask that has no examples.
	Tests []Example `json:"tests,omitempty"`
}

// The roles of entries of kind Experience.
const (
	// Record says what was tried on a subtask, and how it went. A solver that
	// reads one tries the same, whether or not it worked.
	Record = "record"
	// Reflection turns a failure into advice to try something else.
	Reflection = "reflection"
	// ToolLesson says how to build a tool for such subtasks, or how not to.
	ToolLesson = "tool-lesson"
)

// GiveUp is the hint that a full search found nothing, so a short one will do.
const GiveUp = "give up early"

// An Asset is the payload of a tool, a lesson or an expert.
type Asset struct {
	// For holds the subtask that it came from, or each of an expert's.
	For []*Subtask `json:"for"`
	// Hints are a lesson's advice, or the approach that a tool takes.
	Hints   []string `json:"hints,omitempty"`
	Failed  bool     `json:"failed,omitempty"`  // the subtask that it came from
	Unaided bool     `json:"unaided,omitempty"` // that subtask was tried without a tool
	Effort  int      `json:"effort,omitempty"`  // tokens spent on that subtask

	Tool *Tool `json:"tool,omitempty"`
	// Lineage is the ID of a tool's first version.
	Lineage uint64 `json:"lineage,omitempty"`
	Version int    `json:"version,omitempty"`
	// Misses are the latest subtasks that a tool got wrong.
	Misses []*Subtask `json:"misses,omitempty"`

	// Crew has a member for each of an expert's subtasks.
	Crew []Member `json:"crew,omitempty"`
}

// A Member is an expert's way with one subtask.
type Member struct {
	Lineage uint64   `json:"lineage,omitempty"` // of its tool, if it has one
	Hints   []string `json:"hints,omitempty"`   // for when the tool is gone
}

// Parse reads an entry's payload.
func Parse(payload []byte) (*Asset, error) {
	a := new(Asset)
	if err := json.Unmarshal(payload, a); err != nil {
		return nil, err
	}
	if len(a.For) == 0 || slices.Contains(slices.Concat(a.For, a.Misses), nil) || len(a.Crew) > 0 && len(a.Crew) != len(a.For) {
		return nil, errors.New("its payload lacks a subtask")
	}
	return a, nil
}

// Repeats reports whether a does what other does, for a like subtask.
func (a *Asset) Repeats(other *Asset) bool {
	const alike = 0.6
	same := a.Failed == other.Failed && len(a.For) == len(other.For) && slices.Equal(a.Hints, other.Hints) &&
		(a.Tool == nil) == (other.Tool == nil) && (a.Tool == nil || a.Tool.Source == other.Tool.Source)
	return same && CompareAll(a.For, other.For).Overall >= alike
}

const avoidPrefix = "avoid "

// Avoid returns the hint to try an approach last.
func Avoid(approach string) string { return avoidPrefix + approach }

// Avoids reports whether a hint advises against an approach.
func Avoids(hint string) bool { return strings.HasPrefix(hint, avoidPrefix) }
