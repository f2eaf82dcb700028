package train

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/policy"
)

// A scaler standardises the rows of one kind of decision. It is fitted to the
// first batch that has any, and then stays fixed, so that weights keep their meaning.
type scaler struct {
	kind        policy.Kind
	mean, scale []float32
	words       bool // the hashed words may be used
	fitted      bool
}

// trust widens the scale of the groups that relate two texts, which loosens the
// penalty on their weights. They carry over to new phrasings, where the features
// of one text alone learn the training set's turns of speech. So an
// update is judged by the pair, more than by how its target reads.
var trust = map[string]float32{"pair": 2, "rival": 2, "staleness": 3, "order": 2, "target": 0.25}

func newScaler(k policy.Kind, without []string) scaler {
	features := k.Features()
	s := scaler{kind: k, mean: make([]float32, len(features)), scale: make([]float32, len(features))}
	s.words = !slices.Contains(without, policy.WordsGroup)
	for i, f := range features {
		if !slices.Contains(without, f.Group) {
			prefix, _, _ := strings.Cut(f.Name, ".")
			s.scale[i] = cmp.Or(trust[prefix], 1)
		}
	}
	return s
}

func (s *scaler) fit(batch []*Rollout) {
	if s.fitted {
		return
	}
	width, rows := len(s.mean), 0.0
	sum, squares, largest := make([]float64, width), make([]float64, width), make([]float64, width)
	for _, r := range batch {
		for b := range r.Blocks {
			if block := &r.Blocks[b]; block.Kind == s.kind {
				rows += float64(block.Rows)
				for row := range slices.Chunk(r.Features(block), width) {
					for i, x := range row {
						sum[i] += float64(x)
						squares[i] += float64(x) * float64(x)
						largest[i] = max(largest[i], math.Abs(float64(x)))
					}
				}
			}
		}
	}
	if s.fitted = rows > 0; !s.fitted {
		return
	}
	for i := range width {
		mean := sum[i] / rows
		s.mean[i] = float32(mean)
		// A rare flag would otherwise stand dozens of deviations from its mean.
		const mostDeviations = 8
		if variance := squares[i]/rows - mean*mean; variance > 1e-8 {
			s.scale[i] /= float32(max(math.Sqrt(variance), (largest[i]-math.Abs(mean))/mostDeviations))
		}
	}
}

// add appends the standardised rows to x.
func (s *scaler) add(x, rows []float32) []float32 {
	x = append(x, rows...)
	nn.Standardise(x[len(x)-len(rows):], s.mean, s.scale)
	return x
}

// scorer returns a scorer that reads rows through s.
func (s *scaler) scorer(layers []policy.Layer, words policy.WordWeights) *policy.Scorer {
	names := make([]string, len(s.mean))
	for i, f := range s.kind.Features() {
		names[i] = f.Name
	}
	return &policy.Scorer{
		Features: names, Mean: slices.Clone(s.mean), Scale: slices.Clone(s.scale),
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
