package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"
)

// A modelSpec says how a word falls into the pieces of a vocabulary.
type modelSpec struct {
	Type  string // older files leave it out
	Vocab json.RawMessage

	UnknownToken string `json:"unk_token"`
	Continuing   string `json:"continuing_subword_prefix"`
	LongestWord  int    `json:"max_input_chars_per_word"`

	UnknownID    *int `json:"unk_id"`
	ByteFallback bool `json:"byte_fallback"`
}

var errNoUnknown = errors.New("the vocabulary has no token for unknown text")

func (s *modelSpec) build() (pieces func([]int, string) []int, size int, err error) {
	switch {
	case s.Type == "WordPiece", s.Type == "" && s.LongestWord > 0:
		return s.wordPiece()
	case s.ByteFallback:
		return nil, 0, unknown("option", "byte_fallback")
	case s.Type == "Unigram", s.Type == "" && s.UnknownID != nil:
		return s.unigram()
	}
	return nil, 0, unknown("tokenizer", cmp.Or(s.Type, "BPE"))
}

// A wordPiece takes the longest piece again and again. A word that it cannot finish is unknown as a whole.
type wordPiece struct {
	ids                  map[string]uint32
	continuing           string
	unknown, longestWord int
}

func (s *modelSpec) wordPiece() (pieces func([]int, string) []int, size int, err error) {
	w := &wordPiece{continuing: s.Continuing, longestWord: s.LongestWord}
	if err := json.Unmarshal(s.Vocab, &w.ids); err != nil {
		return nil, 0, err
	}
	id, found := w.ids[s.UnknownToken]
	if w.unknown = int(id); !found {
		return nil, 0, errNoUnknown
	}
	for _, id := range w.ids {
		size = max(size, int(id)+1)
	}
	return w.pieces, size, nil
}

func (w *wordPiece) pieces(ids []int, word string) []int {
	if utf8.RuneCountInString(word) > w.longestWord {
		return append(ids, w.unknown)
	}
	before := len(ids)
	for prefix := ""; word != ""; prefix = w.continuing {
		for end, marked := len(word), prefix+word; ; end-- {
			if end == 0 {
				return append(ids[:before], w.unknown)
			}
			if id, found := w.ids[marked[:len(prefix)+end]]; found {
				ids, word = append(ids, int(id)), word[end:]
				break
			}
		}
	}
	return ids
}

// A unigram takes the pieces whose scores have the highest sum.
type unigram struct {
	byText       map[string]piece
	unknown      piece
	longestPiece int // in bytes
}

type piece struct {
	id    int
	score float64
}

func (s *modelSpec) unigram() (pieces func([]int, string) []int, size int, err error) {
	var vocab []pair[string, float64]
	if err := json.Unmarshal(s.Vocab, &vocab); err != nil {
		return nil, 0, err
	}
	if s.UnknownID == nil || *s.UnknownID < 0 || *s.UnknownID >= len(vocab) {
		return nil, 0, errNoUnknown
	}
	const unknownPenalty = 10 // SentencePiece's
	u := &unigram{byText: make(map[string]piece, len(vocab)), unknown: piece{id: *s.UnknownID}}
	for id, p := range vocab {
		u.byText[p.first] = piece{id, p.second}
		u.longestPiece, u.unknown.score = max(u.longestPiece, len(p.first)), min(u.unknown.score, p.second-unknownPenalty)
	}
	return u.pieces, len(vocab), nil
}

func (u *unigram) pieces(ids []int, word string) []int {
	// best[n] is the last piece of the best way to write the first n bytes, with the score of that way.
	best := make([]struct {
		piece
		length int
	}, len(word)+1)
	for start := range word {
		_, first := utf8.DecodeRuneInString(word[start:])
		for end := start + first; end <= min(len(word), start+max(first, u.longestPiece)); end++ {
			if end < len(word) && !utf8.RuneStart(word[end]) {
				continue
			}
			p, found := u.byText[word[start:end]]
			if !found && end == start+first {
				p, found = u.unknown, true
			}
			if p.score += best[start].score; found && (best[end].length == 0 || p.score > best[end].score) {
				best[end].piece, best[end].length = p, end-start
			}
		}
	}
	before := len(ids)
	for end := len(word); end > 0; end -= best[end].length {
		// A run of unknown characters is one token.
		if id := best[end].id; id != u.unknown.id || len(ids) == before || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[before:])
	return ids
}
