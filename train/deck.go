package train

import (
	"math/rand/v2"
	"slices"

	"github.com/mempolicy/mempolicy/env"
)

// A game is an episode and the rules to play it by.
type game struct {
	episode *env.Episode
	config  env.Config
	stream  int
	weight  float32
}

// A deck deals training episodes. It takes from the stream that has had the least
// play, and shuffles a stream again when it runs out. A stream with few questions
// for its play gets a higher weight, so that each supplies the same share of reward.
type deck struct {
	streams []Stream
	undealt [][]*env.Episode
	play    []float64
	weights []float32
	rng     *rand.Rand
	size    int  // training episodes in all
	evenly  bool // play counts passes, so every episode is dealt equally often
}

// playOf counts an episode's questions, but one with a single question costs as much to play as one with many.
func (d *deck) playOf(s Stream, ep *env.Episode) float64 {
	if d.evenly {
		return 1 / float64(len(s.Train))
	}
	return float64(max(ep.Scored(), 20))
}

func newDeck(streams []Stream, evenly bool, rng *rand.Rand) *deck {
	d := &deck{streams: streams, undealt: make([][]*env.Episode, len(streams)), play: make([]float64, len(streams)), rng: rng, evenly: evenly}
	var meanYield float32
	for _, s := range streams {
		questions, play := 0, 0.0
		for _, ep := range s.Train {
			questions, play = questions+ep.Scored(), play+d.playOf(s, ep)
		}
		d.size += len(s.Train)
		yield := float32(max(questions, 1)) / float32(play)
		d.weights, meanYield = append(d.weights, yield), meanYield+yield/float32(len(streams))
	}
	for i, yield := range d.weights {
		d.weights[i] = meanYield / yield
	}
	return d
}

// deal returns the next batch, stopping early once it has left games.
func (d *deck) deal(s Schedule, left int) (games []game) {
	const mostEpisodes = 16
	for episodes, questions := 0, 0; questions < s.Batch && episodes < mostEpisodes && len(games) < left; episodes++ {
		g := d.next()
		questions += g.episode.Scored()
		games = append(games, slices.Repeat([]game{g}, max(1, s.repeats))...)
	}
	return games
}

func (d *deck) next() game {
	i := slices.Index(d.play, slices.Min(d.play))
	if len(d.undealt[i]) == 0 {
		fresh := slices.Clone(d.streams[i].Train)
		d.rng.Shuffle(len(fresh), func(a, b int) { fresh[a], fresh[b] = fresh[b], fresh[a] })
		d.undealt[i] = fresh
	}
	ep := d.undealt[i][0]
	d.undealt[i] = d.undealt[i][1:]
	d.play[i] += d.playOf(d.streams[i], ep)
	return game{ep, d.streams[i].Config, i, d.weights[i]}
}
