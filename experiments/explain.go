package experiments

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/explain"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/internal/trial"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

// Explain says, for a person to read, why the policy of an [Evaluation] acts as
// it does, with at most top features for each decision. Given a question, by its
// number from 1 or by words from its text, it tells how that context came about.
// Given none, it lists what the policy weighs most.
func Explain(ctx context.Context, c *Config, question string, top int) (string, error) {
	if err := options.InRange("top", top, 1, 1000); err != nil {
		return "", err
	}
	p, err := plan.New(ctx, c.doc, false)
	if err != nil {
		return "", err
	}
	t := p.Points[0].Tests[0]
	if t.Policy.Contestant != nil {
		return "", errors.New("a contestant does not show its decisions; name a rule or a policy file")
	}
	if t.Choice == nil {
		return "", errors.New("this reference reads the labels and takes no decisions; name a rule or a policy file")
	}
	on, at := t.On[0], 0
	if question != "" {
		var episode int
		if episode, at, err = findQuestion(on.Pick("", on.Test), question); err != nil {
			return "", err
		}
		on.Test = on.Test[episode : episode+1] // so that no other is embedded
	}
	if _, err := p.Embed(ctx, func(*plan.Data, string) {}); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "mempolicy-explain")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it holds only a copy of the policy
	_, course, err := trial.NewRunner(dir, p.LLM).Chosen(ctx, t.Choice, t.Seeds[0], func(int, float64) {})
	if err != nil {
		return "", err
	}
	player := explain.Player{Spec: &course[0].Spec, Top: top}
	if player.Config, player.Policy, err = course[0].Setup(ctx, p.LLM, t, on, t.Seeds[0]); err != nil {
		return "", err
	}
	episodes := on.Pick(player.Config.Settings.Embedding, on.Test)
	if question == "" {
		text, err := player.Weights(ctx, episodes)
		return fmt.Sprintf("%s, on %d episodes of %s\n%s", t.Policy.Name, len(episodes), on.Name, text), err
	}
	return player.Question(ctx, episodes[0], at)
}

// findQuestion returns the place of the scored question with a number, or of the first that holds some words.
func findQuestion(episodes []*env.Episode, wanted string) (episode, at int, err error) {
	number, notNumber := strconv.Atoi(wanted)
	count := 0
	for i, ep := range episodes {
		for at, event := range ep.Events {
			if event.Question == nil || len(event.Question.Evidence) == 0 {
				continue
			}
			if count++; count == number || notNumber != nil && strings.Contains(strings.ToLower(event.Text), strings.ToLower(wanted)) {
				return i, at, nil
			}
		}
	}
	if count == 0 && slices.ContainsFunc(episodes, (*env.Episode).HasTasks) {
		return 0, 0, errors.New("only a question in a conversation can be followed, and these episodes hold tasks; name no question to see the policy's weights")
	}
	return 0, 0, fmt.Errorf("none of the %d scored questions is %q; give a number from 1, or words from its text", count, wanted)
}
