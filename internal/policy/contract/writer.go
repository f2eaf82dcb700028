package contract

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// A WriterSpec says how turns become drafts. The zero value drafts each one verbatim.
type WriterSpec struct {
	// Kind is "mem0", "memgpt", "selfmem" or "running-summary". Empty means that messages are drafted as they were said.
	Kind string `json:"kind,omitempty"`
	// Batch is the tokens of turns that a model is shown at once. Zero means 1,024.
	Batch int `json:"batch,omitempty"`
	// Tokens bounds a summary or the full context. Zero means the context budget, or a quarter of it for "memgpt", or 100,000 for
	// the full context.
	Tokens int `json:"tokens,omitempty"`
	// Rounds bounds SelfMem's replies to one batch. Zero means 4.
	Rounds int `json:"rounds,omitempty"`
	// Strategy is the text that SelfMem follows. Empty means the built-in one.
	Strategy string `json:"strategy,omitempty"`
}

// The kinds of writer.
const (
	Mem0           = "mem0"
	MemGPT         = "memgpt"
	SelfMem        = "selfmem"
	RunningSummary = "running-summary"
	FullContext    = "full-context"
)

// UsesLLM reports whether a language model rewrites the turns.
func (w *WriterSpec) UsesLLM() bool { return w.Kind != "" && w.Kind != FullContext }

// UnmarshalJSON sets only the keys given, and takes a bare string for the kind.
func (w *WriterSpec) UnmarshalJSON(b []byte) error {
	var table map[string]any
	if json.Unmarshal(b, &w.Kind) == nil {
		return nil
	}
	if json.Unmarshal(b, &table) != nil {
		return fmt.Errorf(`it is %s; use a kind, such as "mem0", or a table`, b)
	}
	type plain WriterSpec
	return options.Decode(table, (*plain)(w))
}

// Check returns an error that names the first setting that is wrong for an agent with these settings.
func (w *WriterSpec) Check(s *Settings) error {
	if kinds := []string{Mem0, MemGPT, SelfMem, RunningSummary, FullContext}; w.Kind != "" && !slices.Contains(kinds, w.Kind) {
		return options.Unknown("writer", w.Kind, kinds)
	}
	if w.UsesLLM() && s.Embedding != "" {
		return errors.New(`what a model writes is not embedded; set embedding = "" for this policy`)
	}
	return cmp.Or(
		options.InRange("writer.batch", w.Batch, 0, 1<<20),
		options.InRange("writer.tokens", w.Tokens, 0, MostTokens),
		options.InRange("writer.rounds", w.Rounds, 0, 64),
	)
}
