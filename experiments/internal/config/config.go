package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// A Config is one point of a Document, checked.
type Config struct {
	Name, Description string
	Seeds             []uint64
	Protocol          Protocol
	Streams           []Stream // of every policy that names none
	Reward            env.Reward
	Policies          []*Policy
	// Only names the policies to report. Empty means all.
	Only     []string
	Contexts bool
	// Baseline names what the results are compared with, beside the best rule.
	Baseline string
	// NoText keeps the data's text out of the report.
	NoText bool
	Slurm  Slurm
	LLM    llm.Config

	aside []Stream // [[streams]] beside a [stream], for the policies that name them
}

// Slurm is the [slurm] table.
type Slurm struct {
	// Partition is passed to sbatch. Empty means the cluster's default.
	Partition string `json:"partition"`
	// Time is the limit for each task, such as "2:00:00".
	Time string `json:"time"`
	// Memory is the limit for each task, such as "4G".
	Memory string `json:"memory"`
	// CPUs is the number of cores for each task.
	CPUs int `json:"cpus"`
	// Tasks is the size of the job array. Zero means a size that fits the estimated work, up to 200.
	Tasks int `json:"tasks"`
	// Args are further arguments for sbatch, such as ["--account=lab"].
	Args []string `json:"args"`
}

// topLevel is the outermost table of a config.
type topLevel struct {
	// Name is the start of the output folder's name. Empty means the name of the config's file.
	Name string `json:"name"`
	// Description is the report's title. Empty means the name.
	Description string `json:"description"`
	// Seeds are distinct whole numbers. Each policy is fitted and tested under each.
	Seeds []uint64 `json:"seeds"`
	// Protocol is how several streams are used: "mixture", "transfer" or "continual". Empty means "mixture".
	Protocol string `json:"protocol"`
	// Only lists the policies to report. Those that they start from or are made of are still trained. Empty means all.
	Only []string `json:"only"`
	// Contexts writes contexts.jsonl, which is large in a sweep.
	Contexts bool `json:"contexts"`
	// Baseline is a policy or a swept value to compare with, beside the best rule.
	Baseline string `json:"baseline"`
	// ReportText lets the report quote the data's text. Nil means true.
	ReportText *bool `json:"report_text"`
	// Stream is the data. A config needs a stream, or several.
	Stream Table `json:"stream"`
	// Streams are several data sets.
	Streams []Table `json:"streams"`
	// Split says which episodes are held out.
	Split Table `json:"split"`
	// Budget holds the hard limits.
	Budget Table `json:"budget"`
	// Reward holds the prices that every policy is scored with.
	Reward Table `json:"reward"`
	// Agent says how decisions are formed.
	Agent Table `json:"agent"`
	// Policy lists what is compared. A config needs at least one.
	Policy []Table `json:"policy"`
	// Sweep lists values that are each reported.
	Sweep Table `json:"sweep"`
	// Search lists values of which validation picks one.
	Search Table `json:"search"`
	// Slurm holds the resources for a run on a cluster.
	Slurm Table `json:"slurm"`
	// LLM names the language models.
	LLM Table `json:"llm"`
}

func withDefaults(tree Table) Table {
	settings, reward := policy.DefaultSettings(4096, 1024), env.DefaultReward()
	tree = clone(tree).(Table)
	for key, value := range (Table{
		"seeds":    []any{1, 2, 3, 4, 5},
		"contexts": true,
		"budget":   Table{"memory": settings.Memory, "context": settings.Context},
		"reward":   Table{"token_cost": reward.TokenCost, "stale_penalty": reward.StalePenalty},
		"agent":    Table{"parts": true, "hits": settings.Hits, "nearest": settings.Nearest, "evict_sample": settings.EvictSample},
	}) {
		given, isTable := tree[key].(Table)
		if defaults, ok := value.(Table); ok && isTable {
			for inner, v := range defaults {
				given[inner] = cmp.Or(given[inner], v)
			}
		} else if tree[key] == nil {
			tree[key] = value
		}
	}
	return tree
}

// At returns the config with the values of some points put in.
func (d *Document) At(points ...Point) (*Config, error) {
	tree, source := withDefaults(d.tree), d.Source
	all := slices.Concat(points...)
	if len(all) > 0 {
		source += " at " + all.String()
	}
	for _, s := range all {
		if err := put(tree, s.Key, clone(s.Value)); err != nil {
			return nil, within(source, err)
		}
	}
	c, err := decode(withDefaults(tree))
	return c, within(source, err)
}

func decode(tree Table) (*Config, error) {
	var top topLevel
	if err := firstError(checkShape(tree), options.Decode(tree, &top)); err != nil {
		return nil, err
	}
	c := &Config{
		Name: top.Name, Description: top.Description, Seeds: top.Seeds, Only: top.Only, Contexts: top.Contexts,
		Protocol: cmp.Or(Protocol(top.Protocol), Mixture), Slurm: Slurm{CPUs: 1},
		Baseline: top.Baseline, NoText: top.ReportText != nil && !*top.ReportText,
	}
	var agent Agent
	err := firstError(
		checkSeeds(c.Seeds),
		within("[reward]", firstError(options.Decode(top.Reward, &c.Reward), checkReward(&c.Reward))),
		within("[agent]", firstError(options.Decode(top.Agent, &agent), agent.check())),
		within("[slurm]", firstError(options.Decode(top.Slurm, &c.Slurm),
			options.InRange("cpus", c.Slurm.CPUs, 1, 4096), options.InRange("tasks", c.Slurm.Tasks, 0, 100_000))),
		within("[llm]", readLLM(top.LLM, &c.LLM)),
		c.readStreams(&top),
		c.checkProtocol(),
	)
	if err != nil {
		return nil, err
	}
	policies, _ := tree["policy"].([]any) // not top's, whose whole numbers have become floats
	return c, c.readPolicies(policies, agent)
}

// checkShape catches single brackets where double ones belong, and any value
// that is not finite.
func checkShape(tree Table) error {
	for _, key := range []string{"policy", "streams"} {
		if _, single := tree[key].(Table); single {
			return fmt.Errorf("%s is a list of tables; start each with [[%s]], in double brackets", key, key)
		}
	}
	if _, several := tree["stream"].([]any); several {
		return errors.New("stream is one table; write [stream], or [[streams]] for several")
	}
	return checkFinite("", tree)
}

func checkFinite(key string, value any) error {
	switch v := value.(type) {
	case Table:
		for _, inner := range sortedKeys(v) {
			if err := checkFinite(strings.TrimPrefix(key+"."+inner, "."), v[inner]); err != nil {
				return err
			}
		}
	case []any:
		for i, name := range namesIn(v) {
			if err := checkFinite(strings.TrimSuffix(key+"."+name, "."), v[i]); err != nil {
				return err
			}
		}
	case float64:
		if v-v != 0 {
			return fmt.Errorf("%s is %v; use a finite number", key, v)
		}
	}
	return nil
}

func checkSeeds(seeds []uint64) error {
	if len(seeds) == 0 {
		return errors.New("seeds is empty; list at least one, such as [1, 2, 3]")
	}
	if seed, ok := repeated(seeds); ok {
		return fmt.Errorf("seeds lists %d twice; remove one", seed)
	}
	return nil
}

func checkReward(r *env.Reward) error {
	return firstError(options.InRange("token_cost", r.TokenCost, 0, 1000), options.InRange("stale_penalty", r.StalePenalty, 0, 1000),
		options.InRange("sample", r.Sample, 0, 1_000_000), checkMeasure(r))
}

func checkName(name string) error {
	if strings.TrimSpace(name) == "" || len(name) > 200 || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("name is %q; use one line of 1 to 200 bytes", name)
	}
	return nil
}

func oneOf(what, word string, valid []string) error {
	if !slices.Contains(valid, word) {
		return options.Unknown(what, word, valid)
	}
	return nil
}
