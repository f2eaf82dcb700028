package main

import (
	"os"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
)

func TestLabelledLogsCanBePlayed(t *testing.T) {
	t.Chdir(t.TempDir())
	server := llmtest.Script(t, llmtest.Response{Content: `{"evidence": [1]}`})
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("MEMPOLICY_MODEL", llmtest.Model)
	t.Setenv("MEMPOLICY_LLM_CACHE", t.TempDir())
	const log = `{"account": "ana", "messages": [{"role": "user", "content": "My greyhound Pixel\u001b[2J is nine."}, {"role": "assistant", "content": "Lovely."}]}
{"account": "bo", "messages": [{"role": "user", "content": "Is Pixel a good name for a greyhound?"}]}
{"account": "ana", "messages": [{"role": "user", "content": "What should a greyhound like Pixel eat?"}]}`
	if err := os.WriteFile("log.jsonl", []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	const label = "label log.jsonl --key user=account "
	for _, step := range []struct {
		args, stdout, failure string
		requests              int
	}{
		{args: label, failure: "--out is not set"},
		{args: label + "--out log.jsonl", failure: "exists already"},
		{args: label + "--out a.jsonl --key usr=x", failure: `did you mean "user"?`},
		{args: label + "--out a.jsonl --episodes 1", failure: "nothing was written"},
		{args: label + "--out a.jsonl --model big", failure: "add --labeller llm"},
		{args: label + "--check", failure: "needs questions with evidence"},
		{args: label + "--out a.jsonl", stdout: "episodes: 2; turns considered: 1; questions: 1"},
		{args: "eval fifo --stream jsonl:a.jsonl --out run", stdout: "1.000"},
		{args: label + "--out b.jsonl --labeller llm --dry-run", stdout: "Estimate"},
		{args: label + "--out b.jsonl --labeller llm --cap-tokens 5", failure: "llm.cap_tokens = 5"},
		{args: label + "--out b.jsonl --labeller llm", stdout: "labeller: model scripted", requests: 1},
	} {
		stdout, _, err := executeWithStdin(newRootCommand(), "", strings.Fields(step.args)...)
		if (err != nil) != (step.failure != "") || err != nil && !strings.Contains(err.Error(), step.failure) ||
			!strings.Contains(stdout, step.stdout) || len(server.Requests()) != step.requests {
			t.Fatalf("%s: got %q, %v after %d requests; want %+v", step.args, stdout, err, len(server.Requests()), step)
		}
	}
	for file, want := range map[string]string{
		"a.jsonl": "labelled by lexical proxy v1", "b.jsonl": "labelled by model scripted", "a.audit.txt": "[ ] evidence 0 (user): My greyhound Pixel [2J is nine.",
	} {
		if got, err := os.ReadFile(file); !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %q: %s, %v", file, want, got, err)
		}
	}
}
