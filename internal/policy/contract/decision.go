// Package contract holds what an agent and a policy agree on: decisions, their
// kinds and the names of their features, and the settings that form them.
//
// Package policy publishes these types by alias, so each exported field and
// method is public. What only its other packages need is a function.
package contract

import (
	"time"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/memory"
)

// A Policy scores the candidates of a decision. The highest is taken, and the
// first among equals.
type Policy interface {
	// Score fills out with one score per candidate. It neither changes nor
	// retains d, equal decisions get equal scores, and it may be called from
	// several goroutines with different decisions.
	Score(d *Decision, out []float32)
}

// A Decision is a choice that an agent is waiting for. It is valid until the
// agent's next step.
type Decision struct {
	Kind       Kind
	Candidates []Candidate
	Now        time.Time // of the latest event
	Clock      int       // messages so far

	Draft *memory.Entry // what has arrived, in a Draft decision
	Query *memory.Doc   // what is asked, in a Lookup or Recall decision
	// Hits are the entries found for the draft or the query, best first. In a
	// Recall decision, row i describes hit i.
	Hits []memory.Hit
	// Taken counts the choices already made on these rows. A question is a run
	// of decisions, each with the rows of the one before and one more. With parts, an
	// eviction is a run too, which gains a row when an entry is shortened.
	Taken int

	// Features holds the rows end to end, each as long as Kind.Features.
	Features []float32
	// Words holds each row's hashed words, for models that weigh them.
	Words [][]uint16

	width  int
	seed   uint64
	scores []float32
	memo   Memo
}

// A Candidate is one thing that can be done.
type Candidate struct {
	Action Action
	Row    int
	// Target is the entry acted on. It is nil for skip, write and create, and
	// for the retrieve that searches the transcript.
	Target *memory.Entry
}

// Row returns one row of features.
func (d *Decision) Row(row int) []float32 { return d.Features[row*d.width : (row+1)*d.width] }

// Noise returns a number in [0, 1) for a candidate that depends only on the
// seed, the event counter, the query and the candidate itself.
func (d *Decision) Noise(c Candidate) float32 {
	h := hash.Mix(hash.Mix(d.seed, uint64(d.Clock)), uint64(c.Action))
	if c.Target != nil {
		h = hash.Mix(h, c.Target.ID)
	}
	if d.Query != nil {
		h = hash.Mix(h, d.Query.Hash)
	}
	return hash.Unit(h)
}

// Scores returns p's scores of the candidates, valid until the next call.
func (d *Decision) Scores(p Policy) []float32 {
	d.scores = Resize(d.scores, len(d.Candidates))
	p.Score(d, d.scores)
	return d.scores
}

// Best returns the index of the candidate that p scores highest.
func (d *Decision) Best(p Policy) int {
	best, scores := 0, d.Scores(p)
	for i, s := range scores {
		if s > scores[best] {
			best = i
		}
	}
	return best
}

// Resize returns s with length n, keeping its contents and growing it only if it must.
func Resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return append(make([]T, 0, 2*n), s...)[:n]
	}
	return s[:n]
}
