package text

import (
	"context"
	"slices"
	"testing"
)

func TestClausesAreEncodedWithoutTheirSpeaker(t *testing.T) {
	for said, want := range map[string][]string{
		"Ana: I live in Hull. I keep bees.": {"I live in Hull.", "I keep bees."},
		"Ana: I have kept bees for years.":  {"I have kept bees for years."},
		"Allergy: peanuts":                  {"Allergy: peanuts"},
	} {
		var got []string
		docs, err := Embed(t.Context(), []*Doc{Analyse(said)}, func(*Doc) Need { return ClauseVectors }, func(_ context.Context, texts []string) ([][]float32, error) {
			got = texts
			return slices.Repeat([][]float32{{1}}, len(texts)), nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("for %q it encodes %q: %v", said, got, err)
		}
		for _, p := range Parts(docs[0], Clauses) {
			if Own("user", docs[0], p.Doc).Vector == nil {
				t.Errorf("%q has no vector", p.Doc.Text)
			}
		}
	}
}
