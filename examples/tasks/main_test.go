package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"

	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/sandbox"
)

// scripted first writes a login that takes no account of middle names, and gets the quarter wrong until it sees the failure.
func scripted(r llmtest.Request) llmtest.Response {
	body := `const w = c[0].toLowerCase().split(" "); return w[0][0] + w[1]`
	switch brief := r.Messages[1].Content; {
	case strings.Contains(brief, `"repair"`):
		body = strings.Replace(body, "w[1]", "w.at(-1)", 1)
	case strings.Contains(brief, `"failure"`):
		body = `return "Q" + Math.ceil(c[0].slice(5, 7) / 3)`
	case strings.Contains(brief, "quarter"):
		body = `return "Q1"`
	}
	content, _ := json.Marshal(reply{Lesson: "Read the examples.", Code: "function run(c) { " + body + " }"})
	return llmtest.Response{Content: string(content)}
}

func TestTheAgentCreatesReusesAndRepairsAcrossRuns(t *testing.T) {
	model := llmtest.New(t, scripted)
	config := openai.DefaultConfig("key")
	config.BaseURL = model.URL
	jobs, err := os.ReadFile("tasks.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "tasks.db")
	for _, want := range []string{"create true, create true, reuse true, reuse false, repair true, ", strings.Repeat("reuse true, ", 4)} {
		memory, err := serve.Open(path, serve.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		err = errors.Join(worker{memory, openai.NewClientWithConfig(config), "m"}.run(t.Context(), bytes.NewReader(jobs), &out), memory.Close())
		if errors.Is(err, sandbox.ErrNoEngine) {
			t.Skip(err)
		}
		if got := regexp.MustCompile(`:.*right:( \w+).*\n`).ReplaceAllString(out.String(), "$1, "); err != nil || got != want {
			t.Errorf("got %v and\n%swant %s", err, &out, want)
		}
	}
}
