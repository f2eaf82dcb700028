package tokenizer

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

type normaliserSpec struct {
	Type        string
	Normalizers []*normaliserSpec

	CleanText    bool  `json:"clean_text"`
	SpaceChinese bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    bool

	Charsmap []byte `json:"precompiled_charsmap"`

	Pattern struct{ String, Regex string }
	Content string

	StripLeft  bool `json:"strip_left"`
	StripRight bool `json:"strip_right"`
}

func (s *normaliserSpec) build() (func(string) string, error) {
	if s == nil {
		s = &normaliserSpec{Type: "Sequence"}
	}
	switch s.Type {
	case "Sequence":
		return s.sequence()
	case "BertNormalizer":
		return s.bert, nil
	case "Precompiled":
		m, err := parseCharsmap(s.Charsmap)
		return m.normalise, err
	case "Lowercase":
		return lower, nil
	case "Strip":
		return s.strip, nil
	case "Replace":
		pattern, err := regexp.Compile(cmp.Or(s.Pattern.Regex, regexp.QuoteMeta(s.Pattern.String)))
		return func(text string) string { return pattern.ReplaceAllLiteralString(text, s.Content) }, err
	}
	return nil, unknown("normalizer", s.Type)
}

func (s *normaliserSpec) sequence() (_ func(string) string, err error) {
	steps := make([]func(string) string, len(s.Normalizers))
	for i, inner := range s.Normalizers {
		if steps[i], err = inner.build(); err != nil {
			return nil, err
		}
	}
	return func(text string) string {
		for _, step := range steps {
			text = step(text)
		}
		return text
	}, nil
}

func (s *normaliserSpec) strip(text string) string {
	if s.StripLeft {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if s.StripRight {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

func (s *normaliserSpec) bert(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case s.CleanText && isNoise(r):
		case s.CleanText && unicode.IsSpace(r):
			b.WriteByte(' ')
		case s.SpaceChinese && unicode.Is(ideographs, r):
			b.WriteString(" " + string(r) + " ")
		default:
			b.WriteRune(r)
		}
	}
	text = b.String()
	if *cmp.Or(s.StripAccents, &s.Lowercase) {
		text = strings.Map(dropAccent, norm.NFD.String(text))
	}
	if s.Lowercase {
		text = lower(text)
	}
	return text
}

func isNoise(r rune) bool {
	return r != '\t' && r != '\n' && r != '\r' && (r == unicode.ReplacementChar || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co))
}

func dropAccent(r rune) rune {
	if unicode.Is(unicode.Mn, r) {
		return -1
	}
	return r
}

// lower differs from strings.ToLower in the one letter whose lower case is two.
func lower(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) }

// ideographs are those that BERT takes for words of their own.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}
