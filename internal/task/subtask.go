package task

import (
	"encoding/json"
	"errors"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/text"
)

// A Subtask is one transformation shown by examples, or else a step of a
// problem stated in words alone. It never changes.
type Subtask struct {
	Request  string    `json:"request,omitempty"`
	Examples []Example `json:"examples"`
	Form     Form      `json:"-"`

	request, input, output, origin set
	words                          []text.Term // of a stated subtask
}

// Stated reports whether the subtask has no examples.
func (s *Subtask) Stated() bool { return len(s.Examples) == 0 }

// MostExamples bounds the examples that a shape is taken from, and that an asset keeps.
const MostExamples = 8

// New analyses a subtask.
func New(request string, examples []Example) *Subtask {
	s := &Subtask{Request: request, Examples: examples}
	if s.Stated() { // its numbers belong to the instance, and not to the kind of problem
		s.words = slices.DeleteFunc(slices.Clone(text.Analyse(request).Content()), func(t text.Term) bool { return t.Class&text.Number != 0 })
		return s
	}
	letters := strings.ToLower(strings.TrimRight(request, ". "))
	for i := 0; i+3 <= len(letters); i++ {
		s.request.add(hash.String(letters[i : i+3]))
	}
	s.readShapes(examples[:min(len(examples), MostExamples)])
	return s
}

// Brief returns the subtask with no more than MostExamples examples.
func (s *Subtask) Brief() *Subtask {
	if len(s.Examples) <= MostExamples {
		return s
	}
	brief := *s
	brief.Examples = s.Examples[:MostExamples]
	return &brief
}

// UnmarshalJSON analyses the subtask again, so that stored ones outlive changes to the analysis.
func (s *Subtask) UnmarshalJSON(b []byte) error {
	type plain Subtask
	var stored plain
	if err := json.Unmarshal(b, &stored); err != nil {
		return err
	}
	if stored.Request == "" && len(stored.Examples) == 0 {
		return errors.New("a subtask has no request and no examples")
	}
	*s = *New(stored.Request, stored.Examples)
	return nil
}

// Likeness compares two subtasks. Each part is from 0 to 1.
type Likeness struct {
	// Overall is the mean of Input, Output, Origin and, if Worded, Request.
	Overall float32
	// Worded is 1 if both have a request. Request compares their trigrams, and
	// Phrase is the share of the shorter that the longer holds.
	Worded, Request, Phrase float32
	// Input and Output compare the kinds of token on each side, and Origin
	// where in the input the output's tokens come from.
	Input, Output, Origin float32
	// Least is the lowest of those three.
	Least float32
	// SameInput, SameOutput and SameOrigin are 1 if one's marks include the other's.
	SameInput, SameOutput, SameOrigin float32
}

// Compare says how alike two subtasks are.
func Compare(a, b *Subtask) (l Likeness) {
	if a.Stated() || b.Stated() {
		return compareWords(a, b)
	}
	if a.Request != "" && b.Request != "" {
		l.Worded = 1
		l.Request, l.Phrase = a.request.compare(&b.request)
	}
	l.Input, l.SameInput = a.input.includes(&b.input)
	l.Output, l.SameOutput = a.output.includes(&b.output)
	l.Origin, l.SameOrigin = a.origin.includes(&b.origin)
	l.Least = min(l.Input, l.Output, l.Origin)
	l.Overall = (l.Request + l.Input + l.Output + l.Origin) / (3 + l.Worded)
	return l
}

// compareWords gives every part the cosine of the two sets of stems, so that
// however a policy weighs the parts, it gets that.
func compareWords(a, b *Subtask) Likeness {
	var shared float64
	for range text.Shared(a.words, b.words) {
		shared++
	}
	like := float32(shared / math.Sqrt(float64(max(1, len(a.words)*len(b.words)))))
	return Likeness{Overall: like, Worded: 1, Request: like, Phrase: like, Input: like, Output: like, Origin: like, Least: like}
}

// Counterpart returns the place in b of the step that answers to a[at]. That is
// the same place in a chain of transformations. Plans for stated problems vary
// in length and order, so there it is the most alike step.
func Counterpart(a, b []*Subtask, at int) (best int) {
	if !a[at].Stated() {
		return at
	}
	for i := range b {
		if Compare(a[at], b[i]).Overall > Compare(a[at], b[best]).Overall {
			best = i
		}
	}
	return best
}

// CompareAll compares two chains by the step of a that is least like its counterpart.
func CompareAll(a, b []*Subtask) (worst Likeness) {
	for at := range a {
		if l := Compare(a[at], b[Counterpart(a, b, at)]); at == 0 || l.Overall < worst.Overall {
			worst = l
		}
	}
	return worst
}

// A set holds hashed marks.
type set [8]uint64

func (s *set) add(h uint64) { s[h>>6&7] |= 1 << (h & 63) }

func (s *set) intersect(other *set) {
	for i := range s {
		s[i] &= other[i]
	}
}

// compare returns the marks in common as a share of the union, and of the smaller set.
func (s *set) compare(other *set) (ofUnion, ofSmaller float32) {
	var both, ours, theirs int
	for i, word := range s {
		both += bits.OnesCount64(word & other[i])
		ours += bits.OnesCount64(word)
		theirs += bits.OnesCount64(other[i])
	}
	if ours+theirs == 0 {
		return 1, 1
	}
	return float32(both) / float32(ours+theirs-both), float32(both) / float32(max(1, min(ours, theirs)))
}

func (s *set) includes(other *set) (ofUnion, included float32) {
	ofUnion, ofSmaller := s.compare(other)
	if ofSmaller == 1 {
		included = 1
	}
	return ofUnion, included
}
