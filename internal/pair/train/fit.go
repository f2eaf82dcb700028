package main

import (
	"math/rand/v2"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/pair"
)

// fit minimises cross-entropy, by Adam for the network and by stochastic gradient descent for the linear
// weights. Some examples go without those, so that the network can judge words that were never seen.
func fit(examples []*example, rng *rand.Rand) *pair.Model {
	const hidden, epochs, batch, classes = 48, 7, 128, int(pair.Relations)
	const rate, decay, wordRate, meaningRate, alone, changeWeight = 0.01, 0.1, 0.015, 0.02, 0.3, 2
	m := &pair.Model{Net: nn.New(len(examples[0].features.Shape), hidden, hidden, classes), Words: vocabulary(examples)}
	m.Net.Init(rng, 0.1)
	var f, none pair.Features
	for r := range m.Meaning {
		m.Meaning[r] = make([]float32, len(examples[0].withMeaning(&f).Meaning))
	}
	adam, grad := nn.Adam{Decay: decay}, make([]float32, len(m.Net.Params))
	var w nn.Workspace
	var x, errors []float32
	for epoch := range epochs {
		pace := float32(epochs-epoch) / epochs
		adam.Rate = rate * pace
		for rows := range slices.Chunk(rng.Perm(len(examples)), batch) {
			x, errors = x[:0], errors[:0]
			for _, i := range rows {
				x = append(x, examples[i].features.Shape...)
			}
			scores := m.Net.Forward(&w, x, len(rows))
			for row, i := range rows {
				e, linear := examples[i], &none
				if rng.Float32() >= alone {
					linear = e.withMeaning(&f)
				}
				miss := m.Refine(pair.Verdict(scores[row*classes:]), linear)
				if miss[e.relation]--; e.relation >= pair.Replaces {
					for r := range miss {
						miss[r] *= changeWeight
					}
				}
				errors = append(errors, miss[:]...)
				step(m, linear, miss, pace*wordRate, pace*meaningRate)
			}
			clear(grad)
			m.Net.Backward(&w, errors, grad)
			adam.Step(m.Net.Params, grad)
		}
	}
	for k, w := range m.Words {
		const negligible = 0.02
		if max(slices.Max(w[:]), -slices.Min(w[:])) < negligible {
			delete(m.Words, k)
		}
	}
	return m
}

// withMeaning returns in f the features of e and those of its vectors, which are too large to keep.
func (e *example) withMeaning(f *pair.Features) *pair.Features {
	f.Shape, f.Words = e.features.Shape, e.features.Words
	f.DescribeMeaning(e.older.doc, e.newer.doc)
	return f
}

func step(m *pair.Model, f *pair.Features, miss pair.Verdict, wordRate, meaningRate float32) {
	if slices.Max(miss[:]) < 0.002 {
		return
	}
	for _, k := range f.Words {
		if w, known := m.Words[k]; known {
			for r := range w {
				w[r] -= wordRate * miss[r]
			}
			m.Words[k] = w
		}
	}
	for r := 0; r < len(miss) && len(f.Meaning) > 0; r++ {
		nn.Axpy(-meaningRate*miss[r], f.Meaning, m.Meaning[r])
	}
}

// vocabulary has the word features that occur on more than one line or in more than one change.
func vocabulary(examples []*example) map[uint32]pair.Verdict {
	groups, words := map[uint32]int{}, map[uint32]pair.Verdict{}
	for _, e := range examples {
		if e.older.group != e.newer.group {
			continue
		}
		for _, k := range e.features.Words {
			if group, seen := groups[k]; seen && group != e.newer.group {
				words[k] = pair.Verdict{}
			}
			groups[k] = e.newer.group
		}
	}
	return words
}
