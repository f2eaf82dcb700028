package config

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// WithoutPolicies is [Document.At] for a run that has finished. It reads only the
// streams and [llm], so the policies' files and servers need not exist any more.
func (d *Document) WithoutPolicies(point Point) (*Config, error) {
	tree := withDefaults(d.tree)
	for _, s := range point {
		if err := put(tree, s.Key, clone(s.Value)); err != nil {
			return nil, within(d.Source, err)
		}
	}
	var top topLevel
	c := new(Config)
	err := firstError(options.Decode(tree, &top), within("[llm]", readLLM(top.LLM, &c.LLM)), c.readStreams(&top))
	return c, within(d.Source, err)
}

// Stream returns the stream that a run's results call name, which is empty for its only one.
func (c *Config) Stream(name string) Stream {
	all := slices.Concat(c.aside, c.Streams)
	if at := slices.IndexFunc(all, func(s Stream) bool { return s.Name == name }); at >= 0 {
		return all[at]
	}
	return c.Streams[0]
}
