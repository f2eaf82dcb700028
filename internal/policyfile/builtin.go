package policyfile

import (
	"embed"
	"slices"
)

// The names of the built-in policies, which configs/builtin.toml trains.
const (
	Default  = "builtin"
	Semantic = "builtin-semantic"
)

//go:embed builtin/*.json
var builtins embed.FS

// Builtins returns the names of the built-in policies.
func Builtins() []string { return []string{Default, Semantic} }

// IsBuiltin reports whether [Read] takes a name for a built-in policy, and not for a path.
func IsBuiltin(name string) bool { return slices.Contains(Builtins(), name) }
