package text

import (
	"hash/maphash"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/tiktoken-go/tokenizer/codec"
)

// A chunk is a piece of text from one space to the next. No o200k token spans
// two, so each distinct chunk is tokenised and stemmed only once.
type chunk struct {
	key    uint64 // the hash of its text
	words  []word
	first  [1]word // room for words, since most chunks have one
	pieces []Term

	tokens, questions, exclamations, code, quotes uint16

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

// known holds the chunks read so far, for all goroutines. A chunk may stand in either place of
// a pair, and a new one pushes out the older, so the room is bounded.
var (
	known     [1 << 18][2]atomic.Pointer[chunk]
	chunkSeed = maphash.MakeSeed()
)

// A chunkReader is room for the chunks of one text.
type chunkReader struct {
	texts []string
	keys  []uint64
	found []*chunk
}

// read returns the chunks of s, valid until the next call. Waiting for memory is most of the
// work, so each loop is kept short enough for the processor to fetch many chunks at once.
func (r *chunkReader) read(s string) []*chunk {
	r.texts, r.keys, r.found = r.texts[:0], r.keys[:0], r.found[:0]
	for piece := range chunks(s) {
		r.texts, r.keys = append(r.texts, piece), append(r.keys, maphash.String(chunkSeed, piece))
	}
	for _, key := range r.keys {
		r.found = append(r.found, known[key%uint64(len(known))][0].Load())
	}
	for i, c := range r.found {
		if c == nil || c.key != r.keys[i] {
			r.found[i] = findChunk(r.texts[i], r.keys[i])
		}
	}
	clear(r.texts)
	return r.found
}

func findChunk(s string, key uint64) *chunk {
	pair := &known[key%uint64(len(known))]
	for i := range pair {
		if c := pair[i].Load(); c != nil && c.key == key {
			return c
		}
	}
	c := readChunk(s)
	// A long chunk seldom comes again, and in a script without spaces it may be a whole message.
	const mostBytes, mostWords = 48, 4
	if c.key = key; len(s) <= mostBytes && len(c.words) <= mostWords {
		pair[1].Store(pair[0].Swap(c))
	}
	return c
}

func readChunk(s string) *chunk {
	// Count fails only on a regexp timeout, and none is set.
	tokens, _ := o200k().Count(s)
	c := &chunk{tokens: uint16(tokens)}
	c.words = c.first[:0]
	for _, spelling := range Spellings(s) {
		c.words = append(c.words, readWord(spelling))
		for _, piece := range piecesOf(spelling) {
			w := readWord(piece)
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
