package text

import "github.com/mempolicy/mempolicy/internal/base/nn"

// WithVector returns a copy of d that has an embedding of length 1, or d if vector is empty.
func (d *Doc) WithVector(vector []float32) *Doc {
	if len(vector) == 0 {
		return d
	}
	embedded := *d
	embedded.Vector, embedded.derived = vector, new(derived)
	return &embedded
}

// Similarity is the cosine of two texts' embeddings, and 0 unless both have one.
func Similarity(a, b *Doc) float32 {
	if len(a.Vector) == 0 || len(a.Vector) != len(b.Vector) {
		return 0
	}
	return nn.Dot(a.Vector, b.Vector)
}
