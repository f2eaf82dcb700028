package main

import (
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/sandbox"
)

func TestMem2EvolveLLMRunsStopsAndResumes(t *testing.T) {
	t.Chdir(t.TempDir())
	var down atomic.Bool
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Response {
		if down.Load() && strings.Contains(r.Prompt(), "Count the plums") {
			return llmtest.Error(503, "down")
		}
		// One reply suits every role but the tool writer.
		return llmtest.Response{Content: `{"subtasks": ["Count the fruit"], "answer": 4, "verdict": "right", "advice": "Count.", "role": "Grocer", "suggestions": "Count."}`}
	})
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("MEMPOLICY_MODEL", llmtest.Model)
	t.Setenv("MEMPOLICY_LLM_CACHE", t.TempDir())
	const tasks = `{"question": "Count the pears.", "answer": "#### 4"}` + "\n" + `{"question": "Count the plums.", "answer": "#### 5"}`
	if err := os.WriteFile("fruit.jsonl", []byte(tasks), 0o600); err != nil {
		t.Fatal(err)
	}
	execute := func(args string) (string, error) {
		stdout, _, err := executeWithStdin(newRootCommand(), "", strings.Fields(args)...)
		return stdout, err
	}
	t.Setenv("MEMPOLICY_ENGINE", "absent.wasm")
	const withTools = "run mem2evolve-llm --set stream.path=fruit.jsonl --set llm.retries=0"
	if stdout, err := execute(withTools + " --dry-run"); err != nil || !strings.Contains(stdout, "tool-writer") {
		t.Errorf("a dry run without the engine gave %q, %v", stdout, err)
	}
	if _, err := execute(withTools); !errors.Is(err, sandbox.ErrNoEngine) || len(server.Requests()) > 0 {
		t.Errorf("a run without the engine gave %v after %d requests", err, len(server.Requests()))
	}
	if _, err := execute(withTools + " --only none,reflexion"); err != nil {
		t.Errorf("policies that build no tools gave %v", err)
	}
	t.Setenv("MEMPOLICY_LLM_CACHE", t.TempDir())
	const run = withTools + " --set agent.without=['create'] --out run"
	down.Store(true)
	_, err := execute(run)
	if _, unread := results.Read("run"); err == nil || !strings.Contains(err.Error(), "503") || unread == nil {
		t.Fatalf("an outage gave %v, and results that read with %v", err, unread)
	}
	down.Store(false)
	if _, err := execute(run); err != nil {
		t.Fatal(err)
	}
	r, err := results.Read("run")
	if err != nil || len(r.Policies) != 8 {
		t.Fatalf("got %+v, %v", r, err)
	}
	for _, p := range r.Policies {
		if p.Test.Success != 0.5 || p.Test.Tokens == 0 {
			t.Errorf("%s has success %v for %v tokens, want 0.5 for some", p.Name, p.Test.Success, p.Test.Tokens)
		}
	}
	down.Store(true) // the replay is from the cache
	if stdout, err := execute("skills export run --policy full --out skills"); err != nil || !strings.Contains(stdout, "expert-") {
		t.Errorf("exporting skills gave %q, %v", stdout, err)
	}
}
