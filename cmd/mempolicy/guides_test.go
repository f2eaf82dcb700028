//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/results"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// followGuide runs a guide's shell blocks in the current folder.
func followGuide(t *testing.T, clone, name string, replacements ...string) string {
	script := ""
	for _, block := range shellBlock.FindAllStringSubmatch(readPage(filepath.Join(clone, "docs/guides", name)), -1) {
		script += strings.NewReplacer(replacements...).Replace(block[1])
	}
	return runScript(t, clone, name, script)
}

// runScript returns all that a script printed. It has the test binary as mempolicy, and its jobs end with it.
func runScript(t *testing.T, clone, name, script string) string {
	script = "set -eu\ntrap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n" + script
	bin := t.TempDir()
	if err := os.Symlink(orPanic(os.Executable()), filepath.Join(bin, "mempolicy")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
	cmd.Env = append(os.Environ(), stallVariable+"=", tokenVariable+"=", "CLONE="+clone, "PATH="+bin+":"+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}

// leaveClone moves to an empty folder, and skips the test unless bash and the programs are there.
func leaveClone(t *testing.T, programs ...string) (clone string) {
	for _, program := range append(programs, "bash") {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("the guide needs %s", program)
		}
	}
	clone = orPanic(filepath.Abs("../.."))
	t.Chdir(t.TempDir())
	return clone
}

func wantAll(t *testing.T, out string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(out, text) {
			t.Errorf("%q is not in:\n%s", text, out)
		}
	}
}

func TestTheGuideToAFirstExperiment(t *testing.T) {
	wantAll(t, followGuide(t, leaveClone(t), "first-experiment.md"), "Test: 230 questions in 10 episodes, 5 seeds",
		"| not retrieved | forgotten |", "wrote policy.json: linucb", `"Omar has always been allergic to soy." (evidence)`)
	wantAll(t, string(orPanic(os.ReadFile("runs/first/report.html"))), "Where the evidence was lost", "Why a question failed")
	for _, s := range orPanic(results.Read("runs/first")).Policies {
		if s.Policy == "linucb" && (s.Versus.Against != "salience" || s.Versus.Return.Verdict != "better") {
			t.Errorf("the guide has linucb beat salience, and the comparison is %+v", s.Versus)
		}
	}
}

func TestTheGuideToOwnLogs(t *testing.T) {
	clone := leaveClone(t)
	var logs strings.Builder
	users := map[string]any{"train": 15, "validation": 0, "test": 0, "messages": 80}
	for _, episode := range orPanic(stream.Load(stream.Spec{Kind: "drift", Options: users})).Episodes {
		for _, e := range episode.Events {
			fmt.Fprintf(&logs, "%s\n", orPanic(json.Marshal(requestBody{"user_id": episode.ID, "role": e.Role, "content": e.Text, "timestamp": e.Time})))
		}
	}
	writeText(t, "chats.jsonl", logs.String())
	wantAll(t, followGuide(t, clone, "own-logs.md"), "labelled by lexical proxy", "best rule", "evidence recall")
}

func TestTheGuideToOwnMemory(t *testing.T) {
	if exec.Command("python3", "-c", "import sys; sys.exit(sys.version_info < (3, 11))").Run() != nil {
		t.Skip("the guide needs python3, at 3.11 or later")
	}
	wantAll(t, followGuide(t, leaveClone(t), "own-memory.md"), "Notes   contestant", "best rule", "notes[budget.memory=256]")
	wantAll(t, string(orPanic(os.ReadFile("runs/notes/report.html"))), "Outside systems", "notes[budget.memory=1024]")
	for _, s := range orPanic(results.Read("runs/notes")).Policies {
		if s.Policy == "notes" && (s.Role != results.ContestantRole || s.Test.Success < 0.1 || s.Versus == nil) {
			t.Errorf("%s is a %s with success %v and the comparison %v", s.Name, s.Role, s.Test.Success, s.Versus)
		}
	}
}

func TestTheGuideToExtending(t *testing.T) {
	if os.Getenv("MEMPOLICY_SLOW") == "" {
		t.Skip("MEMPOLICY_SLOW is not set")
	}
	wantAll(t, followGuide(t, leaveClone(t, "go"), "extend.md"), "ok  \texample.com/tickets", "urgent-first")
}
