// Package overlap compares an answer with a reference, word by word.
package overlap

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// F1 is the harmonic mean of the precision and recall of an answer's words
// against the reference's, counting repeats. As in SQuAD, case, punctuation and
// the articles a, an and the are ignored.
func F1(answer, reference string) float64 {
	got, want := wordsOfBoth(answer, reference)
	if len(got) == 0 && len(want) == 0 {
		return 1
	}
	return 2 * float64(shared(got, want)) / float64(len(got)+len(want))
}

// shared counts the words of got that are in want, each at most as often as it is there.
func shared(got, want []string) (n int) {
	left := map[string]int{}
	for _, word := range want {
		left[word]++
	}
	for _, word := range got {
		if left[word] > 0 {
			left[word]--
			n++
		}
	}
	return n
}

// ExactMatch reports whether the two have the same words, as [F1] reads them, in the same order.
func ExactMatch(answer, reference string) bool {
	return slices.Equal(wordsOfBoth(answer, reference))
}

var abstention = regexp.MustCompile(`\b(not (been )?(mentioned|stated|specified|given|known|provided)|no (information|mention|record)|` +
	`unknown|(dont|do not) know|(doesnt|dont|does not|do not) (say|mention|specify)|(cannot|cant) be (determined|answered))\b`)

// Abstains reports whether an answer says, in one of the usual English phrases,
// that it is not known.
func Abstains(answer string) bool { return abstention.MatchString(strings.Join(words(answer), " ")) }

// wordsOfBoth keeps the articles if the reference has nothing else, as the choice "A" has not.
func wordsOfBoth(answer, reference string) (got, want []string) {
	article := func(word string) bool { return word == "a" || word == "an" || word == "the" }
	got, want = words(answer), words(reference)
	if !slices.ContainsFunc(want, func(word string) bool { return !article(word) }) {
		return got, want
	}
	return slices.DeleteFunc(got, article), slices.DeleteFunc(want, article)
}

// words takes each Chinese or Japanese character as a word, since they are written without spaces.
func words(s string) []string {
	var b strings.Builder
	for _, r := range strings.ToLower(norm.NFKC.String(s)) {
		switch {
		case unicode.IsPunct(r) || r < unicode.MaxASCII && unicode.IsSymbol(r):
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			b.WriteString(" " + string(r) + " ")
		default:
			b.WriteRune(r)
		}
	}
	return strings.Fields(b.String())
}
