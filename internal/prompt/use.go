package prompt

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// A Use is one job that models do, such as reading or solving tasks.
type Use struct {
	Name  string
	Files fs.FS    // its built-in prompts; several uses may share them
	Roles []string // the purposes of its requests
}

var uses = map[string]Use{}

// Register lets configs set a use's roles and replace its prompts. Call it
// from an init function.
func Register(u Use) {
	if _, taken := uses[u.Name]; taken {
		panic("prompt: use " + u.Name + " is registered twice")
	}
	uses[u.Name] = u
}

// Find returns the registered use of a name, which is zero if there is none.
func Find(name string) Use { return uses[name] }

// Registered returns the roles and the built-in prompts of every use, each once.
func Registered() (roles []string, files []fs.FS) {
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		roles = append(roles, uses[name].Roles...)
		if !slices.Contains(files, uses[name].Files) {
			files = append(files, uses[name].Files)
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles), files
}

// Changed names the use's prompts whose text the folder overrides changes.
func (u Use) Changed(overrides string) ([]string, error) {
	set, err := Load(u.Files, overrides)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(set.changed)), func(name string) bool { return !set.changed[name] }), nil
}

// Replaced returns, by file name, the text of the use's prompts that the folder
// overrides replaces. It fails if one of them is not a valid template.
func (u Use) Replaced(overrides string) (map[string]string, error) {
	if overrides == "" || u.Files == nil {
		return nil, nil
	}
	set, err := Load(u.Files, overrides)
	if err != nil {
		return nil, err
	}
	files, err := overrideFiles(overrides)
	texts := map[string]string{}
	for name, path := range files {
		if err == nil && set.templates[strings.TrimSuffix(name, extension)] != nil {
			texts[name], err = readOverride(path)
		}
	}
	return texts, err
}
