package llm

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/mempolicy/mempolicy/internal/base/cache"
	"github.com/mempolicy/mempolicy/internal/base/vector"
)

// Embed returns a vector of length 1 for each text, and nil for a blank one.
// Texts are cut to [Config.EmbedChars] first. In a dry run, those not cached
// get meaningless vectors, which may be of another size.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	return c.EmbedWith(ctx, "", texts)
}

// EmbedWith is Embed for a caller that needs the vectors of one model. It fails
// if the config names another.
func (c *Client) EmbedWith(ctx context.Context, model string, texts []string) ([][]float32, error) {
	r, err := c.routeTo(ctx, Embedding, model)
	if err != nil {
		return nil, err
	}
	inputs := make([]embedInput, len(texts))
	var missing []embedInput
	seen := map[cache.Key]bool{}
	for i, s := range texts {
		s = strings.TrimSpace(cut(strings.TrimSpace(s), c.config.EmbedChars))
		inputs[i] = embedInput{s, cache.KeyOf(r.Model, s)}
		if key := inputs[i].key; s != "" && !seen[key] && !c.vectors.Has(key) {
			seen[key] = true
			missing = append(missing, inputs[i])
		}
	}
	for batch := range slices.Chunk(missing, c.config.EmbedBatch) {
		if err := c.embedBatch(ctx, r, batch); err != nil {
			return nil, err
		}
	}
	return c.readVectors(r, inputs)
}

type embedInput struct {
	text string
	key  cache.Key
}

// readVectors reads fresh vectors from the cache too, so that they are rounded as in a rerun.
func (c *Client) readVectors(r *route, inputs []embedInput) ([][]float32, error) {
	vectors := make([][]float32, len(inputs))
	size, count, tokens := 0, 0, 0
	for i, in := range inputs {
		if in.text == "" {
			continue
		}
		stored, _, err := c.vectors.Get(in.key)
		if err != nil {
			return nil, err
		}
		v, n := decodeVector(stored)
		if size != 0 && len(v) != size && !c.config.DryRun {
			return nil, r.failure(0, fmt.Sprintf("model %s has given vectors of both %d and %d numbers", r.Model, size, len(v)),
				"two models share that name: rename one, or choose another llm.cache")
		}
		vectors[i], size, count, tokens = v, len(v), count+1, tokens+n
	}
	c.tally().used(r, count, Tokens{Input: tokens})
	return vectors, nil
}

// embedBatch caches the vectors of those inputs that nobody else has fetched meanwhile.
func (c *Client) embedBatch(ctx context.Context, r *route, batch []embedInput) error {
	keys := make([]cache.Key, len(batch))
	for i, in := range batch {
		keys[i] = in.key
	}
	release, err := c.inFlight.take(ctx, keys...)
	if err != nil {
		return err
	}
	defer release()
	var (
		records  []cache.Record
		texts    []string
		sizes    []int
		estimate Tokens
	)
	for _, in := range batch {
		_, found, err := c.vectors.Get(in.key)
		if err != nil {
			return err
		}
		if !found {
			// A server counts only whole batches, and those differ from run to run.
			n := countTokens(in.text)
			records, texts, sizes = append(records, cache.Record{Key: in.key}), append(texts, in.text), append(sizes, n)
			estimate.Input += n
		}
	}
	if len(texts) == 0 {
		return nil
	}
	vectors, err := c.askVectors(ctx, r, texts, estimate)
	if err != nil {
		return err
	}
	for i := range records {
		records[i].Value = encodeVector(vectors[i], sizes[i])
	}
	_, err = c.store(c.vectors, records...)
	return err
}

func (c *Client) askVectors(ctx context.Context, r *route, texts []string, estimate Tokens) ([][]float32, error) {
	if c.config.DryRun {
		c.meter.spent(r, estimate, 0)
		return placeholderVectors(texts), nil
	}
	release, err := c.meter.reserve(ctx, r, estimate)
	if err != nil {
		return nil, err
	}
	defer release()
	var resp openai.EmbeddingResponse
	var vectors [][]float32
	took, err := c.send(ctx, r, nil, func(ctx context.Context, api *openai.Client) (err error) {
		resp, err = api.CreateEmbeddings(ctx, openai.EmbeddingRequest{Input: texts, Model: openai.EmbeddingModel(r.Model)})
		if err == nil {
			vectors, err = inOrder(resp.Data, len(texts))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if resp.Usage.PromptTokens > 0 {
		estimate.Input = resp.Usage.PromptTokens
	}
	c.meter.spent(r, estimate, took)
	return vectors, nil
}

// inOrder checks a response's vectors, and sorts them by the texts that they are for.
func inOrder(data []openai.Embedding, want int) ([][]float32, error) {
	if len(data) != want {
		return nil, fmt.Errorf("it has %d vectors for %d texts", len(data), want)
	}
	indexed := slices.ContainsFunc(data, func(e openai.Embedding) bool { return e.Index != 0 })
	vectors := make([][]float32, want)
	for i, e := range data {
		if indexed {
			i = e.Index
		}
		switch {
		case i < 0 || i >= want || vectors[i] != nil:
			return nil, fmt.Errorf("index %d is repeated or out of range", i)
		case len(e.Embedding) != len(data[0].Embedding) || !slices.ContainsFunc(e.Embedding, func(x float32) bool { return x != 0 }):
			return nil, fmt.Errorf("vector %d is empty, zero or of another size", i)
		}
		vectors[i] = e.Embedding
	}
	return vectors, nil
}

func placeholderVectors(texts []string) [][]float32 {
	vectors := make([][]float32, len(texts))
	for i, s := range texts {
		key := cache.KeyOf(s)
		random := rand.New(rand.NewPCG(binary.LittleEndian.Uint64(key[:]), 0))
		vectors[i] = make([]float32, 384)
		for j := range vectors[i] {
			vectors[i][j] = float32(random.NormFloat64())
		}
	}
	return vectors
}

// encodeVector writes the text's tokens, then the vector's direction in 16 bits
// a number, which moves a cosine by less than 0.0001.
func encodeVector(v []float32, tokens int) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(tokens)), vector.Round(v, vector.Fine)[1:]...)
}

func decodeVector(b []byte) (v []float32, tokens int) {
	return vector.Unpack(append([]byte{vector.Fine}, b[4:]...)), int(binary.LittleEndian.Uint32(b))
}
