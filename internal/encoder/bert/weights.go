package bert

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"github.com/mempolicy/mempolicy/internal/base/nn"
)

// A table is a tensor as its file has it.
type table struct {
	data []byte
	kind safetensors.DType
}

// row sets out to row i of a table that is as wide as out.
func (t table) row(i int, out []float32) {
	b := t.data[i*len(out)*int(t.kind.Size()):]
	for j := range out {
		switch t.kind {
		case safetensors.F16:
			out[j] = fromHalf(binary.LittleEndian.Uint16(b[2*j:]))
		case safetensors.BF16:
			out[j] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(b[2*j:])) << 16)
		default:
			out[j] = math.Float32frombits(binary.LittleEndian.Uint32(b[4*j:]))
		}
	}
}

// fromHalf moves a finite number's fields into place, and makes up for the exponent's other bias.
func fromHalf(h uint16) float32 {
	return math.Float32frombits(uint32(h&0x8000)<<16|uint32(h&0x7fff)<<13) * 0x1p112
}

// A weightReader keeps its first error, after which it returns nothing.
type weightReader struct {
	*config
	tensors safetensors.SafeTensors
	scratch nn.Matrix
	err     error
}

func (r *weightReader) table(name string, shape ...int) table {
	t, found := r.tensors.Tensor(name)
	switch {
	case r.err != nil:
	case !found:
		r.err = fmt.Errorf("it has no tensor %s", name)
	case !slices.EqualFunc(t.Shape(), shape, func(a uint64, b int) bool { return a == uint64(b) }):
		r.err = fmt.Errorf("%s has the shape %v, and %s says %v", name, t.Shape(), ConfigFile, shape)
	case !slices.Contains([]safetensors.DType{safetensors.F32, safetensors.F16, safetensors.BF16}, t.DType()):
		r.err = oneOf("type of number", t.DType().String(), "F32", "F16", "BF16")
	}
	return table{t.Data(), t.DType()}
}

func (r *weightReader) vector(name string, size int) []float32 {
	t := r.table(name, size)
	if r.err != nil {
		return nil
	}
	v := make([]float32, size)
	t.row(0, v)
	return v
}

// linear reads a layer, and multiplies its outputs by a factor.
func (r *weightReader) linear(name string, in, out int, factor float32) (l nn.Linear) {
	t, bias := r.table(name+".weight", out, in), r.vector(name+".bias", out)
	if r.err == nil {
		r.scratch.Resize(out, in)
		for i := range out {
			row := r.scratch.Row(i)
			t.row(i, row)
			for j := range row {
				row[j] *= factor
			}
			bias[i] *= factor
		}
		l.SetRounded(&r.scratch, bias)
	}
	return l
}

func (r *weightReader) norm(name string) *nn.LayerNorm {
	gain, bias := r.vector(name+".LayerNorm.weight", r.Width), r.vector(name+".LayerNorm.bias", r.Width)
	if r.err != nil {
		return nil
	}
	return nn.NewLayerNorm(gain, bias, r.Epsilon)
}

func (m *Model) readWeights(file []byte) error {
	tensors, err := safetensors.Deserialize(file)
	if err != nil {
		return fmt.Errorf("it is damaged or incomplete: %w", err)
	}
	r := &weightReader{config: m.config, tensors: tensors}
	m.words = r.table("embeddings.word_embeddings.weight", m.Words, m.Width)
	m.positions = r.table("embeddings.position_embeddings.weight", m.Positions, m.Width)
	m.segments = r.table("embeddings.token_type_embeddings.weight", m.Segments, m.Width)
	m.norm = r.norm("embeddings")
	var inOrder []*nn.Linear
	for i := 0; i < m.Layers && r.err == nil; i++ {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		l := &layer{
			query:         r.linear(at+"attention.self.query", m.Width, m.Width, float32(1/math.Sqrt(float64(m.Width/m.Heads)))),
			key:           r.linear(at+"attention.self.key", m.Width, m.Width, 1),
			value:         r.linear(at+"attention.self.value", m.Width, m.Width, 1),
			mix:           r.linear(at+"attention.output.dense", m.Width, m.Width, 1),
			attentionNorm: r.norm(at + "attention.output"),
			expand:        r.linear(at+"intermediate.dense", m.Width, m.Inner, 1),
			contract:      r.linear(at+"output.dense", m.Inner, m.Width, 1),
			outputNorm:    r.norm(at + "output"),
		}
		m.layers, inOrder = append(m.layers, l), append(inOrder, &l.query, &l.key, &l.value, &l.mix, &l.expand, &l.contract)
	}
	nn.Gather(inOrder...)
	return r.err
}
