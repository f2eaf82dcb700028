// Package train makes policies: it tunes rules, and learns models from reward
// or from labels.
package train

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// A Method is a kind of policy that a config can name.
type Method struct {
	Name    string
	Summary string // one line, for listings
	Role    policy.Role
	// PerSeed says that each seed needs its own fit. Otherwise one fit for each
	// fold serves every seed.
	PerSeed bool
	// Fixed says that it needs no training episodes, as a rule needs none.
	Fixed bool
	// Writer is the kind of writer that it must be played with, if any.
	Writer string
	// Uses names the jobs that its trainer gives to models.
	Uses []string
	// New checks the policy's options and returns a trainer that has learned
	// nothing yet. It is cheap.
	New func(options map[string]any) (Trainer, error)
	// Oracle, set instead of New, scores an episode straight from its labels.
	Oracle func(*env.Episode, env.Config) *env.Outcome
}

// A Trainer fits a policy. A learner's second Fit carries on from its first.
type Trainer interface {
	Fit(ctx context.Context, p Problem) (*Result, error)
}

// A Problem is all that a trainer may see. It holds no test episode.
type Problem struct {
	// Streams are trained on in equal shares.
	Streams []Stream
	Seed    uint64
	// Start is a policy for a learner to begin from, or nil.
	Start *policy.Spec
	// WithoutFeatures lists the features, and the groups of them, that a learner must not use.
	WithoutFeatures []string
	// Progress, if set, is told after each batch of training episodes how many
	// there were, and what share of the fit is done.
	Progress func(episodes int, done float64)
}

// A Stream is the episodes of one data set and the rules they are played by.
// Where Config.Settings.Search is empty, the trainer picks one.
type Stream struct {
	Config            env.Config
	Train, Validation []*env.Episode
}

// A Result is a fitted policy.
type Result struct {
	Spec      policy.Spec
	Search    policy.Search
	Unbounded bool
	// Strategy, if set, replaces the writer's.
	Strategy string
	Curve    []Point
	// Validation is the policy's return on the validation episodes, as a mean
	// over the streams that have any.
	Validation float64
}

// A Point is one step of a learning curve.
type Point struct {
	Episodes int `json:"episodes"` // played in this fit so far
	// Train is the return while exploring, since the point before.
	Train      float64 `json:"train"`
	Validation float64 `json:"validation"`
}

// Config returns the rules under which the policy plays a stream with this config.
func (r *Result) Config(c env.Config) env.Config {
	c.Settings.Search, c.Writer.Strategy = r.Search, cmp.Or(r.Strategy, c.Writer.Strategy)
	if r.Unbounded {
		c.Settings.Memory = policy.MostTokens
	}
	return c
}

var methods = map[string]Method{}

// Register adds a method. Call it from an init function. Rules need no call:
// each one registered with package policy is a method already.
func Register(m Method) {
	if _, taken := methods[m.Name]; taken {
		panic("train: method " + m.Name + " is registered twice")
	}
	methods[m.Name] = m
}

func init() {
	Register(Method{Name: "hindsight", Summary: "greedy on the labels; feasible, not a bound", Role: policy.ReferenceRole, Oracle: env.Hindsight})
	Register(Method{Name: "upper-bound", Summary: "a relaxation that no policy can beat", Role: policy.ReferenceRole, Oracle: env.UpperBound})
}

// Methods lists every method by name.
func Methods() []Method {
	all := maps.Clone(methods)
	for _, rule := range policy.Rules() {
		if _, taken := all[rule.Name]; !taken {
			all[rule.Name] = ruleMethod(rule)
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b Method) int { return strings.Compare(a.Name, b.Name) })
}

// Find returns the method with a name, or an error that suggests the nearest.
func Find(name string) (Method, error) {
	var names []string
	for _, m := range Methods() {
		if m.Name == name {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return Method{}, options.Unknown("kind of policy", name, names)
}
