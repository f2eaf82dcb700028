package encoder

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/encoder/encodertest"
)

var variedTexts = []string{
	"I moved to Porto last spring.", "Where do I live?", "ok", "6:40", "?!",
	"She said, “don't—ever—touch the thermostat…” and paid $1,249.99 (+3%).",
	"  tabs\tand\r\nline ends,   a\u00a0hard space and a wide\u3000one  ",
	"func main() { fmt.Printf(\"%d\\n\", x[i]<<2|y) } // https://example.com/a?b=c&d=e#f",
	"Der Straßenbahnführer wohnt seit März in Köln.", "Ça m'est égal : j'irai à l'hôtel, œuvre ou pas.",
	"Cafe\u0301 with a loose accent, and Z\u0351\u0352\u0353algo", "İstanbul'da ILIK bir gün", "Tôi đã chuyển đến Hà Nội vào tháng trước.",
	"Моя сестра переехала в Ёлкино, и я её навещаю.", "ΟΔΟΣ Ερμού, στην Αθήνα", "Ես ապրում եմ Երևանում։ მე ვცხოვრობ თბილისში.",
	"انتقلتُ إلى القاهرة في عام ٢٠٢١، أليس كذلك؟", "من می\u200cخواهم به شیراز بروم", "שָׁלוֹם, עברתי לחיפה",
	"मेरी बहन अब पुणे में डॉक्टर है।", "আমি ঢাকায় থাকি। நான் சென்னையில் வசிக்கிறேன்.", "ฉันย้ายไปเชียงใหม่เมื่อปีที่แล้วและทำงานที่นั่น",
	"我上个月搬到了深圳，在𠮷野家工作。", "先月、ｶﾞｲﾄﾞとして札幌に引っ越しました。フ\u309aリン", "저는 지난달에 부산으로 이사했어요.",
	"Ｆｕｌｌ ｗｉｄｔｈ, ﬁne ligatures, ①②, x², ½, ™ and 𝐛𝐨𝐥𝐝", "Party 🎉🎉 with 👩\u200d👩\u200d👧 in 🇵🇹 ❤\ufe0f",
	"\ufeffa mark, a soft\u00adhyphen, a zero\u200bwidth, a bell\a, a nul\x00, \ufffd and \ue000", "\u200b", "ᚠᚢᚦ 𓀀𓀁 unknown ▁marks▁▁too",
	"The tokens [SEP] and [MASK], <s>struck</s> and a <mask> in text",
	"a word of " + strings.Repeat("ab", 60) + " letters",
	strings.Repeat("The committee met again on Tuesday, and again put off the vote. ", 400),
	strings.Repeat("会议再次推迟了投票", 300),
}

// python returns the interpreter that has the models' own implementation.
func python(t testing.TB) string {
	path := os.Getenv("MEMPOLICY_ENCODER_PYTHON")
	if path == "" {
		t.Skip("this downloads models; set MEMPOLICY_ENCODER_PYTHON to a Python with the packages that docs/reference/encoder.md names")
	}
	return path
}

// otherKinds returns tiny models with the options that the real ones leave untried.
func otherKinds(t *testing.T) []string {
	type object = encodertest.Object
	unigram := object{"type": "Unigram", "unk_id": 1, "vocab": [][]any{
		{"[PAD]", 0}, {"[UNK]", 0}, {"[CLS]", 0}, {"[SEP]", 0}, {"▁", -2}, {"▁a", -3}, {"a", -2}, {"n", -2}, {"an", -3}, {"d", -2}, {"nd", -3}, {"e", -1},
	}}
	steps := []object{
		{"type": "Strip", "strip_left": false, "strip_right": true}, {"type": "Replace", "pattern": object{"Regex": " {2,}"}, "content": " "},
	}
	added := []object{{"id": 12, "content": "the", "normalized": true, "lstrip": false, "rstrip": true, "single_word": false, "special": false}}
	return []string{
		encodertest.New(1).Set("1_Pooling/config.json", "pooling_mode_mean_tokens", false).Set("1_Pooling/config.json", "pooling_mode_cls_token", true).
			Set("tokenizer.json", "normalizer", object{"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": false, "lowercase": false}).
			Write(t, t.TempDir()),
		encodertest.New(2).Set("config.json", "model_type", "xlm-roberta").Set("1_Pooling/config.json", "pooling_mode", "max").
			Set("sentence_bert_config.json", "do_lower_case", true).Set("tokenizer.json", "model", unigram).Set("tokenizer.json", "added_tokens", added).
			Set("tokenizer.json", "normalizer", object{"type": "Sequence", "normalizers": steps}).
			Set("tokenizer.json", "pre_tokenizer", object{"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}).
			Write(t, t.TempDir()),
	}
}

func TestVectorsAgreeWithSentenceTransformers(t *testing.T) {
	script := exec.CommandContext(t.Context(), python(t), "testdata/reference.py")
	names := slices.Concat([]string{Default, Multilingual}, otherKinds(t), strings.Fields(os.Getenv("MEMPOLICY_ENCODER_ALSO")))
	for _, name := range names {
		_, dir, err := locate(t.Context(), name)
		ok(t, err)
		script.Args = append(script.Args, dir)
	}
	input, err := json.Marshal(variedTexts)
	ok(t, err)
	var stderr bytes.Buffer
	script.Stdin, script.Stderr = bytes.NewReader(input), &stderr
	output, err := script.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var want []struct {
		Tokens  [][]int
		Vectors [][]float32
	}
	ok(t, json.Unmarshal(output, &want))
	for n, name := range names {
		e := open(t, Local+name, Options{})
		least := float32(1)
		for i, v := range encode(t, e, variedTexts...) {
			if got := e.(*local).model.Tokens(variedTexts[i]); !slices.Equal(got, want[n].Tokens[i]) {
				t.Errorf("%s, %.60q: the tokens are\n%v, want\n%v", name, variedTexts[i], got, want[n].Tokens[i])
			}
			cosine := nn.Dot(v, want[n].Vectors[i])
			if least = min(least, cosine); !(cosine >= 0.999) {
				t.Errorf("%s, %.60q: the cosine is %v", name, variedTexts[i], cosine)
			}
		}
		t.Logf("%s: the least cosine of %d texts is %.5f", e.Name(), len(variedTexts), least)
	}
}
