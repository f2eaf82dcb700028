package text

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/mempolicy/mempolicy/internal/base/hash"
)

// A word is one term of a text, with what its spelling alone tells.
type word struct {
	sense
	id          uint32
	topics      uint32
	year        int16
	capitalised bool
	predicate   bool // it can follow the subject of a sentence in the third person
	known       bool // the lexicon has it, so a capital does not make it a name
}

// unspaced scripts put no space between words, or join particles on to them.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

func isUnspaced(r rune) bool { return r >= 0x0e00 && unicode.In(r, unspaced...) }

// Spellings splits s into words: runs of letters and digits, and in unspaced
// scripts each character and each pair of neighbours.
func Spellings(s string) []string {
	var out []string
	runs := strings.FieldsFunc(norm.NFKC.String(s), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	for _, run := range runs {
		start, previous := 0, -1
		for i, r := range run {
			if !isUnspaced(r) {
				previous = -1
				continue
			}
			if start < i {
				out = append(out, run[start:i])
			}
			start = i + utf8.RuneLen(r)
			out = append(out, run[i:start])
			if previous >= 0 {
				out = append(out, run[previous:start])
			}
			previous = i
		}
		if start < len(run) {
			out = append(out, run[start:])
		}
	}
	return out
}

// piecesOf splits an identifier at its capitals, so that parseHTTPHeader gives
// parse, HTTP and Header. A plain word has no pieces.
func piecesOf(spelling string) (pieces []string) {
	runes, start := []rune(spelling), 0
	for i := 1; i < len(runes); i++ {
		endsAcronym := i+2 < len(runes) && unicode.IsLower(runes[i+1])
		if unicode.IsUpper(runes[i]) && (!unicode.IsUpper(runes[i-1]) || endsAcronym) {
			pieces, start = append(pieces, string(runes[start:i])), i
		}
	}
	if start == 0 {
		return nil
	}
	return append(pieces, string(runes[start:]))
}

// fold removes case, and the accents and vowel points that writers often leave out.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if 0x300 <= r && r <= 0x36f || 0x591 <= r && r <= 0x65f && unicode.IsMark(r) {
			return -1
		}
		return r
	}, norm.NFD.String(cases.Fold().String(s)))
}

func stem(s string) string {
	env := snowballstem.NewEnv(s)
	english.Stem(env)
	return env.Current()
}

// TermID returns the ID of the term that a word is indexed under.
func TermID(spelling string) uint32 { return idOf(stem(fold(spelling))) }

func idOf(root string) uint32 { return max(Speaker+1, uint32(hash.String(root))) }

var predicates = strings.Fields(`and will can cannot now also just still no never always doesn isn had did got went took left quit
	bought became came made grew sold found met`)

func mayBePredicate(folded string) bool {
	return strings.HasSuffix(folded, "s") || strings.HasSuffix(folded, "ed") || strings.HasSuffix(folded, "ly") || slices.Contains(predicates, folded)
}

func readWord(spelling string) word {
	folded := fold(spelling)
	root := stem(folded)
	first, _ := utf8.DecodeRuneInString(spelling)
	w := word{id: idOf(root), topics: topicsOfStem[root], capitalised: unicode.IsUpper(first)}
	w.sense, w.known = senses[folded]
	w.predicate = mayBePredicate(folded)
	if !w.capitalised && folded == "may" {
		w.month = 0
	}
	if w.month != 0 {
		w.marks |= 1 << CalendarWord
	}
	if w.topics != 0 {
		w.class |= Topical
		w.known = true
	}
	if len(folded) > 4 && strings.HasSuffix(folded, "ed") && !strings.HasSuffix(folded, "eed") {
		w.marks |= 1 << Past
	}
	if strings.ContainsFunc(folded, unicode.IsDigit) {
		w.class |= Number
		w.marks |= 1 << Numbers
		if n, err := strconv.Atoi(folded); err == nil && 1900 <= n && n < 2100 {
			w.year = int16(n)
		}
	}
	return w
}
