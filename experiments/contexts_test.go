package experiments_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/memory"
)

func stemsOf(text string) (stems []uint32) {
	for _, t := range memory.Analyse(text).Content() {
		stems = append(stems, t.ID)
	}
	return stems
}

func split(stems []uint32, text string) (in, out []uint32) {
	for _, s := range stems {
		if slices.Contains(stemsOf(text), s) {
			in = append(in, s)
		} else {
			out = append(out, s)
		}
	}
	return in, out
}

// creditOf follows the rule for success in docs/decisions.md.
func creditOf(turn, answer, question, shown string) float64 {
	share := func(stems []uint32) float64 {
		in, _ := split(stems, shown)
		return float64(len(in)) / float64(len(stems))
	}
	a, rest := split(stemsOf(turn), answer)
	switch k, _ := split(rest, question); {
	case a != nil && k != nil:
		return share(a) * (1 + share(k)) / 2
	case a != nil || k != nil:
		return share(append(a, k...))
	}
	return share(rest)
}

func TestSuccessAndTokensFollowFromTheContextsFile(t *testing.T) {
	all, dir := execute(t, loadText(t, `
seeds = [1]
stream = {kind = "drift", options = {train = 1, validation = 1, test = 1}}
budget = {memory = 400, context = 40}
[[policy]]
name = "salience"
tune = "none"
`))
	data, err := stream.Load(stream.Spec{Kind: "drift", Options: map[string]any{"train": 1, "validation": 1, "test": 1}})
	if err != nil {
		t.Fatal(err)
	}
	events, lines := data.Episodes[2].Events, jsonLines[results.Context](t, dir, "contexts.jsonl")
	questions := slices.DeleteFunc(slices.Clone(events), func(e stream.Event) bool { return e.Question == nil })
	var success, tokens, parts float64
	for i, line := range lines {
		shown := map[string]string{}
		for _, e := range line.Entries {
			if e.Text == "" {
				e.Text = events[slices.IndexFunc(events, func(turn stream.Event) bool { return turn.ID == e.Sources[0] })].Text
			} else {
				parts++
			}
			tokens += float64(memory.Analyse(e.Text).Tokens)
			for _, source := range e.Sources {
				shown[source] += "\n" + e.Text
			}
		}
		q := questions[i].Question
		for _, at := range q.Evidence {
			success += creditOf(events[at].Text, q.Answer+strings.Join(q.Rubric, " "), line.Question, shown[events[at].ID]) / float64(len(q.Evidence))
		}
	}
	want, n := all.Policies[0].Test, float64(len(lines))
	if math.Abs(success/n-want.Success) > 1e-6 || math.Abs(tokens/n-want.Tokens) > 1e-4 || parts == 0 || success == 0 {
		t.Errorf("%v parts give a success of %v at %v tokens, and the results %+v", parts, success/n, tokens/n, want)
	}
}
