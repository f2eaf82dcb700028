package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/contestant"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/encoder"
	"github.com/mempolicy/mempolicy/internal/policyfile"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

// Agent is the [agent] table.
type Agent struct {
	// Parts remembers the sentences and clauses of messages. If false, whole messages are remembered.
	Parts bool `json:"parts"`
	// Verbatim keeps parts as they were said, with no shortening or merging.
	Verbatim bool `json:"verbatim,omitempty"`
	// LinkChanges has the pair model find what a draft makes out of date, and links the two where it is in doubt.
	LinkChanges bool `json:"link_changes,omitempty"`
	// Hits is the most search hits offered for a question. With parts, twice as many are offered.
	Hits int `json:"hits"`
	// Nearest is how many entries a draft is compared with, and may replace.
	Nearest int `json:"nearest"`
	// EvictSample is how many entries are offered for eviction beside the newcomers. Zero means all.
	EvictSample int `json:"evict_sample"`
	// Search is "bm25" or "wide". Empty leaves the choice to each trainer.
	Search policy.Search `json:"search"`
	// Lookup allows a search of the whole transcript, at a price.
	Lookup bool `json:"lookup"`
	// LookupPrice is the tokens that one search of the transcript costs.
	LookupPrice int `json:"lookup_price"`
	// Without lists actions that are never offered, such as ["update"].
	Without []policy.Action `json:"without"`
	// WithoutFeatures lists features or groups that learners must not use, such as ["words"]. `mempolicy list features` names them.
	WithoutFeatures []string `json:"without_features"`
	// Tasks holds the settings for tasks and worlds.
	Tasks policy.TaskSettings `json:"tasks,omitzero"`
	// Embedding is an encoder for search and features: a Hugging Face name, a folder or a server's model.
	Embedding string `json:"embedding,omitempty"`
	// CompareMeaning gives parts their own vectors, and finds what a draft may replace by meaning too.
	CompareMeaning bool `json:"compare_meaning,omitempty"`
	// Writer turns messages into drafts. A string, such as "mem0", sets its kind alone.
	Writer policy.WriterSpec `json:"writer,omitzero"`
	// Inherit is how many training episodes leave the memory that a test episode starts with.
	Inherit int `json:"inherit,omitempty"`
}

// Settings returns the agent's settings under a budget, with no seed.
func (a *Agent) Settings(b Budget) policy.Settings {
	return policy.Settings{
		Memory: b.Memory, Context: b.Context, Hits: a.Hits, Nearest: a.Nearest, EvictSample: a.EvictSample,
		Search: a.Search, Lookup: a.Lookup, LookupPrice: a.LookupPrice, Without: a.Without, Tasks: a.Tasks,
		Embedding: a.Embedding, Parts: a.Parts && a.Writer.Kind == "", Verbatim: a.Verbatim,
		CompareMeaning: a.CompareMeaning, LinkChanges: a.LinkChanges && a.Writer.Kind == "",
	}
}

func (a *Agent) check() error {
	for _, group := range a.WithoutFeatures {
		isFeature := func(k policy.Kind) bool {
			return slices.ContainsFunc(k.Features(), func(f policy.Feature) bool { return f.Name == group })
		}
		if err := oneOf("feature group", group, policy.FeatureGroups()); err != nil && !slices.ContainsFunc(policy.Kinds(), isFeature) {
			return within("without_features", err)
		}
	}
	settings := a.Settings(Budget{1, 1})
	settings.Search = cmp.Or(settings.Search, policy.BM25)
	return firstError(settings.Check(), a.Writer.Check(&settings), options.InRange("inherit", a.Inherit, 0, 1000))
}

// UpperBound is the kind of policy whose answers have no contexts.
const UpperBound = "upper-bound"

// A Policy is one [[policy]] table.
type Policy struct {
	Name    string
	Method  train.Method // zero for a file
	Options Table
	Agent   Agent
	Reward  env.Reward // that it is trained with
	File    *File      // played as it is
	// Contestant, if set, is an outside system that plays in place of an agent.
	Contestant *contestant.Spec
	// Stream, if set, is the only one that it plays, in place of the config's.
	Stream *Stream
	// Start is the policy to begin from.
	Start *Policy
	// Parts take over the write, forget and retrieve decisions, where set.
	Parts [3]*Policy

	keys policyKeys
}

// policyKeys are the keys of any [[policy]], beside those of Agent and env.Reward.
type policyKeys struct {
	// Name is the name in the results, unique in the config. Empty means the kind.
	Name string `json:"name"`
	// Kind is one from `mempolicy list policies`, or a built-in policy. Empty means the name.
	Kind string `json:"kind"`
	// Stream names the one of the `[[streams]]` that it plays, in place of `[stream]`.
	Stream string `json:"stream"`
	// Start is what a learner begins from: another policy's name, a built-in policy or a policy file.
	Start string `json:"start"`
	// File is a policy file, played with its own agent settings and the experiment's budgets.
	File string `json:"file"`
	// Write names a policy or a rule that takes over the decisions on drafts.
	Write string `json:"write"`
	// Forget names a policy or a rule that takes over evictions and feedback.
	Forget string `json:"forget"`
	// Retrieve names a policy or a rule that takes over the decisions on questions.
	Retrieve string `json:"retrieve"`
}

func (k *policyKeys) parts() [3]string { return [3]string{k.Write, k.Forget, k.Retrieve} }

func sharedPolicyKeys() []string {
	return slices.Concat(options.Keys(new(policyKeys)), []string{"url", "python"}, options.Keys(new(Agent)), options.Keys(new(env.Reward)))
}

// Sources returns the policies that p starts from or is made of.
func (p *Policy) Sources() []*Policy {
	return slices.DeleteFunc(append([]*Policy{p.Start}, p.Parts[:]...), func(source *Policy) bool { return source == nil })
}

// Role is the most that p or any of its sources was allowed to know.
func (p *Policy) Role() policy.Role {
	if p.Contestant != nil {
		return results.ContestantRole
	}
	if p.File != nil {
		return cmp.Or(p.File.Role, policy.LearnedRole)
	}
	order := []policy.Role{policy.RuleRole, policy.LearnedRole, policy.SupervisedRole, policy.ReferenceRole}
	rank := slices.Index(order, p.Method.Role)
	for _, source := range p.Sources() {
		if role := source.Role(); role != policy.ReferenceRole { // a source's lack of a budget is not passed on
			rank = max(rank, slices.Index(order, role))
		}
	}
	return order[max(rank, 0)]
}

// Policy returns the policy with a name, or nil.
func (c *Config) Policy(name string) *Policy {
	if i := slices.Index(c.policyNames(), name); i >= 0 {
		return c.Policies[i]
	}
	return nil
}

// Reported returns the policies that are tested.
func (c *Config) Reported() []*Policy {
	return slices.DeleteFunc(slices.Clone(c.Policies), func(p *Policy) bool {
		return len(c.Only) > 0 && !slices.Contains(c.Only, p.Name)
	})
}

func (c *Config) policyNames() (names []string) {
	for _, p := range c.Policies {
		names = append(names, p.Name)
	}
	return names
}

func (c *Config) readPolicies(tables []any, agent Agent) error {
	if len(tables) == 0 {
		return errors.New(`there is no policy; add [[policy]] with a name, such as name = "fifo"`)
	}
	for i, name := range namesIn(tables) {
		place := fmt.Sprintf("policy %q", name)
		if name == "" {
			place = fmt.Sprintf("[[policy]] number %d", i+1)
		}
		p := &Policy{Agent: agent, Reward: c.Reward}
		table := tables[i].(Table)
		read := p.readListed
		if entersContestant(table) {
			read = p.readContestant
		}
		if err := read(table); err != nil {
			return within(place, err)
		}
		if c.Policy(p.Name) != nil {
			return fmt.Errorf("two policies are called %q; give each its own name, and say what it is with kind", p.Name)
		}
		c.Policies = append(c.Policies, p)
	}
	if err := c.assignStreams(); err != nil {
		return err
	}
	for _, p := range c.Policies {
		if err := c.link(p); err != nil {
			return within(fmt.Sprintf("policy %q", p.Name), err)
		}
	}
	for _, p := range c.Policies {
		if p.reaches(p, map[*Policy]bool{}) {
			return fmt.Errorf("policy %q starts from or is made of itself; break the circle of start, write, forget and retrieve", p.Name)
		}
	}
	for _, name := range c.Only {
		if err := oneOf("policy", name, c.policyNames()); err != nil {
			return within("only", err)
		}
	}
	return nil
}

// readListed is read for a [[policy]] table. p starts with the experiment's agent and reward.
func (p *Policy) readListed(table Table) error {
	ownSuccess, ownSample, price := table["success"] != nil, table["sample"] != nil, p.Agent.LookupPrice
	if err := p.read(table); err != nil {
		return err
	}
	if err := p.settleWriter(); err != nil {
		return err
	}
	if p.Agent.Lookup && p.Agent.LookupPrice < price {
		return errors.New("lookup_price is below that of [agent], which the others pay; remove it, or sweep agent.lookup_price")
	}
	p.settleReward(ownSuccess, ownSample)
	return nil
}

func (p *Policy) read(table Table) (err error) {
	if err := take(table, &p.keys); err != nil {
		return err
	}
	if kind := cmp.Or(p.keys.Kind, p.keys.Name); policyfile.IsBuiltin(kind) && p.keys.File == "" && p.keys.parts() == [3]string{} {
		p.keys.Name, p.keys.Kind, p.keys.File = cmp.Or(p.keys.Name, kind), "", kind
	}
	if p.keys.File != "" {
		if p.File, err = ReadFile(p.keys.File); err != nil {
			return err
		}
		p.Agent = p.File.agent(p.Agent)
	}
	// A rule has a number called lookup, and the agent a switch.
	p.Options = Table{}
	if value, ok := table["lookup"]; ok && value != true && value != false {
		p.Options["lookup"] = value
		delete(table, "lookup")
	}
	p.Agent.Without, p.Agent.WithoutFeatures = slices.Clone(p.Agent.Without), slices.Clone(p.Agent.WithoutFeatures)
	if err := firstError(take(table, &p.Agent), take(table, &p.Reward), p.Agent.check(), checkReward(&p.Reward)); err != nil {
		return err
	}
	maps.Copy(p.Options, table)
	p.Name = cmp.Or(p.keys.Name, p.keys.Kind)
	if p.File != nil {
		p.Name = cmp.Or(p.Name, p.File.Name, "file")
		return firstError(p.checkFile(), checkName(p.Name))
	}
	err = firstError(checkName(p.Name), p.findMethod())
	if err != nil {
		err = cmp.Or(p.misspeltKey(), err)
	}
	return err
}

func (p *Policy) checkFile() error {
	if p.keys != (policyKeys{Name: p.keys.Name, Stream: p.keys.Stream, File: p.keys.File}) {
		return errors.New("a file is played as it is; remove kind, start, write, forget and retrieve, or use start in place of file")
	}
	for _, key := range sortedKeys(p.Options) {
		return options.Unknown("key", key, sharedPolicyKeys())
	}
	return nil
}

func (p *Policy) findMethod() (err error) {
	composed := p.keys.parts() != [3]string{}
	p.Method, err = train.Find(cmp.Or(p.keys.Kind, p.Name))
	if err != nil && p.keys.Kind == "" && composed {
		p.Method, err = train.Find("fifo")
	}
	switch {
	case err != nil && p.keys.Kind == "":
		return fmt.Errorf("kind is not set, so the name is taken for it: %w", err)
	case err != nil:
		return err
	case p.Method.Oracle != nil && (composed || p.keys.Start != ""):
		return fmt.Errorf("%s is computed from the labels; remove start, write, forget and retrieve", p.Method.Name)
	case p.Method.Oracle != nil:
		return options.Decode(p.Options, &struct{}{})
	}
	if _, err := policy.FindRule(p.Method.Name); err == nil && p.keys.Start != "" {
		return fmt.Errorf("%s is a rule, and only a learner has a start; remove it", p.Method.Name)
	}
	_, err = p.Method.New(p.Options)
	return err
}

// misspeltKey finds an option that was probably meant as one of the keys that
// every policy has, which the method cannot suggest.
func (p *Policy) misspeltKey() error {
	for _, key := range sortedKeys(p.Options) {
		if p.Method.New != nil {
			if _, err := p.Method.New(Table{key: p.Options[key]}); err == nil || !strings.Contains(err.Error(), "unknown key") {
				continue
			}
		}
		for _, shared := range sharedPolicyKeys() {
			if key != shared && levenshtein.ComputeDistance(strings.ToLower(key), shared) <= 2 {
				return options.Unknown("key", key, sharedPolicyKeys())
			}
		}
	}
	return nil
}

// link finds the policies that p names.
func (c *Config) link(p *Policy) (err error) {
	if start := p.keys.Start; (filepath.IsAbs(start) || policyfile.IsBuiltin(start)) && c.Policy(start) == nil {
		p.Start = &Policy{}
		err = p.Start.read(Table{"file": start, "hits": p.Agent.Hits})
	} else if start != "" {
		p.Start, err = c.Policy(start), oneOf("policy", start, c.policyNames())
	}
	if err != nil {
		return within("start", err)
	}
	for i, key := range []string{"write", "forget", "retrieve"} {
		if name := p.keys.parts()[i]; name != "" {
			if p.Parts[i], err = c.part(p, name, key == "retrieve"); err != nil {
				return within(key, err)
			}
		}
	}
	for _, source := range p.Sources() {
		if source.Contestant != nil {
			return fmt.Errorf("%s is a contestant, so it cannot be a start or a part; name a rule or a learner", source.Name)
		}
		if source.File != nil { // its weights mean something else under other settings
			p.Agent.LinkChanges = p.Agent.LinkChanges || source.Agent.LinkChanges
			if source.keys.File == policyfile.Semantic && p.Agent.Embedding == "" {
				p.Agent.Embedding, p.Agent.CompareMeaning = source.Agent.Embedding, source.Agent.CompareMeaning
			}
		}
		// A file's encoder in process may go by another name, so the plan compares the models themselves.
		renamed := source.File != nil && encoder.ID(source.Agent.Embedding) != "" && p.Agent.Embedding != ""
		if model := source.Agent.Embedding; model != "" && model != p.Agent.Embedding && !renamed {
			return fmt.Errorf("%s needs embeddings; set embedding = %q here too", source.Name, model)
		}
		if c.Policy(source.Name) == source && source.Stream != p.Stream {
			return fmt.Errorf("%s plays another stream; give both the same one, or use a policy file", source.Name)
		}
		if source.Method.Oracle != nil {
			return fmt.Errorf("%s is computed from the labels, so it cannot be a start or a part; name a rule or a learner", source.Name)
		}
	}
	return nil
}

// part returns the config's policy of a name, or else the built-in policy or the rule.
func (c *Config) part(whole *Policy, name string, retrieves bool) (*Policy, error) {
	if p := c.Policy(name); p != nil && p != whole {
		return p, nil
	}
	valid := policyfile.Builtins()
	for _, rule := range policy.Rules() {
		valid = append(valid, rule.Name)
	}
	if !slices.Contains(valid, name) {
		return nil, options.Unknown("rule or policy", name, append(valid, c.policyNames()...))
	}
	p := &Policy{Agent: whole.Agent, Reward: whole.Reward}
	if retrieves || policyfile.IsBuiltin(name) {
		return p, p.read(Table{"kind": name})
	}
	return p, p.read(Table{"kind": name, "tune": "none"}) // its cutoff would go unused
}

func (p *Policy) reaches(target *Policy, seen map[*Policy]bool) bool {
	return slices.ContainsFunc(p.Sources(), func(source *Policy) bool {
		if seen[source] {
			return false
		}
		seen[source] = true
		return source == target || source.reaches(target, seen)
	})
}
