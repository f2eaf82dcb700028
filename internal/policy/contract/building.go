package contract

import (
	"time"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/memory"
)

// Begin empties d for a new decision, and keeps its storage.
func Begin(d *Decision, k Kind, now time.Time, clock int, seed uint64) {
	d.Kind, d.Now, d.Clock, d.seed, d.width = k, now, clock, seed, len(k.Features())
	d.Draft, d.Query, d.Hits, d.Taken = nil, nil, nil, 0
	d.Candidates, d.Features, d.Words = d.Candidates[:0], d.Features[:0], d.Words[:0]
	d.memo.owner = nil
}

// AddRow appends a row about target and returns it. The registered features
// are computed, and the built-in ones are zero.
func AddRow(d *Decision, target *memory.Entry, words []uint16) []float32 {
	d.Features = Resize(d.Features, len(d.Features)+d.width)
	d.Words = append(d.Words, words)
	row := d.Row(len(d.Words) - 1)
	clear(row)
	schema := schemas[d.Kind]
	for i, f := range schema.features[schema.builtIn:] {
		row[schema.builtIn+i] = f.Compute(d, target)
	}
	return row
}

// A Skimmer is a policy that reads little or nothing of the rows of some kinds of decision.
type Skimmer interface {
	// Skims promises that Score reads no row of this kind, other than a hit's
	// match.of_best, match.rank and change.stale.
	Skims(Kind) bool
	// CutsOff promises that it retrieves by a score that its cutoff does not change, and
	// that the cutoff has no effect on what it keeps, in episodes with or without feedback.
	CutsOff(feedback bool) bool
}

// A Memo keeps one model's outputs for the rows of a decision, so that the hits
// for a question are scored once however many are retrieved.
type Memo struct {
	owner   Policy
	Outputs []float32
	Rows    []float32 // room for the inputs
	Work    nn.Workspace
}

// MemoOf returns d's memo, emptied if it was another model's. owner must be comparable.
func MemoOf(d *Decision, owner Policy) *Memo {
	m := &d.memo
	if m.owner != owner {
		m.owner, m.Outputs = owner, m.Outputs[:0]
	}
	return m
}
