package llm

import (
	"encoding/json"
	"errors"
	"net/http"
	"sync"
)

// A dialect records the optional fields that a server has refused.
type dialect struct {
	mu      sync.Mutex
	refused map[string]bool
}

// fields returns the optional fields of a request, in the form that the server takes.
func (d *dialect) fields(q *query, limit int) map[string]any {
	d.mu.Lock()
	defer d.mu.Unlock()
	fields := map[string]any{"max_tokens": limit, "temperature": q.Temperature}
	if d.refused["max_tokens"] {
		fields["max_completion_tokens"] = limit
	}
	if q.Temperature > 0 {
		fields["seed"] = (q.Seed ^ q.Seed>>31) % (1 << 31) // some servers read it as a 32-bit integer
	}
	if q.Effort != "" {
		fields["reasoning_effort"] = q.Effort
	}
	if q.JSON {
		fields["response_format"] = map[string]any{"type": "json_object"}
	}
	if q.Schema != nil && !d.refused["json_schema"] {
		schema := map[string]any{"name": "reply", "schema": q.Schema}
		if closed(q.Schema) && !d.refused["strict"] {
			schema["strict"] = true
		}
		fields["response_format"] = map[string]any{"type": "json_schema", "json_schema": schema}
	}
	for name := range d.refused {
		delete(fields, name)
	}
	return fields
}

// closed reports whether a schema forbids other keys, without which it cannot be strict.
func closed(schema json.RawMessage) bool {
	var s struct{ AdditionalProperties any }
	return json.Unmarshal(schema, &s) == nil && s.AdditionalProperties == false
}

// adapt learns from a 400 that names one of the fields sent. It returns what
// will be done about it, or "" if the request cannot be mended.
func (d *dialect) adapt(err error, sent map[string]any, fixedTemperature bool) string {
	e, ok := errors.AsType[*ServerError](err)
	if !ok || e.Status != http.StatusBadRequest && e.Status != http.StatusUnprocessableEntity || tooLong(e.Message) {
		return ""
	}
	names := func(field string, aliases ...string) bool {
		return sent[field] != nil && mentions(e.Message, append(aliases, field)...)
	}
	format, _ := sent["response_format"].(map[string]any)
	schema, _ := format["json_schema"].(map[string]any)
	switch badFormat := names("response_format", "response format", "json_object", "json_schema", "json mode"); {
	case schema["strict"] != nil && (badFormat || mentions(e.Message, "strict")):
		return d.refuse("strict", "the server refused a strict JSON schema, so it was sent without strict")
	case badFormat && format["type"] == "json_schema":
		return d.refuse("json_schema", "the server refused a JSON schema, so plain JSON mode was asked for")
	case badFormat:
		return d.refuse("response_format", "the server refused response_format, so JSON was read from plain text")
	case names("max_tokens") && mentions(e.Message, "unsupported", "not supported", "unrecognized", "not permitted", "instead"):
		return d.refuse("max_tokens", "the server refused max_tokens, so max_completion_tokens was sent")
	case names("temperature") && !fixedTemperature: // a value that the user set is never dropped
		return d.refuse("temperature", "the server refused temperature, so its default was used, and only the cache makes replies repeat")
	case names("seed"):
		return d.refuse("seed", "the server refused seed, so only the cache makes replies repeat")
	}
	return ""
}

func (d *dialect) refuse(field, note string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.refused == nil {
		d.refused = map[string]bool{}
	}
	d.refused[field] = true
	return note
}
