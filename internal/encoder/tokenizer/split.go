package tokenizer

import (
	"strings"
	"unicode"
)

// A splitterSpec says how a text falls into words, which no token spans.
type splitterSpec struct {
	Type          string
	Pretokenizers []*splitterSpec

	Replacement    string
	AddPrefixSpace *bool  `json:"add_prefix_space"`
	PrependScheme  string `json:"prepend_scheme"`
	Split          *bool
}

func (s *splitterSpec) build() (func(string) []string, error) {
	if s == nil {
		s = &splitterSpec{Type: "Sequence"}
	}
	switch s.Type {
	case "Sequence":
		return s.sequence()
	case "BertPreTokenizer":
		return splitAtPunctuation, nil
	case "WhitespaceSplit":
		return strings.Fields, nil
	case "Metaspace":
		if s.Replacement != "" && (s.PrependScheme == "" || s.PrependScheme == "always") && isOn(s.AddPrefixSpace) && isOn(s.Split) {
			return s.markSpaces, nil
		}
		return nil, unknown("variant of the pre_tokenizer", s.Type)
	}
	return nil, unknown("pre_tokenizer", s.Type)
}

func isOn(byDefault *bool) bool { return byDefault == nil || *byDefault }

func (s *splitterSpec) sequence() (_ func(string) []string, err error) {
	steps := make([]func(string) []string, len(s.Pretokenizers))
	for i, inner := range s.Pretokenizers {
		if steps[i], err = inner.build(); err != nil {
			return nil, err
		}
	}
	return func(text string) []string {
		words := []string{text}
		for _, step := range steps {
			var finer []string
			for _, word := range words {
				finer = append(finer, step(word)...)
			}
			words = finer
		}
		return words
	}, nil
}

// markSpaces starts each word with the mark that stands for a space.
func (s *splitterSpec) markSpaces(text string) []string {
	if text == "" {
		return nil
	}
	mark := s.Replacement
	words := strings.Split(strings.TrimPrefix(strings.ReplaceAll(text, " ", mark), mark), mark)
	for i, word := range words {
		words[i] = mark + word
	}
	return words
}

// splitAtPunctuation drops spaces, and makes a word of each punctuation mark and ASCII symbol.
func splitAtPunctuation(text string) (words []string) {
	for field := range strings.FieldsSeq(text) {
		start := 0
		for i, r := range field {
			if unicode.IsPunct(r) || r <= unicode.MaxASCII && unicode.IsSymbol(r) {
				if start < i {
					words = append(words, field[start:i])
				}
				words, start = append(words, string(r)), i+len(string(r))
			}
		}
		if start < len(field) {
			words = append(words, field[start:])
		}
	}
	return words
}
