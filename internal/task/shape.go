package task

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mempolicy/mempolicy/internal/base/hash"
)

// A Form says what a subtask's outputs are made of. Each field is a share of
// their words and numbers.
type Form struct {
	Copied, Recased, Clipped, Constant, NewWords, NewNumbers, RoundNumbers float32
}

// mostTokens bounds the tokens read from one text.
const mostTokens = 64

var tokenPattern = regexp.MustCompile(`\pL+|\pN+|[^\pL\pN]`)

func tokenise(s string) []string { return tokenPattern.FindAllString(s, mostTokens) }

func isNumber(token string) bool {
	first, _ := utf8.DecodeRuneInString(token)
	return unicode.IsNumber(first)
}

// class names a token's kind. Punctuation is its own.
func class(token string) string {
	switch first, _ := utf8.DecodeRuneInString(token); {
	case unicode.IsNumber(first):
		return "99"
	case !unicode.IsLetter(first):
		return token
	case token == strings.ToUpper(token):
		return "AA"
	case unicode.IsUpper(first):
		return "Aa"
	}
	return "aa"
}

func isAlphanumeric(token string) bool {
	first, _ := utf8.DecodeRuneInString(token)
	return unicode.IsLetter(first) || unicode.IsNumber(first)
}

// readShapes keeps the marks that every example has, since the rest is the data and not the rule.
func (s *Subtask) readShapes(examples []Example) {
	outputs := make([][]string, len(examples))
	for i, e := range examples {
		outputs[i] = tokenise(e.Output)
	}
	constant := func(token string) bool {
		return len(outputs) > 1 && !slices.ContainsFunc(outputs, func(o []string) bool { return !slices.Contains(o, token) })
	}
	for i, e := range examples {
		columns := tokenise(strings.Join(e.Input, "\t"))
		input, output := shapeOf(columns), shapeOf(outputs[i])
		origin := s.Form.trace(words(columns), words(outputs[i]), constant, 1/float32(len(examples)))
		if i == 0 {
			s.input, s.output, s.origin = input, output, origin
		}
		s.input.intersect(&input)
		s.output.intersect(&output)
		s.origin.intersect(&origin)
	}
}

func words(tokens []string) []string {
	return slices.DeleteFunc(slices.Clone(tokens), func(t string) bool { return !isAlphanumeric(t) })
}

func mark(parts ...any) (h uint64) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			h = hash.Mix(h, hash.String(part))
		case int:
			h = hash.Mix(h, uint64(part))
		}
	}
	return h
}

// shapeOf marks each pair of neighbouring classes, and the length and roundness of tokens.
func shapeOf(tokens []string) (shape set) {
	previous := "^"
	for i, token := range tokens {
		shape.add(mark(previous, class(token)))
		previous = class(token)
		if isNumber(token) || isAlphanumeric(token) && len(token) <= 3 {
			shape.add(mark("length", i, len(token)))
		}
		if isNumber(token) {
			for zeros := range len(token) - len(strings.TrimRight(token, "0")) {
				shape.add(mark("zeros", i, zeros))
			}
		}
	}
	shape.add(mark(previous, "$"))
	shape.add(mark("tokens", len(tokens)))
	return shape
}

// trace marks where each of the output's words is found in the input, counting
// from either end, and adds them to the form with a total weight.
func (f *Form) trace(input, output []string, constant func(string) bool, weight float32) (origin set) {
	for at, word := range output {
		closest := unrelated
		for from, source := range input {
			if r := relate(word, source); r != unrelated {
				origin.add(mark(int(r), at, from))
				origin.add(mark(int(r), at-len(output), from-len(input)))
				closest = min(closest, r)
			}
		}
		share := [...]*float32{&f.Copied, &f.Recased, &f.Clipped, &f.Clipped, &f.NewWords}[closest]
		switch {
		case closest > recased && constant(word):
			origin.add(mark("constant", word))
			share = &f.Constant
		case closest == unrelated && isNumber(word):
			share = &f.NewNumbers
		}
		*share += weight / float32(len(output))
		if isNumber(word) && closest != copied && strings.HasSuffix(word, "0") {
			f.RoundNumbers += weight / float32(len(output))
		}
	}
	return origin
}

type relation int

const (
	copied relation = iota
	recased
	inside // the output's word is part of the input's
	around // the input's word is part of the output's
	unrelated
)

func relate(word, source string) relation {
	if word == source {
		return copied
	}
	switch word, source = strings.ToLower(word), strings.ToLower(source); {
	case word == source:
		return recased
	case strings.HasPrefix(source, word) || len(word) > 1 && strings.Contains(source, word):
		return inside
	case strings.Contains(word, source):
		return around
	}
	return unrelated
}
