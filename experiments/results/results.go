package results

import (
	"encoding/json"
	"fmt"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/policy"
)

// Format is the version of results.json.
const Format = 1

// statistics is the version of the method behind intervals and verdicts.
const statistics = 2

// Results is the content of results.json.
type Results struct {
	Format int `json:"format"`
	// Statistics is 0 in the results of a release that had the first method.
	Statistics int `json:"statistics,omitempty"`
	// Title names the experiment in the report.
	Title     string    `json:"title,omitempty"`
	Policies  []Summary `json:"policies"`
	Continual []Matrix  `json:"continual,omitempty"`
	Usage     []Usage   `json:"usage,omitempty"`
	// Warnings say why the figures may mean nothing.
	Warnings []string `json:"warnings,omitempty"`
	// Baseline is as the user named it. See [Results.SetBaseline].
	Baseline string `json:"baseline,omitempty"`
	// NoText keeps the text of messages and questions out of the report.
	NoText bool `json:"no_text,omitempty"`
}

// A Summary is how one policy did in one group.
type Summary struct {
	Name   string      `json:"name"`   // unique in the run
	Policy string      `json:"policy"` // as the config names it
	Role   policy.Role `json:"role"`
	Group
	// Measure is what success means. It is empty for evidence recall.
	Measure env.Measure `json:"measure,omitempty"`
	Test    Test        `json:"test"`
	// BestRule marks the group's rule with the highest test return. Every other
	// policy of the group is compared with it in Versus.
	BestRule bool        `json:"best_rule,omitempty"`
	Versus   *Comparison `json:"versus_best_rule,omitempty"`
	// VersusNext is set, in a group with no rule, on the policy with the highest return.
	VersusNext *Comparison `json:"versus_next,omitempty"`
	// VersusBaseline is the comparison with the baseline that the user named.
	VersusBaseline *Comparison `json:"versus_baseline,omitempty"`
}

// Test holds means over all test questions and seeds, and one seed's counts.
type Test struct {
	Return  float64 `json:"return"`
	Success float64 `json:"success"`
	Tokens  float64 `json:"tokens"`
	// Stale is the rate among the CanBeStale questions, and 0 if there are none.
	Stale      float64 `json:"stale"`
	Questions  int     `json:"questions"`
	CanBeStale int     `json:"can_be_stale"`
	// Unscored counts, over all seeds, the questions that are in Questions and in
	// no mean, since a model's reply was unusable.
	Unscored int `json:"unscored,omitempty"`
	// Fresh is how many of those showed the new value without the old, as a mean over seeds.
	Fresh     float64   `json:"fresh"`
	Episodes  int       `json:"episodes"`
	Seeds     int       `json:"seeds"`
	Intervals Intervals `json:"intervals"`
	// IQM is the interquartile mean of the episodes' returns.
	IQM        Estimate   `json:"iqm"`
	Categories []Category `json:"categories,omitempty"`
	// Loss is the share of evidence missed for each cause.
	Loss         env.Loss `json:"loss"`
	UnusedWrites float64  `json:"unused_writes"` // as a share of writes
	// Actions is the mean number of each action in an episode.
	Actions map[string]float64 `json:"actions"`
	// Spent itemises the tokens of a question.
	Spent map[string]float64 `json:"spent"`
	// Along is the success in successive parts of an episode.
	Along  []Step              `json:"along,omitempty"`
	Extras map[string]Estimate `json:"extras,omitempty"`
	// Unmeasured says that there is no return, success or stale rate, since the contexts named no sources.
	Unmeasured bool `json:"unmeasured,omitempty"`
}

// An Interval is the ends of a 95% confidence interval. A nil *Interval means
// that there was too little data for one.
type Interval [2]float64

// Intervals are those of a Test's means.
type Intervals struct {
	Return  *Interval `json:"return"`
	Success *Interval `json:"success"`
	Tokens  *Interval `json:"tokens"`
	Stale   *Interval `json:"stale"`
}

// An Estimate is a figure with its interval.
type Estimate struct {
	Value    float64   `json:"value"`
	Interval *Interval `json:"interval"`
}

// A Category is the scores on one kind of question.
type Category struct {
	Name      string   `json:"name"`
	Questions int      `json:"questions"`
	Return    float64  `json:"return"`
	Success   Estimate `json:"success"`
}

// A Step is the success in one part of an episode.
type Step struct {
	// Position is the middle of the part, counted in tasks or questions.
	Position float64  `json:"position"`
	Success  Estimate `json:"success"`
	// World has the progress, steps and tokens of tasks in a world.
	World *WorldMeasures `json:"world,omitempty"`
}

// A Comparison sets a policy against another on the same episodes.
type Comparison struct {
	Against string     `json:"against"`
	Return  Difference `json:"return"`
	Success Difference `json:"success"`
	// Improvement is the chance of the higher return on a random episode, with
	// random seeds. A tie counts half.
	Improvement float64 `json:"probability_of_improvement"`
}

// A Difference is a paired difference. P and Verdict are corrected for the
// number of comparisons; the interval is not.
type Difference struct {
	Estimate
	P       float64 `json:"p"`
	Verdict Verdict `json:"verdict"`
	// Detectable is the true lead that this test would call better in four runs of
	// five. It is 0 where that cannot be said.
	Detectable float64 `json:"detectable,omitempty"`
}

// A Verdict says whether a difference stands out from noise, at the 5% level.
type Verdict string

// The verdicts.
const (
	Better      Verdict = "better"
	Worse       Verdict = "worse"
	WithinNoise Verdict = "within noise"
	NoInterval  Verdict = "no interval"
)

// New joins the summaries of every group, in the order given.
func New(title string, policies []Summary) (*Results, error) {
	seen := map[string]bool{}
	for _, p := range policies {
		if seen[p.Name] {
			return nil, fmt.Errorf("two results are named %q; give each policy, stream and swept value its own name", p.Name)
		}
		seen[p.Name] = true
	}
	return &Results{Format: Format, Statistics: statistics, Title: title, Policies: policies, Continual: matrices(policies)}, nil
}

// Encode returns the bytes of results.json.
func (r *Results) Encode() ([]byte, error) {
	b, err := json.MarshalIndent(r, "", " ")
	return append(b, '\n'), err
}

// Groups returns the policies of each group, in order of first appearance.
func (r *Results) Groups() [][]Summary {
	return partition(r.Policies, func(s Summary) string { return s.Extend("") })
}

// partition splits items by key, and keeps their order.
func partition[T any](items []T, key func(T) string) (parts [][]T) {
	places := map[string]int{}
	for _, item := range items {
		k := key(item)
		at, known := places[k]
		if !known {
			at, places[k] = len(parts), len(parts)
			parts = append(parts, nil)
		}
		parts[at] = append(parts[at], item)
	}
	return parts
}
