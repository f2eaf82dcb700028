package pair

import (
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/text"
)

// Features describe an older and a newer text.
type Features struct {
	Shape   []float32 // how their words line up, and their cosine
	Words   []uint32  // hashes of the words that they share or do not, and of pairs of those
	Meaning []float32 // the newer vector, and how the two differ; empty without an encoder

	work nn.Workspace
}

// Describe makes f the features of a pair, with those of their vectors or without.
func (f *Features) Describe(older, newer *text.Doc, vectors bool) {
	a, b := statementOf(older), statementOf(newer)
	f.Shape, f.Words, f.Meaning = f.Shape[:0], f.Words[:0], f.Meaning[:0]
	onlyOld, onlyNew := f.addSide(a, b), f.addSide(b, a)
	for kind := range onlyOld {
		f.add(flag(onlyOld[kind] > 0 && onlyNew[kind] > 0))
	}
	shortest, prefix, suffix, shared := min(len(a.words), len(b.words)), 0, 0, 0
	for prefix < shortest && a.words[prefix].stem == b.words[prefix].stem {
		prefix++
	}
	for suffix < shortest && a.words[len(a.words)-1-suffix].stem == b.words[len(b.words)-1-suffix].stem {
		suffix++
	}
	for _, t := range a.trigrams {
		if _, found := slices.BinarySearch(b.trigrams, t); found {
			shared++
		}
	}
	f.add(share(prefix, shortest), share(suffix, shortest), flag(prefix > 0), share(shared, len(a.trigrams)), share(shared, len(b.trigrams)))
	f.addWords(a, b)
	if vectors {
		cosine := text.Similarity(older, newer)
		f.add(4*cosine-2, 4*max(0, cosine-0.7), 4*max(0, 0.3-cosine))
		f.DescribeMeaning(older, newer)
	}
}

func (f *Features) add(values ...float32) { f.Shape = append(f.Shape, values...) }

// addSide describes s beside other, and counts by kind the content words that it alone has.
// Where those stand matters: "guest" before a shared "password" makes it another
// thing, and a word after all the shared ones is more often a value.
func (f *Features) addSide(s, other *statement) (only [emptyWord]int) {
	var shared [emptyWord]int
	var cued, newlyCued uint16
	var content, common, all, before, between, after int
	var first, last, qualifies, extends, previousShared, previousOwn bool
	for _, w := range s.words {
		has := other.has(w)
		if cued |= w.cues; has {
			all++
		} else {
			newlyCued |= w.cues
		}
		if w.kind == emptyWord {
			previousShared, previousOwn = false, false
			continue
		}
		if content++; has {
			shared[w.kind]++
			if common++; common == 1 {
				before, after = after, 0
			}
			between, after = between+after, 0
		} else {
			only[w.kind]++
			after++
		}
		first, last = first || has && content == 1, has
		qualifies, extends = qualifies || has && previousOwn, extends || !has && previousShared && w.kind == plainWord
		previousShared, previousOwn = has, !has && w.kind != numberWord
	}
	for kind := range only {
		f.add(few(only[kind]), few(shared[kind]))
	}
	for class := range glue {
		f.add(flag(newlyCued&(1<<class) != 0))
	}
	otherSubject := len(s.words) > 0 && s.words[0].kind == plainWord && !other.has(s.words[0])
	f.add(flag(cued&(1<<self) != 0), flag(cued&(1<<own) != 0), flag(s.asks), flag(otherSubject), few(len(s.words)/4),
		share(common, content), share(all, len(s.words)), flag(common == content), flag(common == 0),
		flag(first), flag(last), flag(qualifies), flag(extends), few(before), few(between), few(after))
	return only
}

// The roles in which a word is hashed.
const (
	inBoth = iota
	inOlder
	inNewer
	crossed
	olderPattern
	newerPattern
)

func key(role uint64, a, b uint32) uint32 { return uint32(hash.Mix(role, uint64(a)<<32|uint64(b))) }

func (f *Features) addWords(a, b *statement) {
	for _, w := range a.words {
		if b.has(w) {
			f.Words = append(f.Words, key(inBoth, w.stem, 0))
		} else {
			f.Words = append(f.Words, key(inOlder, w.stem, 0))
		}
	}
	for _, w := range b.words {
		if !a.has(w) {
			f.Words = append(f.Words, key(inNewer, w.stem, 0))
		}
	}
	crossWords(a, b, func(k uint32) { f.Words = append(f.Words, k) })
	f.addPatterns(olderPattern, a, b)
	f.addPatterns(newerPattern, b, a)
	slices.Sort(f.Words)
	f.Words = slices.Compact(f.Words)
}

// addPatterns hashes each run of two or three words of s, with content words reduced to their kind
// and whether other has them. "My", a word of its own, a shared word: that holds on any topic.
func (f *Features) addPatterns(role uint64, s, other *statement) {
	const start, stop = 1 << 20, 1 << 21
	var before, previous uint32 = start, start
	for i := 0; i <= len(s.words); i++ {
		sign := uint32(stop)
		if i < len(s.words) {
			if w := s.words[i]; w.kind == emptyWord {
				sign = w.stem
			} else if sign = 2 * uint32(w.kind); other.has(w) {
				sign++
			}
		}
		if sign == previous {
			continue
		}
		two := key(role, previous, sign)
		f.Words = append(f.Words, two, key(role, before, two))
		before, previous = previous, sign
	}
}

// crossWords pairs the older text's plain words with the newer's, so that
// the model can learn that "moved" bears on "live".
func crossWords(a, b *statement, each func(key uint32)) {
	const most = 16
	for _, x := range a.words[:min(most, len(a.words))] {
		for _, y := range b.words[:min(most, len(b.words))] {
			if x.kind == plainWord && x.stem != y.stem && y.names() {
				each(key(crossed, x.stem, y.stem))
			}
		}
	}
}

// meaningViews is how many features each number of a vector gives.
const meaningViews = 4

// DescribeMeaning sets f.Meaning alone.
func (f *Features) DescribeMeaning(older, newer *text.Doc) {
	n := len(newer.Vector)
	f.Meaning = append(slices.Grow(f.Meaning[:0], meaningViews*n), newer.Vector...)[:meaningViews*n]
	change, distance, product := f.Meaning[n:2*n], f.Meaning[2*n:3*n], f.Meaning[3*n:]
	for i, x := range older.Vector {
		y := newer.Vector[i]
		change[i], distance[i], product[i] = y-x, math.Float32frombits(math.Float32bits(y-x)&^(1<<31)), 16*x*y
	}
}

func flag(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

func few(n int) float32 { return float32(math.Log1p(float64(min(n, 6)))) }

func share(part, whole int) float32 { return float32(part) / float32(max(whole, 1)) }
