package train

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// reversed is needles where the assistant's long turns are asked about, in place of the user's short ones.
func reversed(t *testing.T, seed uint64, count int) Stream {
	var episodes []*stream.Episode
	size := 0
	for _, ep := range needles(t, seed, count, false).Train {
		events := slices.Clone(ep.Events)
		for i := range events {
			if e := &events[i]; e.Question == nil {
				e.Role = map[string]string{"user": "assistant", "assistant": "user"}[e.Role]
				e.Text = strings.Repeat("so ", 40) + e.Text
				size = max(size, memory.Analyse(e.Text).Tokens)
			}
		}
		episodes = append(episodes, &stream.Episode{Events: events})
	}
	return toyStream(t, episodes, policy.DefaultSettings(5*size, size))
}

func TestASecondFitLearnsAStreamThatContradictsTheFirst(t *testing.T) {
	for _, name := range []string{"neural", "reinforce", "ppo"} {
		method, _ := Find(name)
		trainer, _ := method.New(map[string]any{"episodes": 320, "batch": 32, "checks": 1})
		for i, s := range [][2]Stream{{needles(t, 1, 40, false), needles(t, 99, 20, false)}, {reversed(t, 2, 40), reversed(t, 98, 20)}} {
			r, err := trainer.Fit(t.Context(), Problem{Seed: 1, Streams: s[:1]})
			if err != nil {
				t.Fatal(err)
			}
			if got := successOn(t, r, s[1]); got < 0.9 {
				t.Errorf("%s, stream %d: success %.2f, and the optimum is 1", name, i+1, got)
			}
		}
	}
}

func TestStreamsSupplyEqualSharesOfTheReward(t *testing.T) {
	withQuestions := func(n int) Stream {
		question := stream.Event{Text: "tea", Question: &stream.Question{Evidence: []int{0}}}
		events := append([]stream.Event{{Text: "red tea"}}, slices.Repeat([]stream.Event{question}, n)...)
		return toyStream(t, []*stream.Episode{{Events: events}}, policy.DefaultSettings(8, 8))
	}
	d, supplied := newDeck([]Stream{withQuestions(100), withQuestions(1)}, false, rand.New(rand.NewPCG(1, 1))), [2]float32{}
	for range 600 {
		g := d.next()
		supplied[g.stream] += g.weight * float32(g.episode.Scored())
	}
	if ratio := supplied[0] / supplied[1]; ratio < 0.99 || ratio > 1.01 {
		t.Errorf("the streams supply %v", supplied)
	}
}

func rolloutOf(t *testing.T, s Stream) []*Rollout {
	r := &Rollout{Episode: s.Train[0]}
	s.Config.Settings.Search = policy.BM25
	if err := new(env.Env).Record(t.Context(), r.Episode, s.Config, func(*policy.Decision) int { return 0 }, &r.Trajectory); err != nil {
		t.Fatal(err)
	}
	return []*Rollout{r}
}

func TestTheScalerClipsAndFollowsLaterBatches(t *testing.T) {
	first, rng := rolloutOf(t, needles(t, 1, 1, false)), rand.New(rand.NewPCG(1, 1))
	n := newNetworks(networkOptions{Hidden: []int{8}}, nil, rng)[policy.Draft]
	n.mlp.Init(rng, 1)
	n.refit(first)
	output := func(row []float32) float64 {
		n.x = n.add(n.x[:0], row)
		return float64(n.forward()[1])
	}
	row, tokens := first[0].Features(&first[0].Blocks[5])[:len(n.mean)], policy.Draft.Column("form.tokens")
	far, edge := slices.Clone(row), slices.Clone(row)
	if far[tokens], edge[tokens] = 1000, n.most[tokens]; output(far) != output(edge) {
		t.Errorf("a value far out of range gives %v, and one at its edge %v", output(far), output(edge))
	}
	before, means := output(row), slices.Clone(n.mean)
	if n.refit(rolloutOf(t, needles(t, 2, 1, false))); math.Abs(output(row)-before) > 1e-3 || slices.Equal(means, n.mean) {
		t.Errorf("a second batch moved an output from %v to %v, or moved no mean", before, output(row))
	}
	if n.refit(rolloutOf(t, reversed(t, 1, 1))); n.mean[tokens] < means[tokens]+0.5 {
		t.Errorf("longer turns moved the mean of form.tokens only from %v to %v", means[tokens], n.mean[tokens])
	}
}

func TestARidgeFollowsTheScalerAsIfItHadSeenTheNewRows(t *testing.T) {
	moved, followed, fresh := shift{[]float32{2, 0.5}, []float32{1, -3}}, newRidge(2, 3), newRidge(2, 3)
	for i, x := range [][2]float32{{1, 2}, {-1, 0}, {4, 1}} {
		followed.observe([]float32{2*x[0] + 1, 0.5*x[1] - 3, 1}, float64(i), 4)
		fresh.observe([]float32{x[0], x[1], 1}, float64(i), 4)
	}
	followed.solve()
	followed.follow(moved)
	followed.solve()
	if fresh.solve(); !floats.EqualApprox(followed.theta, fresh.theta, 1e-6) {
		t.Errorf("θ is %v, want %v", followed.theta, fresh.theta)
	}
}

func TestEvictionDividesWorthBySizeExactly(t *testing.T) {
	// Without its features a model knows nothing of worth, so only the division is left.
	s := needles(t, 1, 10, false)
	r, _ := fitMethod(t, 1, Problem{Seed: 1, Streams: []Stream{s}, WithoutFeatures: policy.FeatureGroups()}, "neural", map[string]any{"episodes": 20, "steps": 50})
	p, _ := (&policy.Spec{Model: policy.Model{"evict": r.Spec.Model["evict"]}}).Compile()
	s = toyStream(t, []*stream.Episode{{Events: []stream.Event{{Text: "red tea"}, {Text: "one two three four five six"}}}}, policy.DefaultSettings(7, 7))
	var e env.Env
	step, _ := e.Reset(t.Context(), s.Train[0], s.Config)
	for step.Decision.Kind != policy.Evict {
		step, _ = e.Step(t.Context(), 0)
	}
	if scores := step.Decision.Scores(p); math.Abs(float64(scores[1]-scores[0])-math.Log(6.0/2)) > 1e-5 {
		t.Errorf("entries of 2 and 6 tokens score %v", scores)
	}
}

func TestAPassDealsEveryEpisodeOnce(t *testing.T) {
	d, dealt := newDeck([]Stream{needles(t, 1, 2, false), needles(t, 2, 7, false)}, true, rand.New(rand.NewPCG(1, 1))), map[*env.Episode]int{}
	for range 2 * d.size {
		dealt[d.next().episode]++
	}
	if times := slices.Compact(slices.Sorted(maps.Values(dealt))); len(dealt) != 9 || !slices.Equal(times, []int{2}) {
		t.Errorf("%d episodes were dealt, %v times each", len(dealt), times)
	}
}

func TestLevelsKeepOnlyWhatTellsStreamsApart(t *testing.T) {
	var l levels
	first, second, other := l.of(policy.Evict, 1, 0), l.of(policy.Evict, 1, 2), l.of(policy.Recall, 1, 0)
	*first, *second, *other = 1, 4, 7
	if l.centre(policy.Evict); *first != -1.5 || *second != 1.5 || *other != 7 {
		t.Errorf("the levels are %v, %v and %v", *first, *second, *other)
	}
}

func TestOneFeatureCanBeLeftOutOfItsGroup(t *testing.T) {
	s := newScaler(policy.Draft, []string{"cues.asides"})
	for name, used := range map[string]bool{"cues.asides": false, "target.cues.asides": false, "cues.hedge": true} {
		if got := s.scale[policy.Draft.Column(name)] != 0; got != used {
			t.Errorf("%s is used: %v", name, got)
		}
	}
}

func TestThePriorHoldsUntilOutcomesShowOtherwise(t *testing.T) {
	weightOfInformation := func(prior float64) float32 {
		table := map[string]any{"episodes": 20, "steps": 400, "hidden": []int{}, "evict_l2": 1e5, "prior": prior}
		r, _ := fitMethod(t, 1, Problem{Seed: 1, Streams: []Stream{needles(t, 1, 10, false)}}, "neural", table)
		m := r.Spec.Model["evict"]
		at := slices.Index(m.Features, "novelty.information")
		return m.Layers[0].Weights[at*len(m.Actions)+1] * m.Scale[at]
	}
	if with, without := weightOfInformation(1), weightOfInformation(0); math.Abs(float64(with+1)) > 0.3 || math.Abs(float64(without)) > 0.2 {
		t.Errorf("forgetting weighs information by %v with the prior, and by %v without", with, without)
	}
}
