package train

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

func init() {
	Register(Method{
		Name: "neural", Summary: "a neural contextual bandit that fits each option's odds of benefit to harm",
		Role: policy.LearnedRole, PerSeed: true,
		New: func(table map[string]any) (Trainer, error) { return newNeural(table, false) },
	})
	Register(Method{
		Name: "supervised", Summary: "the model of neural, fitted to the gold labels",
		Role: policy.SupervisedRole, PerSeed: true,
		New: func(table map[string]any) (Trainer, error) { return newNeural(table, true) },
	})
}

type neuralOptions struct {
	Schedule
	networkOptions
	// Steps is the number of minibatches for each kind of decision over a fit.
	Steps int `json:"steps"`
	// L2 is the precision of a Gaussian prior on the weights. It counts for less as outcomes accumulate.
	L2 float32 `json:"l2"`
	// WordL2 is the same precision for the word weights.
	WordL2 float32 `json:"word_l2"`
	// EvictL2, if set, replaces L2 for evictions, whose weights carry over least to other data.
	EvictL2 float32 `json:"evict_l2"`
	// Rent is the worth of the room that a removal frees, as a share of what
	// that room earns on average. An eviction always counts it in full.
	Rent float32 `json:"rent"`
	// Caution is taken off the log odds of a removal that nothing forces.
	Caution float32 `json:"caution"`
	// Temperature is the temperature of the softmax that explores.
	Temperature float32 `json:"temperature"`
	// Epsilon is the chance, while exploring, of sparing or retrieving an entry whatever its score.
	Epsilon float32 `json:"epsilon"`
	// Prior is the power of an entry's information by which its worth is taken to grow, until outcomes show otherwise.
	Prior float32 `json:"prior"`
	// Replays is how many plays of each episode are kept to learn from.
	Replays int `json:"replays"`
}

func newNeural(table map[string]any, labelled bool) (Trainer, error) {
	o := neuralOptions{
		Schedule:       DefaultSchedule(),
		networkOptions: networkOptions{Hidden: []int{16}, Rate: 0.01, WordRate: 4},
		Steps:          1000, L2: 20, WordL2: 0.5, Rent: usualRent, Temperature: 1, Epsilon: 0.2, Replays: 4,
	}
	o.labelled = labelled
	if err := options.Decode(table, &o); err != nil {
		return nil, err
	}
	if err := cmp.Or(
		o.networkOptions.check(),
		options.InRange("steps", o.Steps, 1, 100_000_000),
		options.InRange("l2", o.L2, 0, 1e6), options.InRange("evict_l2", o.EvictL2, 0, 1e6), options.InRange("word_l2", o.WordL2, 0, 1e6),
		options.InRange("rent", o.Rent, 0, 1), options.InRange("caution", o.Caution, 0, 100),
		options.InRange("temperature", o.Temperature, 0.01, 100), options.InRange("epsilon", o.Epsilon, 0, 1),
		options.InRange("replays", o.Replays, 1, 1000), options.InRange("prior", o.Prior, 0, 2),
	); err != nil {
		return nil, err
	}
	if o.Prior > 0 && (len(o.Hidden) > 1 || len(o.Hidden) == 1 && o.Hidden[0] < len(policy.Evict.Actions())) {
		return nil, errors.New("prior needs a linear path through the network; use no hidden layer, or one of at least 3 units")
	}
	return Online(o.Schedule, func(p Problem, rng *rand.Rand) Learner {
		return &neural{neuralOptions: o, networks: newNetworks(o.networkOptions, p.WithoutFeatures, rng), rng: rng, mixed: len(p.Streams) > 1}
	})
}

// neural scores an option by
//
//	s(x) = ln( E[benefit of taking it | x] / E[harm of taking it | x] )
//
// and the default by 0, so it takes an option only if it is expected to pay, and
// ranks options by benefit for their cost, which is how a budget is best filled.
// s is the logit of a classifier between rows drawn in proportion to benefit and
// rows drawn in proportion to harm, plus the log of the ratio of the totals.
type neural struct {
	neuralOptions
	networks
	rng      *rand.Rand
	mixed    bool // it learns from several streams at once
	replay   replay
	done     float64
	explorer Explorer
	drawn    []*sample
}

func (l *neural) Explorer(*rand.Rand) Explorer {
	if l.explorer == nil {
		l.explorer = hedged(softmax(compileLazily(l.scorerOf), l.Temperature), l.Epsilon)
	}
	return l.explorer
}

func (l *neural) reopen() {
	for i := range l.replay.plays {
		l.replay.plays[i].past = true
	}
	l.replay.levels, l.done = nil, 0
}

func (l *neural) Learn(batch []*Rollout, done float64) {
	for _, n := range l.networks {
		n.refit(batch)
	}
	for _, r := range batch {
		l.replay.add(r, l.networks, l.Replays, l.rng)
	}
	// Each round of fitting reads the whole replay, so small batches wait for more. But patience must not judge a model that is waiting.
	const mostRounds = 24
	judged := l.Patience > 0 && l.checksBy(done) > l.checksBy(l.done)
	if done-l.done < 1.0/mostRounds && done < 1 && !judged {
		return
	}
	steps := int(math.Ceil((done - l.done) * float64(l.Steps)))
	for _, n := range l.networks {
		l.fitKind(n, steps, done)
	}
	l.done, l.explorer = done, nil
}

func (l *neural) fitKind(n *network, steps int, done float64) {
	rent, l2 := l.Rent, l.L2
	if n.kind == policy.Evict {
		rent, l2, n.prior = 1, cmp.Or(l.EvictL2, l2), l.Prior
	}
	var contests []*contest
	outcomes := math.Inf(1)
	for output := 1; output < len(n.offsets); output++ {
		c := l.replay.contest(n.kind, output, rent)
		if c.benefit.total()+c.harm.total() == 0 {
			continue
		}
		n.offsets[output] = c.logOdds() - c.freed
		if c.removes && n.kind != policy.Evict {
			n.offsets[output] -= l.Caution
		}
		// Shortening so seldom does harm that only its overall odds can be learned.
		if !c.shortens && c.benefit.total() > 0 && c.harm.total() > 0 {
			contests, outcomes = append(contests, c), min(outcomes, c.outcomes)
		}
	}
	if len(contests) == 0 {
		return
	}
	pace, strength := annealed(done), float32(1/max(outcomes, 1))
	wordRate := pace * min(l.WordRate, 0.5/(l.WordL2*strength))
	const shrinkEvery = 8
	n.bypass()
	for step := range steps {
		l.descend(n, contests, wordRate)
		n.backward()
		n.step(pace*l.Rate, l2*strength)
		n.bypass()
		if step%shrinkEvery == 0 {
			shrinkWords(n.weights, 1-float32(math.Pow(float64(1-wordRate*l.WordL2*strength), shrinkEvery)))
		}
	}
}

// descend draws a balanced minibatch, leaves the gradient of its logistic loss
// in n.dOut, and moves the word weights.
func (l *neural) descend(n *network, contests []*contest, wordRate float32) {
	const pairs, levelRate = 96, 2
	l.drawn, n.x = l.drawn[:0], n.x[:0]
	for i := range pairs {
		c := contests[i%len(contests)]
		l.drawn = append(l.drawn, c.benefit.draw(l.rng), c.harm.draw(l.rng))
	}
	for i, s := range l.drawn {
		nn.Prefetch(l.drawn[min(i+4, len(l.drawn)-1)].row)
		nn.Prefetch(s.words)
		n.x = n.add(n.x, s.row)
	}
	out := n.forward()
	for i, s := range l.drawn {
		cell := i*len(n.offsets) + int(s.Output)
		predicted := 1 / (1 + float32(math.Exp(float64(contests[0].freed-out[cell]-n.given(s.row, s.words)-*s.level))))
		n.dOut[cell] = (predicted - float32(1-i%2)) / (2 * pairs)
	}
	for i, s := range l.drawn {
		slope := n.dOut[i*len(n.offsets)+int(s.Output)]
		nudgeWords(&n.weights, s.words, -wordRate*slope)
		if l.mixed {
			*s.level -= levelRate * slope
		}
	}
	l.replay.levels.centre(n.kind)
}
