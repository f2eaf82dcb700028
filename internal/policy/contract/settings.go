package contract

import (
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// Settings say how an agent forms its decisions. A policy is trained under
// them, so they travel in its file.
type Settings struct {
	// Memory and Context are hard budgets, in o200k tokens of entry text.
	Memory  int `json:"memory"`
	Context int `json:"context"`
	// Parts drafts each sentence or clause of a message by itself. When memory is
	// short a part may be shortened, or merged into a repeat, unless Verbatim is set.
	Parts    bool `json:"parts,omitempty"`
	Verbatim bool `json:"verbatim,omitempty"`
	// LinkChanges has the pair model, and not the list of topics, say what a draft makes out of
	// date. An update is offered only where it is sure and nothing else would be lost. Otherwise
	// both entries stay, and the older is never in a context without the newer.
	LinkChanges bool `json:"link_changes,omitempty"`
	// Hits is the most hits offered for a question. With Parts it is twice as many.
	Hits int `json:"hits"`
	// Nearest is how many entries a draft is compared with, and may replace.
	Nearest int `json:"nearest"`
	// EvictSample is how many entries are offered for eviction beside the
	// newcomers. Zero means all.
	EvictSample int    `json:"evict_sample"`
	Search      Search `json:"search"`
	// Embedding names the model whose vectors every text must come with. They
	// make the search hybrid, and give the features of the group "meaning".
	Embedding string `json:"embedding,omitempty"`
	// CompareMeaning, with an Embedding, finds the entries that a draft may replace by
	// meaning too, and gives each part of a user's message its own vector, not its turn's.
	CompareMeaning bool `json:"compare_meaning,omitempty"`
	// Lookup allows searches of the transcript, at LookupPrice tokens each.
	Lookup      bool `json:"lookup,omitempty"`
	LookupPrice int  `json:"lookup_price,omitempty"`
	// Without lists actions that are never offered. With no forget, a draft
	// that does not fit cannot be written.
	Without []Action     `json:"without,omitempty"`
	Tasks   TaskSettings `json:"tasks,omitzero"`
	// Seed drives the sampling of candidates.
	Seed uint64 `json:"seed"`
}

// A Search is a way to find the hits for a question.
type Search string

// The searches.
const (
	// BM25 is plain BM25 over every word.
	BM25 Search = "bm25"
	// Wide plays down function words, and also matches everyday topics and the
	// rarest words of the turns before and after an entry.
	Wide Search = "wide"
)

// MostTokens is the largest budget, and stands for no budget at all.
const MostTokens = 1 << 30

// DefaultSettings returns the usual settings for two budgets.
func DefaultSettings(memory, context int) Settings {
	return Settings{Memory: memory, Context: context, Hits: 32, Nearest: 3, EvictSample: 31, Search: BM25}
}

// Allows reports whether an action may be offered.
func (s *Settings) Allows(a Action) bool { return !slices.Contains(s.Without, a) }

// ComparesMeaning reports whether drafts are compared with entries by their own vectors.
func (s *Settings) ComparesMeaning() bool { return s.Embedding != "" && s.CompareMeaning }

// Offered returns the most hits that a search offers, and the most entries that
// an eviction offers beside its sample.
func (s *Settings) Offered() (hits, newcomers int) {
	if s.Parts {
		return 2 * s.Hits, 16
	}
	return s.Hits, 1
}

// Check returns an error that names the first setting out of range.
func (s *Settings) Check() error {
	for _, c := range []struct {
		name                      string
		value, least, most, usual int
	}{
		{"memory", s.Memory, 1, MostTokens, 4096},
		{"context", s.Context, 1, MostTokens, 1024},
		{"hits", s.Hits, 1, 1024, 32},
		{"nearest", s.Nearest, 0, 64, 3},
		{"evict_sample", s.EvictSample, 0, 4096, 31},
		{"lookup_price", s.LookupPrice, 0, MostTokens, 1000},
	} {
		if c.value < c.least || c.value > c.most {
			return fmt.Errorf("%s is %d; use a value from %d to %d, such as %d", c.name, c.value, c.least, c.most, c.usual)
		}
	}
	if s.Search != BM25 && s.Search != Wide {
		return options.Unknown("search", string(s.Search), []string{string(BM25), string(Wide)})
	}
	return s.Tasks.check()
}
