package main

import (
	"os"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
)

func TestCommandsWithAModel(t *testing.T) {
	t.Chdir(t.TempDir())
	server := llmtest.Script(t, llmtest.Response{Content: "Not mentioned"})
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("MEMPOLICY_MODEL", "")
	t.Setenv("MEMPOLICY_LLM_CACHE", "cache")
	if err := os.Mkdir("mine", 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("mine/reader.tmpl", []byte("Mine: {{escape .Question}}"), 0o666); err != nil {
		t.Fatal(err)
	}
	const small = " --set stream.options={train=1,validation=1,test=1,messages=40} --set policy.linucb.episodes=1"
	for _, step := range []struct{ args, stdout, failure string }{
		{args: "run llm-reader --dry-run --set llm.input_price=1" + small, stdout: "input tokens"},
		{args: "run llm-reader --set llm.cap_tokens=100" + small, failure: "cap_tokens"},
		{args: "run llm-reader" + small, stdout: "The reader model is scripted"},
		{args: "run llm-reader --out plain --set reward.success=" + small},
		{args: "answer plain --scores f1,bleu1 --only fifo --baseline none --seeds 1 --sample 2", stdout: "less none"},
		{args: "calibrate llm-reader" + small, failure: "at least 6"},
		{args: "calibrate llm-reader --set sweep.budget.context=[32,64]" + small, stdout: "Spearman"},
		{args: "eval running-summary --stream drift --episodes 0 --set reward.success=f1 --set reward.sample=1", stdout: "running-summary"},
		{args: "init --prompts mine"},
		{args: "run llm-reader --set llm.prompts=nowhere", failure: "name a folder"},
		{args: "run llm-reader --set llm.prompts=mine" + small, stdout: "token F1"},
	} {
		stdout, _, err := executeWithStdin(newRootCommand(), "", strings.Fields(step.args)...)
		if (err != nil) != (step.failure != "") || err != nil && !strings.Contains(err.Error(), step.failure) || !strings.Contains(stdout, step.stdout) {
			t.Fatalf("%s: got %q, %v; want %q, %q", step.args, stdout, err, step.stdout, step.failure)
		}
	}
	requests := server.Requests()
	if _, err := os.Stat("mine/judge.tmpl"); err != nil || !strings.HasPrefix(requests[len(requests)-1].Prompt(), "Mine: ") {
		t.Errorf("%v; the last prompt is %q, want the user's own", err, requests[len(requests)-1].Prompt())
	}
}
