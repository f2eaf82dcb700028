package pair

import (
	"bytes"
	"encoding/gob"
	"maps"
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/nn"
)

// stored is a model as its file has it: in order, so that training repeats to the byte, and in whole thousandths.
type stored struct {
	Link, Sure float32
	Sizes      []int
	Net        []int32
	Keys       []uint32
	Words      []int32
	Meaning    [Relations][]int32
	Related    [][]uint32 // each a stem, and then those related to it
}

const unit = 1000

func pack(weights []float32) (packed []int32) {
	for _, w := range weights {
		packed = append(packed, int32(math.Round(float64(w)*unit)))
	}
	return packed
}

func unpack(packed []int32) (weights []float32) {
	for _, w := range packed {
		weights = append(weights, float32(w)/unit)
	}
	return weights
}

// Encode returns a model's file.
func (m *Model) Encode() ([]byte, error) {
	s := stored{Link: m.Link, Sure: m.Sure, Sizes: m.Net.Sizes, Net: pack(m.Net.Params), Keys: slices.Sorted(maps.Keys(m.Words))}
	for _, k := range s.Keys {
		w := m.Words[k]
		s.Words = append(s.Words, pack(w[:])...)
	}
	for r, w := range m.Meaning {
		s.Meaning[r] = pack(w)
	}
	for _, stem := range slices.Sorted(maps.Keys(m.Related)) {
		s.Related = append(s.Related, append([]uint32{stem}, m.Related[stem]...))
	}
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(s)
	return b.Bytes(), err
}

// Decode reads what Encode wrote.
func Decode(b []byte) (*Model, error) {
	var s stored
	if err := gob.NewDecoder(bytes.NewReader(b)).Decode(&s); err != nil {
		return nil, err
	}
	m := &Model{
		Link: s.Link, Sure: s.Sure, Net: &nn.MLP{Sizes: s.Sizes, Params: unpack(s.Net)},
		Words: make(map[uint32]Verdict, len(s.Keys)), Related: map[uint32][]uint32{},
	}
	words := unpack(s.Words)
	for i, k := range s.Keys {
		m.Words[k] = Verdict(words[i*int(Relations):])
	}
	for r, w := range s.Meaning {
		m.Meaning[r] = unpack(w)
	}
	for _, stems := range s.Related {
		m.Related[stems[0]] = stems[1:]
	}
	return m, nil
}
