// Package tokenizer turns text into a model's token ids, as the model's
// tokenizer.json says. It knows the WordPiece and Unigram tokenizers of the BERT
// family, and refuses a file with any step that it does not know.
package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	// Added tokens are found whole: some in the text as it came, the others once it is normalised.
	raw, normalised addedTokens
	normalise       func(string) string
	split           func(string) []string
	pieces          func(ids []int, word string) []int
	before, after   []int
	size            int
}

type file struct {
	AddedTokens   []addedToken `json:"added_tokens"`
	Normalizer    *normaliserSpec
	PreTokenizer  *splitterSpec `json:"pre_tokenizer"`
	PostProcessor frameSpec     `json:"post_processor"`
	Model         modelSpec
}

// Parse reads a tokenizer.json. With lower, texts are first put in lower case.
func Parse(text []byte, lower bool) (t *Tokenizer, err error) {
	var f file
	if err := json.Unmarshal(text, &f); err != nil {
		return nil, err
	}
	if lower {
		f.Normalizer = &normaliserSpec{Type: "Sequence", Normalizers: []*normaliserSpec{{Type: "Lowercase"}, f.Normalizer}}
	}
	t = new(Tokenizer)
	if t.pieces, t.size, err = f.Model.build(); err != nil {
		return nil, err
	}
	if t.normalise, err = f.Normalizer.build(); err != nil {
		return nil, err
	}
	if t.split, err = f.PreTokenizer.build(); err != nil {
		return nil, err
	}
	if t.before, t.after, err = f.PostProcessor.build(); err != nil {
		return nil, err
	}
	return t, t.add(f.AddedTokens)
}

func unknown(step, kind string) error { return fmt.Errorf("the %s %q is not supported", step, kind) }

// Size is one more than the largest id.
func (t *Tokenizer) Size() int { return t.size }

// bytesPerToken bounds how much of a long text is read. Prose takes about 4.
const bytesPerToken = 64

// Encode returns the ids of the start of a text, between the model's opening and
// closing tokens, and at most limit in all.
func (t *Tokenizer) Encode(text string, limit int) []int {
	text = strings.ToValidUTF8(text[:min(len(text), bytesPerToken*limit)], "\ufffd")
	ids, room := slices.Clone(t.before), max(0, limit-len(t.after))
	ids = t.raw.around(ids, text, func(ids []int, text string) []int {
		return t.normalised.around(ids, t.normalise(text), func(ids []int, text string) []int {
			for _, word := range t.split(text) {
				if len(ids) < room {
					ids = t.pieces(ids, word)
				}
			}
			return ids
		})
	})
	return append(ids[:min(len(ids), room)], t.after...)
}

type addedToken struct {
	ID                         uint32
	Content                    string
	Lstrip, Rstrip, Normalized bool
	SingleWord                 bool `json:"single_word"`
}

type addedTokens struct {
	byContent map[string]addedToken
	pattern   *regexp.Regexp // nil if there are none
}

func (t *Tokenizer) add(tokens []addedToken) (err error) {
	t.raw.byContent, t.normalised.byContent = map[string]addedToken{}, map[string]addedToken{}
	for _, token := range tokens {
		if token.SingleWord {
			return unknown("single_word token", token.Content)
		}
		if t.size = max(t.size, int(token.ID)+1); token.Normalized {
			t.normalised.byContent[t.normalise(token.Content)] = token
		} else {
			t.raw.byContent[token.Content] = token
		}
	}
	t.size = max(t.size, slices.Max(slices.Concat(t.before, t.after))+1)
	return errors.Join(t.raw.compile(), t.normalised.compile())
}

func (a *addedTokens) compile() (err error) {
	var quoted []string
	for content := range a.byContent {
		if content != "" {
			quoted = append(quoted, regexp.QuoteMeta(content))
		}
	}
	if len(quoted) > 0 {
		if a.pattern, err = regexp.Compile(strings.Join(quoted, "|")); err == nil {
			a.pattern.Longest()
		}
	}
	return err
}

// around appends the ids of the added tokens in text, and has rest append those of what lies between them.
func (a *addedTokens) around(ids []int, text string, rest func([]int, string) []int) []int {
	for a.pattern != nil {
		at := a.pattern.FindStringIndex(text)
		if at == nil {
			break
		}
		before, token := text[:at[0]], a.byContent[text[at[0]:at[1]]]
		if token.Lstrip {
			before = strings.TrimRightFunc(before, unicode.IsSpace)
		}
		if text = text[at[1]:]; token.Rstrip {
			text = strings.TrimLeftFunc(text, unicode.IsSpace)
		}
		ids = append(rest(ids, before), int(token.ID))
	}
	return rest(ids, text)
}

// A frameSpec says which tokens go around a text's own.
type frameSpec struct {
	Type          string
	Single        []struct{ SpecialToken *struct{ ID string } }
	SpecialTokens map[string]struct{ IDs []uint32 } `json:"special_tokens"`
	Cls, Sep      pair[string, uint32]
}

func (s *frameSpec) build() (before, after []int, err error) {
	switch s.Type {
	case "BertProcessing", "RobertaProcessing":
		return []int{int(s.Cls.second)}, []int{int(s.Sep.second)}, nil
	case "TemplateProcessing":
		side := &before
		for _, item := range s.Single {
			if item.SpecialToken == nil { // the text itself
				side = &after
				continue
			}
			for _, id := range s.SpecialTokens[item.SpecialToken.ID].IDs {
				*side = append(*side, int(id))
			}
		}
		if len(before) > 0 {
			return before, after, nil
		}
	}
	return nil, nil, unknown("post_processor", s.Type)
}

// A pair is a JSON array of two values.
type pair[A, B any] struct {
	first  A
	second B
}

func (p *pair[A, B]) UnmarshalJSON(b []byte) error {
	return json.Unmarshal(b, &[2]any{&p.first, &p.second})
}
