package pair

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/text"
)

// Related returns the stems that often stand for one of d's in another statement of the
// same fact, as "moved" does for "live". It is never nil. Do not change the slice.
func Related(d *text.Doc) []uint32 {
	s := statementOf(d)
	s.relate.Do(func() {
		s.related = []uint32{}
		for _, t := range d.Content() {
			for _, stem := range wordsAlone().Related[t.ID] {
				if !d.Has(stem) && !slices.Contains(s.related, stem) {
					s.related = append(s.related, stem)
				}
			}
		}
	})
	return s.related
}

// Naming returns the stems with which d may name an attribute: not its names, numbers or dates.
func Naming(d *text.Doc) (stems []uint32) {
	for _, w := range statementOf(d).words {
		if w.names() && d.Has(w.stem) && !slices.Contains(stems, w.stem) {
			stems = append(stems, w.stem)
		}
	}
	return stems
}

func (w word) names() bool {
	return w.kind == plainWord || w.kind == emptyWord && w.cues&(1<<change|1<<end) != 0
}

// Supplanted returns the stems of the content words of older that newer lacks: the old value, and whatever else it said.
func Supplanted(older, newer *text.Doc) (stems []uint32) {
	b := statementOf(newer)
	for _, w := range statementOf(older).words {
		if w.kind != emptyWord && !b.has(w) {
			stems = append(stems, w.stem)
		}
	}
	return stems
}

// SaysNoMore reports whether older holds nothing but what newer changes. A replacement leaves one
// short stretch of its words unspoken of, the old value: "Hull" in "I live in Hull", after "I moved
// to Bath". A second, as in "I live in Hull with my beagle", may be a fact that is still true. So may
// a date or a number where newer gives none, and anything at all beside what is withdrawn.
func SaysNoMore(older, newer *text.Doc, v Verdict) bool {
	const longestValue = 3
	a, b, related := statementOf(older), statementOf(newer), Related(newer)
	var given [emptyWord + 1]bool
	for _, w := range b.words {
		given[w.kind] = given[w.kind] || !a.has(w)
	}
	stretches, length := 0, 0
	for _, w := range a.words {
		switch {
		case w.kind == emptyWord || b.has(w) || length == 0 && slices.Contains(related, w.stem):
			length = 0
		case w.kind != plainWord && !given[w.kind]:
			return false
		default:
			if length++; length%longestValue == 1 {
				stretches++
			}
		}
	}
	return len(a.words) < mostWords && (stretches == 0 || stretches == 1 && v[Replaces] > v[Withdraws])
}
