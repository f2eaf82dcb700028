package pair

import (
	_ "embed"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/text"
)

// cueList has a class and its words on each line, with _ inside a phrase of two.
// They are words of grammar, time, kinship, liking and change, and name no attribute.
//
//go:embed cues.txt
var cueList string

// The classes of cue. Those before person say nothing of what a text is about.
const (
	change = iota
	end
	not
	also
	maybe
	past
	likes
	dislikes
	self
	own
	glue
	person
	date
	number
)

var cues = sync.OnceValue(func() map[string]uint16 {
	classes, found := strings.Fields("change end not also maybe past likes dislikes self own glue person date number"), map[string]uint16{}
	for line := range strings.Lines(cueList) {
		fields := strings.Fields(line)
		for _, spelling := range fields[1:] {
			found[spelling] |= 1 << slices.Index(classes, fields[0])
		}
	}
	return found
})

// The kinds of word that carry a statement's content, and the rest.
const (
	plainWord = iota
	nameWord
	numberWord
	dateWord
	personWord
	emptyWord
)

type word struct {
	stem, start uint32 // start is its first letters, which outlast the endings of most languages
	cues        uint16
	kind        uint8
}

// A statement is a text as the model reads it.
type statement struct {
	speaker  string
	words    []word
	trigrams []uint32 // sorted
	asks     bool
	id       uint64 // of its text and its vector

	relate  sync.Once
	related []uint32
	mu      sync.Mutex
	judged  []judgement
}

// mostWords bounds the work on a pair.
const mostWords = 64

func statementOf(d *text.Doc) *statement {
	return text.Statement(d, func() any { return read(d) }).(*statement)
}

func read(d *text.Doc) *statement {
	const startLength = 5
	speaker, said := text.Spoken(d.Text)
	s := &statement{speaker: speaker, asks: strings.ContainsAny(said, "?？؟"), id: d.Hash}
	for _, x := range d.Vector[:min(8, len(d.Vector))] {
		s.id = hash.Mix(s.id, uint64(math.Float32bits(x)))
	}
	spellings, previous := text.Spellings(said), ""
	for i, spelling := range spellings[:min(len(spellings), mostWords)] {
		lower := strings.ToLower(spelling)
		runes := []rune(" " + lower + " ")
		w := word{stem: text.TermID(spelling), cues: cues()[lower] | cues()[previous+"_"+lower]}
		w.start = uint32(hash.String(string(runes[:min(len(runes), 1+startLength)])))
		switch initial, _ := utf8.DecodeRuneInString(spelling); {
		case w.cues&(1<<number) != 0 || strings.ContainsFunc(lower, unicode.IsDigit):
			w.kind, w.start = numberWord, w.stem
		case w.cues&(1<<date) != 0:
			w.kind = dateWord
		case w.cues&(1<<person) != 0:
			w.kind = personWord
		case w.cues != 0 || !d.Has(w.stem):
			w.kind = emptyWord
		case i > 0 && unicode.IsUpper(initial):
			w.kind = nameWord
		}
		for j := 3; j <= len(runes) && w.kind != emptyWord; j++ {
			s.trigrams = append(s.trigrams, uint32(hash.String(string(runes[j-3:j]))))
		}
		s.words, previous = append(s.words, w), lower
	}
	slices.Sort(s.trigrams)
	s.trigrams = slices.Compact(s.trigrams)
	return s
}

func (s *statement) has(w word) bool {
	return slices.ContainsFunc(s.words, func(other word) bool { return other.stem == w.stem || other.start == w.start })
}
