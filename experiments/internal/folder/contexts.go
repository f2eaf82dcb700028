package folder

import (
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// NewContext returns the line of ContextsFile for an answer, of which it reads Event, Sources and Entries.
func NewContext(policy string, seed uint64, ep *env.Episode, a *env.Answer) results.Context {
	ids := func(positions []int) []string {
		names := make([]string, len(positions))
		for i, at := range positions {
			names[i] = ep.Events[at].ID
		}
		return names
	}
	c := results.Context{Policy: policy, Seed: seed, Episode: ep.ID, Question: ep.Events[a.Event].Text, Sources: ids(a.Sources)}
	c.Entries = make([]results.ContextEntry, len(a.Entries))
	for i, shown := range a.Entries {
		if c.Entries[i].Sources = ids(shown.Sources); len(shown.Sources) == 0 || shown.Text != ep.Events[shown.Sources[0]].Text {
			c.Entries[i].Text = shown.Text
		}
	}
	return c
}
