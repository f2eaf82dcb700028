package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/mempolicy/mempolicy/agent/serve"
)

// enterFormat works on a copy of the files that a release has stored. They are never regenerated.
func enterFormat(t *testing.T, name string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/"+name)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func TestFilesOfFormat1StillOpen(t *testing.T) {
	enterFormat(t, "format-1")
	for _, step := range []struct{ args, stdout string }{
		{"run config.toml --out again", "neural"},
		{"run run/config.toml --dry-run", "2 trials"},
		{"compare run again", "salience"},
		{"export run --policy salience", `"rule":"salience"`},
		{"eval policy.json --stream drift --episodes 0", "learned"},
		{"eval unbounded --stream served:memory.db", "1 question"},
		{"report run", ""},
	} {
		if stdout := mustRun(t, strings.Fields(step.args)...); !strings.Contains(stdout, step.stdout) {
			t.Errorf("%s: %q is not in %s", step.args, step.stdout, stdout)
		}
	}
	if page := orPanic(os.ReadFile("run/report.html")); !strings.Contains(string(page), "neural") {
		t.Error("the rebuilt report lacks a policy")
	}
}

func TestADatabaseOfFormat1StillOpensWhole(t *testing.T) {
	enterFormat(t, "format-1")
	m := orPanic(serve.Open("memory.db", serve.Options{}))
	defer m.Close()
	x := orPanic(m.Export(t.Context(), "ana"))
	if len(x.Entries) != 2 || x.Entries[0].Uses != 1 || !x.Entries[1].Pinned || len(x.Transcript) != 2 ||
		len(x.Recalls) != 1 || *x.Recalls[0].Success != 1 || len(x.Tools) != 1 || m.Policy().Name != "salience" {
		t.Errorf("it holds %+v, under %+v", x, m.Policy())
	}
	if o := orPanic(m.Observe(t.Context(), "ana", serve.Message{ID: "gone", Text: "Erase this."})); o.Stored {
		t.Error("an erased message came back")
	}
	if r := orPanic(m.Recall(t.Context(), "ana", serve.Query{Text: "Lisbon"})); r.Context != "[2024-03-15 00:00] I live in Lisbon.\n" {
		t.Errorf("it recalls %q", r.Context)
	}
	late := serve.Feedback{RecallID: x.Recalls[0].ID, Stale: x.Recalls[0].Shown[:1]}
	if err := m.Feedback(t.Context(), "ana", late); err != nil || len(orPanic(m.Entries(t.Context(), "ana"))) != 1 {
		t.Errorf("feedback on a recall from before the upgrade gave %v, or left the stale entry", err)
	}
}

func TestReadingADatabaseOfFormat1LeavesItAsItIs(t *testing.T) {
	enterFormat(t, "format-1")
	before := orPanic(os.ReadFile("memory.db"))
	mustRun(t, "eval", "unbounded", "--stream", "served:memory.db")
	// One recall is too few for an estimate, but it is read and counted.
	if _, _, err := executeWithStdin(newRootCommand(), "", "ope", "fifo", "--db", "memory.db"); err == nil || !strings.Contains(err.Error(), "1 of the 1 recalls") {
		t.Errorf("ope gave %v", err)
	}
	if !bytes.Equal(before, orPanic(os.ReadFile("memory.db"))) {
		t.Error("the file has changed")
	}
}

func TestFilesOfFormat2StillOpen(t *testing.T) {
	enterFormat(t, "format-2")
	mustRun(t, "eval", "policy.json", "--stream", "served:memory.db")
	m := orPanic(serve.Open("memory.db", serve.Options{}))
	defer m.Close()
	x := orPanic(m.Export(t.Context(), "ana"))
	var held []string
	for _, e := range x.Entries {
		held = append(held, fmt.Sprint(e.Text, e.Sources, e.Pinned, e.Uses))
	}
	want := []string{"I keep bees.[m1 m2] false 1", "My son is Tom.[m2] true 0"}
	if !slices.Equal(held, want) || len(x.Transcript) != 2 || len(x.Recalls) != 1 || !slices.Equal(x.Recalls[0].Stale, []string{"m1~2"}) {
		t.Errorf("it holds %q, and in all %+v", held, x)
	}
	if o := orPanic(m.Observe(t.Context(), "ana", serve.Message{ID: "gone", Text: "Erase this."})); o.Stored {
		t.Error("an erased message came back")
	}
}

// The figures are what the release gave: a digest of every context, and the mean success.
func TestPoliciesOfFormat1DecideAsTheyDid(t *testing.T) {
	builtin, noHistory := exec.Command("git", "show", "429bb5e:agent/serve/builtin.json").Output()
	enterFormat(t, "format-1")
	for _, c := range []struct {
		file, digest string
		success      float64
	}{
		{"run/policies/salience.fold0.seed1.json", "f6dbd5487c760fa5", 0.1826},
		{"policy.json", "623665dcdee50156", 0.0986},
		{"builtin.json", "969a78d9bf0501c6", 0.2417},
	} {
		t.Run(filepath.Base(c.file), func(t *testing.T) {
			if c.file == "builtin.json" && cmp.Or(noHistory, os.WriteFile(c.file, builtin, 0o600)) != nil {
				t.Skip("the released built-in policy comes from git's history, which is not here")
			}
			out := t.TempDir()
			mustRun(t, "eval", c.file, "--stream", "drift", "--episodes", "0-3", "--memory", "512", "--context", "64", "--out", out)
			digest, success := digestOfRun(out)
			// Models round differently without these instructions, which can turn a close decision.
			exact := strings.Contains(c.file, "salience") || cpu.X86.HasAVX2 && cpu.X86.HasFMA
			if exact && digest != c.digest || math.Abs(success-c.success) > 0.02 {
				t.Errorf("the contexts have digest %s and success %.4f, want %s and %.4f", digest, success, c.digest, c.success)
			}
		})
	}
}

func digestOfRun(folder string) (digest string, success float64) {
	var line struct {
		Question string
		Sources  []string
		Score    struct{ Questions, Success float64 }
	}
	sum, questions := sha256.New(), 0.0
	for text := range bytes.Lines(orPanic(os.ReadFile(folder + "/contexts.jsonl"))) {
		line.Sources = nil
		orPanic(0, json.Unmarshal(text, &line))
		fmt.Fprintln(sum, line.Question, strings.Join(line.Sources, " "))
	}
	for text := range bytes.Lines(orPanic(os.ReadFile(folder + "/episodes.jsonl"))) {
		orPanic(0, json.Unmarshal(text, &line))
		success, questions = success+line.Score.Success, questions+line.Score.Questions
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8]), success / questions
}
