// Package schema writes the JSON Schemas of models' replies, in the strict form
// that some servers require. Those that enforce one keep the order of its keys, so
// a model's reasoning can be made to come before its conclusion.
package schema

import (
	"encoding/json"
	"fmt"
	"strings"
)

// A Schema is a JSON Schema, as text.
type Schema string

// The plain types.
const (
	String  Schema = `{"type":"string"}`
	Integer Schema = `{"type":"integer"}`
	Boolean Schema = `{"type":"boolean"}`
)

// A Field is one key of an Object.
type Field struct {
	key   string
	shape Schema
}

// As returns the field that has this shape under a key.
func (s Schema) As(key string) Field { return Field{key, s} }

// Object has all of these fields, and no others.
func Object(fields ...Field) Schema {
	var keys, properties []string
	for _, f := range fields {
		keys, properties = append(keys, f.key), append(properties, fmt.Sprintf("%q:%s", f.key, f.shape))
	}
	return Schema(fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`,
		strings.Join(properties, ","), JSON(keys)))
}

// List has any number of items.
func List(item Schema) Schema { return `{"type":"array","items":` + item + `}` }

// Several is a List of from least to most items.
func Several(item Schema, least, most int) Schema {
	return Schema(fmt.Sprintf(`{"type":"array","items":%s,"minItems":%d,"maxItems":%d}`, item, least, most))
}

// OneOf is one of some strings.
func OneOf(words ...string) Schema { return Schema(`{"type":"string","enum":` + JSON(words) + `}`) }

// JSON writes text, lists and numbers for a model to read, so it leaves <, > and & as they are.
func JSON(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // such values cannot fail
	return strings.TrimSpace(b.String())
}
