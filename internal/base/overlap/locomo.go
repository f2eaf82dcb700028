package overlap

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/porter"
)

// StemmedF1 is LoCoMo's F1. It ignores case, ASCII punctuation and the words a,
// an, the and and, and compares Porter stems.
func StemmedF1(answer, reference string) float64 {
	got, want := stems(answer), stems(reference)
	return 2 * float64(shared(got, want)) / float64(max(len(got)+len(want), 1))
}

// ListF1 is LoCoMo's F1 for several answers. Both texts are split at commas, and
// it is the mean, over the reference's items, of the best [StemmedF1] of any of the answer's.
func ListF1(answer, reference string) float64 {
	total, wanted := 0.0, strings.Split(reference, ",")
	for _, want := range wanted {
		best := 0.0
		for got := range strings.SplitSeq(answer, ",") {
			best = max(best, StemmedF1(got, want))
		}
		total += best
	}
	return total / float64(len(wanted))
}

func stems(s string) (all []string) {
	s = strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
	for word := range strings.FieldsSeq(s) {
		if !slices.Contains([]string{"a", "an", "the", "and"}, word) {
			all = append(all, stem(word))
		}
	}
	return all
}

// stem follows NLTK where it keeps common short words apart: "is" from "I", and "one" from "on".
func stem(word string) string {
	if len(word) <= 2 {
		return word
	}
	env := snowballstem.NewEnv(word)
	porter.Stem(env)
	s := env.Current()
	if len(s) == 2 && strings.ContainsAny(s[:1], "aeiou") && word != s+"s" {
		return s + "e"
	}
	return s
}

// BLEU1 is the share of an answer's tokens that are in the reference, each
// counted at most as often as it is there, times exp(1 − reference/answer) if
// the answer is the shorter. Punctuation marks are tokens.
func BLEU1(answer, reference string) float64 {
	got, want := tokens(answer), tokens(reference)
	if len(got) == 0 {
		return 0
	}
	n := float64(len(got))
	return float64(shared(got, want)) / n * math.Exp(min(0, 1-float64(len(want))/n))
}

var (
	clitic = regexp.MustCompile(`(n't|'s|'m|'d|'ll|'re|'ve)\b|--`)
	fused  = strings.NewReplacer("cannot", "can not", "gonna", "gon na", "gotta", "got ta", "wanna", "wan na")
	// A word keeps what is inside "3.5", "1,000", "6:40" and "self-care".
	token = regexp.MustCompile(`'(?:s|m|d|ll|re|ve)\b|[\pL\pN\pM_+/-]+(?:(?:[.']|[,:]\d)[\pL\pN\pM_+/-]+|[,:]\d)*|\.+|\S`)
)

// tokens splits text in the manner of the Penn Treebank.
func tokens(s string) []string {
	return token.FindAllString(clitic.ReplaceAllString(fused.Replace(strings.ToLower(s)), " $0 "), -1)
}
