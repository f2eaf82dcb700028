package contract

import (
	"slices"

	"github.com/mempolicy/mempolicy/memory"
)

// A Feature is a named column of a row.
type Feature struct {
	Name  string
	Group string // features are switched off by group
	// Compute gives a registered feature's value in the row for target, which
	// is nil in a row that describes no entry. It must be a pure function.
	Compute func(d *Decision, target *memory.Entry) float32
}

// WordsGroup is the feature group of the hashed words.
const WordsGroup = "words"

// RegisterFeature adds a column to the rows of one kind of decision. Call it
// from an init function. A policy that uses it opens only where it is registered.
func RegisterFeature(k Kind, f Feature) {
	if k.Column(f.Name) >= 0 {
		panic("policy: feature " + f.Name + " is registered twice")
	}
	schemas[k].add(f)
}

// FeatureGroups lists the groups of features by name.
func FeatureGroups() []string {
	groups := []string{WordsGroup}
	for _, s := range schemas {
		for _, f := range s.features {
			groups = append(groups, f.Group)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// Define gives a kind its built-in features, which come before any registered one.
func Define(k Kind, features []Feature) {
	schemas[k].builtIn = len(features)
	schemas[k].add(features...)
}

func (s *schema) add(features ...Feature) {
	if s.columns == nil {
		s.columns = map[string]int{}
	}
	for _, f := range features {
		s.columns[f.Name], s.features = len(s.features), append(s.features, f)
	}
}
