package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/internal/fetch"
)

func TestCommandsInTheOrderThatAUserMeetsThem(t *testing.T) {
	t.Chdir(t.TempDir())
	const small = " --set stream.options={train=2,validation=1,test=2,messages=40}"
	const run = "run --set seeds=[1] --set policy.linucb.episodes=2 --only fifo,linucb mempolicy.toml" + small
	for _, step := range []struct{ args, stdout, stderr, failure string }{
		{args: "--version", stdout: "mempolicy version"},
		{args: "list", stdout: "quickstart"},
		{args: "list policies", stdout: "hindsight"},
		{args: "list polices", failure: `did you mean "policies"?`},
		{args: "__complete run quick", stdout: "quickstart"},
		{args: "init"},
		{args: "init", failure: "exists already"},
		{args: run + " --dry-run --out dry", stdout: "2 trials, 0 of them done"},
		{args: run, stdout: "linucb"},
		{args: run + " --dry-run", stdout: "2 trials, 2 of them done"},
		{args: run + " --out mine", stdout: "linucb"},
		{args: run + " --shard 2/2", failure: "I from 0 to N-1"},
		{args: "run quikstart", failure: `did you mean "quickstart"?`},
		{args: "export mine --policy linucb --out p.json", stderr: "wrote p.json: linucb"},
		{args: "export mine --policy linucb --out p.json", stderr: "replaced the policy in p.json: linucb"},
		{args: "export mine --policy linucb --out mine/results.json", failure: "not a policy file"},
		{args: run + " --set agent.inherit=9 --dry-run", failure: "inherit is 9"},
		{args: run + " --set agent.lookup=true --set agent.lookup_price=9 --set policy.fifo.lookup_price=0", failure: "which the others pay"},
		{args: "eval p.json --stream drift --cutoff 0.5", failure: "--cutoff is for a rule"},
		{args: "export mine --policy linucd --out p.json", failure: `did you mean "linucb"?`},
		{args: "export dry --policy linucb --out p.json", failure: "not a folder"},
		{args: "eval p.json --stream drift --memory 200" + small, stdout: "5 episodes"},
		{args: "eval salience --stream drift --episodes 3- --out rule" + small, stdout: "2 episodes"},
		{args: "export rule --policy salience", stdout: `"evict_sample":0,"search":"bm25"`},
		{args: "eval hindsight --stream drift" + small, stdout: "reference"},
		{args: "explain p.json --episodes 0", stdout: "retrieve, in recall decisions"},
		{args: "explain p.json --episodes 0 --question 30", stdout: "evidence recall"},
		{args: "explain fifo --episodes 0 --memory 1 --question 1", stdout: "never offered"},
		{args: "explain fifo --episodes 0 --question 9999", failure: "give a number from 1"},
		{args: "explain mem2evolve --stream tools --episodes 0 --question 1", failure: "these episodes hold tasks"},
		{args: "data export drift --option messages=40 --episodes 0-1 --out d.jsonl"},
		{args: "data export drift --out d.jsonl", failure: "exists already"},
		{args: "data export d.jsonl", failure: "put a kind"},
		{args: "data export jsonl:d.jsonl --episodes 1", stdout: `"evidence":[`},
		{args: "eval fifo --stream jsonl:d.jsonl", stdout: "2 episodes"},
		{args: "eval ppo --stream drift", failure: "is a learner"},
		{args: "eval fifo --stream locomo:nowhere", failure: "data fetch locomo"},
	} {
		stdout, stderr, err := executeWithStdin(newRootCommand(), "", strings.Fields(step.args)...)
		if (err != nil) != (step.failure != "") || err != nil && !strings.Contains(err.Error(), step.failure) || !strings.Contains(stdout, step.stdout) {
			t.Fatalf("%s: got %q, %v; want %q, %q", step.args, stdout, err, step.stdout, step.failure)
		}
		if !strings.Contains(stderr, step.stderr) {
			t.Errorf("%s: stderr is %q, want %q", step.args, stderr, step.stderr)
		}
	}
}

func TestDataFetchShowsTheLicence(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "[]") }))
	defer server.Close()
	t.Setenv("MEMPOLICY_DATA", t.TempDir())
	stdout, stderr, err := executeWithStdin(newFetchCommand(func(name string) (fetch.Benchmark, error) {
		return fetch.Benchmark{Name: name, Licence: "CC0", Files: []fetch.File{{URL: server.URL, Path: "a.json"}}}, nil
	}), "", "demo")
	got, _ := os.ReadFile(filepath.Join(os.Getenv("MEMPOLICY_DATA"), "demo", "a.json"))
	if err != nil || string(got) != "[]" || !strings.Contains(stderr, "Licence: CC0") || !strings.HasSuffix(stdout, "demo\n") {
		t.Errorf("got %q, %q, %q, %v", got, stdout, stderr, err)
	}
}
