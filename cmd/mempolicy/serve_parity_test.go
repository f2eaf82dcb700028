//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/encoder"
	"github.com/mempolicy/mempolicy/internal/encoder/encodertest"
	"github.com/mempolicy/mempolicy/policy"
)

// builtinWith returns the built-in policy with other budgets, on parts or on whole turns.
func builtinWith(memory, context int, parts bool) *policy.File {
	f := serve.Builtin()
	f.Settings.Memory, f.Settings.Context, f.Settings.Parts = memory, context, parts
	return f
}

// oneDrift is the first episode of drift, without the cost of making the others.
var oneDrift = stream.Spec{Kind: "drift", Options: map[string]any{"train": 1, "validation": 0, "test": 0}}

func TestServingMatchesEvalOnDrift(t *testing.T) {
	t.Parallel()
	for _, parts := range []bool{false, true} {
		t.Run(fmt.Sprint("parts=", parts), func(t *testing.T) { checkParity(t, builtinWith(400, 64, parts), oneDrift) })
	}
}

func TestServingMatchesEvalWithAnEncoder(t *testing.T) {
	t.Setenv("MEMPOLICY_ENCODERS", t.TempDir())
	model := orPanic(encoder.FullName(t.Context(), encodertest.Folder(t, 1)))
	for _, own := range []bool{false, true} {
		t.Run(fmt.Sprint("compare_meaning=", own), func(t *testing.T) {
			f := builtinWith(400, 64, true)
			f.Settings.Embedding, f.Settings.CompareMeaning = model, own
			checkParity(t, f, oneDrift)
		})
	}
}

func TestServingMatchesEvalOnLoCoMo(t *testing.T) {
	t.Parallel()
	data := os.Getenv("MEMPOLICY_DATA")
	if data == "" {
		t.Skip("MEMPOLICY_DATA is not set")
	}
	salience := builtinWith(4096, 512, true)
	salience.Name, salience.Policy = "salience", policy.Spec{Rule: "salience"}
	for _, f := range []*policy.File{builtinWith(4096, 512, true), salience} {
		t.Run(f.Name, func(t *testing.T) {
			checkParity(t, f, stream.Spec{Kind: "locomo", Path: filepath.Join(data, "locomo")})
		})
	}
}

// sensitiveWriter is a model whose reply depends on every byte of its prompt, so
// that serving agrees with eval only if it asks just the same.
func sensitiveWriter(r llmtest.Request) llmtest.Response {
	words, sum := strings.Fields(r.Prompt()), hash.String(r.Prompt())
	note := func(from int) string { return fmt.Sprint(strings.Join(words[from:][:12], " "), " ", sum%1000) }
	first, second := note(len(words)-12), note(int(sum%uint64(len(words)-12)))
	if !strings.Contains(r.Prompt(), "JSON") {
		return llmtest.Response{Content: first}
	}
	return llmtest.Response{Content: string(orPanic(json.Marshal(requestBody{
		"facts":      []string{first, second},
		"operations": []requestBody{{"op": "add", "id": 0, "text": first}, {"op": "update", "id": 1, "text": second}},
	})))}
}

func TestServingMatchesEvalWithAWriter(t *testing.T) {
	for _, kind := range []string{policy.Mem0, policy.MemGPT, policy.RunningSummary} {
		t.Run(kind, func(t *testing.T) {
			t.Setenv("OPENAI_BASE_URL", llmtest.New(t, sensitiveWriter).URL)
			t.Setenv("OPENAI_API_KEY", "")
			t.Setenv("MEMPOLICY_MODEL", llmtest.Model)
			t.Setenv("MEMPOLICY_LLM_CACHE", t.TempDir())
			f := loggingRule("lru")
			f.Settings.Context, f.Writer = 160, policy.WriterSpec{Kind: kind, Batch: 200, Tokens: 60}
			checkParity(t, f, oneDrift, "--set", `reward.success="f1"`)
		})
	}
}

// checkParity sends a stream's first episode over HTTP, kills the server midway,
// and wants each recall to give the texts and sources of eval, in the same order.
func checkParity(t *testing.T, f *policy.File, spec stream.Spec, evalFlags ...string) {
	dir := t.TempDir()
	file, out, db := filepath.Join(dir, "p.json"), filepath.Join(dir, "eval"), filepath.Join(dir, "m.db")
	writeText(t, file, string(orPanic(f.Encode())))
	for key, value := range spec.Options {
		evalFlags = append(evalFlags, "--set", fmt.Sprintf("stream.options.%s=%v", key, value))
	}
	mustRun(t, append([]string{"eval", file, "--stream", spec.Kind + ":" + spec.Path, "--episodes", "0", "--out", out}, evalFlags...)...)
	evaluated := json.NewDecoder(strings.NewReader(string(orPanic(os.ReadFile(filepath.Join(out, "contexts.jsonl"))))))
	s, episode := startServer(t, "--db", db, "--policy", file), orPanic(stream.Load(spec)).Episodes[0]
	texts, questions, entries := map[string]string{}, 0, 0
	for i, e := range episode.Events {
		if i == len(episode.Events)/2 {
			s.kill()
			s = startServer(t, "--db", db)
		}
		if e.Question == nil {
			message := requestBody{"id": e.ID, "text": e.Text, "role": e.Role, "time": e.Time}
			if texts[e.ID] = e.Text; spec.Kind == "drift" { // whose late arrivals would look like new sittings
				message["session"] = e.Session
			}
			s.call("POST /v1/scopes/a/observe", message, nil)
			continue
		} else if len(e.Question.Evidence) == 0 {
			continue
		}
		var want struct{ Entries []evaluatedEntry }
		if err := evaluated.Decode(&want); err != nil {
			t.Fatal(err)
		}
		var r serve.Recollection
		s.call("POST /v1/scopes/a/recall", requestBody{"query": e.Text}, &r)
		if !slices.EqualFunc(r.Entries, want.Entries, func(got serve.Entry, want evaluatedEntry) bool {
			return got.Text == cmp.Or(want.Text, texts[got.ID]) && slices.Equal(got.Sources.IDs(), want.Sources)
		}) {
			t.Fatalf("%q: served %v, but eval gave %v", e.Text, r.Entries, want.Entries)
		}
		if questions, entries = questions+1, entries+len(r.Entries); e.Question.Feedback {
			f := goldFeedback(episode, e.Question, r)
			s.call("POST /v1/scopes/a/feedback", requestBody{"recall_id": r.ID, "success": f.Success, "stale": f.Stale != nil}, nil)
		}
	}
	if t.Logf("%d questions and %d entries agree", questions, entries); evaluated.More() || entries == 0 {
		t.Error("not all of eval's contexts were compared, or all were empty")
	}
}

// An evaluatedEntry is an entry of contexts.jsonl, where a whole turn has no text.
type evaluatedEntry struct {
	Sources []string
	Text    string
}
