package env

import (
	"context"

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
	positions, needs := map[string]int{}, map[string]text.Need{}
	embedded := make([]*Episode, len(episodes))
	for i, ep := range episodes {
		c := *ep
		c.docs, embedded[i] = make([]*memory.Doc, len(ep.Events)), &c
		for at := range ep.Events {
			event, doc := &ep.Events[at], ep.doc(at)
			c.docs[at] = doc
			if _, known := positions[doc.Text]; !known && event.Task == nil {
				positions[doc.Text], docs = len(docs), append(docs, doc)
			}
			if whole || !isMessage(event) {
				needs[doc.Text] |= text.WholeVector
			}
			if parts && isMessage(event) {
				needs[doc.Text] |= text.NeedOfParts(event.Role, doc)
			}
		}
	}
	docs, err := text.Embed(ctx, docs, func(d *memory.Doc) text.Need { return needs[d.Text] }, embed)
	if err != nil {
		return nil, err
	}
	for _, ep := range embedded {
		for at, doc := range ep.docs {
			if position, known := positions[doc.Text]; known {
				ep.docs[at] = docs[position]
			}
		}
	}
	return embedded, nil
}
