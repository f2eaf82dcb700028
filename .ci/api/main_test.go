package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

const declarations = `
type Rule struct{ Name string; Size int }
func (Rule) Check() error { return nil }
type Policy interface{ Score(Rule) }
`

func module(t *testing.T, files map[string]string) string {
	t.Helper()
	tree := fstest.MapFS{
		"go.mod":     {Data: []byte("module m\ngo 1.26\n")},
		"user/go.go": {Data: []byte(`package user; import "m/policy"; func Play(policy.Rule) {}`)},
	}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	folder := t.TempDir()
	if err := os.CopyFS(folder, tree); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestBreaksAreFoundBehindAliases(t *testing.T) {
	released := module(t, map[string]string{"policy/go.go": "package policy" + declarations + "func Find() {}"})
	const facade = `package policy; import "m/internal/rule"; type Rule = rule.Rule; type Policy = rule.Policy; func Find() {}`
	for _, c := range []struct{ old, with, want string }{
		{"Size int", "Size, More int", ""},
		{"; Size int", "", "Rule.Size: removed"},
		{"Size int", "Size int64", "Rule.Size: changed"},
		{"Size int", "Size int; More []int", "old is comparable, new is not"},
		{"Check()", "check()", "Rule.Check: removed"},
		{"Score(Rule)", "Score(Rule); Reset()", "Policy.Reset: added"},
		{"func Find() {}", "", "Find: removed"},
	} {
		found, err := breaks(released, module(t, map[string]string{
			"policy/go.go":        strings.Replace(facade, c.old, c.with, 1),
			"internal/rule/go.go": "package rule" + strings.Replace(declarations, c.old, c.with, 1),
		}))
		if got := strings.Join(found, "\n"); err != nil || !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("with %q for %q: got %q and %v, want %q", c.with, c.old, got, err, c.want)
		}
	}
}
