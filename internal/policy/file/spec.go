package file

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/rule"
)

// A Spec describes a policy as data: a rule, a model, or parts.
type Spec struct {
	Rule   string             `json:"rule,omitempty"`
	Params map[string]float64 `json:"params,omitempty"`
	Model  Model              `json:"model,omitzero"`
	// Write, Forget and Retrieve take over, where they are set, the decisions on
	// drafts, on evictions and feedback, and on questions and subtasks.
	Write    *Spec `json:"write,omitempty"`
	Forget   *Spec `json:"forget,omitempty"`
	Retrieve *Spec `json:"retrieve,omitempty"`
}

// Compile returns the policy that s describes.
func (s *Spec) Compile() (contract.Policy, error) { return s.compile(mostNesting) }

const mostNesting = 8

func (s *Spec) compile(levels int) (contract.Policy, error) {
	if levels < 0 {
		return nil, fmt.Errorf("parts are nested over %d deep", mostNesting)
	}
	whole, err := s.compileWhole()
	if err == nil {
		whole, err = s.withFallbacks(whole)
	}
	if err != nil || s.Write == nil && s.Forget == nil && s.Retrieve == nil {
		return whole, err
	}
	composed, compiled := make(parts, len(contract.Kinds())), map[*Spec]contract.Policy{s: whole}
	for _, k := range contract.Kinds() {
		part := s.Part(k)
		if compiled[part] == nil {
			if compiled[part], err = part.compile(levels - 1); err != nil {
				return nil, fmt.Errorf("the part for %s decisions: %w", k, err)
			}
		}
		composed[k] = compiled[part]
	}
	return composed, nil
}

// Part returns the part of s that takes decisions of a kind, which may be s itself.
func (s *Spec) Part(k contract.Kind) *Spec {
	var part *Spec
	switch k {
	case contract.Draft, contract.Keep:
		part = s.Write
	case contract.Evict, contract.Feedback, contract.Review:
		part = s.Forget
	case contract.Lookup, contract.Recall, contract.Subtask, contract.Advice:
		part = s.Retrieve
	}
	if part == nil {
		return s
	}
	return part
}

func (s *Spec) compileWhole() (contract.Policy, error) {
	if (s.Rule == "") == (s.Model == nil) {
		return nil, errors.New(`a policy needs either "rule" or "model"`)
	}
	if s.Model != nil {
		return s.Model.Compile()
	}
	r, err := rule.FindRule(s.Rule)
	if err != nil {
		return nil, err
	}
	return rule.Compile(r, s.Params)
}

// withFallbacks lets a policy that knows only facts, or only tasks, play the other too.
func (s *Spec) withFallbacks(p contract.Policy) (contract.Policy, error) {
	factRule := rule.KnowsOnlyFacts(p)
	if s.Model == nil && !factRule {
		return p, nil
	}
	knowsFacts := factRule || s.Model[contract.Draft.String()] != nil || s.Model[contract.Recall.String()] != nil
	knowsTasks := s.Model[contract.Subtask.String()] != nil || s.Model[contract.Advice.String()] != nil
	if knowsFacts == knowsTasks {
		return p, nil
	}
	fallback, err := rule.Fallback(s.Rule)
	composed := make(parts, len(contract.Kinds()))
	for _, k := range contract.Kinds() {
		if composed[k] = p; k != contract.Evict && contract.OnTasks(k) != knowsTasks {
			composed[k] = fallback
		}
	}
	return composed, err
}

type parts []contract.Policy

func (p parts) Score(d *contract.Decision, out []float32) { p[d.Kind].Score(d, out) }

func (p parts) Skims(k contract.Kind) bool {
	s, ok := p[k].(contract.Skimmer)
	return ok && s.Skims(k)
}

func (p parts) CutsOff(feedback bool) bool {
	s, ok := p[contract.Recall].(contract.Skimmer)
	if _, nested := s.(parts); nested {
		return false
	}
	differs := func(other contract.Policy) bool { return other != p[contract.Recall] }
	return ok && s.CutsOff(feedback) && !slices.ContainsFunc(p[:contract.Subtask], differs)
}
