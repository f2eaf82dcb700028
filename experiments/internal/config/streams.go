package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// A Protocol says how several streams are trained on and tested.
type Protocol string

// The protocols.
const (
	Mixture   Protocol = "mixture"
	Transfer  Protocol = "transfer"
	Continual Protocol = "continual"
)

// A Stream is a data set, with its split and budgets.
type Stream struct {
	Name      string
	Spec      stream.Spec
	Split     Split
	Budget    Budget
	TrainOnly bool
}

// Budget is the [budget] table.
type Budget struct {
	// Memory is the most o200k tokens in all the entries kept.
	Memory int `json:"memory"`
	// Context is the most o200k tokens in the entries shown for one question.
	Context int `json:"context"`
}

// streamExtras are the keys that a table of [[streams]] has beside a stream.Spec's.
type streamExtras struct {
	// Name is shown in results, as in `ppo@beam`. Empty means the kind.
	Name string `json:"name"`
	// Split replaces `[split]` for this stream.
	Split Table `json:"split"`
	// Budget overrides keys of `[budget]` for this stream.
	Budget Table `json:"budget"`
	// TrainOnly has the stream trained on and never tested.
	TrainOnly bool `json:"train_only"`
}

func (c *Config) readStreams(top *topLevel) error {
	var shared Stream
	if err := shared.read(top.Split, top.Budget); err != nil {
		return err
	}
	if top.Stream == nil && len(top.Streams) == 0 {
		return errors.New(`there is no stream; add [stream] with a kind, such as kind = "drift"`)
	}
	listed := &c.Streams
	if top.Stream != nil {
		main := shared
		if err := firstError(options.Decode(top.Stream, &main.Spec), checkKind(main.Spec.Kind)); err != nil {
			return within("[stream]", err)
		}
		main.Name = main.Spec.Kind
		c.Streams, listed = []Stream{main}, &c.aside
		shared.Split = Split{} // that one is the main stream's
	}
	for i, table := range top.Streams {
		s, err := readListedStream(table, shared)
		if err != nil {
			return within(fmt.Sprintf("[[streams]] number %d", i+1), err)
		}
		if slices.ContainsFunc(*listed, func(other Stream) bool { return other.Name == s.Name }) {
			return fmt.Errorf("two streams are called %q; give each its own name", s.Name)
		}
		*listed = append(*listed, s)
	}
	return nil
}

func readListedStream(table Table, s Stream) (Stream, error) {
	var listed struct {
		streamExtras
		stream.Spec
	}
	if err := options.Decode(table, &listed); err != nil {
		return s, err
	}
	s.Name, s.Spec, s.TrainOnly = cmp.Or(listed.Name, listed.Kind), listed.Spec, listed.TrainOnly
	return s, firstError(checkKind(s.Spec.Kind), checkName(s.Name), s.read(listed.Split, listed.Budget))
}

// read replaces the split if one is given, and any budget that is.
func (s *Stream) read(split, budget Table) error {
	if split != nil {
		s.Split = Split{}
	}
	err := options.Decode(budget, &s.Budget)
	settings := policy.DefaultSettings(s.Budget.Memory, s.Budget.Context)
	return firstError(
		within("[split]", firstError(options.Decode(split, &s.Split), s.Split.check())),
		within("[budget]", firstError(err, settings.Check())),
	)
}

func checkKind(kind string) error {
	var kinds []string
	for _, k := range stream.Kinds() {
		kinds = append(kinds, k.Name)
	}
	if kind == "" {
		return fmt.Errorf("kind is not set; use one of %s", strings.Join(kinds, ", "))
	}
	return oneOf("kind", kind, kinds)
}

func (c *Config) checkProtocol() error {
	if err := oneOf("protocol", string(c.Protocol), []string{string(Mixture), string(Transfer), string(Continual)}); err != nil {
		return err
	}
	if c.Protocol != Mixture && len(c.Streams) < 2 {
		return fmt.Errorf("protocol %q needs two or more [[streams]]; add one, or remove the protocol", c.Protocol)
	}
	if !slices.ContainsFunc(c.Streams, func(s Stream) bool { return !s.TrainOnly }) {
		return errors.New("every stream is train_only, so none would be tested; remove it from one")
	}
	return nil
}

// assignStreams gives each policy the stream that it names.
func (c *Config) assignStreams() error {
	var names []string
	for _, s := range c.aside {
		names = append(names, s.Name)
	}
	for _, p := range c.Policies {
		place := fmt.Sprintf("policy %q", p.Name)
		switch name := p.keys.Stream; {
		case name == "":
			continue
		case c.aside == nil:
			return within(place, errors.New("stream names one of the [[streams]] beside a [stream]; add both, or remove the key"))
		case !slices.Contains(names, name):
			return within(place, options.Unknown("stream", name, names))
		}
		p.Stream = &c.aside[slices.Index(names, p.keys.Stream)]
	}
	for i, s := range c.aside {
		if s.TrainOnly || !slices.ContainsFunc(c.Policies, func(p *Policy) bool { return p.Stream == &c.aside[i] }) {
			return fmt.Errorf("both [stream] and [[streams]] are set, and no policy is tested on %q; "+
				"keep one of them, or give a policy stream = %q", s.Name, s.Name)
		}
	}
	return nil
}
