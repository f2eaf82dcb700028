package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/method/writer"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/prompt"
	"github.com/mempolicy/mempolicy/internal/reader"
	"github.com/mempolicy/mempolicy/policy"
)

func readLLM(table Table, c *llm.Config) error {
	if err := firstError(refuseKey(table), options.Decode(table, c)); err != nil {
		return err
	}
	roles, _ := table["roles"].(Table)
	for _, name := range sortedKeys(roles) {
		role, _ := roles[name].(Table)
		if err := firstError(refuseKey(role), options.Decode(role, new(llm.Endpoint))); err != nil {
			return within("roles."+name, err)
		}
	}
	known, files := prompt.Registered()
	return firstError(c.Validate(known...), prompt.Check(c.Prompts, files...))
}

// refuseKey keeps a secret out of the copy of the config in the run's folder.
func refuseKey(table Table) error {
	for _, name := range []string{"key", "api_key", "token"} {
		if table[name] != nil {
			return fmt.Errorf("%s does not belong in a config; put it in OPENAI_API_KEY, or in a variable that key_env names", name)
		}
	}
	return nil
}

// Uses names the jobs that models do when p is played under some rewards.
func (p *Policy) Uses(rewards ...env.Reward) (names []string) {
	if p.Agent.Tasks.UsesLLM() {
		names = append(names, "tasks")
	}
	if p.Agent.Writer.UsesLLM() {
		names = append(names, writer.Role)
	}
	names = append(names, p.Method.Uses...)
	for _, r := range rewards {
		if r.Success.NeedsReader() {
			names = append(names, reader.ReaderRole)
		}
		if r.Success == env.Judged {
			names = append(names, reader.JudgeRole)
		}
	}
	return names
}

// toolless are the rules that never build a tool.
var toolless = []string{"none", "history", "exp-recent", "exp-rag", "remem-style", "reflexion-style"}

// WritesScripts reports whether p may have a model write JavaScript tools.
func (p *Policy) WritesScripts() bool {
	return p.Agent.Tasks.UsesLLM() && !slices.Contains(p.Agent.Without, policy.Create) &&
		(len(p.Sources()) > 0 || !slices.Contains(toolless, p.Method.Name))
}

// checkMeasure also gives evidence recall its one spelling, the empty one.
func checkMeasure(r *env.Reward) error {
	if r.Success = env.Measure(strings.ToLower(string(r.Success))); !r.Success.NeedsReader() {
		r.Success = ""
		return nil
	}
	return oneOf("success", string(r.Success), []string{string(env.Evidence), string(env.F1), string(env.Exact), string(env.Judged)})
}

// settleWriter gives p the writer of its kind, and checks that the two agree.
func (p *Policy) settleWriter() error {
	w := &p.Agent.Writer
	if p.Method.Oracle != nil || p.Method.Fixed && p.Method.Writer == "" {
		*w = policy.WriterSpec{}
	}
	w.Kind = cmp.Or(p.Method.Writer, w.Kind)
	if p.Method.Name == "rag" && !p.Agent.Lookup {
		return errors.New("rag searches the transcript; set lookup = true, and a lookup_price, here or under [agent]")
	}
	if w.Kind == policy.FullContext && p.Role() != policy.ReferenceRole {
		return errors.New(`the full context keeps to no budget; use kind = "full-context", which is reported as a reference`)
	}
	return p.Agent.check()
}

// settleReward has p trained on evidence recall over all questions, which is
// free, unless its own table says otherwise or its writer rewrites the evidence.
func (p *Policy) settleReward(ownSuccess, ownSample bool) {
	if !ownSuccess && !p.Agent.Writer.UsesLLM() {
		p.Reward.Success = ""
	}
	if !p.Reward.Success.NeedsReader() && !ownSample {
		p.Reward.Sample, p.Reward.SampleSeed, p.Reward.NeedsEvidence = 0, 0, false
	}
}
