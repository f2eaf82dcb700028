package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// An arena is a config's episodes, splits and rules of play, without its policies.
type arena struct {
	name  string
	folds []*plan.Part
	seeds []uint64
	rules env.Config
}

// An override is a config's dotted key and its value, which is nil to remove the key.
type override struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
}

// openPlayable returns a config with its overrides, and reads no data.
func openPlayable(name string, overrides []override) (*config.Document, error) {
	doc, err := config.Open(name)
	if err != nil {
		return nil, err
	}
	// One rule stands in for the policies, so that the runner's own plan makes the splits.
	standIn := []override{{"only", nil}, {"search", nil}, {"baseline", nil}, {"policy", []any{config.Table{"name": "fifo"}}}}
	for _, o := range append(overrides, standIn...) {
		if err := doc.Put(o.Key, o.Value); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", doc.Source, o.Key, err)
		}
	}
	doc.KeepMainStream()
	return doc, checkPlayable(doc)
}

func newArena(ctx context.Context, name string, overrides []override) (*arena, error) {
	doc, err := openPlayable(name, overrides)
	if err != nil {
		return nil, err
	}
	p, err := plan.New(ctx, doc, true)
	if err != nil {
		return nil, err
	}
	if p.LLM != nil || p.Config.Policies[0].Agent.Embedding != "" {
		return nil, fmt.Errorf("%s: its agent or reward calls a model, and an environment calls none; remove those keys", doc.Source)
	}
	a := &arena{name: p.Config.Name, seeds: p.Config.Seeds}
	for _, t := range p.Points[0].Tests {
		a.folds = append(a.folds, t.On[0])
	}
	a.rules = env.Config{Settings: p.Config.Policies[0].Agent.Settings(a.folds[0].Budget), Reward: p.Config.Reward}
	a.rules.Settings.Search = cmp.Or(a.rules.Settings.Search, policy.Wide) // as for the built-in learners
	return a, nil
}

// checkPlayable refuses, before any data is read, what one environment cannot stand for.
func checkPlayable(doc *config.Document) error {
	points, err := doc.Sweep()
	if err != nil {
		return err
	}
	if len(points[0]) > 0 {
		return fmt.Errorf("%s sweeps %s, and an environment has one value; set the key", doc.Source, points[0][0].Key)
	}
	c, err := doc.At()
	if err != nil {
		return err
	}
	switch agent := c.Policies[0].Agent; {
	case len(c.Streams) > 1:
		err = errors.New("it has several streams, and an environment has one; use a config with one [stream]")
	case agent.EvictSample == 0:
		err = errors.New("agent.evict_sample is 0, so a list of candidates has no longest length; use 1 or more, such as 31")
	case agent.Inherit > 0:
		err = errors.New("agent.inherit is set, and an environment starts each episode empty; remove it")
	default:
		return nil
	}
	return fmt.Errorf("%s: %w", doc.Source, err)
}

// A start names an episode, and the seed that samples its candidates.
type start struct {
	Fold    int    `json:"fold"`
	Part    string `json:"part"`
	Episode int    `json:"episode"` // within the part
	Seed    uint64 `json:"seed"`
}

var partNames = []string{"train", "validation", "test"}

func partsOf(fold *plan.Part) map[string][]int {
	return map[string][]int{"train": fold.Train, "validation": fold.Validation, "test": fold.Test}
}

func (a *arena) episode(s *start) (*env.Episode, error) {
	if err := options.InRange("fold", s.Fold, 0, len(a.folds)-1); err != nil {
		return nil, err
	}
	positions, known := partsOf(a.folds[s.Fold])[s.Part]
	if !known {
		return nil, options.Unknown("part", s.Part, partNames)
	}
	if err := options.InRange("episode", s.Episode, 0, len(positions)-1); err != nil {
		return nil, err
	}
	return a.folds[s.Fold].Episodes[positions[s.Episode]], nil
}

// episodeIDs lists the episodes of each fold, by part.
func (a *arena) episodeIDs() (folds []map[string][]string) {
	for _, fold := range a.folds {
		ids := map[string][]string{}
		for part, positions := range partsOf(fold) {
			ids[part] = []string{}
			for _, at := range positions {
				ids[part] = append(ids[part], fold.Episodes[at].ID)
			}
		}
		folds = append(folds, ids)
	}
	return folds
}
