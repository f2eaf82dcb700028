package rule_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

type params = map[string]float64

// runScript plays lines against a policy, and returns the texts that it then
// holds or, after a last question, shows. A line is a user's message, or one of
//
//	> an assistant's message
//	? a question
//	+ a question, whose context then succeeds
//	~ a duration to pass
func runScript(t *testing.T, spec policy.Spec, budget int, lines ...string) (texts []string) {
	t.Helper()
	p, compileErr := spec.Compile()
	a, err := agent.New(policy.DefaultSettings(budget, 100), nil)
	settle := func(err error) {
		t.Helper()
		if err == nil {
			_, err = a.Settle(t.Context(), p)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	settle(errors.Join(compileErr, err))
	var result []*memory.Entry
	now, success := time.Date(2024, time.May, 1, 0, 0, 0, 0, time.UTC), float32(1)
	for _, line := range lines {
		switch mark, rest, _ := strings.Cut(line, " "); mark {
		case "~":
			wait, err := time.ParseDuration(rest)
			settle(err)
			now = now.Add(wait)
		case "?", "+":
			settle(a.Ask(memory.Analyse(rest)))
			if result = a.Context(); mark == "+" {
				settle(a.Feedback([]uint64{result[0].ID}, &success))
			}
		default:
			m := agent.Message{Doc: memory.Analyse(line), Time: now}
			if mark == ">" {
				m.Doc, m.Role = memory.Analyse(rest), "assistant"
			}
			_, err := a.Observe(m)
			settle(err)
			result = a.Store().Entries()
		}
	}
	for _, e := range result {
		texts = append(texts, e.Doc.Text)
	}
	return texts
}

// Every word in these scripts is one token.
func TestRules(t *testing.T) {
	for _, c := range []struct {
		name, rule   string
		params       params
		budget       int
		script, want string
	}{
		{"keeps nothing", "none", nil, 9, "red tea", ""},
		{"forgets the oldest, used or not", "fifo", nil, 4, "red tea|old car|+ tea|big dog", "old car|big dog"},
		{"drops hits below the cutoff", "fifo", params{"cutoff": 0.5}, 9, "red tea|hot tea|? red tea", "red tea"},
		{"takes a hit at the cutoff", "fifo", params{"cutoff": 1}, 9, "red tea|hot tea|? tea", "red tea|hot tea"},
		{"skips the assistant", "user-fifo", nil, 9, "red tea|> old car", "red tea"},
		{"spares the recently used", "lru", nil, 6, "red tea|old car|hot day|+ tea|big dog", "red tea|hot day|big dog"},
		{"spares the often used", "lfu", nil, 4, "red tea|+ tea|old car|big dog", "red tea|big dog"},
		{"counts a repeat", "lfu", nil, 4, "red tea|red tea|old car|big dog", "red tea|big dog"},
		{"can age old counts", "lfu", params{"aging": 2}, 4, "red tea|+ tea|old car|big dog", "old car|big dog"},
		{"can skip the assistant", "lfu", params{"user_only": 1}, 9, "red tea|> old car", "red tea"},

		// Importance is 1 for the first and 0 for the rest; recency is 0, 0.47 and 1.
		{"weighs importance against recency", "generative-agents", nil, 4, "my week|~ 24h|old car|~ 24h|big dog", "my week|big dog"},
		{"can favour recency", "generative-agents", params{"keep_recency": 2}, 4, "my week|~ 24h|old car|~ 1h|big dog", "old car|big dog"},
		{"ranks by the sum", "generative-agents", nil, 9, "red tea|~ 24h|my tea today|? red tea", "my tea today|red tea"},
		{"applies the cutoff to relevance", "generative-agents", params{"cutoff": 0.5}, 9, "red tea|~ 24h|my tea today|? red tea", "red tea"},

		// t/S is 3/2 for the first and 2/1 for the second, and then 5/2 and 2/1.
		{"keeps the stronger", "memorybank", nil, 4, "red tea|+ tea|~ 24h|old car|~ 48h|big dog", "red tea|big dog"},
		{"lets the stronger fade too", "memorybank", nil, 4, "red tea|+ tea|~ 72h|old car|~ 48h|big dog", "old car|big dog"},

		{"updates a changed fact", "mem0-style", nil, 50, "I live in Oslo.|I live in Lima.", "I live in Lima."},
		{"does nothing with what it knows", "mem0-style", nil, 50, "I play chess and tennis.|I play chess.", "I play chess and tennis."},
		{"takes no question for a fact", "zep-style", nil, 50, "I live in Oslo.|Should I live in Lima?", "I live in Oslo.|Should I live in Lima?"},
		{"keeps subjects apart", "zep-style", nil, 50, "Ada lives in Oslo.|Bo lives in Lima.", "Ada lives in Oslo.|Bo lives in Lima."},
		{"closes a restated fact too", "zep-style", nil, 50, "I live in Oslo.|I am based in Oslo.|I live in Lima.", "I live in Lima."},
		{"needs no topic for a new number", "zep-style", nil, 50, "My locker code is 4412.|My locker code is 9001.", "My locker code is 9001."},

		{"spares the queue and the important", "memgpt-style", params{"queue": 2}, 4, "my week|old car|the car", "my week|the car"},
		{"flushes the archive first", "memgpt-style", params{"queue": 4}, 4, "my week|old car|the car", "old car|the car"},
		{"shows the core and queue first", "memgpt-style", params{"queue": 2}, 9, "my tea today|red tea|hot tea|? red tea", "hot tea|my tea today|red tea"},

		{"follows a link", "a-mem-style", params{"cutoff": 0.6}, 50, "red tea cup|cup of tea|old car|? red tea", "red tea cup|cup of tea"},
		{"can ignore links", "a-mem-style", params{"cutoff": 0.6, "follow": 0}, 50, "red tea cup|cup of tea|old car|? red tea", "red tea cup"},

		{"uses the best k2", "memrl", nil, 50, "a tea|b tea|c tea|d tea|? tea", "a tea|b tea|c tea"},
		{"prefers what has worked", "memrl", params{"k2": 1}, 50, "red tea|hot tea|+ hot|? tea", "hot tea"},
		{"looks only at the k1 most similar", "memrl", params{"k1": 1, "value": 1}, 50, "red tea|hot tea|+ hot|? red tea", "red tea"},

		{"plays its table", "memcon", params{"other_draft.skip": 1, "full.longest": 1}, 4, "tea|> dog|big old car|hot day", "tea|hot day"},
	} {
		t.Run(c.rule+" "+c.name, func(t *testing.T) {
			got := runScript(t, policy.Spec{Rule: c.rule, Params: c.params}, c.budget, strings.Split(c.script, "|")...)
			if strings.Join(got, "|") != c.want {
				t.Errorf("%s gives %q, want %s", c.script, got, c.want)
			}
		})
	}
}

func TestEachPartTakesItsOwnDecisions(t *testing.T) {
	script := []string{"red tea", "> tea", "a big old car", "hot tea", "? red tea"}
	for _, c := range []struct {
		spec policy.Spec
		want []string
	}{
		{policy.Spec{Rule: "fifo"}, []string{"tea", "hot tea"}},
		{policy.Spec{Rule: "fifo", Write: &policy.Spec{Rule: "user-fifo"}}, []string{"hot tea"}},
		{policy.Spec{Rule: "fifo", Forget: &policy.Spec{Rule: "shortest"}}, []string{"red tea", "tea", "hot tea"}},
		{policy.Spec{Rule: "shortest", Retrieve: &policy.Spec{Rule: "none", Params: params{"cutoff": 0.9}}}, []string{"red tea"}},
	} {
		if got := runScript(t, c.spec, 7, script...); !slices.Equal(got, c.want) {
			t.Errorf("%+v shows %q, want %q", c.spec, got, c.want)
		}
	}
}

func TestEveryRulePlaysWithItsPresetsAndAtTheEndsOfItsRanges(t *testing.T) {
	for _, rule := range policy.Rules() {
		least, most := params{}, params{}
		for _, p := range rule.Params {
			least[p.Name], most[p.Name] = p.Min, p.Max
			if p.Scale == policy.Log && p.Min <= 0 {
				t.Errorf("%s of %s has a log scale from %v", p.Name, rule.Name, p.Min)
			}
		}
		for _, values := range append([]params{nil, least, most}, rule.Presets...) {
			got := runScript(t, policy.Spec{Rule: rule.Name, Params: values}, 4, "my week", "my year", "my month", "? my")
			if len(got) == 0 && rule.Name != "none" {
				t.Errorf("%s with %v recalls nothing", rule.Name, values)
			}
		}
	}
}
