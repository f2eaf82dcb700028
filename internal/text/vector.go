package text

import (
	"context"
	"fmt"

	"github.com/mempolicy/mempolicy/internal/base/nn"
)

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

// Embed returns copies of docs with the vectors that encode gives, in one call. The
// clauses of those for which inParts is true get vectors too, which [Own] finds.
func Embed(ctx context.Context, docs []*Doc, inParts func(*Doc) bool, encode func(context.Context, []string) ([][]float32, error)) ([]*Doc, error) {
	var texts []string
	positions := map[string]int{}
	want := func(d *Doc) {
		if _, known := positions[d.Text]; !known {
			positions[d.Text], texts = len(texts), append(texts, d.Text)
		}
	}
	clauses := make([][]Part, len(docs))
	for i, d := range docs {
		if want(d); inParts(d) {
			clauses[i] = Parts(d, Clauses)
		}
		for _, p := range clauses[i] {
			want(p.Doc)
		}
	}
	vectors, err := encode(ctx, texts)
	if err != nil {
		return nil, err
	}
	if len(vectors) != len(texts) {
		return nil, fmt.Errorf("%d embeddings were given for %d texts", len(vectors), len(texts))
	}
	embedded := make([]*Doc, len(docs))
	for i, d := range docs {
		if embedded[i] = d.WithVector(vectors[positions[d.Text]]); embedded[i] == d || len(clauses[i]) < 2 {
			continue
		}
		embedded[i].ownParts = map[uint64]*Doc{}
		for _, p := range clauses[i] {
			embedded[i].ownParts[p.Doc.Hash] = p.Doc.WithVector(vectors[positions[p.Doc.Text]])
		}
	}
	return embedded, nil
}

// Own returns a part of a message with its own vector, or as it is if it was given none.
func Own(message, part *Doc) *Doc {
	if own := message.ownParts[part.Hash]; own != nil {
		return own
	}
	return part
}
