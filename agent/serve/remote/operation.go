// Package remote offers a serve.Memory over HTTP and MCP. One table of
// operations gives the routes, the MCP tools and the OpenAPI description.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/internal/base/dates"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

// An operation is something that can be done to a scope.
type operation struct {
	name         string // as an MCP tool, and in OpenAPI
	method, path string // the path is below scopePath
	summary      string
	effect       effect
	mostBytes    int64
	input        func() *jsonschema.Schema
	output       func() *jsonschema.Schema
	call         func(ctx context.Context, m *serve.Memory, scope string, args arguments) (any, error)
}

// An effect is the most that an operation can do. It is for describing one: package serve enforces a token's limits.
type effect int

const (
	destructive effect = iota // it may take something out of the memory
	writing
	reading
)

func (op operation) only(e effect) operation {
	op.effect = e
	return op
}

// arguments are a request's values by name, wherever in it they were.
type arguments map[string]json.RawMessage

const (
	mostBodyBytes   = 1 << 20
	mostUploadBytes = 16 << 20 // for a batch, an import, a tool or a policy
)

func define[In, Out any](name, route, summary string, run func(context.Context, *serve.Memory, string, In) (Out, error)) operation {
	method, path, _ := strings.Cut(route, " ")
	op := operation{name: name, method: method, path: path, summary: summary, mostBytes: mostBodyBytes,
		input: sync.OnceValue(schemaOf[In]), output: sync.OnceValue(answerSchemaOf[Out])}
	op.call = func(ctx context.Context, m *serve.Memory, scope string, args arguments) (any, error) {
		var in In
		if err := args.decode(&in, op.input()); err != nil {
			return nil, err
		}
		return run(ctx, m, scope, in)
	}
	return op
}

func (op operation) upload() operation {
	op.mostBytes = mostUploadBytes
	return op
}

// withDatesIn lets the items of some lists spell their dates as a file may.
func (op operation) withDatesIn(lists ...string) operation {
	call := op.call
	op.call = func(ctx context.Context, m *serve.Memory, scope string, args arguments) (any, error) {
		if err := dates.Respell(args, lists...); err != nil {
			return nil, invalid("%w", err)
		}
		return call(ctx, m, scope, args)
	}
	return op
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", serve.ErrInvalid, fmt.Errorf(format, args...))
}

// decode sets the fields of the struct at dst, one by one so that an error names its key.
func (args arguments) decode(dst any, schema *jsonschema.Schema) error {
	for _, key := range slices.Sorted(maps.Keys(args)) {
		if schema.Properties[key] == nil {
			return invalid("%w", options.Unknown("key", fmt.Sprintf("%.40s", key), schema.PropertyOrder))
		}
	}
	target := reflect.ValueOf(dst).Elem()
	for field := range target.Type().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value, given := args[key]
		if !given || string(value) == "null" {
			if slices.Contains(schema.Required, key) {
				return invalid("%q is missing; give %s", key, field.Tag.Get("jsonschema"))
			}
		} else if err := json.Unmarshal(value, target.FieldByIndex(field.Index).Addr().Interface()); errors.Is(err, serve.ErrInvalid) {
			return err
		} else if err != nil {
			return invalid("%s is %.60s; give %s", key, value, field.Tag.Get("jsonschema"))
		}
	}
	return nil
}

// decodeWithin is decode for an object inside the arguments.
func decodeWithin(object []byte, dst any, schema *jsonschema.Schema, where string) error {
	var args arguments
	if err := json.Unmarshal(object, &args); err != nil {
		return err
	}
	if err := args.decode(dst, schema); err != nil {
		return fmt.Errorf("%s: %w", where, err)
	}
	return nil
}

func schemaOf[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: valueSchemas})
	if err != nil {
		panic(err) // the types are this package's own
	}
	return schema
}

// answerSchemaOf lets later versions add fields to an answer.
func answerSchemaOf[T any]() *jsonschema.Schema {
	var open func(s *jsonschema.Schema)
	open = func(s *jsonschema.Schema) {
		if s == nil {
			return
		}
		if s.Properties != nil {
			s.AdditionalProperties = nil
		}
		open(s.Items)
		for _, property := range s.Properties {
			open(property)
		}
	}
	schema := schemaOf[T]()
	open(schema)
	return schema
}
