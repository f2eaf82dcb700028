package text

import (
	"context"
	"fmt"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/nn"
)

// WithVector returns a copy of d that has an embedding of length 1, or d if vector is empty.
func (d *Doc) WithVector(vector []float32) *Doc {
	if len(vector) == 0 {
		return d
	}
	embedded := *d
	embedded.Vector, embedded.derived = vector, new(derivedSlot)
	return &embedded
}

// Similarity is the cosine of two texts' embeddings, and 0 unless both have one.
func Similarity(a, b *Doc) float32 {
	if len(a.Vector) == 0 || len(a.Vector) != len(b.Vector) {
		return 0
	}
	return nn.Dot(a.Vector, b.Vector)
}

// A Need says which vectors a text needs.
type Need uint8

// The needs, which are bits.
const (
	WholeVector   Need = 1 << iota
	ClauseVectors      // which [Own] finds
)

// NeedOfParts is what a message needs where parts have vectors of their own. An assistant's long
// replies get none: they would be most of the encoder's work, and their parts are seldom kept.
func NeedOfParts(role string, d *Doc) Need {
	const longestReply = 64
	if GrainOf(role) == Clauses {
		return ClauseVectors
	} else if d.Tokens <= longestReply {
		return WholeVector
	}
	return 0
}

// Embed returns copies of docs with the vectors that they need, from one call of encode.
func Embed(ctx context.Context, docs []*Doc, needs func(*Doc) Need, encode func(context.Context, []string) ([][]float32, error)) ([]*Doc, error) {
	var texts []string
	positions := map[string]int{}
	want := func(text string) {
		if _, known := positions[text]; !known {
			positions[text], texts = len(texts), append(texts, text)
		}
	}
	clauses, whole, speakers := make([][]Part, len(docs)), make([]bool, len(docs)), make([]string, len(docs))
	for i, d := range docs {
		need := needs(d)
		if whole[i] = need&WholeVector != 0; need&ClauseVectors != 0 {
			if clauses[i], speakers[i] = Parts(d, Clauses), speakerOf(d); len(clauses[i]) < 2 && speakers[i] == "" {
				clauses[i], whole[i] = nil, true
			}
		}
		if whole[i] {
			want(d.Text)
		}
		for _, p := range clauses[i] {
			want(strings.TrimPrefix(p.Doc.Text, speakers[i]))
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
		if embedded[i] = d; whole[i] {
			embedded[i] = d.WithVector(vectors[positions[d.Text]])
		}
		if len(clauses[i]) == 0 {
			continue
		}
		own := *embedded[i]
		embedded[i] = &own
		embedded[i].ownParts = map[uint64]*Doc{}
		for _, p := range clauses[i] {
			embedded[i].ownParts[p.Doc.Hash] = p.Doc.WithVector(vectors[positions[strings.TrimPrefix(p.Doc.Text, speakers[i])]])
		}
	}
	return embedded, nil
}

// speakerOf returns the label that a message's clauses are encoded without. A name would make up most
// of a short clause's vector, and draw it to every question on that speaker. Before only a few
// words, as in "Allergy: peanuts", a label is likelier to be the subject.
func speakerOf(d *Doc) string {
	const fewestWords = 5
	if label, rest := Spoken(d.Text); strings.Count(rest, " ") >= fewestWords-1 {
		return label
	}
	return ""
}

// Own returns a part of a message with the vector that [NeedOfParts] gives it, or with none.
func Own(role string, message, part *Doc) *Doc {
	switch need := NeedOfParts(role, message); {
	case need == ClauseVectors && message.ownParts[part.Hash] != nil:
		return message.ownParts[part.Hash]
	case need == 0 && part.Vector != nil:
		bare := *part
		bare.Vector, bare.derived = nil, new(derivedSlot)
		return &bare
	}
	return part
}
