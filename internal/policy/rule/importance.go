package rule

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// An importance stands in where a method asks an LLM what is worth remembering:
//
//	(0.1 + Σ weight · count) / ((1 + tokens)^length · (1 + position)^position)
//
// By default it is the salience rule. With other weights it is first-person,
// opening or shortest.
type importance struct {
	firstPerson, newStems, timeWords, numbers float32
	length, position                          float32
}

// withImportance returns a rule's own parameters followed by the stand-in's.
func withImportance(own ...Param) []Param {
	return slices.Concat(own, []Param{
		{Name: "first_person", Default: 1, Max: 4}, // the weight of first-person words in importance
		{Name: "new_stems", Default: 1, Max: 3},    // the weight of new word stems in importance
		{Name: "time_words", Default: 3, Max: 8},   // the weight of time words in importance
		{Name: "numbers", Max: 3},                  // the weight of numbers in importance
		{Name: "length", Default: 1, Max: 2},       // the power of the length by which importance is divided
		{Name: "position", Max: 1},                 // the power of the position in the session by which importance is divided
	})
}

// importancePresets make the stand-in first-person, opening and shortest.
var importancePresets = []map[string]float64{
	{"new_stems": 0, "time_words": 0},
	{"new_stems": 0, "time_words": 0, "position": 1},
	{"first_person": 0, "new_stems": 0, "time_words": 0},
}

func newImportance(v values) *importance {
	return &importance{
		v.number("first_person"), v.number("new_stems"), v.number("time_words"), v.number("numbers"),
		v.number("length"), v.number("position"),
	}
}

func (w *importance) fraction(e *memory.Entry) (numerator, logDenominator float32) {
	m, form := &e.Doc.Marks, &feature.TraitsOf(e).Form
	numerator = 0.1 + w.firstPerson*float32(m[text.FirstPerson]) + w.newStems*float32(e.Arrival.NewStems) +
		w.timeWords*float32(m[text.TimeWord]) + w.numbers*float32(m[text.Numbers])
	return numerator, w.length*form.Tokens + w.position*form.Position
}

func (w *importance) of(e *memory.Entry) float32 {
	numerator, logDenominator := w.fraction(e)
	return numerator * exp(-logDenominator)
}

func (w *importance) log(e *memory.Entry) float32 {
	numerator, logDenominator := w.fraction(e)
	return ln(numerator) - logDenominator
}

// withKeepImportant returns a rule's own parameters followed by keepImportant's.
func withKeepImportant(own ...Param) []Param {
	return withImportance(slices.Concat(own, []Param{
		{Name: "age", Max: 1},  // the power of an entry's age by which its priority is divided
		{Name: "uses", Max: 4}, // the power of an entry's references by which its priority is multiplied
	})...)
}

// keepImportant is the eviction of methods that were published without a
// budget: by importance · references^uses / (1 + messages since)^age.
func keepImportant(v values) func(*contract.Decision, *memory.Entry) float32 {
	w, age, uses := newImportance(v), v.number("age"), v.number("uses")
	return func(d *contract.Decision, e *memory.Entry) float32 {
		return w.log(e) + uses*frequency(d, e) - age*feature.LogOf(d.Clock-e.Event())
	}
}
