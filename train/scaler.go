package train

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/policy"
)

// A scaler standardises the rows of one kind of decision, and clips them to the range
// that it has seen. It goes on learning from every batch, of every stream.
type scaler struct {
	kind        policy.Kind
	trust       []float32 // 0 for a feature that is switched off
	words       bool      // the hashed words may be used
	fitted      bool
	mean, scale []float32
	least, most []float32 // nil until fitted

	rows         float64
	sum, squares []float64
}

// trust widens the scale of the groups that relate two texts, which loosens the
// penalty on their weights. They carry over to new phrasings, where the features
// of one text alone learn the training set's turns of speech. So an
// update is judged by the pair, more than by how its target reads.
var trust = map[string]float32{"pair": 2, "change": 5, "link": 2, "rival": 2, "staleness": 3, "order": 2, "target": 0.25}

func newScaler(k policy.Kind, without []string) scaler {
	width := len(k.Features())
	s := scaler{kind: k, trust: make([]float32, width), mean: make([]float32, width), sum: make([]float64, width), squares: make([]float64, width)}
	s.words = !slices.Contains(without, policy.WordsGroup)
	for i, f := range k.Features() {
		if !slices.Contains(without, f.Group) && !slices.Contains(without, strings.TrimPrefix(f.Name, "target.")) && !slices.Contains(without, f.Name) {
			prefix, _, _ := strings.Cut(f.Name, ".")
			s.trust[i] = cmp.Or(trust[prefix], 1)
		}
	}
	s.scale = slices.Clone(s.trust)
	return s
}

// A shift says how a fit has moved standardised rows: old = gain · new + offset. Weights
// that are changed to match give the same outputs as before. It is empty if none need change.
type shift struct{ gain, offset []float32 }

// fit takes in an even sample of each rollout's rows.
func (s *scaler) fit(batch []*Rollout) (moved shift) {
	before := s.rows
	for _, r := range batch {
		s.sample(r)
	}
	if s.rows == before {
		return moved
	}
	for i := range s.mean {
		mean, scale := float32(s.sum[i]/s.rows), s.trust[i]
		// A rare flag would otherwise stand dozens of deviations from its mean.
		const mostDeviations = 8
		exactMean := s.sum[i] / s.rows
		if variance := s.squares[i]/s.rows - float64(exactMean*exactMean); variance > 1e-8 {
			scale /= max(float32(math.Sqrt(variance)), max(s.most[i]-mean, mean-s.least[i])/mostDeviations)
		}
		if gain := float32(1); s.fitted {
			if scale != 0 {
				gain = s.scale[i] / scale
			}
			moved.gain, moved.offset = append(moved.gain, gain), append(moved.offset, (mean-s.mean[i])*s.scale[i])
		}
		s.mean[i], s.scale[i] = mean, scale
	}
	s.fitted = true
	return moved
}

func (s *scaler) sample(r *Rollout) {
	const enough = 1024
	rows, width := 0, len(s.mean)
	for b := range r.Blocks {
		if r.Blocks[b].Kind == s.kind {
			rows += r.Blocks[b].Rows
		}
	}
	step, at := 1+rows/enough, 0
	for b := range r.Blocks {
		block := &r.Blocks[b]
		if block.Kind != s.kind {
			continue
		}
		for ; at < block.Rows; at += step {
			s.count(r.Features(block)[at*width:][:width])
		}
		at -= block.Rows
	}
}

func (s *scaler) count(row []float32) {
	if s.rows++; s.least == nil {
		s.least, s.most = slices.Clone(row), slices.Clone(row)
	}
	nn.Tally(row, s.least, s.most, s.sum, s.squares)
}

// add appends the standardised rows to x.
func (s *scaler) add(x, rows []float32) []float32 {
	x = slices.Grow(x, len(rows))[:len(x)+len(rows)]
	s.standardise(rows, x[len(x)-len(rows):])
	return x
}

func (s *scaler) standardise(rows, out []float32) {
	if s.least != nil {
		nn.Clamp(rows, out, s.least, s.most)
	} else {
		copy(out, rows)
	}
	nn.Standardise(out, s.mean, s.scale)
}

// scorer returns a scorer that reads rows through s.
func (s *scaler) scorer(layers []policy.Layer, words policy.WordWeights) *policy.Scorer {
	names := make([]string, len(s.mean))
	for i, f := range s.kind.Features() {
		names[i] = f.Name
	}
	return &policy.Scorer{
		Features: names, Mean: slices.Clone(s.mean), Scale: slices.Clone(s.scale), Least: slices.Clone(s.least), Most: slices.Clone(s.most),
		Actions: s.kind.Actions(), Layers: layers, Words: words,
	}
}

// detach returns a policy with copies of m's word weights. Weights too small to
// matter are dropped, which keeps policy files small.
func detach(m policy.Model) policy.Spec {
	for _, s := range m {
		s.Words = slices.Clone(s.Words)
		for i, w := range s.Words {
			if -1e-3 < w && w < 1e-3 {
				s.Words[i] = 0
			}
		}
	}
	return policy.Spec{Model: m}
}
