package results_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/experiments/internal/resultstest"
	"github.com/mempolicy/mempolicy/experiments/results"
)

func folder(t *testing.T, policies ...[]results.Record) string {
	t.Helper()
	return resultstest.Folder(t, "", slices.Concat(policies...))
}

func edit(t *testing.T, dir, name string, change func([]byte) []byte) string {
	t.Helper()
	b, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, name), change(b), 0o666))
	return dir
}

func TestComparePairsByName(t *testing.T) {
	same, dearer := records(learner("same"), 0.3, 10, 5), learner("moved")
	dearer.Prices.TokenCost = 1
	c, err := results.Compare(
		folder(t, same, records(learner("moved"), 0.3, 10, 5), records(rule("gone"), 0.3, 10, 1)),
		folder(t, records(dearer, 0.4, 10, 6), same))
	must(t, err)
	if d := c.Policies[0].Return; d.Value != 0 || *d.Interval != (results.Interval{}) || d.Verdict != results.WithinNoise {
		t.Errorf("a policy against itself: %+v", d)
	}
	if d := c.Policies[1].Return; math.Abs(d.Value-0.1) > 0.01 || d.Verdict != results.Better {
		t.Errorf("a lead of 0.1: %+v", d)
	}
	var b strings.Builder
	must(t, c.WriteTable(&b))
	if !strings.Contains(b.String(), `only one run has them: "gone"`) || !strings.Contains(b.String(), "price tokens") {
		t.Error(b.String())
	}
}

func TestLonePoliciesArePairedWhateverTheirNames(t *testing.T) {
	c, err := results.Compare(folder(t, records(rule("a"), 0.5, 10, 1)), folder(t, records(rule("b"), 0.3, 10, 1)))
	must(t, err)
	if p := c.Policies[0]; p.Against != "a" || p.Return.Verdict != results.Worse {
		t.Errorf("%+v", p.Comparison)
	}
}

func TestCompareRefuses(t *testing.T) {
	on := func(data string, episodes int) string {
		trial := rule("r")
		trial.DataHash = data
		return folder(t, records(trial, 0.3, episodes, 1))
	}
	replace := func(name, old, with string) string {
		return edit(t, on("x", 6), name, func(b []byte) []byte { return bytes.Replace(b, []byte(old), []byte(with), 1) })
	}
	first := on("x", 6)
	for want, second := range map[string]string{
		"different data":                   on("y", 6),
		`only one has "e6"`:                on("x", 7),
		"no policy in common":              folder(t, records(rule("s"), 0, 6, 1), records(rule("t"), 0, 6, 1)),
		"holds no finished run":            t.TempDir(),
		"is not a folder":                  filepath.Join(first, results.ResultsFile),
		"upgrade mempolicy":                replace(results.ResultsFile, `"format": 1`, `"format": 2`),
		"results.json: not valid JSON":     replace(results.ResultsFile, "{", ""),
		"episodes.jsonl:2: not valid JSON": replace(results.RecordsFile, "\n{", "\n"),
		"has 5 records":                    replace(results.RecordsFile, `"policy":"r"`, `"policy":"q"`),
		`row 7 is of "other"`:              edit(t, on("x", 6), results.RecordsFile, func(b []byte) []byte { return append(b, `{"policy":"other"}`...) }),
		"10 questions in one record and 9": replace(results.RecordsFile, `"questions":10`, `"questions":9`),
	} {
		_, err := results.Compare(first, second)
		wantError(t, err, want)
	}
}

func TestFilesSavedOnWindowsReadTheSame(t *testing.T) {
	first, second := folder(t, records(rule("r"), 0.3, 6, 1)), folder(t, records(rule("r"), 0.4, 6, 1))
	want, err := results.Compare(first, second)
	must(t, err)
	for _, name := range []string{results.ResultsFile, results.RecordsFile} {
		edit(t, second, name, func(b []byte) []byte {
			return append([]byte("\ufeff"), bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n\r\n"))...)
		})
	}
	got, err := results.Compare(first, second)
	must(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
