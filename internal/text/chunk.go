package text

import (
	"iter"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/tiktoken-go/tokenizer/codec"
)

// A chunk is a piece of text from one space to the next. No o200k token spans
// two, so each distinct chunk is tokenised and stemmed only once.
type chunk struct {
	words  []word
	pieces []Term
	tokens int

	questions, exclamations, code, quotes int

	endsSentence bool
	endsInComma  bool
	endsInColon  bool
}

// longestChunk bounds the tokeniser's quadratic work. A longer run without a
// space is cut, which can add a token at each cut.
const longestChunk = 2048

var o200k = sync.OnceValue(codec.NewO200kBase)

// chunks cuts s before each space that follows anything but white space.
func chunks(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, afterSpace := 0, true
		for i, r := range s {
			if r == ' ' && !afterSpace || i-start >= longestChunk {
				if !yield(s[start:i]) {
					return
				}
				start = i
			}
			afterSpace = r == ' ' || (r < ' ' || r >= utf8.RuneSelf) && unicode.IsSpace(r)
		}
		if start < len(s) {
			yield(s[start:])
		}
	}
}

// readWord reads each spelling once, whatever punctuation it comes with.
func (a *Analyser) readWord(spelling string) word {
	w, known := a.spelt[spelling]
	if !known {
		w = readWord(spelling)
		a.spelt[strings.Clone(spelling)] = w
	}
	return w
}

func (a *Analyser) readChunk(s string) *chunk {
	// Count fails only on a regexp timeout, and none is set.
	tokens, _ := o200k().Count(s)
	c := &chunk{tokens: tokens}
	for _, spelling := range Spellings(s) {
		c.words = append(c.words, a.readWord(spelling))
		for _, piece := range piecesOf(spelling) {
			w := a.readWord(piece)
			c.pieces = append(c.pieces, Term{ID: w.id, Count: 1, Class: w.class})
		}
	}
	for _, r := range s {
		switch r {
		case '?', '？', '؟':
			c.questions++
		case '!', '！':
			c.exclamations++
		case '`', '{', '}', '=', '_', '<', '>', '#', '*':
			c.code++
		case '"', '“', '”', '«', '»':
			c.quotes++
		}
	}
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(s, `"'”’)*`))
	c.endsSentence = strings.ContainsRune(".?!:。？！؟", last) || strings.Contains(s, "\n")
	c.endsInComma, c.endsInColon = last == ',', last == ':'
	return c
}
