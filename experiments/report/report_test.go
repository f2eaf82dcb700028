package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/resultstest"
	"github.com/mempolicy/mempolicy/experiments/report"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

var must = resultstest.Must

// markup would be an element, a formula or a broken file if it did not stay text.
const markup = "=<blink>&\"|$\x00北"

var sections = []string{
	"winners", "baseline", "sweep", "frontier", "continual", "leaderboard", "caveats", "categories", "loss", "questions", "timeline",
	"curves", "tokens", "along", "measures", "actions", "comparisons", "reproduce",
}

// secret is in every text that the data or a model said, and in the id of an episode.
const secret = "confidential"

// fullRun returns a sweep of a continual run with every section, and name wherever users' text goes.
func fullRun(t testing.TB, name string) string {
	var groups [][]results.Record
	var curves []results.Curve
	var first results.Trial
	for _, value := range []string{"1", name} {
		g := results.Group{Stream: name, Point: results.Point{{Key: name, Value: value}}, Stage: 1, Trained: name}
		learner := results.Trial{Policy: name, Role: policy.LearnedRole, Group: g, Prices: env.Reward{TokenCost: 0.25, StalePenalty: 2}}
		rule := learner
		rule.Policy, rule.Role = "fifo", policy.RuleRole
		group := slices.Concat(resultstest.Records(learner, 0.5, 6, 5), resultstest.Records(rule, 0.3, 6, 1))
		for i, r := range group {
			group[i].Categories, group[i].Extras = map[string]env.Score{name: r.Score, "a long name for a category": r.Score}, map[string]results.Ratio{name: {Sum: 1, Count: 2}}
		}
		if groups = append(groups, group); value == "1" {
			first = learner
		}
		curves = append(curves, results.Curve{Trial: learner, Points: []train.Point{{}, {Episodes: 8, Train: 0.2, Validation: 0.4}}})
	}
	dir, said := resultstest.Folder(t, name, groups...), secret+" </script>"+name
	resultstest.Save(t, filepath.Join(dir, results.CurvesFile), curves...)
	resultstest.Save(t, filepath.Join(dir, results.TimelinesFile), results.Timeline{Name: first.Name(), Episode: said, Events: 9, Entries: []results.Life{
		{Text: said, Evidence: true, End: 3, Fate: results.Replaced, Sources: []int{0}, By: new(1)},
		{Text: said + " instead", Start: 3, End: 9, Fate: results.Kept, Sources: []int{3}, Recalled: []int{4}},
	}})
	question := func(position int, category string, evidence int, fate cases.Fate) cases.Question {
		return cases.Question{
			Episode: said, Position: position, Category: category, Text: said, Answer: said, Evidence: []int{evidence}, Messages: map[int]string{evidence: said, 3: said + " instead"},
			Plays: map[string]cases.Play{
				name:   {Output: said, Evidence: []cases.Fate{fate}, Shown: []cases.Entry{{Sources: []int{3}, Text: said}}},
				"fifo": {Success: 1, Evidence: []cases.Fate{{Position: evidence, Credit: 1}}, Shown: []cases.Entry{{Sources: []int{evidence}, Text: said}}},
			},
		}
	}
	save := func(file string, encode func(any) ([]byte, error), content any) {
		text, err := encode(content)
		must(t, errors.Join(err, os.MkdirAll(filepath.Join(dir, folder.Policies), 0o777), os.WriteFile(filepath.Join(dir, file), text, 0o666)))
	}
	save(cases.File, json.Marshal, []cases.Sample{{Group: first.Group, Seed: 1, Questions: []cases.Question{
		question(4, "home", 1, cases.Fate{Position: 1, Cause: "forgotten", At: 2, By: -1}),
		question(7, name, 0, cases.Fate{Cause: "updated", At: 3, By: 3}),
	}}})
	save(folder.IndexFile, json.Marshal, []folder.SavedPolicy{{Name: results.Group{Stream: name, Point: first.Point}.Extend("fifo"), Stages: []float64{0.3}}})
	save(folder.ManifestFile, json.Marshal, folder.Manifest{
		Program: folder.Program{Version: "v0.0.0-20260102030405-0123456789ab", Hash: strings.Repeat("a1", 32)},
		Data:    []folder.Data{{Kind: "jsonl", Path: name, Hash: strings.Repeat("b2", 32), Episodes: 6, Notes: []string{said}}},
	})
	type table = map[string]any
	save(folder.ConfigFile, toml.Marshal, table{
		"seeds": []int{1, 2, 3, 4, 5}, "budget": table{"memory": 777.0, "context": 55},
		"streams": []table{{"name": name, "kind": "jsonl", "path": name}}, "policy": []table{{"name": name, "kind": "ppo"}, {"name": "fifo"}},
	})
	return dir
}

// buildFull builds the report of a fullRun, with a baseline.
func buildFull(t *testing.T, name string, noText bool) string {
	dir := fullRun(t, name)
	must(t, report.BuildWith(dir, report.Options{Baseline: "fifo", NoText: noText}))
	return dir
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	b, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return b
}

func readCSV(t *testing.T, path ...string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(read(t, path...))).ReadAll()
	must(t, err)
	return rows
}

func TestTextStaysTextInEveryFile(t *testing.T) {
	dir := buildFull(t, markup, false)
	paths, _ := filepath.Glob(filepath.Join(dir, "[pt][la]*", "*"))
	seen := map[string]int{}
	for _, path := range append(paths, filepath.Join(dir, report.File)) {
		b, kind := read(t, path), filepath.Ext(path)
		seen[kind]++
		switch {
		case kind == ".pdf":
		case kind == ".csv":
			if slices.ContainsFunc(slices.Concat(readCSV(t, path)...), func(field string) bool { return strings.HasPrefix(field, "=") }) {
				t.Errorf("%s holds a formula", path)
			}
		case bytes.Contains(b, []byte("<blink>")) || bytes.Contains(download.ReplaceAll(b, nil), []byte("NaN")) || bytes.Contains(b, []byte{0}):
			t.Errorf("%s holds raw markup or a NaN", path)
		case kind == ".svg":
			must(t, xml.Unmarshal(b, new(struct{})))
		}
	}
	if seen[".svg"] < 10 || seen[".pdf"] != seen[".svg"] || seen[".csv"] < 9 || seen[".md"] != seen[".csv"] || seen[".tex"] != seen[".csv"] {
		t.Errorf("files by kind: %v", seen)
	}
}

func TestALongTimelineIsDrawnOnlyInPart(t *testing.T) {
	page := func(entries int) []byte {
		dir, timeline := fullRun(t, "long"), results.Timeline{Name: "long", Episode: "e", Events: entries + 9}
		for i := range entries {
			timeline.Entries = append(timeline.Entries, results.Life{Start: i, End: i + 9, Fate: results.Dropped, Recalled: []int{i + 5}})
		}
		resultstest.Save(t, filepath.Join(dir, results.TimelinesFile), timeline)
		must(t, report.Build(dir))
		return read(t, dir, report.File)
	}
	whole, long := page(10_000), page(30_000)
	if bytes.Contains(whole, []byte("drawn from event")) || !bytes.Contains(long, []byte("drawn from event 20000 of 30009")) {
		t.Error("only the long timeline should say that it is cut")
	}
	if len(long) > len(whole)*11/10 {
		t.Errorf("the page grew from %d bytes to %d", len(whole), len(long))
	}
}

func TestRebuildingGivesTheSameBytes(t *testing.T) {
	if !bytes.Equal(read(t, buildFull(t, markup, false), report.File), read(t, buildFull(t, markup, false), report.File)) {
		t.Error("the page changed")
	}
}

func TestADamagedFileLeavesTheReportAlone(t *testing.T) {
	dir := fullRun(t, markup)
	must(t, os.WriteFile(filepath.Join(dir, report.File), []byte("earlier"), 0o666))
	must(t, os.WriteFile(filepath.Join(dir, results.CurvesFile), []byte("\n{\"policy\":"), 0o666))
	if err := report.Build(dir); err == nil || !strings.Contains(err.Error(), "curves.jsonl:2") || string(read(t, dir, report.File)) != "earlier" {
		t.Errorf("got the error %v", err)
	}
}

func TestResultsWithOnlyTheRequiredFields(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, results.ResultsFile), []byte(`{"format": 1, "policies": [
		{"name": "low", "role": "rule", "test": {"return": 0.25, "success": 0.5, "tokens": 9, "stale": 0, "questions": 2}},
		{"name": "high", "role": "learned", "test": {"return": 0.75, "success": 1, "tokens": 9, "stale": 0, "questions": 2}}]}`), 0o666))
	must(t, report.Build(dir))
	if got, want := string(read(t, dir, "tables", "leaderboard.csv")), "policy,role,return,success,tokens\nhigh,learned,0.75,1,9\nlow,rule,0.25,0.5,9\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestManyCategoriesRunDownThePage(t *testing.T) {
	records := resultstest.Records(results.Trial{Policy: "fifo", Role: policy.RuleRole}, 0.3, 12, 1)
	for i := range records {
		records[i].Categories = map[string]env.Score{fmt.Sprint("family ", i): {Questions: 10, Success: float64(i) / 2}}
	}
	dir := resultstest.Folder(t, "", records)
	must(t, report.Build(dir))
	if !regexp.MustCompile(`<tr><td[^>]*>family 7 \(10\)</td><td[^>]*>0.35</td></tr>`).Match(read(t, dir, report.File)) {
		t.Error("the page has no row for family 7")
	}
}

func sweep(t testing.TB, points, policies int) string {
	groups := make([][]results.Record, points)
	for i := range groups {
		g := results.Group{Point: results.Point{{Key: "budget.memory", Value: fmt.Sprint(64 * (i + 1))}}}
		for p := range policies {
			trial := results.Trial{Policy: fmt.Sprint("rule-", p), Role: policy.RuleRole, Group: g}
			groups[i] = append(groups[i], resultstest.Records(trial, 0.02*float64(p), 5, 1)...)
		}
	}
	return resultstest.Folder(t, "", groups...)
}

func TestALongSweepIsCutOnThePageAndWholeInTheTables(t *testing.T) {
	dir := sweep(t, 14, 2)
	must(t, report.Build(dir))
	if !bytes.Contains(read(t, dir, report.File), []byte("2 more are not shown")) {
		t.Error("the page does not say what it left out")
	}
	if rows := readCSV(t, dir, "tables", "leaderboard.csv"); len(rows) != 1+28 || rows[28][0] != "896" {
		t.Errorf("the table has %d rows and ends with %v", len(rows), rows[len(rows)-1])
	}
}

func BenchmarkBuild(b *testing.B) {
	for _, size := range [][2]int{{1, 25}, {200, 5}} {
		b.Run(fmt.Sprintf("%d groups of %d", size[0], size[1]), func(b *testing.B) {
			dir := sweep(b, size[0], size[1])
			for b.Loop() {
				must(b, report.Build(dir))
			}
		})
	}
}
