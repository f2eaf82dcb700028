package experiments

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/internal/contestant"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/policyfile"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

// address matches a URL, and a host and port that lack the scheme.
var address = regexp.MustCompile(`://|:\d+/?$`)

// Evaluation returns a config that plays one policy on every episode of a
// stream, and learns nothing. The policy is a file, a built-in policy, a rule, an
// oracle, or a contestant's URL or Python class, and the stream is KIND or KIND:PATH.
// Overrides are as for [Load], and policy.KEY sets a key of the policy.
//
// A file brings its own budgets, settings and seed. A rule plays with plain
// BM25, no cutoff and exact eviction.
func Evaluation(fileOrRule, stream string, overrides ...string) (*Config, error) {
	kind, path, _ := strings.Cut(stream, ":")
	played := config.Table{"name": fileOrRule}
	tree := config.Table{
		"name": "eval", "seeds": []any{1}, "policy": []any{played},
		"stream": config.Table{"kind": kind, "path": path},
		"split":  config.Table{"train": []any{}, "validation": []any{}, "test": "0-"},
	}
	_, notRule := policy.FindRule(fileOrRule)
	method, notMethod := train.Find(fileOrRule)
	info, notFile := os.Stat(fileOrRule)
	_, class, isClass := contestant.SplitClass(fileOrRule)
	switch {
	case notRule == nil:
		played["tune"], tree["agent"] = "none", config.Table{"search": string(policy.BM25), "evict_sample": 0}
	case method.Oracle != nil || method.Fixed:
	case notFile != nil && isClass:
		played["python"], played["name"] = fileOrRule, class
	case notFile != nil && address.MatchString(fileOrRule):
		spec := contestant.Spec{URL: fileOrRule}
		played["url"], played["name"] = spec.URL, cmp.Or(spec.Name(), "server")
	case strings.HasSuffix(fileOrRule, ".py"):
		return nil, fmt.Errorf("%s names no class; write %[1]s:CLASS", fileOrRule)
	case notFile == nil && info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a policy file, such as one from `mempolicy export`", fileOrRule)
	case notFile != nil && notMethod == nil:
		return nil, fmt.Errorf("%s is a learner; train it with `mempolicy run`, then evaluate the file from `mempolicy export`", fileOrRule)
	case notFile != nil && !strings.ContainsAny(fileOrRule, `./\`) && !policyfile.IsBuiltin(fileOrRule):
		return nil, options.Unknown("rule", fileOrRule, playable())
	default:
		f, err := config.ReadFile(fileOrRule)
		if err != nil {
			return nil, err
		}
		played["file"], played["name"] = fileOrRule, f.Name
		if f.Name == "" {
			played["name"] = filepath.Base(fileOrRule)
		}
		tree["seeds"], tree["budget"] = []any{f.Settings.Seed}, config.Table{"memory": f.Settings.Memory, "context": f.Settings.Context}
	}
	overrides = slices.Clone(overrides)
	for i, assignment := range overrides {
		// A file's settings outrank [agent], so both go to the policy itself.
		if head, rest, _ := strings.Cut(assignment, "."); head == "policy" || head == "agent" {
			name := fmt.Sprint(played["name"], ".")
			overrides[i] = "policy." + name + strings.TrimPrefix(rest, name)
		}
	}
	return newConfig(config.New("eval", tree, "."), overrides)
}

func playable() (names []string) {
	for _, m := range train.Methods() {
		if _, err := policy.FindRule(m.Name); err == nil || m.Oracle != nil || m.Fixed {
			names = append(names, m.Name)
		}
	}
	return append(names, policyfile.Builtins()...)
}
