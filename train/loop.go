package train

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/policy"
)

// A Learner improves a policy from whole trajectories. Online turns one into a Trainer.
type Learner interface {
	// Explorer returns the behaviour for one episode. The explorers of a batch
	// run at once, and Learn is not called until they have all finished.
	Explorer(rng *rand.Rand) Explorer
	// Learn takes a batch, which it must not retain. done is the share of this
	// fit's episodes played so far, the batch included.
	Learn(batch []*Rollout, done float64)
	// Spec returns the policy learned so far, sharing nothing with the learner.
	Spec() policy.Spec
}

// An Explorer fills out, which starts as zeros, with the probability of taking each candidate.
type Explorer func(d *policy.Decision, out []float32)

// A Rollout is an episode played while exploring.
type Rollout struct {
	env.Trajectory
	Episode       *env.Episode // tells replays of one episode from others
	Probabilities []float32    // of each option
	// Demonstration says that the policy to start from played it.
	Demonstration bool
	// Weight multiplies its credit, so that each stream of a problem supplies an equal share.
	Weight float32

	stream int // tells the streams of all fits apart
}

// A Schedule says how long a learner trains. Embed it in a learner's options.
type Schedule struct {
	// Episodes is how many episodes to play, going round the training episodes in a seeded order.
	Episodes int `json:"episodes"`
	// Passes, if set, takes the place of Episodes: every training episode of every stream is played so often.
	Passes int `json:"passes"`
	// Batch is how many questions to gather between updates. A batch has at
	// least one episode and, before repeats, at most 16.
	Batch int `json:"batch"`
	// Checks is the number of points on the learning curve.
	Checks int `json:"checks"`
	// Keep is "last", or "best" for the check with the highest validation return.
	Keep string `json:"keep"`
	// Patience is how many checks in a row may bring no new highest validation return before training ends. With 0 it never ends early.
	Patience int `json:"patience"`

	repeats  int  // plays of each episode in a batch
	labelled bool // credit comes from the labels
}

// DefaultSchedule returns the schedule that the built-in learners start from.
func DefaultSchedule() Schedule { return Schedule{Episodes: 200, Batch: 100, Checks: 8, Keep: "last"} }

func (s Schedule) check() error {
	if keeps := []string{"last", "best"}; !slices.Contains(keeps, s.Keep) {
		return options.Unknown("keep", s.Keep, keeps)
	}
	return cmp.Or(
		options.InRange("episodes", s.Episodes, 1, 100_000_000),
		options.InRange("passes", s.Passes, 0, 1_000_000),
		options.InRange("batch", s.Batch, 1, 1_000_000),
		options.InRange("checks", s.Checks, 1, 10_000),
		options.InRange("patience", s.Patience, 0, s.Checks-1),
	)
}

// checksBy returns how many checks are due once this share of the episodes is played.
func (s Schedule) checksBy(done float64) int { return int(done * float64(s.Checks)) }

// converged reports whether the curve's first highest point is at least Patience checks old.
func (s Schedule) converged(curve []Point) bool {
	best := 0
	for i, point := range curve {
		if point.Validation > curve[best].Validation {
			best = i
		}
	}
	return s.Patience > 0 && len(curve)-1-best >= s.Patience
}

// Online returns a trainer that alternates between playing a batch and learning
// from it. start is called once, at the first Fit. If the problem has a policy
// to start from, that policy plays the first fifth of the episodes.
func Online(s Schedule, start func(p Problem, rng *rand.Rand) Learner) (Trainer, error) {
	return &online{Schedule: s, start: start}, s.check()
}

type online struct {
	Schedule
	start   func(Problem, *rand.Rand) Learner
	learner Learner
	rng     *rand.Rand
	teacher policy.Policy
	room    []*Rollout
	streams int // of earlier fits
}

var spareRollouts = sync.Pool{New: func() any { return new(Rollout) }}

// An inheritor can take over another model's weights, and then needs no demonstrations.
type inheritor interface{ inherit(*policy.Spec) bool }

func (o *online) begin(p Problem) (err error) {
	o.teacher = nil
	if slices.ContainsFunc(p.Streams, func(s Stream) bool { return len(s.Train) == 0 }) || len(p.Streams) == 0 {
		return errors.New("there is no episode to train on; give the split some")
	}
	if o.Patience > 0 && !slices.ContainsFunc(p.Streams, func(s Stream) bool { return len(s.Validation) > 0 }) {
		return errors.New("patience needs validation episodes; give the split some, or leave patience out")
	}
	if o.learner != nil {
		if l, ok := o.learner.(interface{ reopen() }); ok {
			l.reopen()
		}
		return nil
	}
	o.rng = rand.New(rand.NewPCG(p.Seed, 1))
	o.learner = o.start(p, rand.New(rand.NewPCG(p.Seed, 2)))
	if heir, ok := o.learner.(inheritor); p.Start != nil && (!ok || !heir.inherit(p.Start)) {
		o.teacher, err = p.Start.Compile()
	}
	return err
}

func (o *online) Fit(ctx context.Context, p Problem) (*Result, error) {
	if err := o.begin(p); err != nil {
		return nil, err
	}
	defer func() {
		for _, r := range o.room {
			r.Episode = nil
			spareRollouts.Put(r)
		}
		o.room, o.streams = nil, o.streams+len(p.Streams)
	}()
	latest := Result{Search: cmp.Or(p.Streams[0].Config.Settings.Search, policy.Wide)}
	var kept Result
	var sinceCheck env.Score
	deck := newDeck(p.Streams, o.Passes > 0, o.rng)
	episodes := cmp.Or(o.Passes*deck.size*max(1, o.repeats), o.Episodes)
	for played, checks := 0, 0; played < episodes; {
		batch, err := o.play(ctx, deck.deal(o.Schedule, episodes-played), &latest, o.teacher != nil && 5*played < episodes)
		if err != nil {
			return nil, err
		}
		played += len(batch)
		done := min(1, float64(played)/float64(episodes))
		o.learner.Learn(batch, done)
		for _, r := range batch {
			sinceCheck.Add(r.Score)
		}
		if due := o.checksBy(done); due > checks {
			latest.Spec = o.learner.Spec()
			if latest.Validation, err = meanReturn(ctx, p, &latest, validationPart); err != nil {
				return nil, err
			}
			latest.Curve = append(latest.Curve, Point{played, sinceCheck.Return(), latest.Validation})
			if o.Keep == "last" || checks == 0 || latest.Validation >= kept.Validation {
				kept = latest
			}
			checks, sinceCheck = due, env.Score{}
			if o.converged(latest.Curve) {
				episodes, done = played, 1
			}
		}
		if p.Progress != nil {
			p.Progress(len(batch), done)
		}
	}
	kept.Curve = latest.Curve
	return &kept, nil
}

// play rolls out a batch on all free cores. Every seed is drawn beforehand, so
// the number of cores changes nothing.
func (o *online) play(ctx context.Context, games []game, rules *Result, demonstrate bool) ([]*Rollout, error) {
	explorers, rngs := make([]Explorer, len(games)), make([]*rand.Rand, len(games))
	for i := range games {
		if i == len(o.room) {
			o.room = append(o.room, spareRollouts.Get().(*Rollout))
		}
		rngs[i] = rand.New(rand.NewPCG(o.rng.Uint64(), 0))
		if explorers[i] = o.learner.Explorer(rngs[i]); demonstrate {
			explorers[i] = nearlyGreedy(o.teacher)
		}
	}
	batch := o.roomFor(games)
	return batch, parallel.Each(ctx, len(games), func(ctx context.Context, i int) error {
		r, config := batch[i], rules.Config(games[i].config)
		r.Episode, r.Labelled, r.Demonstration = games[i].episode, o.labelled, demonstrate
		r.Weight, r.stream = games[i].weight, o.streams+games[i].stream
		config.Settings.Seed = rngs[i].Uint64()
		return r.play(ctx, config, explorers[i], rngs[i])
	})
}

// roomFor gives the longest games the same rollouts each time, so that few grow large.
func (o *online) roomFor(games []game) []*Rollout {
	order, batch := make([]int, len(games)), make([]*Rollout, len(games))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return len(games[b].episode.Events) - len(games[a].episode.Events) })
	for rank, i := range order {
		batch[i] = o.room[rank]
	}
	return batch
}

func (r *Rollout) play(ctx context.Context, config env.Config, explore Explorer, rng *rand.Rand) error {
	e := spareEnvs.Get().(*env.Env)
	defer spareEnvs.Put(e)
	r.Probabilities = r.Probabilities[:0]
	return e.Record(ctx, r.Episode, config, func(d *policy.Decision) int {
		first := len(r.Probabilities)
		r.Probabilities = extend(r.Probabilities, len(d.Candidates))
		explore(d, r.Probabilities[first:])
		return draw(r.Probabilities[first:], rng)
	}, &r.Trajectory)
}

// extend returns s with n more zeros.
func extend[T any](s []T, n int) []T {
	s = slices.Grow(s, n)[:len(s)+n]
	clear(s[len(s)-n:])
	return s
}
