// Package options decodes a table of settings into a struct, and names the
// nearest valid word when one is misspelt.
package options

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Decode sets the fields of the struct at dst from table, by their json tags.
// Fields that table does not name keep their values.
func Decode(table map[string]any, dst any) error {
	valid := Keys(dst)
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if !slices.Contains(valid, key) {
			return UnknownKeyError{Unknown("key", key, valid), dst}
		}
		encoded, err := json.Marshal(table[key])
		if err != nil {
			return fmt.Errorf("%s is %v; use a finite value", key, table[key])
		}
		err = json.Unmarshal(fmt.Appendf(nil, `{"%s":%s}`, key, encoded), dst)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("%s is %s; use %s", key, encoded, Describe(mismatch.Type))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

// An UnknownKeyError is what Decode returns for a key that its struct lacks.
type UnknownKeyError struct {
	error
	// Struct is Decode's dst. The manual learns a kind's keys and defaults from it.
	Struct any
}

// Keys lists the json names of the fields of the struct at dst.
func Keys(dst any) []string {
	var keys []string
	for _, field := range reflect.VisibleFields(reflect.TypeOf(dst).Elem()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			keys = append(keys, name)
		}
	}
	return keys
}

// Describe says in words what a value of a type must be.
func Describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a quoted string"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a table"
	case reflect.Uint64:
		return "a whole number from 0"
	default:
		return "a whole number"
	}
}

// Unknown is the error for a word that is not among the valid ones. what says
// what kind of word it is, such as "key" or "policy".
func Unknown(what, word string, valid []string) error {
	if len(valid) == 0 {
		return fmt.Errorf("unknown %s %q; remove it, since none applies here", what, word)
	}
	nearest := slices.MinFunc(valid, func(a, b string) int {
		return distance(word, a) - distance(word, b)
	})
	const mostListed = 12
	if len(valid) > mostListed {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, word, nearest)
	}
	return fmt.Errorf("unknown %s %q; did you mean %q? (valid: %s)", what, word, nearest, strings.Join(valid, ", "))
}

func distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}

// Number returns the value of key as a number.
func Number(key string, value any) (float64, error) {
	if v := reflect.ValueOf(value); v.CanInt() || v.CanFloat() {
		return v.Convert(reflect.TypeFor[float64]()).Float(), nil
	}
	return 0, fmt.Errorf("%s is %#v; use a number", key, value)
}

// InRange returns an error unless value is from least to most.
func InRange[N int | float32 | float64](key string, value, least, most N) error {
	if inside := least <= value && value <= most; !inside { // also rejects NaN
		return fmt.Errorf("%s is %v; use a value from %v to %v", key, value, least, most)
	}
	return nil
}
