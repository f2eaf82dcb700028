package env

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/reader"
)

// A Measure says what the success of a question is. The zero value is Evidence.
type Measure string

// The measures. All but Evidence need a model to read the context and answer.
const (
	Evidence Measure = "evidence" // the share of the gold evidence in the context
	F1       Measure = "f1"       // the answer's token F1 against the reference
	Exact    Measure = "exact"
	Judged   Measure = "judged" // by a model, against the rubric or the reference
)

// NeedsReader reports whether a model must answer the questions.
func (m Measure) NeedsReader() bool { return m != "" && m != Evidence }

func goldOf(q *stream.Question) reader.Gold {
	return reader.Gold{Answer: q.Answer, Rubric: q.Rubric, Unanswerable: q.Unanswerable}
}

func hasReference(q *stream.Question) bool {
	return q.Unanswerable || strings.TrimSpace(q.Answer) != ""
}

// canScore reports whether a question has the labels that r needs.
func (r Reward) canScore(q *stream.Question) bool {
	switch {
	case len(q.Evidence) == 0 && (r.NeedsEvidence || !r.Success.NeedsReader()):
		return false
	case r.Success == Judged:
		return goldOf(q).Judgeable()
	}
	return !r.Success.NeedsReader() || hasReference(q)
}

// asked appends to positions[:0], in order, those of the questions that r scores,
// and returns the share of all it could score that they are.
func (r Reward) asked(ep *Episode, positions []int) (_ []int, share float64) {
	positions = positions[:0]
	for at := range ep.Events {
		if q := ep.Events[at].Question; q != nil && r.canScore(q) {
			positions = append(positions, at)
		}
	}
	all := len(positions)
	if r.Sample == 0 || r.Sample >= all {
		return positions, 1
	}
	// A larger sample holds the smaller ones, whose replies are then cached.
	seed := hash.Mix(r.SampleSeed, uint64(crc32.ChecksumIEEE([]byte(ep.ID))))
	slices.SortFunc(positions, func(a, b int) int { return cmp.Compare(hash.Mix(seed, uint64(a)), hash.Mix(seed, uint64(b))) })
	slices.Sort(positions[:r.Sample])
	return positions[:r.Sample], float64(r.Sample) / float64(all)
}

// Scored returns the number of an episode's questions and tasks that r scores.
func (r Reward) Scored(ep *Episode) int {
	positions, _ := r.asked(ep, nil)
	return len(positions) + len(ep.tasks)
}
