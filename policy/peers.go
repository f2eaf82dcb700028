//go:build peers

package policy

import "github.com/mempolicy/mempolicy/internal/policy/contract"

// AddPlainKind adds a kind of decision with unnamed features, so that the
// learners can be timed on the problems that other libraries solve. It exists
// only under the build tag peers.
func AddPlainKind(name string, features int, actions ...Action) Kind {
	return contract.AddPlainKind(name, features, actions...)
}
