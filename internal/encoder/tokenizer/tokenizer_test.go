package tokenizer

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

const frame = `"post_processor": {"type": "TemplateProcessing",
	"single": [{"SpecialToken": {"id": "<s>"}}, {"Sequence": {"id": "A"}}, {"SpecialToken": {"id": "</s>"}}],
	"special_tokens": {"<s>": {"ids": [100]}, "</s>": {"ids": [101]}}},
	"added_tokens": [{"id": 102, "content": "<mask>", "lstrip": true}]`

func check(t *testing.T, file string, cases map[string][]int) {
	tokenizer, err := Parse([]byte("{"+file+","+frame+"}"), false)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range cases {
		if got, want := tokenizer.Encode(text, 8), slices.Concat([]int{100}, want, []int{101}); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", text, got, want)
		}
	}
}

func TestWordPiece(t *testing.T) {
	check(t, `"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
		"pre_tokenizer": {"type": "BertPreTokenizer"},
		"model": {"unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 7,
			"vocab": {"?": 0, "ca": 1, "cafe": 2, "##s": 3, "##fe": 4, "$": 5, "茶": 6}}`,
		map[string][]int{
			"CAFÉS":                {2, 3}, // the longest piece, not ca ##fe ##s
			"cafex ca":             {0, 1},
			"ca$ca\u00a0ca":        {1, 5, 1, 1},
			"ca茶茶":                 {1, 6, 6},
			"ca\u00adfe\x00":       {2},
			"cafesss cafessss":     {2, 3, 3, 3, 0},
			"ca<mask>ca":           {1, 102, 1},
			strings.Repeat("$", 9): {5, 5, 5, 5, 5, 5},
		})
}

// charsmapOf returns a charsmap, in base 64, that replaces one byte.
func charsmapOf(from byte, to string) string {
	var units [512]uint32
	units[0] = 256 << 10                                     // the root's children are at 256 ^ their byte
	units[256^uint32(from)] = 1<<10 | 1<<8 | uint32(from)    // this one has a leaf, beside it
	units[256^uint32(from)^1] = 1<<31 | uint32(len("-\x00")) // which says where the replacement starts
	b, _ := binary.Append(binary.LittleEndian.AppendUint32(nil, 4*512), binary.LittleEndian, units)
	return base64.StdEncoding.EncodeToString(append(b, "-\x00"+to+"\x00"...))
}

func TestUnigram(t *testing.T) {
	check(t, `"normalizer": {"type": "Precompiled", "precompiled_charsmap": "`+charsmapOf('X', "bc")+`"},
		"pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
		"model": {"type": "Unigram", "unk_id": 0, "vocab": [["?", 0], ["▁", -1], ["▁a", -2], ["▁ab", -3], ["bc", -2], ["c", -4]]}`,
		map[string][]int{
			"abc":       {2, 4}, // −4, where the longest piece first gives −7
			"ab c":      {3, 1, 5},
			" a  a":     {2, 1, 2},
			"a茶茶c":      {2, 0, 5},
			"aX":        {2, 4},
			"a <mask>a": {2, 102, 2},
		})
}
