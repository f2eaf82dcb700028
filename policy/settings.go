package policy

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
)

// Settings say how an agent forms its decisions: its budgets, its search, and
// the actions that it offers. A policy is trained under them, so they travel in its file.
type Settings = contract.Settings

// DefaultSettings returns the usual settings for two budgets.
func DefaultSettings(memory, context int) Settings { return contract.DefaultSettings(memory, context) }

// MostTokens is the largest budget, and stands for no budget at all.
const MostTokens = contract.MostTokens

// A Search is a way to find the hits for a question.
type Search = contract.Search

// The searches.
const (
	// BM25 is plain BM25 over every word.
	BM25 = contract.BM25
	// Wide plays down function words, and also matches everyday topics and the
	// rarest words of the turns before and after an entry.
	Wide = contract.Wide
)

// TaskSettings say how an agent works on tasks. The zero value is the usual.
type TaskSettings = contract.TaskSettings

// A Faculty is a part of the work on tasks that can be switched off.
type Faculty = contract.Faculty

// The faculties. Tool creation is the action Create, and the last three are a language model's.
const (
	Experts     = contract.Experts
	TaskLessons = contract.TaskLessons
	ToolLessons = contract.ToolLessons
	Failures    = contract.Failures
	Repair      = contract.Repair
	Planner     = contract.Planner
	Judge       = contract.Judge
	Writer      = contract.Writer
)

// A WriterSpec says how turns become drafts. The zero value drafts each one verbatim.
type WriterSpec = contract.WriterSpec

// The kinds of writer.
const (
	Mem0           = contract.Mem0
	MemGPT         = contract.MemGPT
	SelfMem        = contract.SelfMem
	RunningSummary = contract.RunningSummary
	FullContext    = contract.FullContext
)
