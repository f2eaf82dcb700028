package stream

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// A Spec says which stream to load. It is the [stream] table of a config.
type Spec struct {
	// Kind is one from `mempolicy list streams`.
	Kind string `toml:"kind" json:"kind"`
	// Path is the file or folder to read.
	Path string `toml:"path,omitempty" json:"path,omitempty"`
	// Seed drives generators and the placing of interleaved questions. An experiment's seeds do not change the data.
	Seed uint64 `toml:"seed,omitempty" json:"seed,omitempty"`
	// Ask is "interleaved" to put each question at a seeded point after its
	// last evidence, "end" to put all after the last message, and empty to
	// leave them where the stream has them.
	Ask string `toml:"ask,omitempty" json:"ask,omitempty"`
	// Options are the kind's own settings.
	Options map[string]any `toml:"options,omitempty" json:"options,omitempty"`
}

// A Kind is a way to obtain episodes.
type Kind struct {
	Name    string
	Summary string // one line, for listings
	// Load returns the episodes and notes. Equal specs over equal files give equal data.
	Load func(Spec) (*Data, error)
}

var kinds = map[string]Kind{}

// Register adds a kind of stream. Call it from an init function.
func Register(k Kind) {
	if _, taken := kinds[k.Name]; taken {
		panic("stream: kind " + k.Name + " is registered twice")
	}
	kinds[k.Name] = k
}

// Kinds lists the registered kinds by name.
func Kinds() []Kind {
	return slices.SortedFunc(maps.Values(kinds), func(a, b Kind) int { return strings.Compare(a.Name, b.Name) })
}

// Load reads or generates the stream that spec names, checks it, places its
// questions and hashes the result.
func Load(spec Spec) (*Data, error) {
	kind, ok := kinds[spec.Kind]
	if !ok {
		return nil, options.Unknown("stream kind", spec.Kind, slices.Sorted(maps.Keys(kinds)))
	}
	if asks := []string{askEnd, askInterleaved}; spec.Ask != "" && !slices.Contains(asks, spec.Ask) {
		return nil, options.Unknown("stream.ask", spec.Ask, asks)
	}
	data, err := kind.Load(spec)
	if err != nil {
		return nil, err
	}
	source := cmp.Or(spec.Path, "stream "+spec.Kind)
	if err := data.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if err := data.placeQuestions(spec); err != nil {
		return nil, fmt.Errorf("stream.ask = %q does not suit %s: %w", spec.Ask, source, err)
	}
	data.Hash = contentHash(data.Episodes)
	return data, nil
}
