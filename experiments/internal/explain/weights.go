package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/policy"
)

// A Player is a policy with the rules that it plays by.
type Player struct {
	Spec   *policy.Spec
	Policy policy.Policy
	Config env.Config
	Top    int // how many features to list
}

// play shows look each decision with the index of the candidate taken, until look returns false.
func (p Player) play(ctx context.Context, e *env.Env, ep *env.Episode, look func(env.Step, int) bool) error {
	step, err := e.Reset(ctx, ep, p.Config)
	for err == nil && step.Decision != nil {
		choice := step.Decision.Best(p.Policy)
		if !look(step, choice) {
			break
		}
		step, err = e.Step(ctx, choice)
	}
	return err
}

type occasion struct {
	kind   policy.Kind
	action policy.Action
}

// A weight sums a feature's effects: their sizes, and how they go with its value.
type weight struct {
	feature     string
	size, trend float64
}

type tally struct {
	offered, sampled int
	weights          []weight
}

// add samples ever more thinly, so that common decisions cost little more than rare ones.
func (t *tally) add(spec *policy.Spec, d *policy.Decision, c policy.Candidate) {
	const plenty = 200
	if t.offered++; hash.Unit(hash.Mix(0, uint64(t.offered)))*float32(t.offered) > plenty {
		return
	}
	reasons := reasonsFor(spec, d, c)
	if t.sampled++; t.weights == nil {
		t.weights = make([]weight, len(reasons))
	}
	for i, r := range reasons {
		w := &t.weights[i]
		if w.feature, w.size = r.feature, w.size+size(r.effect); r.above {
			w.trend += float64(r.effect)
		} else {
			w.trend -= float64(r.effect)
		}
	}
}

// Weights lists, for each action that a model scores, the features that move its
// score most on these episodes, and the parameters of any rule.
func (p Player) Weights(ctx context.Context, episodes []*env.Episode) (string, error) {
	tallies := map[occasion]*tally{}
	var e env.Env
	for _, ep := range episodes {
		err := p.play(ctx, &e, ep, func(step env.Step, _ int) bool {
			d := step.Decision
			for _, c := range d.Candidates {
				if o := (occasion{d.Kind, c.Action}); d.Kind.Output(c.Action) > 0 && d.Taken == 0 {
					tallies[o] = cmp.Or(tallies[o], new(tally))
					tallies[o].add(p.Spec, d, c)
				}
			}
			return true
		})
		if err != nil {
			return "", err
		}
	}
	var text strings.Builder
	describeRules(&text, p.Spec, "")
	for _, k := range policy.Kinds() {
		for _, action := range k.Actions() {
			if t := tallies[occasion{k, action}]; t != nil && len(t.weights) > 0 {
				fmt.Fprintf(&text, "\n%s, in %s decisions (%d candidates)\n", action, k, t.offered)
				t.describe(&text, p.Top)
			}
		}
	}
	return text.String(), nil
}

func (t *tally) describe(text *strings.Builder, most int) {
	slices.SortStableFunc(t.weights, func(a, b weight) int { return cmp.Compare(b.size, a.size) })
	if t.weights[0].size == 0 {
		text.WriteString("  no feature moves its score\n")
	}
	for _, w := range t.weights[:min(most, len(t.weights))] {
		direction := "more makes it likelier"
		switch {
		case w.size == 0:
			return
		case w.feature == policy.WordsGroup || 2*max(w.trend, -w.trend) < w.size:
			direction = "either way"
		case w.trend < 0:
			direction = "more makes it less likely"
		}
		fmt.Fprintf(text, "  %-36s %8.2g  %s\n", w.feature, w.size/float64(t.sampled), direction)
	}
}

func describeRules(text *strings.Builder, s *policy.Spec, part string) {
	if rule, err := policy.FindRule(s.Rule); err == nil && (s.Write == nil || s.Forget == nil || s.Retrieve == nil) {
		fmt.Fprintf(text, "\n%sthe rule %s: %s\n", part, rule.Name, rule.Summary)
		values := map[string]float64{}
		for _, p := range rule.Params {
			values[p.Name] = p.Default
		}
		maps.Copy(values, s.Params)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			fmt.Fprintf(text, "  %-36s %8.3g\n", name, values[name])
		}
	}
	for i, inner := range []*policy.Spec{s.Write, s.Forget, s.Retrieve} {
		if inner != nil {
			describeRules(text, inner, []string{"to write, ", "to forget, ", "to retrieve, "}[i])
		}
	}
}
