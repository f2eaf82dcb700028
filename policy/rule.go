package policy

import (
	"github.com/mempolicy/mempolicy/internal/policy/rule"
)

// A Rule is a hand-written policy with a Name, a Summary, the Params that it
// can be tuned by, and a function New that makes it from their values.
type Rule = rule.Rule

// A Param is a number that a rule can be tuned by, with its Name, Default, Min, Max and Scale.
type Param = rule.Param

// A Scale says how a parameter's range is searched.
type Scale = rule.Scale

// The scales.
const (
	Linear = rule.Linear
	Log    = rule.Log    // Min is above 0
	Switch = rule.Switch // from 0 to 1, and on from 0.5
)

// RegisterRule adds a rule. Call it from an init function.
func RegisterRule(r Rule) { rule.RegisterRule(r) }

// Rules lists the registered rules by name.
func Rules() []Rule { return rule.Rules() }

// FindRule returns the rule with a name, or an error that suggests the nearest.
func FindRule(name string) (Rule, error) { return rule.FindRule(name) }
