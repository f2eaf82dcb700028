package text

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/mempolicy/mempolicy/internal/base/hash"
)

// Analyse reads a text. It is safe for concurrent use.
func Analyse(s string) *Doc {
	a := analysers.Get().(*analyser)
	defer analysers.Put(a)
	return a.analyse(s)
}

var analysers = sync.Pool{New: func() any { return new(analyser) }}

// An analyser is the state of a text that is being read.
type analyser struct {
	chunks    chunkReader
	terms     []Term
	marks     [numMarks]int
	opener    bool   // the latest word opened a sentence, and may be a name
	previous  uint64 // the marks of the latest word
	describer describer
	sentence  struct {
		marks        uint64
		words, plain int
	}
}

func (a *analyser) analyse(s string) *Doc {
	a.terms, a.marks, a.describer = a.terms[:0], [numMarks]int{}, describer{}
	d := &Doc{Text: s, Hash: hash.String(strings.TrimSpace(s)), derived: new(derivedSlot)}
	for _, c := range a.chunks.read(s) {
		a.addChunk(d, c)
	}
	a.endSentence()
	for m, n := range a.marks {
		d.Marks[m] = uint16(min(n, math.MaxUint16))
	}
	d.Length, d.Described = len(a.terms), a.describer.found
	d.Keys = keys(a.terms)
	d.Terms, d.content = distinct(a.terms)
	d.Facets = facets(d)
	if d.Pieces != nil {
		pieces, content := distinct(d.Pieces)
		d.Pieces = slices.DeleteFunc(pieces[:content], func(t Term) bool { return d.Has(t.ID) })
	}
	for _, t := range d.Content() {
		d.Tally.Count(t)
	}
	return d
}

func keys(occurrences []Term) []uint16 {
	const most = 96
	out := make([]uint16, 0, min(most, len(occurrences)))
	for _, t := range occurrences {
		if len(out) == most {
			break
		}
		if !slices.Contains(out, uint16(t.ID)) {
			out = append(out, uint16(t.ID))
		}
	}
	return out
}

func facets(d *Doc) (out []Term) {
	const mostTopics = 3
	if bits.OnesCount32(d.Topics) > mostTopics {
		return nil
	}
	for rest := d.Topics; rest != 0; rest &= rest - 1 {
		topic := hash.Mix(uint64(bits.TrailingZeros32(rest)), 0)
		out = append(out, Term{ID: uint32(topic) | 1, Count: 1}, Term{ID: uint32(hash.Mix(topic, uint64(d.Subject))) | 1, Count: 1})
	}
	return out
}

func (a *analyser) addChunk(d *Doc, c *chunk) {
	d.Tokens += int(c.tokens)
	if c.pieces != nil {
		d.Pieces = append(d.Pieces, c.pieces...)
	}
	a.marks[Questions] += int(c.questions)
	a.marks[Exclamations] += int(c.exclamations)
	a.marks[Code] += int(c.code)
	a.marks[Quotes] += int(c.quotes)
	if c.questions > 0 {
		a.sentence.marks |= 1 << Questions
	}
	for _, w := range c.words {
		if a.opener && (w.predicate || w.capitalised && !w.known) {
			a.markName(d)
		}
		first, maybeName := a.sentence.words == 0, w.capitalised && !w.known
		a.addWord(d, w)
		// Any word may open a sentence with a capital, so the next word decides:
		// "Anna lives" and "Anna:" open with a name, and "Quick question" does not.
		a.opener = maybeName && first && !c.endsInComma && w.marks == 0
		if maybeName && (!first || c.endsInColon && len(a.terms) == 1) {
			a.markName(d)
		}
	}
	if c.endsSentence {
		a.endSentence()
	}
}

func (a *analyser) addWord(d *Doc, w word) {
	a.terms = append(a.terms, Term{ID: w.id, Count: 1, Class: w.class})
	for m := w.marks; m != 0; m &= m - 1 {
		a.marks[bits.TrailingZeros64(m)]++
	}
	a.sentence.marks |= w.marks
	a.sentence.words++
	if w.class&Function == 0 && w.marks&(1<<Pleasantry) == 0 {
		a.sentence.plain++
	}
	d.Topics |= w.topics
	d.Months |= 1 << w.month &^ 1
	d.Year = cmp.Or(w.year, d.Year)
	if d.Subject == 0 && w.marks&(1<<FirstPerson) != 0 {
		d.Subject = Speaker
	}
	if d.Subject == Speaker && a.marks[FirstPerson] == 1 && a.previous&(1<<Possessive) != 0 && w.marks&(1<<Kin) != 0 {
		d.Subject = w.id
	}
	if a.previous&(1<<Favourite) != 0 {
		d.Favoured = w.id
	}
	a.previous = w.marks
	a.describer.add(w)
}

// markName makes the latest word a name.
func (a *analyser) markName(d *Doc) {
	t := &a.terms[len(a.terms)-1]
	t.Class |= Name
	a.marks[Names]++
	d.Subject = cmp.Or(d.Subject, t.ID)
}

func (a *analyser) endSentence() {
	a.describer.close(false)
	s := &a.sentence
	if s.words > 0 {
		a.marks[Sentences]++
	}
	own, asks := s.marks&(1<<FirstPerson) != 0, s.marks&(1<<Questions) != 0
	if own && !asks {
		a.marks[Disclosures]++
		a.marks[Asides] += min(1, a.marks[Questions])
		a.marks[OwnPast] += int(s.marks >> Past & 1)
	}
	if own && s.marks&(1<<Numbers) != 0 {
		a.marks[OwnNumbers]++
	}
	if own && s.marks&(1<<TimeWord|1<<CalendarWord) != 0 {
		a.marks[DatedOwnEvents]++
	}
	if !asks && s.marks&(1<<SecondPerson) == 0 {
		a.marks[StatedWords] += s.plain
	}
	s.marks, s.words, s.plain, a.opener, a.previous = 0, 0, 0, false, 0
}

// distinct merges repeats, and returns the content terms followed by the
// function words, with the number of the former.
func distinct(occurrences []Term) (terms []Term, content int) {
	var room [256]uint64 // whole numbers sort several times faster than structs
	packed := room[:0]
	for _, t := range occurrences {
		packed = append(packed, uint64(t.ID)<<32|uint64(t.Count)<<16|uint64(t.Class))
	}
	slices.Sort(packed)
	merged := occurrences[:0]
	for _, p := range packed {
		t := Term{ID: uint32(p >> 32), Count: uint16(p >> 16), Class: Class(p)}
		if n := len(merged); n > 0 && merged[n-1].ID == t.ID {
			merged[n-1].Count = min(merged[n-1].Count, math.MaxUint16-1) + 1
			merged[n-1].Class |= t.Class
		} else {
			merged = append(merged, t)
		}
	}
	terms = make([]Term, 0, len(merged))
	for _, class := range []Class{0, Function} {
		content = len(terms)
		for _, t := range merged {
			if t.Class&Function == class {
				terms = append(terms, t)
			}
		}
	}
	return terms, content
}
