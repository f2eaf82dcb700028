package mempolicy_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/mempolicy/mempolicy/"

// layers are in order from the lowest: each may import only those before it. A
// package belongs to the deepest layer that holds it.
var layers = strings.Fields(`
	internal/base configs internal/policyfile internal/fetch
	internal/text internal/pair internal/task internal/world internal/synth sandbox
	memory internal/policy policy internal/skills internal/database internal/trace
	internal/agent agent internal/faults
	agent/llm internal/encoder internal/prompt internal/reader internal/evolve agent/method
	env/stream env train experiments agent/serve internal/pair/train cmd examples`)

// apart names, for a layer, the lower ones that it must not reach even through others.
var apart = map[string]string{
	"memory":      "sandbox",
	"policy":      "sandbox",
	"agent":       "sandbox internal/database",
	"agent/llm":   "memory sandbox",
	"env/stream":  "agent agent/llm",
	"agent/serve": "env/stream env train experiments",
}

func layerOf(pkg string) string {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if slices.Contains(layers, pkg) {
			return pkg
		}
	}
	return ""
}

// importGraph maps each package of the module to those that it imports, tests aside.
func importGraph(t *testing.T) map[string][]string {
	t.Helper()
	graph := map[string][]string{}
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := filepath.ToSlash(filepath.Dir(name))
		for _, spec := range file.Imports {
			if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
				graph[pkg] = append(graph[pkg], imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

// wrongImports returns the chains of imports that end in a layer that is out of bounds.
func wrongImports(graph map[string][]string) (chains []string) {
	for pkg := range graph {
		layer, seen := layerOf(pkg), map[string]bool{}
		var follow func(chain []string)
		follow = func(chain []string) {
			for _, imported := range graph[chain[len(chain)-1]] {
				longer, other := append(slices.Clip(chain), imported), layerOf(imported)
				if slices.Index(layers, other) > slices.Index(layers, layer) || slices.Contains(strings.Fields(apart[layer]), other) {
					chains = append(chains, strings.Join(longer, " → "))
				} else if !seen[imported] {
					seen[imported] = true
					follow(longer)
				}
			}
		}
		follow([]string{pkg})
	}
	slices.Sort(chains)
	return slices.Compact(chains)
}

func TestImportsPointDownwards(t *testing.T) {
	graph := importGraph(t)
	if !slices.Contains(graph["policy"], "memory") {
		t.Fatalf("the sources were not read: policy imports %v", graph["policy"])
	}
	for pkg, imports := range graph {
		for _, p := range append(imports, pkg) {
			if layerOf(p) == "" {
				t.Fatalf("%s is in no layer; add it to layers", p)
			}
		}
	}
	for _, chain := range wrongImports(graph) {
		t.Errorf("%s goes against the direction of imports", chain)
	}
}

func TestAnIndirectWrongImportIsFound(t *testing.T) {
	got := wrongImports(map[string][]string{"agent": {"internal/skills"}, "internal/skills": {"sandbox"}, "memory": {"policy"}})
	if want := []string{"agent → internal/skills → sandbox", "memory → policy"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
