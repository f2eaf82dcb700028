package config

import (
	"cmp"

	"github.com/mempolicy/mempolicy/experiments/internal/contestant"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

// contestantKeys are the keys of a [[policy]] with a url or a python class. Any others go to the class.
type contestantKeys struct {
	Name   string `json:"name"`
	Stream string `json:"stream"`
	contestant.Spec
}

func entersContestant(table Table) bool { return table["url"] != nil || table["python"] != nil }

func (p *Policy) readContestant(table Table) error {
	keys := contestantKeys{Spec: contestant.Spec{Timeout: contestant.DefaultTimeout}}
	if err := firstError(take(table, &keys), keys.Settle()); err != nil {
		return err
	}
	if unknown := sortedKeys(table); keys.URL != "" && len(unknown) > 0 {
		return options.Unknown("key", unknown[0], options.Keys(&keys))
	}
	keys.Options = table
	p.Name, p.Contestant, p.Agent = cmp.Or(keys.Name, keys.Spec.Name()), &keys.Spec, Agent{}
	p.keys = policyKeys{Name: keys.Name, Stream: keys.Stream}
	return checkName(p.Name)
}
