// Package encoder gives texts their vectors, from a model that runs in this
// process or from an OpenAI-compatible server.
package encoder

import (
	"context"

	"github.com/mempolicy/mempolicy/agent/llm"
)

// An Encoder is safe for concurrent use.
type Encoder interface {
	// Name is what a policy file records. [Open] takes it, and for a model in
	// process then refuses any other model.
	Name() string
	// Encode returns a vector of length 1 for each text, and nil for a blank
	// one. vector.Pack stores such a vector without changing a bit.
	Encode(ctx context.Context, texts []string) ([][]float32, error)
}

// Options say what an encoder may keep. With the zero value it keeps nothing of
// the texts that it sees, on disk or in memory, as a memory that erases requires.
type Options struct {
	// Cache keeps the vectors of a model in process on disk.
	Cache bool
	// Client asks for a server's vectors, and caches and counts them. Without
	// one the environment's variables name the server.
	Client *llm.Client
}

// Open returns the encoder that a policy's settings name, ready for use. A
// download tells the context's progress.Writer how far it is.
func Open(ctx context.Context, name string, o Options) (Encoder, error) {
	if ID(name) != "" || o.Client == nil && InProcess(name, llm.Config{}) {
		return openLocal(ctx, name, o.Cache)
	}
	s := served{name, o.Client}
	if _, err := s.Encode(ctx, nil); err != nil { // checks the settings, and sends nothing
		return nil, err
	}
	return s, nil
}

type served struct {
	model  string
	client *llm.Client
}

func (s served) Name() string { return s.model }

func (s served) Encode(ctx context.Context, texts []string) (_ [][]float32, err error) {
	client := s.client
	if client == nil { // a new one each time, since a client remembers all that it has embedded
		if client, err = llm.New(llm.Config{Cache: "off"}); err != nil {
			return nil, err
		}
	}
	return client.EmbedWith(ctx, s.model, texts)
}
