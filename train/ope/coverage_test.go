package ope

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/trace"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func withCutoff(cutoff float64) *policy.Spec {
	return &policy.Spec{Rule: "zep-style", Params: map[string]float64{"cutoff": cutoff}}
}

// A population is users whom one policy has served, and the simulator's score of
// another's retrieval on the same stores.
type population struct {
	users [][]question
	truth env.Score
}

// A question is a recall before its coins are tossed, with its gold labels as entries.
type question struct {
	recall
	evidence, stale []uint64
	allEvidence     int
}

func newPopulation(t *testing.T, users int, target *policy.Spec) *population {
	data := must(stream.Load(stream.Spec{Kind: "drift", Seed: 7, Options: map[string]any{"train": 0, "validation": users, "test": 0}}))
	for _, episode := range data.Episodes {
		for _, e := range episode.Events {
			if e.Question != nil {
				e.Question.Feedback = false // so that retrieval leaves the store alone
			}
		}
	}
	episodes := must(env.Prepare(t.Context(), data.Episodes))
	config := env.Config{Settings: policy.DefaultSettings(1024, 128), Reward: env.DefaultReward()}
	config.Settings.Search = policy.Wide
	logger, joined := withCutoff(0.7), withCutoff(0.7)
	joined.Retrieve = target
	p := new(population)
	for i, outcome := range must(train.Evaluate(t.Context(), episodes, config, must(joined.Compile()))) {
		p.truth.Add(outcome.Score())
		p.users = append(p.users, questionsOf(t, episodes[i], config, must(logger.Compile()), must(target.Compile())))
	}
	return p
}

func questionsOf(t *testing.T, episode *env.Episode, config env.Config, logger, target policy.Policy) (questions []question) {
	var e env.Env
	explorers := make([]trace.Explorer, len(episode.Events))
	for step := must(e.Reset(t.Context(), episode, config)); step.Decision != nil; {
		choice := step.Decision.Best(logger)
		if x := &explorers[step.Event]; step.Decision.Kind == policy.Recall {
			x.Settings, x.Lottery.Budget, x.Cost = config.Settings, config.Settings.Context, func(e *memory.Entry) int { return e.Size }
			x.Watch(step.Decision, choice)
		}
		step = must(e.Step(t.Context(), choice))
	}
	for _, answer := range e.Outcome().Answers {
		event, x := episode.Events[answer.Event], &explorers[answer.Event]
		q := question{recall: newRecall(&database.Recall{Query: event.Text}, &x.Trace, target), allEvidence: len(event.Question.Evidence)}
		for i := range q.hits {
			for _, source := range x.Recall.Hits[i].Entry.Sources {
				if slices.Contains(event.Question.Evidence, e.Position(source)) {
					q.evidence = append(q.evidence, q.hits[i].entry)
				} else if slices.Contains(event.Question.Stale, e.Position(source)) {
					q.stale = append(q.stale, q.hits[i].entry)
				}
			}
		}
		questions = append(questions, q)
	}
	return questions
}

const flipped = 0.1 // the share of noisy ratings that are wrong

// log draws users and coins. A noisy log rates a tenth of its recalls, right or wrong alone.
func (p *population) log(users int, noisy bool, rng *rand.Rand) (recalls []recall) {
	for user := range users {
		for _, q := range p.users[rng.IntN(len(p.users))] {
			if noisy && rng.IntN(10) > 0 {
				continue
			}
			r := q.recall
			r.scope = fmt.Sprint(user)
			r.lottery.Draw(0.2, rng.Uint64())
			f := database.Feedback{Used: []uint64{}}
			for _, i := range r.lottery.Shown() {
				if entry := r.hits[i].entry; slices.Contains(q.evidence, entry) {
					f.Used = append(f.Used, entry)
				} else if slices.Contains(q.stale, entry) {
					f.Stale, f.Outdated = append(f.Stale, entry), true
				}
			}
			if f.Success = new(float64(len(f.Used)) / float64(q.allEvidence)); noisy {
				f = database.Feedback{Success: new(indicator((rng.Float64() < *f.Success) != (rng.Float64() < flipped)))}
			}
			r.feedback = f
			recalls = append(recalls, r)
		}
	}
	return recalls
}

func TestIntervalsCoverTheSimulatorsValue(t *testing.T) {
	logs, everyone, least := 30, 20, 0.8
	slow := os.Getenv("MEMPOLICY_SLOW") != ""
	if slow {
		logs, everyone, least = 200, 200, 0.9
	}
	for i, c := range []struct {
		name   string
		target *policy.Spec
		by     Unit
		users  int
		noisy  bool
	}{
		{"cutoff 0.72", withCutoff(0.72), ByContext, 40, false},
		{"no cutoff", withCutoff(0), ByEntry, 30, false},
		{"builtin", &serve.Builtin().Policy, ByEntry, 30, false},
		{"cutoff 0.72, noisy", withCutoff(0.72), ByContext, 400, true},
		{"cutoff 0.9, noisy", withCutoff(0.9), BySum, 600, true},
	} {
		if !slow && i > 1 {
			break
		}
		t.Run(c.name, func(t *testing.T) {
			p := newPopulation(t, everyone, c.target)
			truth, measure := p.truth.Success/float64(p.truth.Questions), func(e Estimate) Interval { return e.Success }
			if c.noisy {
				truth = flipped + (1-2*flipped)*truth
			} else {
				truth, measure = p.truth.Return(), func(e Estimate) Interval { return e.Return }
			}
			var covered, width [len(estimators)]float64
			var accepted, size, outOfReach float64
			for seed := range uint64(logs) {
				report, err := evaluateBy(p.log(c.users, c.noisy, rand.New(rand.NewPCG(seed, 0))), c.by, env.DefaultReward())
				if err != nil {
					continue
				}
				accepted, size, outOfReach = accepted+1, size+report.EffectiveSize, outOfReach+report.OutOfReach
				for i, e := range report.Estimates {
					interval := measure(e)
					covered[i] += indicator(interval.Low <= truth && truth <= interval.High)
					width[i] += interval.High - interval.Low
				}
			}
			t.Logf("%s by %s: truth %.3f, %v of %d logs accepted, effective size %.0f, out of reach %.3f", c.name, c.by, truth, accepted, logs, size/accepted, outOfReach/accepted)
			for i, name := range estimators {
				t.Logf("    %-16s covers %.3f, width %.3f", name, covered[i]/accepted, width[i]/accepted)
				if i > 0 && (2*accepted < float64(logs) || covered[i] < least*accepted || width[i] > 0.3*accepted) {
					t.Errorf("%s: the intervals of %s are refused, too wide, or miss too often", c.name, name)
				}
			}
		})
	}
}
