package remote

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

// wantFile fails unless the file has this text. With -update, it writes the file first.
func wantFile(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if strings.ReplaceAll(string(must(os.ReadFile(path))), "\r", "") != text {
		t.Errorf("%s is out of date; run go test ./agent/serve/remote -update", path)
	}
}

func TestTheManualHasEveryRoute(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Routes and MCP tools\n\nThis page is generated from the server's own tables. [Serving](serving.md) has examples, " +
		"and `/openapi.json` describes every nested field.\n\n## Routes of a scope\n\n" +
		"Each heading is the route's name as an MCP tool.\n" +
		"A GET takes its fields in the URL, and the others take a JSON object. Fields in bold are required.\n")
	for _, op := range operations {
		describeRoute(&page, op, scopePath+op.path)
	}
	page.WriteString("\n## Routes of the server\n\n| route | what it does |\n|---|---|\n")
	api := describeAPI()
	paths := api["paths"].(map[string]object)
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, method := range slices.Sorted(maps.Keys(paths[path])) {
			route := paths[path][method].(object)
			if !slices.ContainsFunc(append(slices.Clip(operations), listScopes), func(op operation) bool { return op.name == route["operationId"] }) {
				fmt.Fprintf(&page, "| `%s %s` | %s |\n", strings.ToUpper(method), path, route["summary"])
			}
		}
	}
	describeRoute(&page, listScopes, listScopes.path)

	page.WriteString("\n## The chat tools\n\nWith `--tools chat` or `?tools=chat`, MCP offers only these.\n\n| tool | takes | what it does |\n|---|---|---|\n")
	for _, tool := range chatTools() {
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", tool.name, fieldNames(slices.Sorted(maps.Keys(tool.takes.Properties)), tool.takes.Required), tool.summary)
	}

	page.WriteString("\n## Errors\n\nAn error's body is `{\"error\": \"...\"}`.\n\n| status | cause |\n|---|---|\n")
	statuses := api["components"].(object)["responses"].(object)["failure"].(object)["description"].(string)
	for status := range strings.SplitSeq(strings.TrimSuffix(statuses, "."), ". ") {
		fmt.Fprintf(&page, "| %s |\n", strings.Replace(status, ": ", " | ", 1))
	}
	wantFile(t, "../../../docs/reference/routes.md", page.String())
}

func describeRoute(page *strings.Builder, op operation, path string) {
	fmt.Fprintf(page, "\n### %s\n\n`%s %s`\n\n%s The answer can have %s.\n", op.name, op.method, path, op.summary, fieldNames(op.output().PropertyOrder, nil))
	if rows := fieldRows(op.input(), op.inPath); rows != "" {
		page.WriteString("\n| field | value |\n|---|---|\n" + rows)
	}
}

func fieldRows(input *jsonschema.Schema, inPath func(string) bool) (rows string) {
	for _, key := range input.PropertyOrder {
		if !inPath(key) {
			rows += fmt.Sprintf("| %s | %s |\n", fieldNames([]string{key}, input.Required), input.Properties[key].Description)
		}
	}
	return rows
}

func fieldNames(keys, required []string) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		if names[i] = "`" + key + "`"; slices.Contains(required, key) {
			names[i] = "**" + names[i] + "**"
		}
	}
	return strings.Join(names, ", ")
}
