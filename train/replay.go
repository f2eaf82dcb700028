package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/policy"
)

// A sample is a stored observation.
type sample struct {
	env.Option
	row   []float32
	words []uint16
	level *float32 // see levels
}

// A replay keeps the observations of the latest plays of each episode.
type replay struct {
	plays []play // oldest first
	size  int    // samples

	levels levels
}

type play struct {
	episode           *env.Episode
	stream, questions int
	past              bool       // of an earlier fit
	samples           [][]sample // by kind
	size              int
}

// pastWeight keeps something of the streams of earlier fits, without letting them outvote the present one.
const pastWeight = 0.1

// mostSamples bounds a replay at about 300 MB.
const mostSamples = 400_000

func (r *replay) add(rollout *Rollout, scalers networks, playsKept int, rng *rand.Rand) {
	p := play{episode: rollout.Episode, stream: rollout.stream, questions: rollout.Score.Questions, samples: make([][]sample, len(scalers))}
	for o := range observations(rollout, rng) {
		s := sample{Option: *o.Option, row: slices.Clone(o.row), level: r.levels.of(o.kind, o.Output, p.stream)}
		if scalers[o.kind].words {
			s.words = slices.Clone(o.words)
		}
		p.samples[o.kind] = append(p.samples[o.kind], s)
		p.size++
	}
	r.plays, r.size = append(r.plays, p), r.size+p.size
	for i, same := len(r.plays)-1, 0; i >= 0; i-- {
		if r.plays[i].episode == p.episode {
			if same++; same > playsKept {
				r.drop(i)
			}
		}
	}
	for r.size > mostSamples && len(r.plays) > 1 {
		sizes, largest := map[int]int{}, p.stream
		for _, p := range r.plays {
			if sizes[p.stream] += p.size; sizes[p.stream] > sizes[largest] {
				largest = p.stream
			}
		}
		r.drop(slices.IndexFunc(r.plays, func(p play) bool { return p.stream == largest }))
	}
}

func (r *replay) drop(i int) {
	r.size -= r.plays[i].size
	r.plays = slices.Delete(r.plays, i, i+1)
}

// A contest weighs the samples of one action by the benefit and the harm of taking it.
type contest struct {
	benefit, harm     urn
	removes, shortens bool
	// outcomes is the effective number of independent samples on the scarcer side.
	outcomes float64
	// freed is the mean log of the tokens that an eviction frees, over both urns.
	freed float32
}

// contest gives each stream the same weight, however many questions it has. It counts the
// room that a removal frees as a benefit, at a share of what a token earns in that stream.
func (r *replay) contest(k policy.Kind, output int, share float32) *contest {
	rented := output
	if k == policy.Evict {
		rented = k.Output(policy.Forget)
	}
	rents, questions, episodes := map[int]*rent{}, map[int]int{}, map[*env.Episode]bool{}
	all, samples := 0, 0
	for _, p := range r.plays {
		rents[p.stream], episodes[p.episode] = cmp.Or(rents[p.stream], new(rent)), true
		questions[p.stream], all, samples = questions[p.stream]+p.questions, all+p.questions, samples+len(p.samples[k])
		for i, sum := 0, rents[p.stream]; i < len(p.samples[k]); i++ {
			if s := &p.samples[k][i]; int(s.Output) == rented {
				sum.worth, sum.room = sum.worth+s.Gain, sum.room+float32(s.Size)*s.Seen
			}
		}
	}
	c := &contest{benefit: newUrn(samples), harm: newUrn(0), shortens: output != rented}
	for _, p := range r.plays {
		weight, streamRent := float32(max(all, 1))/float32(len(questions)*max(questions[p.stream], 1)), rents[p.stream]
		if p.past {
			weight *= pastWeight
		}
		for i := range p.samples[k] {
			s := &p.samples[k][i]
			if int(s.Output) != output {
				continue
			}
			benefit, harm := s.Gain, s.Cost
			if s.Removes {
				benefit, harm, c.removes = s.Cost+share*streamRent.of(&s.Option), s.Gain, true
			}
			c.benefit.add(s, weight*benefit)
			c.harm.add(s, weight*harm)
			if k == policy.Evict {
				c.freed += weight * (benefit + harm) * s.row[freedColumn]
			}
		}
	}
	c.freed /= float32(max(c.benefit.total()+c.harm.total(), 1e-9))
	c.outcomes = min(c.benefit.effectiveSize(), c.harm.effectiveSize()) * float64(len(episodes)) / float64(len(r.plays))
	return c
}

// logOdds is the log of total benefit over total harm. It imagines a few more
// successes by the entries at stake, since costs show at once and successes are rare.
// Shortening is taken to be nearly harmless until it shows otherwise.
func (c *contest) logOdds() float32 {
	const imagined, floor = 3, 1e-3
	if c.shortens {
		return float32(math.Log((c.benefit.total() + floor) / (c.harm.total() + (c.benefit.total()+floor)/1000)))
	}
	if c.removes {
		return float32(math.Log((c.benefit.total() + floor) / (c.harm.total() + imagined)))
	}
	return float32(math.Log((c.benefit.total() + imagined) / (c.harm.total() + floor)))
}

// An urn draws samples in proportion to their weights.
type urn struct {
	samples    []*sample
	cumulative []float64
	squares    float64
}

func newUrn(room int) urn {
	return urn{samples: make([]*sample, 0, room), cumulative: make([]float64, 0, room)}
}

func (u *urn) add(s *sample, weight float32) {
	if weight > 0 {
		u.samples, u.cumulative = append(u.samples, s), append(u.cumulative, u.total()+float64(weight))
		u.squares += float64(weight) * float64(weight)
	}
}

func (u *urn) total() float64 {
	if len(u.cumulative) == 0 {
		return 0
	}
	return u.cumulative[len(u.cumulative)-1]
}

// effectiveSize is Kish's (Σw)² / Σw².
func (u *urn) effectiveSize() float64 { return u.total() * u.total() / max(u.squares, 1e-30) }

func (u *urn) draw(rng *rand.Rand) *sample {
	i, _ := slices.BinarySearch(u.cumulative, rng.Float64()*u.total())
	return u.samples[i]
}
