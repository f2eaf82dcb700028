package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

// A network is a policy that the client has trained, and what to do with it. It is always validated.
type network struct {
	// Layers map a kind's features to its actions, by the kind's name.
	Layers map[string][]policy.Layer `json:"layers"`
	Fold   int                       `json:"fold"`
	Seed   uint64                    `json:"seed"`
	Name   string                    `json:"name"`
	Role   policy.Role               `json:"role"`
	// Path, if set, gets its policy file.
	Path string `json:"path"`
	// Enter has it play the entrant's test episodes of its fold and seed.
	Enter bool `json:"enter"`
}

func (n *network) model() (policy.Model, error) {
	model, kinds := policy.Model{}, describeKinds()
	for _, name := range slices.Sorted(maps.Keys(n.Layers)) {
		at := slices.IndexFunc(kinds, func(k kind) bool { return k.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("%q is not a kind of decision", name)
		}
		features := kinds[at].Features
		model[name] = &policy.Scorer{
			Features: features, Mean: make([]float32, len(features)), Scale: slices.Repeat([]float32{1}, len(features)),
			Actions: policy.Kinds()[at].Actions(), Layers: n.Layers[name],
		}
	}
	if len(model) == 0 {
		return nil, errors.New("the network has no layers")
	}
	return model, nil
}

// takeNetwork returns the network's validation return.
func (s *session) takeNetwork(ctx context.Context, n *network) (*float64, error) {
	if n.Enter && s.entrant == nil {
		return nil, errNotScoring
	} else if n.Enter {
		n.Name, n.Role = s.entrant.Name, s.entrant.Role
	}
	model, err := n.model()
	if err := cmp.Or(err, checkLabel(n.Name, n.Role), options.InRange("fold", n.Fold, 0, len(s.arena.folds)-1)); err != nil {
		return nil, err
	}
	part, rules := s.arena.folds[n.Fold], s.arena.rules
	rules.Settings.Seed = n.Seed
	f := &policy.File{Format: policy.Format, Name: n.Name, Role: n.Role, Settings: rules.Settings, Policy: policy.Spec{Model: model}}
	compiled, err := f.Policy.Compile()
	if err != nil {
		return nil, err
	}
	validated, err := train.Evaluate(ctx, part.Pick("", part.Validation), rules, compiled)
	if err != nil {
		return nil, err
	}
	f.Origin = policy.Origin{
		Version: folder.Version(), Kind: "python", Config: s.arena.name, Stream: part.Name, DataHash: part.Hash, Seed: n.Seed, Fold: n.Fold,
		TokenCost: rules.Reward.TokenCost, StalePenalty: rules.Reward.StalePenalty, ValidationReturn: returnOf(validated),
	}
	if n.Enter {
		tested, err := train.Evaluate(ctx, part.Pick("", part.Test), rules, compiled)
		if err != nil {
			return nil, err
		}
		s.entrant.keepFile(f, tested)
	}
	if n.Path != "" {
		err = folder.WritePolicy(n.Path, f)
	}
	return &f.Origin.ValidationReturn, err
}

func returnOf(outcomes []*env.Outcome) float64 {
	var score env.Score
	for _, o := range outcomes {
		score.Add(o.Score())
	}
	return score.Return()
}
