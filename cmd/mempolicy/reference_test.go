package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/agent/serve"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the manual")

// varying matches what differs between two runs of an example: a recall's id, and the time on the server's clock.
var varying = regexp.MustCompile(`\d+-[A-Z2-7]{12}|"left": ?"[^"]*"`)

func readPage(path string) string {
	return strings.ReplaceAll(string(orPanic(os.ReadFile(path))), "\r", "")
}

// wantPage fails unless the page has this text. With -update, it writes the page instead.
func wantPage(t *testing.T, path, text string) {
	t.Helper()
	lines := func(page string) []string {
		return strings.Split(varying.ReplaceAllString(page, "…")+"\n(the end)", "\n")
	}
	got, want := lines(readPage(path)), lines(text)
	for i := range min(len(got), len(want)) {
		if got[i] == want[i] {
			continue
		}
		if *update {
			writeText(t, path, text)
		} else {
			t.Errorf("%s:%d is out of date; run go test ./cmd/mempolicy -run Manual -update\n has: %s\nwant: %s", path, i+1, got[i], want[i])
		}
		return
	}
}

func TestTheManualHasEveryCommand(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Commands\n\nThis page is generated from the program. `mempolicy COMMAND --help` adds an explanation and examples,\n" +
		"and `mempolicy completion --help` sets up your shell.\n")
	root := newRootCommand()
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describeCommand(&page, cmd)
			}
		}
	}
	for _, cmd := range root.Commands() {
		if cmd.GroupID == "" && !cmd.Hidden {
			t.Errorf("%s is in no group, so the page leaves it out", cmd.Name())
		}
	}
	wantPage(t, "../../docs/reference/commands.md", page.String())
}

func describeCommand(page *strings.Builder, cmd *cobra.Command) {
	rows := flagRows(cmd)
	if !cmd.HasSubCommands() || len(rows) > 0 {
		fmt.Fprintf(page, "\n### %s\n\n`%s`\n\n%s.\n", strings.TrimPrefix(cmd.CommandPath(), "mempolicy "), strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Short)
	}
	if cmd.Name() != "serve" && cmd.Flag("max-days") != nil { // it opens a served memory, by a dozen of the same flags
		var shared []string
		for _, row := range flagRows(newServeCommand()) {
			if i := slices.Index(rows, row); i >= 0 {
				rows, shared = slices.Delete(rows, i, i+1), append(shared, strings.TrimSuffix(strings.Fields(row)[1], "`")+"`")
			}
		}
		rows = append(rows, "| "+strings.Join(shared, ", ")+" | as for [serve](#serve) |\n")
	}
	if len(rows) > 0 {
		page.WriteString("\n| flag | meaning |\n|---|---|\n" + strings.Join(rows, ""))
	}
	for _, sub := range cmd.Commands() {
		describeCommand(page, sub)
	}
}

func flagRows(cmd *cobra.Command) (rows []string) {
	for line := range strings.Lines(cmd.LocalFlags().FlagUsages()) {
		name, meaning, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(line), "|", `\|`), "   ")
		rows = append(rows, fmt.Sprintf("| `%s` | %s |\n", name, strings.TrimSuffix(strings.TrimSpace(meaning), " (default [])")))
	}
	return rows
}

func TestTheManualOpensWithWhatTheDefaultPolicyDoes(t *testing.T) {
	const question = "Where do I live?"
	memory := orPanic(serve.Open(filepath.Join(t.TempDir(), "memory.db"), serve.Options{}))
	defer memory.Close()
	example := "| message | kept | replaced |\n|---|---|---|\n"
	for _, m := range []struct{ day, text string }{
		{"2024-03-15", "I live in Lisbon. I keep bees."},
		{"2024-04-02", "My dentist appointment is on Tuesday."},
		{"2024-04-03", "My dentist appointment is now on Friday."},
		{"2024-09-01", "I moved to Oslo."},
	} {
		seen := orPanic(memory.Observe(t.Context(), "ana", serve.Message{Text: m.text, Time: orPanic(time.Parse(time.DateTime, m.day+" 09:30:00"))}))
		var kept, replaced []string
		for _, e := range orPanic(memory.Get(t.Context(), "ana", seen.ID)).Entries {
			kept = append(kept, fmt.Sprintf("%q", e.Text))
		}
		if slices.Equal(kept, []string{fmt.Sprintf("%q", m.text)}) {
			kept[0] = "all of it"
		}
		for _, r := range seen.Removed.All() {
			replaced = append(replaced, fmt.Sprintf("%q ", r.Text))
		}
		example += fmt.Sprintf("| %s | %s | %s|\n", m.text, strings.Join(kept, " and "), strings.Join(replaced, "and "))
	}
	context := orPanic(memory.Recall(t.Context(), "ana", serve.Query{Text: question})).Context
	example += fmt.Sprintf("\nThe question %q then recalls this for the model's prompt:\n\n```text\n%s```\n", question, context)

	const path, start, end = "../../README.md", "<!-- example -->\n", "<!-- end -->"
	before, rest, _ := strings.Cut(readPage(path), start)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s lacks the example's markers", path)
	}
	wantPage(t, path, before+start+example+end+after)
	// -update cannot mend the sentences below the example, which speak of one replacement and one link.
	for _, text := range []string{`| "My dentist appointment is on Tuesday." |`, "] I live in Lisbon.", "] I moved to Oslo."} {
		if !strings.Contains(example, text) {
			t.Errorf("the example no longer has %q; reword what the README says of it", text)
		}
	}
}
