package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// clone copies a TOML value, and makes every list a []any.
func clone(value any) any {
	switch v := value.(type) {
	case Table:
		table := make(Table, len(v))
		for key, element := range v {
			table[key] = clone(element)
		}
		return table
	case []Table:
		return cloneList(v)
	case []any:
		return cloneList(v)
	case []string:
		return cloneList(v)
	}
	return value
}

func cloneList[T any](list []T) []any {
	copied := make([]any, len(list))
	for i, element := range list {
		copied[i] = clone(element)
	}
	return copied
}

func sortedKeys(table Table) []string { return slices.Sorted(maps.Keys(table)) }

// put sets a dotted key, or removes it if value is nil. In a list of tables, the
// next part of the key is a table's name.
func put(table Table, key string, value any) error {
	head, rest, nested := strings.Cut(key, ".")
	if !nested {
		assign(table, key, value)
		return nil
	}
	if table[head] == nil {
		table[head] = Table{}
	}
	switch inner := table[head].(type) {
	case Table:
		if head == sweepKey || head == searchKey { // their keys keep their dots
			assign(inner, rest, value)
			return nil
		}
		return put(inner, rest, value)
	case []any:
		return putInList(inner, head, rest, value)
	}
	return fmt.Errorf("%s is not a table, so it has no key %q", head, rest)
}

func assign(table Table, key string, value any) {
	if table[key] = value; value == nil {
		delete(table, key)
	}
}

func putInList(list []any, head, key string, value any) error {
	names := namesIn(list)
	owner := ownerOf(key, names)
	if owner >= 0 {
		return put(list[owner].(Table), key[len(names[owner])+1:], value)
	}
	name, _, nested := strings.Cut(key, ".")
	if !nested {
		return fmt.Errorf("%s is a list; write %s.NAME.KEY, or set the whole list", head, head)
	}
	return options.Unknown("name in "+head, name, names)
}

// namesIn returns what each table of a list is called: its name, or else its kind.
func namesIn(list []any) []string {
	names := make([]string, len(list))
	for i, element := range list {
		table, _ := element.(Table)
		if names[i], _ = table["name"].(string); names[i] == "" {
			names[i], _ = table["kind"].(string)
		}
	}
	return names
}

// ownerOf returns the longest name that key starts with, since a name may itself
// hold dots, or -1.
func ownerOf(key string, names []string) int {
	owner := -1
	for i, name := range names {
		if name != "" && strings.HasPrefix(key, name+".") && (owner < 0 || len(name) > len(names[owner])) {
			owner = i
		}
	}
	return owner
}

// take moves the keys of the struct at dst out of table and into dst.
func take(table Table, dst any) error {
	own := Table{}
	for _, key := range options.Keys(dst) {
		if value, ok := table[key]; ok {
			own[key] = value
			delete(table, key)
		}
	}
	return options.Decode(own, dst)
}

// within says in which table an error was found.
func within(table string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", table, err)
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func repeated[T comparable](list []T) (T, bool) {
	seen := map[T]bool{}
	for _, element := range list {
		if seen[element] {
			return element, true
		}
		seen[element] = true
	}
	var none T
	return none, false
}
