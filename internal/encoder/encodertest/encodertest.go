// Package encodertest makes a tiny sentence encoder with random weights, for tests.
// Its vectors mean nothing, but texts with the same letters get similar ones.
package encodertest

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/nlpodyssey/safetensors"
)

// The sizes are no multiples of a kernel's tile.
const (
	Width, Inner, Heads, Layers = 36, 50, 3, 2
	// Limit is the most tokens that it reads of a text: one for each letter, and two more.
	Limit = 60

	positions = 64
)

// Object is a JSON object.
type Object = map[string]any

// A Model may be changed before it is written.
type Model struct {
	Files   map[string]any // JSON, by name
	Tensors map[string]Tensor
}

// A Tensor is numbers in row-major order.
type Tensor struct {
	Shape  []uint64
	Values []float32
}

// Folder writes the model of a seed to a new folder, and returns that.
func Folder(t testing.TB, seed uint64) string { return New(seed).Write(t, t.TempDir()) }

// New returns a BERT with mean pooling, whose WordPiece vocabulary is single letters and digits.
func New(seed uint64) *Model {
	vocab := Object{"[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "[MASK]": 4}
	for _, r := range "abcdefghijklmnopqrstuvwxyz0123456789" {
		for _, prefix := range []string{"", "##"} {
			vocab[prefix+string(r)] = len(vocab)
		}
	}
	m := &Model{Tensors: map[string]Tensor{}, Files: map[string]any{
		"config.json": Object{
			"model_type": "bert", "hidden_size": Width, "intermediate_size": Inner, "num_attention_heads": Heads,
			"num_hidden_layers": Layers, "max_position_embeddings": positions, "vocab_size": len(vocab), "pad_token_id": 0,
		},
		"modules.json": []Object{
			{"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.Transformer"},
			{"idx": 1, "name": "1", "path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
		},
		"sentence_bert_config.json": Object{"max_seq_length": Limit},
		"1_Pooling/config.json":     Object{"word_embedding_dimension": Width, "pooling_mode_mean_tokens": true},
		"tokenizer_config.json":     Object{"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]"},
		"tokenizer.json": Object{
			"added_tokens":   []Object{},
			"normalizer":     Object{"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
			"pre_tokenizer":  Object{"type": "BertPreTokenizer"},
			"post_processor": Object{"type": "BertProcessing", "cls": []any{"[CLS]", 2}, "sep": []any{"[SEP]", 3}},
			"model":          Object{"type": "WordPiece", "vocab": vocab, "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
		},
	}}
	m.drawWeights(rand.New(rand.NewPCG(seed, 0)), uint64(len(vocab)))
	return m
}

func (m *Model) drawWeights(rng *rand.Rand, words uint64) {
	draw := func(name string, mean, deviation float64, shape ...uint64) {
		size := shape[0]
		if len(shape) > 1 {
			size *= shape[1]
		}
		values := make([]float32, size)
		for i := range values {
			values[i] = float32(mean + deviation*rng.NormFloat64())
		}
		m.Tensors[name] = Tensor{shape, values}
	}
	norm := func(name string) {
		draw(name+".LayerNorm.weight", 1, 0.1, Width)
		draw(name+".LayerNorm.bias", 0, 0.05, Width)
	}
	linear := func(name string, in, out uint64) {
		draw(name+".weight", 0, 0.15, out, in)
		draw(name+".bias", 0, 0.05, out)
	}
	draw("embeddings.word_embeddings.weight", 0, 1, words, Width)
	draw("embeddings.position_embeddings.weight", 0, 0.3, positions, Width)
	draw("embeddings.token_type_embeddings.weight", 0, 0.1, 2, Width)
	norm("embeddings")
	for i := range Layers {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			linear(at+"attention."+name, Width, Width)
		}
		norm(at + "attention.output")
		linear(at+"intermediate.dense", Width, Inner)
		linear(at+"output.dense", Inner, Width)
		norm(at + "output")
	}
}

// Set changes one key of a file.
func (m *Model) Set(file, key string, value any) *Model {
	m.Files[file].(Object)[key] = value
	return m
}

// Write saves the model in dir, and returns dir.
func (m *Model) Write(t testing.TB, dir string) string {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.MkdirAll(filepath.Join(dir, "1_Pooling"), 0o755))
	for name, content := range m.Files {
		text, err := json.Marshal(content)
		check(err)
		check(os.WriteFile(filepath.Join(dir, name), text, 0o644))
	}
	views := map[string]safetensors.TensorView{}
	for name, tensor := range m.Tensors {
		data, err := binary.Append(nil, binary.LittleEndian, tensor.Values)
		check(err)
		views[name], err = safetensors.NewTensorView(safetensors.F32, tensor.Shape, data)
		check(err)
	}
	weights, err := safetensors.Serialize(views, nil)
	check(err)
	check(os.WriteFile(filepath.Join(dir, "model.safetensors"), weights, 0o644))
	return dir
}
