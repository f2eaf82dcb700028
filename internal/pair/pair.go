// Package pair tells whether a newer text replaces an older one, withdraws it,
// repeats it or merely resembles it. The command in train makes its weights.
package pair

import (
	"embed"
	"slices"
	"strings"
	"sync"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/text"
)

// A Relation is what a newer text does to an older one.
type Relation int

// The relations, and their number.
const (
	Resembles Relation = iota // both stay true
	Repeats
	Replaces
	Withdraws
	Relations
)

// A Verdict has a number for each relation.
type Verdict [Relations]float32

// Outdates is the probability that the older text is no longer true.
func (v Verdict) Outdates() float32 { return v[Replaces] + v[Withdraws] }

// A Model adds three scores for each relation: a small network's for the shape of a pair, and
// linear ones for its words and its vectors. It is safe for concurrent use.
type Model struct {
	// Link and Sure are the values of Outdates above which a change is possible, and beyond doubt.
	Link, Sure float32
	Net        *nn.MLP
	Words      map[uint32]Verdict
	Meaning    [Relations][]float32
	// Related has, for a stem, those that often stand for it in another statement
	// of the same fact. Only the model for words alone has any.
	Related map[uint32][]uint32
}

// weights has a file for words alone, and one for each encoder, named by the hash that ends its full name.
//
//go:embed weights/*.gob
var weights embed.FS

// WordsAlone names the weights that need no encoder.
const WordsAlone = "words"

var models = sync.OnceValue(func() map[string]func() *Model {
	byName := map[string]func() *Model{}
	files, _ := weights.ReadDir("weights") // it is embedded
	for _, file := range files {
		byName[strings.TrimSuffix(file.Name(), ".gob")] = sync.OnceValue(func() *Model {
			b, _ := weights.ReadFile("weights/" + file.Name())
			m, err := Decode(b)
			if err != nil {
				panic("pair: " + file.Name() + ": " + err.Error())
			}
			return m
		})
	}
	return byName
})

// For returns the model that was trained with an encoder, given by its full name. For any
// other name, or texts without that encoder's vectors, it returns the one that reads words alone.
func For(encoder string, older, newer *text.Doc) *Model {
	if at := strings.LastIndexByte(encoder, '@'); at >= 0 {
		if load := models()[encoder[at+1:]]; load != nil {
			if m := load(); len(older.Vector) == len(newer.Vector) && meaningViews*len(newer.Vector) == len(m.Meaning[0]) {
				return m
			}
		}
	}
	return wordsAlone()
}

var wordsAlone = sync.OnceValue(func() *Model { return models()[WordsAlone]() })

// A judgement is a verdict that a statement remembers, since training plays the same texts many times.
type judgement struct {
	model   *Model
	older   uint64
	verdict Verdict
}

// Judge returns the probability of each relation. What two named speakers say is never related.
func (m *Model) Judge(older, newer *text.Doc) Verdict {
	const mostRemembered = 24
	a, b := statementOf(older), statementOf(newer)
	if a.speaker != b.speaker && a.speaker != "" && b.speaker != "" {
		return Verdict{Resembles: 1}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.judged {
		if j.older == a.id && j.model == m {
			return j.verdict
		}
	}
	f := spare.Get().(*Features)
	defer spare.Put(f)
	f.Describe(older, newer, len(m.Meaning[0]) > 0)
	v := m.Weigh(f)
	if len(b.judged) == mostRemembered {
		b.judged = slices.Delete(b.judged, 0, 1)
	}
	b.judged = append(b.judged, judgement{m, a.id, v})
	return v
}

var spare = sync.Pool{New: func() any { return new(Features) }}

// Weigh returns the probability of each relation for a pair's features.
func (m *Model) Weigh(f *Features) Verdict {
	return m.Refine(Verdict(m.Net.Forward(&f.work, f.Shape, 1)), f)
}

// Refine adds the scores of the words and the vectors to the network's, and returns probabilities.
func (m *Model) Refine(scores Verdict, f *Features) (v Verdict) {
	for _, k := range f.Words {
		for r, w := range m.Words[k] {
			scores[r] += w
		}
	}
	for r := 0; r < len(scores) && len(f.Meaning) > 0; r++ {
		scores[r] += nn.Dot(m.Meaning[r], f.Meaning)
	}
	nn.Softmax(scores[:], v[:])
	return v
}
