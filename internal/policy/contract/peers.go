//go:build peers

package contract

import "fmt"

// AddPlainKind adds a kind of decision with unnamed features.
func AddPlainKind(name string, features int, actions ...Action) Kind {
	s := &schema{name: name, actions: actions, builtIn: features}
	for i := range features {
		s.add(Feature{Name: fmt.Sprint("plain.", i), Group: "plain"})
	}
	schemas = append(schemas, s)
	return Kind(len(schemas) - 1)
}
