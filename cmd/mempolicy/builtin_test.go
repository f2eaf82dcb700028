package main

import (
	"testing"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/policy"
)

func TestTheBuiltinPolicyIsKnownByName(t *testing.T) {
	t.Chdir(t.TempDir())
	wantWords(t, mustRun(t, "eval", "builtin", "--stream", "drift", "--episodes", "0", "--set", "stream.options={train=1,validation=0,test=0}"), "builtin", "learned")
	wantWords(t, mustRun(t, "explain", "builtin", "--stream", "drift", "--episodes", "0"), "match.")
	writeText(t, "named.toml", `
seeds = [1]
stream = { kind = "drift", options = { train = 2, validation = 1, test = 1, messages = 60 } }
budget = { memory = 128, context = 64 }

[[policy]]
name = "builtin"

[[policy]]
name = "as-kind"
kind = "builtin"

[[policy]]
name = "warm"
kind = "ppo"
start = "builtin"
episodes = 2
`)
	wantWords(t, mustRun(t, "run", "named.toml", "--out", "named"), "builtin", "as-kind", "warm")
	wantWords(t, mustRun(t, "run", "named.toml", "--out", "unlisted", "--only", "warm", "--set", "policy.builtin.name=other", "--set", "policy.other.kind=fifo"), "warm")
}

func TestTheBuiltinPoliciesLearnEveryDecision(t *testing.T) {
	for _, f := range []*policy.File{serve.Builtin(), serve.BuiltinSemantic()} {
		for _, kind := range []policy.Kind{policy.Draft, policy.Evict, policy.Recall} {
			if part := f.Policy.Part(kind); part.Rule != "" || part.Model[kind.String()] == nil {
				t.Errorf("%s decides %s by the rule %q", f.Name, kind, part.Rule)
			}
		}
	}
	if plain, semantic := serve.Builtin().Settings.Embedding, serve.BuiltinSemantic().Settings.Embedding; plain != "" || semantic == "" {
		t.Errorf("the encoders are %q and %q", plain, semantic)
	}
}
