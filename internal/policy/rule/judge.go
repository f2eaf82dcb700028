package rule

import (
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// A judge stands in where a method asks an LLM whether one fact replaces
// another. What the LLM knows of the world is here three lists of English words.
// Where the pair model has given a verdict, every update on offer is taken as right instead.
type judge struct {
	wording float32 // the overlap in words from which two texts have one pattern
	spare   float32 // ln(1 + the most words of its own that a replaced text may have)

	exclusive, qualified uint32 // topics
	relatives            []uint32
}

const (
	// A word from each topic in which a subject has one value at a time.
	exclusiveTopics = "live work title married drive phone diet deadline budget lead database status age email"
	// Likewise, once a further word says which favourite or which meeting.
	qualifiedTopics = "favourite meeting doctor bank"
	// "My sister" is a subject of her own.
	relativeWords = `mother father mum mom dad parents sister brother son daughter aunt uncle cousin niece nephew
		grandmother grandfather wife husband friend colleague neighbour neighbor`
)

func judgeParams() []Param {
	return []Param{
		{Name: "wording", Default: 0.5, Max: 1}, // the overlap in words (Jaccard) from which two texts have the same pattern
		{Name: "spare", Default: 4, Max: 16},    // the most words of its own that a replaced entry may have
	}
}

func newJudge(v values) *judge {
	j := &judge{
		wording: v.number("wording"), spare: feature.LogOf(v.count("spare")),
		exclusive: text.Analyse(exclusiveTopics).Topics, qualified: text.Analyse(qualifiedTopics).Topics,
	}
	for word := range strings.FieldsSeq(relativeWords) {
		j.relatives = append(j.relatives, text.TermID(word))
	}
	return j
}

func isStatement(d *memory.Doc) bool { return d.Marks[text.Questions]+d.Marks[text.Hedge] == 0 }

// replaces reports whether newer contradicts older, or says it again.
func (j *judge) replaces(p *feature.Pair, newer, older *memory.Entry) bool {
	a, b := newer.Doc, older.Doc
	if p.OnlyInOlder > j.spare || p.SameRole == 0 || !isStatement(a) || !isStatement(b) {
		return false
	}
	if a.Subject != b.Subject && p.SameSubject == 0 {
		return false
	}
	return (restates(p, a, b) || j.contradicts(p, a, b)) &&
		!slices.ContainsFunc(j.relatives, func(id uint32) bool { return a.Has(id) != b.Has(id) })
}

// restates reports whether a holds every value of b, on the same topics.
func restates(p *feature.Pair, a, b *memory.Doc) bool {
	sharesValue := p.SharedOther > 0 || p.SharedNames > feature.LogOf(int(feature.Flag(b.Subject != text.Speaker)))
	return p.Restates > 0 && sharesValue && b.Topics&^a.Topics == 0
}

func (j *judge) contradicts(p *feature.Pair, a, b *memory.Doc) bool {
	topics, changed := a.Topics&b.Topics, a.Marks[text.Change] > 0
	if p.Reverses > 0 && (topics != 0 || changed || p.SameWording >= j.wording) {
		return true
	}
	if a.Marks[text.Addition] > 0 || feature.IsNegative(a) && !changed {
		return false
	}
	samePattern := p.SameWording >= j.wording
	otherValue := p.NamesDiffer+p.NumbersDiffer > 0
	switch {
	case topics&j.exclusive != 0:
		return samePattern || p.SameSubject > 0 && (otherValue || changed)
	case topics&j.qualified != 0:
		return p.SharedOther > 0 && (samePattern || otherValue || changed) || p.SharedTopical > 0 && otherValue && samePattern && p.OnlyInOlder <= feature.LogOf(1)
	}
	// Off the listed topics, it takes a named attribute and a new number or a cue.
	isEvent := a.Marks[text.Past] > 0 && !changed
	return p.SharedOther > 0 && samePattern && !isEvent && (p.NumbersDiffer > 0 || changed && p.OnlyInOlder > 0)
}
