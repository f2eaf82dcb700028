//go:build peers

package feature

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
)

// Plain offers some actions on one row.
func (b *Builder) Plain(k contract.Kind, s *State, row []float32, actions []contract.Action) *contract.Decision {
	d := b.begin(k, s)
	copy(b.addRow(nil, nil), row)
	for _, a := range actions {
		b.offer(a, 0, nil)
	}
	return d
}
