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
	return embedAll(ctx, episodes, embed, true, false)
}

// EmbedParts is Embed for Settings.CompareMeaning, where parts have vectors of their own.
// With whole, every message gets one too, as lookups and other policies need.
func EmbedParts(ctx context.Context, episodes []*Episode, whole bool, embed func(context.Context, []string) ([][]float32, error)) ([]*Episode, error) {
	return embedAll(ctx, episodes, embed, whole, true)
}

func embedAll(ctx context.Context, episodes []*Episode, embed func(context.Context, []string) ([][]float32, error), whole, parts bool) ([]*Episode, error) {
	var docs []*memory.Doc
	positions, needs := map[*memory.Doc]int{}, map[*memory.Doc]text.Need{}
	for _, ep := range episodes {
		for at, doc := range ep.docs {
			event := &ep.Events[at]
			if _, known := positions[doc]; !known && event.Task == nil {
				positions[doc], docs = len(docs), append(docs, doc)
			}
			if whole || !isMessage(event) {
				needs[doc] |= text.WholeVector
			}
			if parts && isMessage(event) {
				needs[doc] |= text.NeedOfParts(event.Role, doc)
			}
		}
	}
	docs, err := text.Embed(ctx, docs, func(d *memory.Doc) text.Need { return needs[d] }, embed)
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
