package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
)

// contestantCost is roughly how many events the simulator plays while a contestant hears one.
const contestantCost = 200

// contests plans the tests of a contestant, which has no fit.
func (s *scope) contests(ctx context.Context, p *config.Policy) (tests []*Test, err error) {
	if err := s.checkContest(p); err != nil {
		return nil, err
	}
	models, err := s.models(ctx, p, s.config.Reward)
	if err != nil {
		return nil, err
	}
	c, seedsInATest := p.Contestant, 1
	if c.Deterministic {
		seedsInATest = len(s.config.Seeds)
	}
	for seeds := range slices.Chunk(s.config.Seeds, seedsInATest) {
		t := &Test{Policy: p, Fold: s.fold, Seeds: seeds, Course: s.course, On: s.tested, Reward: s.config.Reward, Contexts: s.config.Contexts}
		// A mended contestant is played again in the same folder, so that nothing else is.
		t.place = Hash("contest", c.URL, c.Python, c.Options, seeds, len(t.Course), t.On, t.Reward, t.Contexts, models)
		t.ID = Hash(t.place, c.Code, c.Version)
		var cost float64
		for _, part := range t.On {
			cost += contestantCost * part.events(part.Test)
		}
		s.list(0, Trial{ID: t.ID, Test: t, Cost: cost})
		tests = append(tests, t)
	}
	return tests, nil
}

func (s *scope) checkContest(p *config.Policy) error {
	for _, part := range s.tested {
		if slices.ContainsFunc(part.Episodes, (*env.Episode).HasTasks) {
			return s.errorf(p, "is a contestant, which hears messages and questions, and %s has tasks; choose another stream", part.Name)
		}
	}
	points, err := s.doc.Search(p.Name)
	if err != nil {
		return err
	}
	for _, setting := range points[0] {
		if strings.HasPrefix(setting.Key, "policy.") {
			return s.errorf(p, "is a contestant, which plays only test episodes; move %s from [search] to [sweep]", setting.Key)
		}
	}
	return nil
}
