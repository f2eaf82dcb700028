// Package explain says why a policy did what it did.
package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/policy"
)

// A reason is a feature's value, and how much higher a score is than it would be
// with that feature at its mean in training.
type reason struct {
	feature       string
	value, effect float32
	above         bool // the value is above that mean
}

// reasonsFor returns a reason for each feature of a candidate, or none if a rule scores it.
func reasonsFor(spec *policy.Spec, d *policy.Decision, c policy.Candidate) []reason {
	for spec.Part(d.Kind) != spec {
		spec = spec.Part(d.Kind)
	}
	s := spec.Model[d.Kind.String()]
	if s == nil {
		return nil
	}
	width := len(s.Features)
	reasons, row := make([]reason, width), make([]float32, width)
	for i, name := range s.Features {
		row[i] = d.Row(c.Row)[d.Kind.Column(name)]
		reasons[i] = reason{feature: name, value: row[i], above: row[i] > s.Mean[i]}
	}
	if len(s.Least) > 0 {
		nn.Clamp(row, row, s.Least, s.Most)
	}
	nn.Standardise(row, s.Mean, s.Scale)
	rows := slices.Repeat(row, width+1) // the last stays whole
	for i := range width {
		rows[i*width+i] = 0
	}
	scores, output := network(s).Forward(new(nn.Workspace), rows, width+1), d.Kind.Output(c.Action)
	outputs := len(scores) / (width + 1)
	if output >= outputs {
		return nil // a model of whole turns always shortens
	}
	for i := range reasons {
		reasons[i].effect = scores[width*outputs+output] - scores[i*outputs+output]
		if s.PerToken && reasons[i].feature == "room.freed" {
			reasons[i].effect += reasons[i].value - s.Mean[i]
		}
	}
	if output > 0 {
		reasons = append(reasons, reason{feature: policy.WordsGroup, effect: s.Words.Sum(d.Words[c.Row])})
	}
	return reasons
}

func network(s *policy.Scorer) *nn.MLP {
	sizes := []int{len(s.Features)}
	for _, l := range s.Layers {
		sizes = append(sizes, len(l.Bias))
	}
	net := nn.New(sizes...)
	for i, l := range s.Layers {
		weights, bias := net.Layer(i)
		copy(weights, l.Weights)
		copy(bias, l.Bias)
	}
	return net
}

func size(x float32) float64 { return math.Abs(float64(x)) }

// strongest describes the reasons with the largest effects.
func strongest(reasons []reason, most int) string {
	slices.SortStableFunc(reasons, func(a, b reason) int { return cmp.Compare(size(b.effect), size(a.effect)) })
	var parts []string
	for _, r := range reasons[:min(most, len(reasons))] {
		switch {
		case r.effect == 0:
		case r.feature == policy.WordsGroup:
			parts = append(parts, fmt.Sprintf("%+.2g its words", r.effect))
		default:
			parts = append(parts, fmt.Sprintf("%+.2g %s=%.2g", r.effect, r.feature, r.value))
		}
	}
	return strings.Join(parts, ", ")
}
