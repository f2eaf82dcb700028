package train

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// A ruleTrainer tunes a rule on the training episodes. A parameter that the
// config sets is left as it is.
type ruleTrainer struct {
	rule  policy.Rule
	given map[string]float64
	// Tune is "none", "cutoff" for the search and the retrieval cutoff, or "all".
	Tune string `json:"tune"`
	// Evaluations is how often "all" may play the training episodes, beyond what "cutoff" does.
	Evaluations int `json:"evaluations"`
}

func ruleMethod(rule policy.Rule) Method {
	m := Method{Name: rule.Name, Summary: rule.Summary, Role: policy.RuleRole}
	if rule.Unbounded {
		m.Role = policy.ReferenceRole
	}
	m.New = func(table map[string]any) (Trainer, error) { return newRuleTrainer(rule, table) }
	return m
}

func newRuleTrainer(rule policy.Rule, table map[string]any) (*ruleTrainer, error) {
	t := &ruleTrainer{rule: rule, given: map[string]float64{}, Tune: "cutoff", Evaluations: 80}
	valid := options.Keys(t)
	own := len(valid)
	for _, p := range rule.Params {
		valid = append(valid, p.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		var err error
		switch at := slices.Index(valid, key); {
		case at < 0:
			err = options.Unknown("key", key, valid)
		case at < own:
			err = options.Decode(map[string]any{key: table[key]}, t)
		default:
			t.given[key], err = paramValue(rule.Params[at-own], table[key])
		}
		if err != nil {
			return nil, err
		}
	}
	if modes := []string{"none", "cutoff", "all"}; !slices.Contains(modes, t.Tune) {
		return nil, options.Unknown("tune", t.Tune, modes)
	}
	_, err := (&policy.Spec{Rule: rule.Name, Params: t.given}).Compile()
	return t, cmp.Or(err, options.InRange("evaluations", t.Evaluations, 1, 1_000_000))
}

// paramValue reads a number or, for a switch, also true or false.
func paramValue(p policy.Param, value any) (float64, error) {
	switch on, isBool := value.(bool); {
	case !isBool || p.Scale != policy.Switch:
		return options.Number(p.Name, value)
	case on:
		return 1, nil
	}
	return 0, nil
}

func (t *ruleTrainer) Fit(ctx context.Context, p Problem) (*Result, error) {
	tu := t.newTuning(p)
	if t.Tune != "none" {
		tu.chooseRetrieval(ctx)
	}
	if t.Tune == "all" {
		tu.tuneAll(ctx, t.rule.Presets, t.Evaluations)
	}
	if tu.err != nil {
		return nil, tu.err
	}
	r := tu.best
	var err error
	r.Validation, err = meanReturn(ctx, tu.problem, &r, validationPart)
	return &r, err
}

func (t *ruleTrainer) newTuning(p Problem) *tuning {
	p.Streams = slices.Clone(p.Streams)
	canLookUp := false
	for i := range p.Streams {
		s := &p.Streams[i].Config.Settings
		canLookUp = canLookUp || s.Lookup
		// Where a draft cannot be skipped, an update may be forced on any rule.
		if t.rule.IgnoresNearest && s.Allows(policy.Skip) {
			s.Nearest = 0
		}
	}
	free := slices.DeleteFunc(slices.Clone(t.rule.Params), func(p policy.Param) bool {
		_, given := t.given[p.Name]
		return given || p.Name == "lookup" && !canLookUp
	})
	return &tuning{problem: p, free: free, returns: map[string]float64{}, foreseen: map[string]float64{}, best: Result{
		Spec:   policy.Spec{Rule: t.rule.Name, Params: maps.Clone(t.given)},
		Search: cmp.Or(p.Streams[0].Config.Settings.Search, policy.BM25), Unbounded: t.rule.Unbounded,
	}}
}
