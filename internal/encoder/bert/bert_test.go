package bert

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/mempolicy/mempolicy/internal/encoder/encodertest"
)

// A plainModel is BERT as the paper writes it, a token at a time, in float64.
type plainModel struct{ *encodertest.Model }

func (m plainModel) at(name string, i int) float64 { return float64(m.Tensors[name].Values[i]) }

func (m plainModel) linear(name string, x []float64) []float64 {
	y := make([]float64, m.Tensors[name+".weight"].Shape[0])
	for j := range y {
		y[j] = m.at(name+".bias", j)
		for i, w := range m.Tensors[name+".weight"].Values[j*len(x):][:len(x)] {
			y[j] += float64(w) * x[i]
		}
	}
	return y
}

func (m plainModel) norm(name string, a, b []float64) (y []float64) {
	var mean, square float64
	for i := range a {
		mean, square = mean+(a[i]+b[i])/float64(len(a)), square+(a[i]+b[i])*(a[i]+b[i])/float64(len(a))
	}
	for i := range a {
		y = append(y, (a[i]+b[i]-mean)/math.Sqrt(square-mean*mean)*m.at(name+".LayerNorm.weight", i)+m.at(name+".LayerNorm.bias", i))
	}
	return y
}

func attention(query []float64, keys, values [][]float64) []float64 {
	const width = encodertest.Width / encodertest.Heads
	mixed := make([]float64, len(query))
	for i := range mixed {
		var total float64
		for token, key := range keys {
			var score float64
			for j := range width {
				score += query[i/width*width+j] * key[i/width*width+j]
			}
			share := math.Exp(score / math.Sqrt(width))
			mixed[i], total = mixed[i]+share*values[token][i], total+share
		}
		mixed[i] /= total
	}
	return mixed
}

func (m plainModel) states(ids []int, firstPosition int) (states [][]float64) {
	const width = encodertest.Width
	for position, id := range ids {
		var word, place [width]float64
		for i := range width {
			word[i] = m.at("embeddings.word_embeddings.weight", id*width+i) + m.at("embeddings.token_type_embeddings.weight", i)
			place[i] = m.at("embeddings.position_embeddings.weight", (firstPosition+position)*width+i)
		}
		states = append(states, m.norm("embeddings", word[:], place[:]))
	}
	for layer := range encodertest.Layers {
		at := fmt.Sprintf("encoder.layer.%d.", layer)
		var keys, values [][]float64
		for _, x := range states {
			keys, values = append(keys, m.linear(at+"attention.self.key", x)), append(values, m.linear(at+"attention.self.value", x))
		}
		for token, x := range states {
			mixed := attention(m.linear(at+"attention.self.query", x), keys, values)
			x = m.norm(at+"attention.output", x, m.linear(at+"attention.output.dense", mixed))
			inner := m.linear(at+"intermediate.dense", x)
			for i, v := range inner {
				inner[i] = v * (1 + math.Erf(v/math.Sqrt2)) / 2
			}
			states[token] = m.norm(at+"output", x, m.linear(at+"output.dense", inner))
		}
	}
	return states
}

func TestEncodeFollowsThePlainEquations(t *testing.T) {
	sum := func(column []float64) (sum float64) {
		for _, x := range column {
			sum += x
		}
		return sum
	}
	texts := []string{"a", "Where do I live?", strings.Repeat("long ", 50), strings.Repeat("x9 ", 16), strings.Repeat("q", 40), "the last"}
	for _, c := range []struct {
		kind, pooling string
		firstPosition int
		pool          func([]float64) float64
	}{
		{"bert", "mean", 0, sum},
		{"bert", "cls", 0, func(column []float64) float64 { return column[0] }},
		{"xlm-roberta", "max", 1, slices.Max[[]float64]},
	} {
		plain := plainModel{encodertest.New(1).Set(ConfigFile, "model_type", c.kind).Set(PoolingFile, "pooling_mode", c.pooling)}
		m, err := Load(plain.Write(t, t.TempDir()))
		if err != nil {
			t.Fatal(err)
		}
		vectors := m.Encode(texts)
		for n, text := range texts {
			states := plain.states(m.Tokens(text), c.firstPosition)
			for i := range encodertest.Width {
				var column []float64
				for _, state := range states {
					column = append(column, state[i])
				}
				if got, want := float64(vectors[n][i]), c.pool(column); !(math.Abs(got-want) < 1e-4*(1+math.Abs(want))) {
					t.Fatalf("%s, %s, %q: number %d is %v, want %v", c.kind, c.pooling, text, i, got, want)
				}
			}
		}
	}
}

func TestTheLimitComesFromEitherFileAndFitsThePositions(t *testing.T) {
	for _, c := range []struct {
		sentence, tokenizer any
		want                int
	}{{20, 30, 20}, {nil, 30, 30}, {nil, 1e30, 64}, {nil, nil, 64}, {500, nil, 64}} {
		m, err := Load(encodertest.New(1).Set(SentenceFile, "max_seq_length", c.sentence).Set(LimitsFile, "model_max_length", c.tokenizer).Write(t, t.TempDir()))
		if err != nil {
			t.Fatal(err)
		}
		if got := len(m.Tokens(strings.Repeat("a ", 100))); got != c.want {
			t.Errorf("%+v reads %d tokens", c, got)
		}
	}
}

func TestHalfPrecisionWeights(t *testing.T) {
	got := make([]float32, 3)
	table{[]byte{0x00, 0x3e, 0x00, 0xc0, 0x01, 0x00}, safetensors.F16}.row(0, got)
	if want := []float32{1.5, -2, 0x1p-24}; !slices.Equal(got, want) {
		t.Errorf("F16 gives %v, want %v", got, want)
	}
	if (table{[]byte{0, 0, 0xc0, 0xbf}, safetensors.BF16}).row(1, got[:1]); got[0] != -1.5 {
		t.Errorf("BF16 gives %v, want -1.5", got[0])
	}
}
