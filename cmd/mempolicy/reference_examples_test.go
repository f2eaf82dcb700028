//go:build unix

package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/sandbox"
)

// example matches a shell block, and the block of its output if one follows at once.
var example = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```(?:text|json)\n(.*?)```\n)?")

// briefTraining is for a page that trains a policy, and shows nothing that depends on how well.
const briefTraining = " --set policy.neural.episodes=4 --set policy.neural.steps=20" +
	" --set stream.options.train=4 --set stream.options.validation=2 --set stream.options.test=2"

// wantExamples runs a page's shell blocks in order, on a free port, and checks the output that the page shows.
func wantExamples(t *testing.T, clone, name string) {
	free := orPanic(net.Listen("tcp", "127.0.0.1:0"))
	port := fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	free.Close()

	path := filepath.Join(clone, "docs", name)
	page, outputs := readPage(path), t.TempDir()
	blocks := example.FindAllStringSubmatchIndex(page, -1)
	script := "set -o pipefail\n"
	for i, at := range blocks {
		commands := strings.NewReplacer("7437", port, "run staleness", "run staleness"+briefTraining).Replace(page[at[2]:at[3]])
		if at[4] >= 0 {
			commands = fmt.Sprintf("{\n%s} > '%s/%d'\n", commands, outputs, i)
		}
		script += commands
	}
	runScript(t, clone, name, script+"kill $(jobs -p) 2>/dev/null || true\nwait\n")

	current, copied := "", 0
	for i, at := range blocks {
		if at[4] >= 0 {
			output := readPage(filepath.Join(outputs, fmt.Sprint(i)))
			if strings.Contains(output, `{"error"`) && !strings.Contains(page[at[4]:at[5]], `{"error"`) { // or -update would publish it
				t.Fatalf("%s: this example was refused:\n%s%s", name, page[at[2]:at[3]], output)
			}
			current, copied = current+page[copied:at[4]]+output, at[5]
		}
	}
	if copied == 0 {
		t.Fatalf("%s shows no output", name)
	}
	wantPage(t, path, current+page[copied:])
}

func TestTheManualShowsRealReplies(t *testing.T) {
	for _, name := range []string{"guides/production.md", "reference/operating.md", "reference/clients.md"} {
		t.Run(filepath.Base(name), func(t *testing.T) { wantExamples(t, leaveClone(t, "curl", "jq"), name) })
	}
	t.Run("serving.md", func(t *testing.T) {
		if _, err := os.Stat(orPanic(sandbox.DefaultEnginePath())); err != nil {
			t.Skipf("%v; run: mempolicy engine install", err)
		}
		wantExamples(t, leaveClone(t, "curl", "jq"), "reference/serving.md")
	})
	t.Run("off-policy.md", func(t *testing.T) {
		clone := leaveClone(t)
		serveDrift(t, loggingRule("novelty"), 0.2, 3, false)
		wantExamples(t, clone, "reference/off-policy.md")
	})
}
