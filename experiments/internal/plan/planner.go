package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

type planner struct {
	Plan
	doc      *config.Document
	library  *library
	listed   map[string]bool // trials, by ID
	fits     map[string]*Fit
	encoders map[string]string // full names, by ID and by a config's name
}

func (p *planner) addPoint(ctx context.Context, settings config.Point) error {
	c, err := p.doc.At(settings)
	if err != nil {
		return err
	}
	p.Config = cmp.Or(p.Config, c)
	point := Point{Settings: settings, Protocol: c.Protocol, Several: len(c.Streams) > 1}
	scopes := map[*config.Stream][]*scope{}
	for _, reported := range c.Reported() {
		own := reported.Stream
		if scopes[own] == nil {
			if scopes[own], err = p.scopes(ctx, c, settings, own); err != nil {
				return err
			}
		}
		for _, s := range scopes[own] {
			tests, err := s.tests(ctx, reported)
			if err != nil {
				return err
			}
			point.Tests = append(point.Tests, tests...)
		}
	}
	if len(p.listed) > mostTrials {
		return fmt.Errorf("%s makes over %d trials; sweep fewer values, seeds or policies", p.doc.Source, mostTrials)
	}
	p.Points, p.ID = append(p.Points, point), Hash(p.ID, settings, c.Protocol)
	for _, t := range point.Tests {
		p.ID = Hash(p.ID, cmp.Or(t.place, t.ID), t.Policy.Name, t.Fold, Names(t.On), Names(slices.Concat(t.Course...)))
	}
	return nil
}

// scopes returns the rounds on one stream, or else on the config's.
func (p *planner) scopes(ctx context.Context, c *config.Config, settings config.Point, own *config.Stream) (scopes []*scope, err error) {
	played := *c
	if own != nil {
		played.Streams = []config.Stream{*own}
	}
	rounds, err := p.library.rounds(ctx, &played)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.doc.Source, err)
	}
	for _, r := range rounds {
		scopes = append(scopes, &scope{planner: p, round: r, settings: settings, config: c, choices: map[string]*Choice{}})
	}
	return scopes, nil
}

func (p *planner) list(stage int, t Trial) {
	if p.listed[t.ID] {
		return
	}
	for len(p.Stages) <= stage {
		p.Stages = append(p.Stages, nil)
	}
	p.listed[t.ID], p.Stages[stage] = true, append(p.Stages[stage], t)
}

// A scope plans one round of one point.
type scope struct {
	*planner
	round
	settings config.Point
	config   *config.Config
	choices  map[string]*Choice // by policy; nil while being planned
}

func (s *scope) errorf(p *config.Policy, format string, args ...any) error {
	return fmt.Errorf("%s: policy %q %s", s.doc.Source, p.Name, fmt.Sprintf(format, args...))
}

func (s *scope) tests(ctx context.Context, p *config.Policy) (tests []*Test, err error) {
	if p.Contestant != nil {
		return s.contests(ctx, p)
	}
	if r := s.config.Reward; p.Method.Name == config.UpperBound && (r.Success.NeedsReader() || r.Sample > 0) {
		return nil, s.errorf(p, "bounds evidence recall over all questions; leave it out with --only, or remove reward.success and reward.sample")
	}
	for _, part := range s.tested {
		if p.Agent.Inherit > len(part.Train) && p.Method.Oracle == nil {
			return nil, s.errorf(p, "cannot start: inherit is %d, but %s has %d training episodes; lower it, or change the split", p.Agent.Inherit, part.Name, len(part.Train))
		}
	}
	choice, stage, seeds := (*Choice)(nil), 0, [][]uint64{s.config.Seeds}
	if p.Method.Oracle == nil {
		if choice, err = s.choose(ctx, p); err != nil {
			return nil, err
		}
		if stage = choice.stage; choice.perSeed {
			seeds = slices.Collect(slices.Chunk(s.config.Seeds, 1))
		}
	}
	models, err := s.models(ctx, p, s.config.Reward)
	if err != nil {
		return nil, err
	}
	for _, seeds := range seeds {
		t := &Test{
			Policy: p, Choice: choice, Fold: s.fold, Seeds: seeds, Course: s.course, On: s.tested, Reward: s.config.Reward,
			Contexts: s.config.Contexts && p.Method.Name != config.UpperBound,
		}
		t.ID = Hash("test", choice.idFor(seeds[0]), p.Method.Name, p.Agent, seeds, len(t.Course), t.On, t.Reward, t.Contexts, models)
		var cost float64
		for _, part := range t.On {
			cost += part.events(part.Test) * float64(len(seeds)*len(t.Course))
		}
		if choice != nil && len(choice.Candidates) == 1 {
			cost += choice.Fit(0, seeds[0]).cost()
		}
		s.list(stage, Trial{ID: t.ID, Test: t, Cost: cost})
		tests = append(tests, t)
	}
	return tests, nil
}

// choose plans the search for one of the config's policies.
func (s *scope) choose(ctx context.Context, p *config.Policy) (*Choice, error) {
	if c, known := s.choices[p.Name]; known && c == nil {
		return nil, s.errorf(p, "starts from or is made of itself at some point of the search; break the circle")
	} else if known {
		return c, nil
	}
	s.choices[p.Name] = nil
	points, err := s.doc.Search(p.Name)
	if err != nil {
		return nil, err
	}
	c := &Choice{seeds: s.config.Seeds}
	for _, point := range points {
		at := s.config
		if point != nil {
			if at, err = s.doc.At(s.settings, point); err != nil {
				return nil, err
			}
		}
		if err := s.addCandidate(ctx, c, point, at, at.Policy(p.Name), p); err != nil {
			return nil, err
		}
	}
	s.choices[p.Name] = c
	if len(c.Candidates) == 1 {
		return c, nil
	}
	if !s.scored(s.config.Reward, func(p *Part) []int { return p.Validation }) {
		return nil, s.errorf(p, "is searched, but no validation episode has a scored question; set split.validation, or train on more episodes")
	}
	for _, candidate := range c.Candidates {
		for _, f := range candidate.Fits {
			s.list(f.stage, Trial{ID: f.ID, Fit: f, Cost: f.cost()})
		}
	}
	c.stage++
	return c, nil
}

// addCandidate adds p, which stands for base in the config at a point of the search.
func (s *scope) addCandidate(ctx context.Context, c *Choice, point config.Point, at *config.Config, p, base *config.Policy) error {
	if p == nil || p.Method.Oracle != nil || p.Role() != base.Role() {
		return s.errorf(base, "changes its name or role in the search; name it, and search only among kinds of one role")
	}
	if _, err := policy.FindRule(p.Method.Name); err != nil && p.File == nil && !p.Method.Fixed && !s.scored(p.Reward, func(p *Part) []int { return p.Train }) {
		return s.errorf(p, "must be trained, but no training episode has a scored question; change the split")
	}
	validated := s.config.Reward
	if point == nil && !p.Reward.Success.NeedsReader() { // only a search is worth paying a reader to validate
		validated = env.Reward{TokenCost: validated.TokenCost, StalePenalty: validated.StalePenalty}
	}
	models, err := s.models(ctx, p, validated, p.Reward)
	if err != nil {
		return err
	}
	fit, perSeed := Fit{Policy: p, Reward: validated, Course: s.course, models: models}, p.Method.PerSeed
	var sources [4]*Choice
	for i, source := range append(p.Parts[:], p.Start) {
		if source == nil {
			continue
		}
		if at.Policy(source.Name) == source {
			sources[i], err = s.choose(ctx, s.config.Policy(source.Name))
		} else { // a bare rule or a file
			sources[i] = &Choice{seeds: s.config.Seeds}
			err = s.addCandidate(ctx, sources[i], nil, at, source, source)
		}
		if err != nil {
			return err
		}
		perSeed, fit.stage = perSeed || sources[i].perSeed, max(fit.stage, sources[i].stage)
	}
	fit.Parts, fit.Start = [3]*Choice(sources[:3]), sources[3]
	candidate := Candidate{Settings: point}
	for i, seed := range c.seeds {
		if i == 0 || perSeed {
			fit.Seed = seed
		}
		candidate.Fits = append(candidate.Fits, s.intern(fit))
	}
	if !slices.ContainsFunc(c.Candidates, func(other Candidate) bool { return other.Fits[0] == candidate.Fits[0] }) {
		c.Candidates, c.ID = append(c.Candidates, candidate), Hash(c.ID, candidate.Fits[0].ID, c.seeds)
		c.perSeed, c.stage = c.perSeed || perSeed, max(c.stage, fit.stage)
	}
	return nil
}

// intern names a fit, and returns the one fit of that name.
func (p *planner) intern(f Fit) *Fit {
	var names []string
	for _, source := range append(f.Parts[:], f.Start) {
		names = append(names, source.idFor(f.Seed))
	}
	if f.Policy.File != nil {
		names = append(names, f.Policy.File.Hash)
	}
	for _, parts := range f.Course {
		for _, part := range parts {
			names = append(names, Hash(part.Hash, part.Budget, part.Train, part.Validation))
		}
		names = append(names, "then")
	}
	f.ID = Hash("fit", f.Policy.Method.Name, f.Policy.Options, f.Policy.Agent, f.Policy.Reward, f.Reward, f.Seed, names, f.models)
	if p.fits[f.ID] == nil {
		p.fits[f.ID] = &f
	}
	return p.fits[f.ID]
}

// cost only orders and packs trials, so it may be rough.
func (f *Fit) cost() (cost float64) {
	episodes, err := options.Number("episodes", f.Policy.Options["episodes"])
	if err != nil {
		episodes = 200
	}
	for _, parts := range f.Course {
		for _, part := range parts {
			if events := part.events(part.Train); f.Policy.Method.PerSeed {
				cost += 4 * episodes * events / float64(max(1, len(part.Train)*len(parts)))
			} else {
				cost += 14 * events
			}
		}
	}
	return cost
}
