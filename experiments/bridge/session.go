package bridge

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

// mostEnvs bounds the memory that a slip of the finger can take.
const mostEnvs = 4096

// A session is some environments over one arena.
type session struct {
	arena   *arena
	layout  layout
	games   []game
	entrant *entrant // nil unless the session is scored
	records []byte   // of the latest step

	replayer   env.Env // for credit
	trajectory env.Trajectory
}

// A game is an environment and where it stands.
type game struct {
	env         env.Env
	play, ended play         // the current episode, and the last to end
	episode     *env.Episode // nil unless one is under way
	step        env.Step
}

type opening struct {
	Protocol  int        `json:"protocol"`
	Envs      int        `json:"envs"`
	Config    string     `json:"config"`
	Overrides []override `json:"overrides"`
	// Entrant, if set, takes the place of Config and Overrides with its run's.
	Entrant *entrant `json:"entrant"`
}

// A setup is what a client needs to know of an arena.
type setup struct {
	layout
	Kinds   []kind                `json:"kinds"`
	Actions []string              `json:"actions"`
	Folds   []map[string][]string `json:"folds"`
	Seeds   []uint64              `json:"seeds"`
	Notes   []string              `json:"notes"`
	Point   []override            `json:"point"` // of the entrant's sweep
}

func (s *session) open(ctx context.Context, o *opening) (*setup, error) {
	if o.Protocol < 1 || o.Protocol > protocol {
		return nil, fmt.Errorf("the client speaks protocol %d and the program %d; install both from one clone", o.Protocol, protocol)
	}
	if err := options.InRange("the number of environments", o.Envs, 1, mostEnvs); err != nil {
		return nil, err
	}
	if o.Entrant == nil {
		a, err := newArena(ctx, o.Config, o.Overrides)
		if err != nil {
			return nil, err
		}
		return s.begin(a, o.Envs), nil
	}
	if err := o.Entrant.check(); err != nil {
		return nil, err
	}
	if o.Protocol == 1 && len(o.Entrant.points[0]) > 0 {
		return nil, fmt.Errorf("%s has a sweep; to score one, install the Python package from the program's clone", o.Entrant.Run)
	}
	return s.enter(ctx, o.Entrant, o.Envs)
}

// enter moves to the entrant's current point.
func (s *session) enter(ctx context.Context, e *entrant, envs int) (*setup, error) {
	a, err := e.enter(ctx)
	if err != nil {
		return nil, err
	}
	described := s.begin(a, envs)
	s.entrant, described.Point = e, e.overridesAt(0)
	return described, nil
}

func (s *session) begin(a *arena, envs int) *setup {
	s.arena, s.layout, s.games = a, newLayout(a.rules.Settings), make([]game, envs)
	return &setup{s.layout, describeKinds(), actionNames(), a.episodeIDs(), a.seeds, append([]string{}, a.folds[0].Notes...), nil}
}

// A move starts an episode in one environment, or else takes a candidate there.
type move struct {
	Env    int    `json:"env"`
	Start  *start `json:"start"`
	Choice int    `json:"choice"`
}

// An ending is the score of an episode that a move has ended.
type ending struct {
	Env   int            `json:"env"`
	Score map[string]any `json:"score"`
	Steps int            `json:"steps"`
}

func (s *session) step(ctx context.Context, moves []move) (endings []ending, err error) {
	for _, m := range moves { // all first, so that a refusal changes nothing
		if err := s.check(m); err != nil {
			return nil, err
		}
	}
	for _, m := range moves {
		g := &s.games[m.Env]
		reward, err := s.play(ctx, g, m)
		if err != nil {
			return nil, err
		}
		ended := m.Start == nil && g.step.Decision == nil
		if ended {
			endings = append(endings, ending{m.Env, s.end(g), len(g.play.choices)})
		}
		if s.records, err = s.layout.append(s.records, g.step.Decision, reward, ended); err != nil {
			return nil, err
		}
	}
	return endings, nil
}

func (s *session) check(m move) error {
	if m.Start != nil {
		_, err := s.arena.episode(m.Start)
		return cmp.Or(err, options.InRange("env", m.Env, 0, len(s.games)-1))
	}
	g, err := s.underWay(m.Env)
	if err != nil || g.step.Decision == nil {
		return err
	}
	return options.InRange("the choice", m.Choice, 0, len(g.step.Decision.Candidates)-1)
}

func (s *session) underWay(i int) (*game, error) {
	if i < 0 || i >= len(s.games) || s.games[i].episode == nil {
		return nil, fmt.Errorf("environment %d has no episode under way; call reset", i)
	}
	return &s.games[i], nil
}

// play returns the reward for a move. Gymnasium's reset has no reward and cannot
// end an episode, so what comes before the first decision waits for the first choice.
func (s *session) play(ctx context.Context, g *game, m move) (reward float64, err error) {
	if m.Start != nil {
		rules := s.arena.rules
		g.play, rules.Settings.Seed = play{start: *m.Start}, m.Start.Seed
		g.episode, _ = s.arena.episode(m.Start) // checked already
		g.step, err = g.env.Reset(ctx, g.episode, rules)
		return 0, err
	}
	g.play.choices = append(g.play.choices, m.Choice)
	if reward = g.step.Reward; g.step.Decision != nil {
		g.step, err = g.env.Step(ctx, m.Choice)
		reward += g.step.Reward
	}
	g.step.Reward = 0
	return reward, err
}

func (s *session) end(g *game) map[string]any {
	outcome := g.env.Outcome()
	g.episode, g.ended = nil, g.play
	s.entrant.keep(g.play.start, outcome)
	score := outcome.Score()
	questions := float64(max(score.Questions, 1))
	return map[string]any{
		"episode": outcome.Episode.ID, "questions": score.Questions, "return": score.Return(),
		"success": score.Success / questions, "tokens": float64(score.Tokens) / questions,
		"stale": float64(score.Stale) / float64(max(score.CanBeStale, 1)),
	}
}

// texts are what a decision is about: its event, and each candidate's target.
type texts struct {
	Event      string   `json:"event"`
	Candidates []string `json:"candidates"`
}

func (s *session) texts(i int) (*texts, error) {
	g, err := s.underWay(i)
	if err != nil {
		return nil, err
	}
	if g.step.Decision == nil {
		return &texts{Candidates: []string{""}}, nil
	}
	t := &texts{Event: g.episode.Events[g.step.Event].Text, Candidates: make([]string, len(g.step.Decision.Candidates))}
	for i, c := range g.step.Decision.Candidates {
		if c.Target != nil {
			t.Candidates[i] = c.Target.Doc.Text
		}
	}
	return t, nil
}
