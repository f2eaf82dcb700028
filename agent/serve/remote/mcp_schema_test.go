package remote

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// functionName fits what both OpenAI and Gemini ask of the names of functions and their parameters.
var functionName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]{0,62}$`)

// brokenRules lists where a schema leaves what both providers take. Gemini's rules are those of
// FunctionDeclaration.parameters and Schema in its REST reference: one type, and few keywords.
// OpenAI's are those of strict mode, once a host has closed each object and made each input required.
func brokenRules(path string, schema map[string]any, depth int) (broken []string) {
	breaks := func(rule string) { broken = append(broken, path+": "+rule) }
	kind, _ := schema["type"].(string)
	keywords := map[string][]string{"string": {"enum"}, "number": {}, "integer": {}, "boolean": {}, "array": {"items"}, "object": {"properties", "required"}}[kind]
	if keywords == nil || depth == 0 && kind != "object" {
		return []string{path + ": needs one type"}
	}
	for keyword := range schema {
		if keyword != "type" && keyword != "description" && !slices.Contains(keywords, keyword) {
			breaks("has " + keyword)
		}
	}
	if depth > 5 {
		breaks("is too deep")
	}
	if items, ok := schema["items"].(map[string]any); ok {
		broken = append(broken, brokenRules(path+"[]", items, depth+1)...)
	} else if kind == "array" {
		breaks("needs items")
	}
	properties, ok := schema["properties"].(map[string]any)
	if kind == "object" && (!ok || depth > 0 && len(properties) == 0) {
		breaks("needs properties")
	}
	for name, property := range properties {
		if !functionName.MatchString(name) {
			breaks("has a bad name")
		}
		broken = append(broken, brokenRules(path+"."+name, property.(map[string]any), depth+1)...)
	}
	required, _ := schema["required"].([]any)
	for _, name := range required {
		if properties[name.(string)] == nil {
			breaks("requires what it lacks")
		}
	}
	return broken
}

func TestToolSchemasPassOpenAIsAndGeminisRules(t *testing.T) {
	url := startMCP(t)
	for _, path := range []string{"/mcp", "/v1/scopes/ana/mcp", "/mcp?tools=chat", "/v1/scopes/ana/mcp?tools=chat"} {
		for _, tool := range connectMCP(t, url+path).tools() {
			if broken := brokenRules(tool.Name, tool.InputSchema.(map[string]any), 0); broken != nil || !functionName.MatchString(tool.Name) {
				t.Errorf("%s at %s: %q", tool.Name, path, broken)
			}
		}
	}
}

func TestTheRulesRefuseWhatTheProvidersDo(t *testing.T) {
	for property, want := range map[string]string{
		`{"type": ["string", "integer"]}`:              "needs one type",
		`{"anyOf": [{"type": "string"}]}`:              "needs one type",
		`{"type": "array"}`:                            "needs items",
		`{"type": "array", "items": {}}`:               "needs one type",
		`{"type": "object", "properties": {}}`:         "needs properties",
		`{"type": "string", "format": "uri"}`:          "has format",
		`{"type": "string", "required": ["a"]}`:        "requires what it lacks",
		`{"type": "object", "additionalProperties":1}`: "has additionalProperties",
	} {
		var schema map[string]any
		if err := json.Unmarshal(fmt.Appendf(nil, `{"type": "object", "properties": {"a": %s}}`, property), &schema); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(brokenRules("f", schema, 0), "; "); !strings.Contains(got, want) {
			t.Errorf("%s breaks %q; want %q", property, got, want)
		}
	}
}
