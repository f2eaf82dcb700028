package results

import (
	"github.com/mempolicy/mempolicy/env"
)

// A Context is one line of contexts.jsonl: what a policy showed for one question.
type Context struct {
	Policy   string `json:"policy"`
	Seed     uint64 `json:"seed"`
	Episode  string `json:"episode"`
	Question string `json:"question"`
	// Sources are the data set's ids of the turns that the entries come from.
	Sources []string `json:"sources"`
	// Entries is nil in the files of runs that kept only whole turns.
	Entries []ContextEntry `json:"entries"`
	// Answer and Success are set where a model answered.
	Answer  *string  `json:"answer,omitempty"`
	Success *float64 `json:"success,omitempty"`
}

// A ContextEntry is one entry of a context.
type ContextEntry struct {
	Sources []string `json:"sources"`
	// Text is what was charged to the budget. It is left out for a whole turn.
	Text string `json:"text,omitempty"`
}

// NewContext returns the line for an answer, of which it reads Event, Sources and Entries.
func NewContext(policy string, seed uint64, ep *env.Episode, a *env.Answer) Context {
	ids := func(positions []int) []string {
		names := make([]string, len(positions))
		for i, at := range positions {
			names[i] = ep.Events[at].ID
		}
		return names
	}
	c := Context{Policy: policy, Seed: seed, Episode: ep.ID, Question: ep.Events[a.Event].Text, Sources: ids(a.Sources)}
	c.Entries = make([]ContextEntry, len(a.Entries))
	for i, shown := range a.Entries {
		if c.Entries[i].Sources = ids(shown.Sources); len(shown.Sources) == 0 || shown.Text != ep.Events[shown.Sources[0]].Text {
			c.Entries[i].Text = shown.Text
		}
	}
	return c
}
