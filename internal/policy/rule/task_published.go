package rule

import (
	"math"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

func init() {
	k := func(usual float64) Param { return Param{Name: "k", Default: usual, Max: 8} } // the most lessons that are read
	threshold := Param{Name: "threshold", Default: 0.7, Min: 0.01, Max: 1}             // the likeness from which a tool or expert is reused
	advice := Param{Name: "lesson_threshold", Default: 0.5, Max: 1}                    // the likeness from which a lesson is read
	reuse := []Param{
		threshold,
		{Name: "request_weight", Default: 0.5, Max: 1}, // the weight of the request's wording in likeness
		{Name: "input_weight", Default: 0.5, Max: 1},   // the weight of the inputs' shape in likeness
		{Name: "output_weight", Default: 0.5, Max: 1},  // the weight of the outputs' shape in likeness
		{Name: "origin_weight", Default: 0.5, Max: 1},  // the weight in likeness of where the output's words come from
		{Name: "on_failure", Default: 0.4, Max: 1},     // what is done with a tool that failed, by quarters of the range: leave, repair, replace or drop
		{Name: "use_weight", Default: 0.5, Max: 3},     // the weight of an entry's record in what is kept
		{Name: "effort_weight", Max: 3},                // the weight of the cost to build in what is kept
	}
	registerTaskRule("history", "tasks: read the latest records, as many as fit", taskRule{writes: records, recent: true}, k(8))
	registerTaskRule("exp-recent", "tasks: read the k latest records", taskRule{writes: records, recent: true}, k(4))
	registerTaskRule("exp-rag", "tasks: record each, and read the k most alike", taskRule{writes: records}, k(4))
	registerTaskRule("remem-style", "tasks: turn failures into reflections, merge repeats, and read only like lessons",
		taskRule{writes: refined, merges: true}, k(4), advice, Param{Name: "raw_failures", Max: 1, Scale: Switch}) // keeps records of failures too
	registerTaskRule("reflexion-style", "tasks: reflect on each failure, and read the k most alike reflections",
		taskRule{writes: reflections}, k(3), advice)
	registerTaskRule("always-create", "tasks: build a tool for each, and keep nothing", taskRule{creates: true})
	registerTaskRule("voyager-style", "tasks: keep every verified tool and reuse it above a threshold; no lessons",
		taskRule{creates: true}, reuse...)
	registerTaskRule("mem2evolve", "tasks: reuse a tool or expert above a threshold, else create, guided by lessons",
		taskRule{creates: true, experts: true, writes: refined, merges: true},
		append(reuse, k(2), advice, Param{Name: "tool_bonus", Default: 1, Min: -3, Max: 5})...) // the bonus for a tool in what is kept
}

// registerTaskRule adds a rule that is base with the given parameters.
func registerTaskRule(name, summary string, base taskRule, params ...Param) {
	RegisterRule(Rule{Name: name, Summary: summary, Params: params, New: func(values map[string]float64) contract.Policy {
		value := func(name string) float32 { return float32(values[name]) }
		t := base
		t.reuse, t.advice, t.lessons = value("threshold"), value("lesson_threshold"), float32(math.Round(values["k"]))
		t.weights = likenessWeights{value("request_weight"), value("input_weight"), value("output_weight"), value("origin_weight")}
		t.onFailure = [...]contract.Action{contract.Skip, contract.Update, contract.Create, contract.Forget, contract.Forget}[int(4*value("on_failure"))]
		if values["raw_failures"] >= 0.5 {
			t.writes = everything
		}
		if t.reuse > 0 {
			t.keep = byRecord(value("use_weight"), value("effort_weight"), value("tool_bonus"))
		} else if t.merges {
			t.keep = byRecord(0.5, 0, 0)
		}
		return &t
	}})
}

// byRecord keeps what was used lately, has often worked or was costly to build.
// The published methods have no budget, so they say nothing on what to forget.
func byRecord(useWeight, effortWeight, toolBonus float32) func(*contract.Decision, *memory.Entry) float32 {
	usualEffort := feature.LogOf(500)
	return func(d *contract.Decision, e *memory.Entry) float32 {
		record := feature.LogOf(int(e.Usage.Successes)) - feature.LogOf(int(e.Usage.Failures))
		asset := feature.AssetTraitsOf(e)
		return useWeight*record + asset.Tool*(toolBonus+effortWeight*(asset.Effort-usualEffort)) - feature.LogOf(-int(recency(d, e)))
	}
}

// KnowsOnlyFacts reports whether p is a rule that has no say on tasks.
func KnowsOnlyFacts(p contract.Policy) bool {
	_, ok := p.(*heuristic)
	return ok
}

// Fallback returns what plays the decisions that a model, or the rule with a
// name, does not know: mem2evolve with its usual parameters. On facts, that is fifo.
func Fallback(name string) (contract.Policy, error) {
	if name == "none" {
		return &taskRule{}, nil
	}
	return Compile(rules["mem2evolve"], nil)
}
