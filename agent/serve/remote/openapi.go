package remote

import (
	"net/http"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mempolicy/mempolicy/agent/serve"
)

type object = map[string]any

// describeAPI returns the OpenAPI 3.1 description of the routes.
func describeAPI() object {
	paths := map[string]object{}
	add := func(method, path string, description object) {
		if paths[path] == nil {
			paths[path] = object{}
		}
		if strings.HasPrefix(path, scopePath) {
			parameters, _ := description["parameters"].([]object)
			scope := &jsonschema.Schema{Type: "string", Description: "whose memory it is: 1 to 256 bytes, percent-encoded"}
			description["parameters"] = append([]object{parameter("scope", "path", true, scope)}, parameters...)
		}
		paths[path][strings.ToLower(method)] = description
	}
	for _, op := range operations {
		add(op.method, scopePath+op.path, op.describe())
	}
	add("GET", listScopes.path, listScopes.describe())
	anything, text := &jsonschema.Schema{Type: "object"}, object{"text/plain": object{"schema": object{"type": "string"}}}
	health := describe("health", "Check that the database can be read, and that the disk is not refusing writes.", nil, asJSON(answerSchemaOf[done]()))
	health["security"] = []object{}
	add("GET", "/healthz", health)
	add("GET", "/metrics", describe("metrics", "Get metrics for Prometheus.", nil, text))
	add("GET", "/openapi.json", describe("openapi", "Get this description.", nil, asJSON(anything)))
	add("GET", "/v1/policy", describe("get_policy", "Describe the policy in use.", nil, asJSON(answerSchemaOf[serve.PolicyInfo]())))
	add("PUT", "/v1/policy", describe("set_policy", "Swap in a file from mempolicy export. If it is refused, the old policy stays.",
		anything, asJSON(answerSchemaOf[serve.PolicyInfo]())))
	add("POST", "/mcp", describe("mcp", "MCP over streamable HTTP, where each call may name its scope.", anything, asJSON(anything)))
	add("POST", scopePath+"/mcp", describe("scope_mcp", "MCP over streamable HTTP, for this scope alone.", anything, asJSON(anything)))
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "mempolicy", "version": "1"},
		"servers":  []object{{"url": "/"}},
		"security": []object{{}, {"token": []string{}}},
		"paths":    paths,
		"components": object{
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"responses": object{"failure": object{
				"description": "400: a bad value. 401: no token. 403: from a web page, or beyond the token's limits. 404: no such id. 409: in conflict with what is stored. " +
					"413: a body over 1 MiB, or 16 MiB for a batch, an import, a tool or a policy. 422: the tool failed. " +
					"503: stopping, a full disk, an erase that is not finished, no JavaScript engine, or the writer's model failed.",
				"content": asJSON(answerSchemaOf[failure]()),
			}},
		},
	}
}

func (op operation) describe() object {
	body := op.input().CloneSchemas()
	var parameters []object
	for _, key := range op.input().PropertyOrder {
		in := "query"
		if op.inPath(key) {
			in = "path"
		} else if op.method != http.MethodGet {
			continue
		}
		parameters = append(parameters, parameter(key, in, slices.Contains(body.Required, key), body.Properties[key]))
		delete(body.Properties, key)
		isKey := func(other string) bool { return other == key }
		body.Required = slices.DeleteFunc(slices.Clone(body.Required), isKey)
		body.PropertyOrder = slices.DeleteFunc(slices.Clone(body.PropertyOrder), isKey)
	}
	if len(body.Properties) == 0 {
		body = nil
	}
	description := describe(op.name, op.summary, body, asJSON(op.output()))
	description["parameters"] = parameters
	return description
}

func describe(id, summary string, body *jsonschema.Schema, answer object) object {
	description := object{"operationId": id, "summary": summary, "responses": object{
		"200":     object{"description": "Done.", "content": answer},
		"default": object{"$ref": "#/components/responses/failure"},
	}}
	if body != nil {
		description["requestBody"] = object{"required": true, "content": asJSON(body)}
	}
	return description
}

func parameter(name, in string, required bool, schema *jsonschema.Schema) object {
	return object{"name": name, "in": in, "required": required, "schema": schema}
}

func asJSON(schema *jsonschema.Schema) object {
	return object{"application/json": object{"schema": schema}}
}
