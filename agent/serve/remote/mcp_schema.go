package remote

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// A toolSchema is the part of JSON Schema that the functions of both OpenAI and Gemini take.
// It promises less than an operation accepts: an id is a string here, and may still be a number.
type toolSchema struct {
	Type        string                 `json:"type"`
	Description string                 `json:"description,omitempty"`
	Items       *toolSchema            `json:"items,omitempty"`
	Properties  map[string]*toolSchema `json:"properties,omitzero"`
	Required    []string               `json:"required,omitempty"`
	// standsFor is the key of an input of no fixed shape, which this one holds as JSON in a string.
	standsFor string
}

// everyKey is what an input stands for if it holds an object of all the others.
const everyKey = "*"

// plainTypes are in order of preference, for an input that may have several.
var plainTypes = []string{"array", "string", "number", "integer", "boolean", "object"}

func toolSchemaOf(s *jsonschema.Schema) *toolSchema {
	t := &toolSchema{Type: s.Type, Description: s.Description}
	if i := slices.IndexFunc(plainTypes, func(name string) bool { return slices.Contains(s.Types, name) }); i >= 0 {
		t.Type = plainTypes[i]
	}
	switch t.Type {
	case "array":
		t.Items = toolSchemaOf(s.Items)
	case "object":
		t.Properties = map[string]*toolSchema{}
		for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
			property, name := s.Properties[key], key
			if isShapeless(property) {
				name += "_json"
				t.Properties[name] = &toolSchema{Type: "string", Description: "JSON in a string: " + property.Description, standsFor: key}
			} else {
				t.Properties[name] = toolSchemaOf(property)
			}
			if slices.Contains(s.Required, key) {
				t.Required = append(t.Required, name)
			}
		}
	}
	return t
}

// isShapeless reports whether s allows an object with any keys, which Gemini refuses, as does OpenAI's strict mode.
func isShapeless(s *jsonschema.Schema) bool {
	if s.Items != nil {
		return isShapeless(s.Items)
	}
	return len(s.Properties) == 0 && (s.Type == "object" || slices.Contains(s.Types, "object") || s.Type == "" && s.Types == nil)
}

// undescribed takes the prose out of an answer's schema, which hosts only validate against.
func undescribed(s *jsonschema.Schema) *jsonschema.Schema {
	if s != nil {
		s.Description = ""
		undescribed(s.Items)
		for _, property := range s.Properties {
			undescribed(property)
		}
	}
	return s
}

// restore turns the arguments that t describes into those that the operation takes.
func (t *toolSchema) restore(args arguments) (err error) {
	for key, property := range t.Properties {
		value, given := args[key]
		switch {
		case !given:
		case !slices.Contains(t.Required, key) && (string(value) == "null" || string(value) == `""`): // a model's way to leave it out
			delete(args, key)
		case property.standsFor == "":
			if args[key], err = property.restoreWithin(value); err != nil {
				return err
			}
		default:
			if delete(args, key); !property.unpack(value, args) {
				return invalid("%s is %.60s; give %s", key, value, property.Description)
			}
		}
	}
	return nil
}

// unpack adds what a string of JSON stands for to args, and reports whether it could.
func (t *toolSchema) unpack(value json.RawMessage, args arguments) bool {
	var text string
	var all arguments
	switch {
	case json.Unmarshal(value, &text) != nil || !json.Valid([]byte(text)):
		return false
	case t.standsFor != everyKey:
		args[t.standsFor] = []byte(text)
	case json.Unmarshal([]byte(text), &all) != nil:
		return false
	}
	delete(all, "scope") // only the call says which it is for
	maps.Copy(args, all)
	return true
}

// restoreWithin leaves a value of the wrong shape for the operation to refuse.
func (t *toolSchema) restoreWithin(value json.RawMessage) (_ json.RawMessage, err error) {
	var object arguments
	var list []json.RawMessage
	switch {
	case t.Properties != nil && json.Unmarshal(value, &object) == nil:
		if err := t.restore(object); err != nil {
			return nil, err
		}
		return json.Marshal(object)
	case t.Items != nil && json.Unmarshal(value, &list) == nil:
		for i := range list {
			if list[i], err = t.Items.restoreWithin(list[i]); err != nil {
				return nil, err
			}
		}
		return json.Marshal(list)
	}
	return value, nil
}
