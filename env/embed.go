package env

import (
	"context"
	"slices"

	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// Embed returns copies of episodes whose messages and questions have embeddings,
// as a policy with Settings.Embedding needs. embed gives a vector of length 1
// for each text, or nil for a blank one, and is asked once for each distinct text.
func Embed(ctx context.Context, episodes []*Episode, embed func(context.Context, []string) ([][]float32, error)) ([]*Episode, error) {
	return embedAll(ctx, episodes, embed, false)
}

// EmbedParts is Embed that also embeds each part of a user's message, for
// Settings.CompareMeaning. Any other policy plays the episodes as it would Embed's.
func EmbedParts(ctx context.Context, episodes []*Episode, embed func(context.Context, []string) ([][]float32, error)) ([]*Episode, error) {
	return embedAll(ctx, episodes, embed, true)
}

func embedAll(ctx context.Context, episodes []*Episode, embed func(context.Context, []string) ([][]float32, error), parts bool) ([]*Episode, error) {
	var docs []*memory.Doc
	positions, inParts := map[*memory.Doc]int{}, map[*memory.Doc]bool{}
	for _, ep := range episodes {
		for at, doc := range ep.docs {
			event := &ep.Events[at]
			if _, known := positions[doc]; !known && event.Task == nil {
				positions[doc], docs = len(docs), append(docs, doc)
			}
			if parts && isMessage(event) && text.GrainOf(event.Role) == text.Clauses {
				inParts[doc] = true
			}
		}
	}
	docs, err := text.Embed(ctx, docs, func(d *memory.Doc) bool { return inParts[d] }, embed)
	if err != nil {
		return nil, err
	}
	embedded := make([]*Episode, len(episodes))
	for i, ep := range episodes {
		c := *ep
		c.docs, embedded[i] = slices.Clone(ep.docs), &c
		for at, doc := range ep.docs {
			if position, known := positions[doc]; known {
				c.docs[at] = docs[position]
			}
		}
	}
	return embedded, nil
}
