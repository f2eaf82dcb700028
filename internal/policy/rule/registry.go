// Package rule holds the hand-written policies, each of which registers itself by name.
package rule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/policy/contract"
)

// A Rule is a hand-written policy with named parameters.
type Rule struct {
	Name    string
	Summary string // one line, for listings
	Params  []Param
	// Unbounded marks a reference that is played with no memory budget.
	Unbounded bool
	// IgnoresNearest promises that the rule never updates, and reads nothing that
	// comes from a draft's nearest entries, so that tuning need not find them.
	IgnoresNearest bool
	// Presets are values, beside the defaults, that tuning may start from.
	Presets []map[string]float64
	// New gets a value in range for every parameter.
	New func(params map[string]float64) contract.Policy
}

// A Param is a number that a rule can be tuned by.
type Param struct {
	Name              string
	Default, Min, Max float64
	Scale             Scale
}

// A Scale says how a parameter's range is searched.
type Scale uint8

// The scales.
const (
	Linear Scale = iota
	Log          // Min is above 0
	Switch       // from 0 to 1, and on from 0.5
)

var rules = map[string]Rule{}

// RegisterRule adds a rule. Call it from an init function.
func RegisterRule(r Rule) {
	if _, taken := rules[r.Name]; taken {
		panic("policy: rule " + r.Name + " is registered twice")
	}
	rules[r.Name] = r
}

// Rules lists the registered rules by name.
func Rules() []Rule {
	return slices.SortedFunc(maps.Values(rules), func(a, b Rule) int { return strings.Compare(a.Name, b.Name) })
}

// FindRule returns the rule with a name, or an error that suggests the nearest.
func FindRule(name string) (Rule, error) {
	r, ok := rules[name]
	if !ok {
		return Rule{}, options.Unknown("rule", name, slices.Sorted(maps.Keys(rules)))
	}
	return r, nil
}

// Compile returns the rule's policy. Parameters that are not given take their defaults.
func Compile(r Rule, given map[string]float64) (contract.Policy, error) {
	params := map[string]float64{}
	for _, p := range r.Params {
		value, ok := given[p.Name]
		if !ok {
			value = p.Default
		}
		if !(p.Min <= value && value <= p.Max) { // also rejects NaN
			return nil, fmt.Errorf("%s is %v; use a value from %v to %v, such as %v", p.Name, value, p.Min, p.Max, p.Default)
		}
		params[p.Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, ok := params[name]; !ok {
			return nil, options.Unknown("parameter", name, slices.Sorted(maps.Keys(params)))
		}
	}
	return r.New(params), nil
}
