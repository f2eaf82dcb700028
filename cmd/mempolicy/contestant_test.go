//go:build unix

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/results"
)

func TestServeAsAContestantGetsEvalsScoreOnDrift(t *testing.T) {
	t.Chdir(t.TempDir())
	episodes := orPanic(stream.Load(stream.Spec{Kind: "drift", Options: map[string]any{"train": 2, "validation": 0, "test": 0, "messages": 150}})).Episodes
	for _, episode := range episodes {
		for _, e := range episode.Events {
			if e.Question != nil {
				e.Question.Feedback = false // which no contestant gets
			}
		}
	}
	var file bytes.Buffer
	if err := stream.WriteJSONL(&file, episodes); err != nil {
		t.Fatal(err)
	}
	writeText(t, "drift.jsonl", file.String())
	checkContestantParity(t, "salience", []string{"--stream", "jsonl:drift.jsonl"}, "--memory", "400", "--context", "64")
}

func TestServeAsAContestantGetsEvalsScoreOnLoCoMo(t *testing.T) {
	if os.Getenv("MEMPOLICY_DATA") == "" {
		t.Skip("MEMPOLICY_DATA is not set")
	}
	for _, policy := range []string{"builtin.json", "salience"} {
		t.Run(policy, func(t *testing.T) {
			t.Chdir(t.TempDir())
			checkContestantParity(t, policy, []string{"--stream", "locomo:locomo", "--episodes", "1"}, "--memory", "4096", "--context", "512")
		})
	}
}

func checkContestantParity(t *testing.T, policy string, data []string, budgets ...string) {
	writeText(t, "builtin.json", string(orPanic(serve.Builtin().Encode())))
	mustRun(t, slices.Concat([]string{"eval", policy, "--out", "inside"}, data, budgets)...)
	server := startServer(t, "--policy", orPanic(filepath.Glob("inside/policies/*.seed*.json"))[0])
	mustRun(t, slices.Concat([]string{"eval", strings.Fields(server.url)[0], "--out", "outside"}, data, budgets)...)
	inside, outside := orPanic(results.Read("inside")).Policies[0], orPanic(results.Read("outside")).Policies[0]
	figures := func(t results.Test) [5]float64 {
		return [...]float64{t.Return, t.Success, t.Tokens, t.Stale, float64(t.Questions)}
	}
	if figures(outside.Test) != figures(inside.Test) || inside.Test.Success == 0 || outside.Role != results.ContestantRole {
		t.Errorf("as a %s it scores %v, and in eval %v", outside.Role, figures(outside.Test), figures(inside.Test))
	}
	t.Logf("return, success, tokens, stale and questions are %v", figures(inside.Test))
}
