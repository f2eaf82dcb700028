package experiments

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// Export returns a policy of the finished run in dir: of its seeds and folds,
// the one with the best validation return.
func Export(dir, name string) (*policy.File, error) {
	all, err := results.Read(dir)
	if err != nil {
		return nil, err
	}
	index, err := folder.ReadIndex(dir)
	if err != nil {
		return nil, err
	}
	var found []folder.SavedPolicy
	var names, matched []string
	for _, saved := range index {
		if !slices.Contains(names, saved.Name) {
			names = append(names, saved.Name)
		}
		if saved.Name == name || saved.Policy == name || slices.Contains(saved.Results, name) {
			if found = append(found, saved); !slices.Contains(matched, saved.Name) {
				matched = append(matched, saved.Name)
			}
		}
	}
	switch {
	case len(matched) > 1:
		return nil, fmt.Errorf("%s has %d versions of %s; name one, such as %q or %q", dir, len(matched), name, matched[0], matched[1])
	case found == nil && slices.ContainsFunc(all.Policies, func(s results.Summary) bool { return s.Name == name || s.Policy == name }):
		return nil, fmt.Errorf("%s has no policy file, since it reads the labels, is an early stage or runs outside the program; name one that %s lists", name, filepath.Join(dir, folder.IndexFile))
	case found == nil:
		return nil, fmt.Errorf("%s: %w", dir, options.Unknown("policy", name, names))
	}
	best := slices.MaxFunc(found, func(a, b folder.SavedPolicy) int { return cmp.Compare(a.Validation, b.Validation) })
	f, err := config.ReadFile(filepath.Join(dir, best.File))
	if err != nil {
		return nil, err
	}
	return new(*f.File), nil
}
