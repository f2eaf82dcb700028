package encoder

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mempolicy/mempolicy/internal/base/cache"
	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/internal/base/progress"
	"github.com/mempolicy/mempolicy/internal/base/vector"
	"github.com/mempolicy/mempolicy/internal/encoder/bert"
)

// method is in the name of a file of cached vectors. Raise it with any change that moves a vector by a bit.
const method = 1

// A local encoder runs its model in this process. A text's vector depends on
// nothing but the text, the model and [nn.Arithmetic].
type local struct {
	name  string
	model *bert.Model
	cache *cache.Cache // nil to keep nothing
}

func openLocal(ctx context.Context, name string, cached bool) (Encoder, error) {
	full, dir, err := locate(ctx, name)
	if err != nil {
		return nil, err
	}
	l := &local{name: full}
	if l.model, err = bert.Load(dir); err != nil {
		return nil, failed(Source(name), err)
	}
	if cached {
		root, err := home()
		if err != nil {
			return nil, err
		}
		l.cache = cache.New(filepath.Join(root, "vectors", fmt.Sprintf("%s-%s-%d", ID(full), nn.Arithmetic(), method)), moveHome)
	}
	return l, nil
}

func (l *local) Name() string { return l.name }

// chunkSize is how many texts a worker takes, and caches, at a time.
const chunkSize = 32

func (l *local) Encode(ctx context.Context, texts []string) ([][]float32, error) {
	var distinct []string
	positions := map[string]int{}
	for _, text := range texts {
		if _, seen := positions[text]; !seen && strings.TrimSpace(text) != "" {
			positions[text], distinct = len(distinct), append(distinct, text)
		}
	}
	chunks := slices.Collect(slices.Chunk(distinct, chunkSize))
	found := make([][]float32, len(distinct))
	bar := progress.NewBar(progress.Writer(ctx))
	defer bar.Clear()
	var mu sync.Mutex
	done := 0
	err := parallel.Each(ctx, len(chunks), func(_ context.Context, i int) error {
		err := l.encodeChunk(chunks[i], found[i*chunkSize:])
		mu.Lock()
		defer mu.Unlock()
		if done += len(chunks[i]); len(chunks) > 8 { // less is over in a moment
			bar.Set(fmt.Sprintf("%d/%d texts", done, len(distinct)), float64(done)/float64(len(distinct)))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		if at, ok := positions[text]; ok {
			vectors[i] = found[at]
		}
	}
	return vectors, nil
}

// encodeChunk fills out, passing fresh vectors through the stored form so that they equal cached ones.
func (l *local) encodeChunk(texts []string, out [][]float32) error {
	var missing []string
	var places []int
	for i, text := range texts {
		if l.cache != nil {
			stored, _, err := l.cache.Get(cache.KeyOf(text))
			if err != nil {
				return err
			}
			out[i] = vector.Unpack(stored)
		}
		if out[i] == nil {
			missing, places = append(missing, text), append(places, i)
		}
	}
	var records []cache.Record
	for i, v := range l.model.Encode(missing) {
		stored, err := round(v)
		if err != nil {
			return failed(Source(l.name), err)
		}
		out[places[i]], records = vector.Unpack(stored), append(records, cache.Record{Key: cache.KeyOf(missing[i]), Value: stored})
	}
	if l.cache == nil || len(records) == 0 {
		return nil
	}
	_, err := l.cache.Put(records...)
	return err
}

// round returns the stored form of v, with a byte for each number unless that
// would turn it too far, as it can a long vector in which one number stands out.
func round(v []float32) ([]byte, error) {
	const leastCosine = 0.9995
	length := math.Sqrt(float64(nn.Dot(v, v)))
	if !(0 < length && length < math.Inf(1)) {
		return nil, errors.New("it gave a vector that is zero or not a number, so its weights are damaged")
	}
	if stored := vector.Round(v, vector.Coarse); float64(nn.Dot(v, vector.Unpack(stored))) >= leastCosine*length {
		return stored, nil
	}
	return vector.Round(v, vector.Fine), nil
}
