// Command api fails if a program written against one copy of a module might not
// compile against another:
//
//	go run . RELEASED_FOLDER CURRENT_FOLDER
//
// It is apidiff, taught to look inside a type that has moved behind an alias.
// On its own, apidiff reports every such type as changed and compares no further.
package main

import (
	"errors"
	"go/types"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: api RELEASED_FOLDER CURRENT_FOLDER")
	}
	found, err := breaks(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	if len(found) > 0 {
		log.Fatalf("these changes break programs written against the release:\n%s", strings.Join(found, "\n"))
	}
}

func breaks(releasedFolder, currentFolder string) (found []string, err error) {
	released, err := load(releasedFolder)
	if err != nil {
		return nil, err
	}
	current, err := load(currentFolder)
	if err != nil {
		return nil, err
	}
	for _, before := range released.Packages {
		if i := slices.IndexFunc(current.Packages, func(p *types.Package) bool { return p.Path() == before.Path() }); i >= 0 {
			for _, name := range before.Scope().Names() {
				adopt(before.Scope().Lookup(name), released)
				adopt(current.Packages[i].Scope().Lookup(name), released)
			}
		}
	}
	for _, c := range apidiff.ModuleChanges(released, current).Changes {
		if !c.Compatible {
			found = append(found, c.Message)
		}
	}
	return found, nil
}

// load returns the packages of a module that other modules can import.
func load(folder string) (*apidiff.Module, error) {
	loaded, err := packages.Load(&packages.Config{Dir: folder, Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}, "./...")
	if err != nil {
		return nil, err
	}
	if len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		return nil, errors.New(folder + " is not a module that compiles")
	}
	module := &apidiff.Module{Path: loaded[0].Module.Path}
	for _, p := range loaded {
		if p.Name != "main" && !strings.Contains(p.PkgPath+"/", "/internal/") {
			module.Packages = append(module.Packages, p.Types)
		}
	}
	slices.SortFunc(module.Packages, func(a, b *types.Package) int { return strings.Compare(a.Path(), b.Path()) })
	return module, nil
}

// adopt renames the module's type behind an exported alias, as if it were declared in the
// alias's place. A type that the release has published under its own name keeps that.
func adopt(object types.Object, released *apidiff.Module) {
	alias, ok := object.(*types.TypeName)
	if !ok || !alias.IsAlias() || !alias.Exported() {
		return
	}
	named, ok := types.Unalias(alias.Type()).(*types.Named)
	if !ok {
		return
	}
	target := named.Obj()
	publishes := func(p *types.Package) bool {
		return p.Path() == target.Pkg().Path() && p.Scope().Lookup(target.Name()) != nil
	}
	if target.Pkg() != nil && strings.HasPrefix(target.Pkg().Path(), released.Path+"/") && !slices.ContainsFunc(released.Packages, publishes) {
		*target = *types.NewTypeName(alias.Pos(), alias.Pkg(), alias.Name(), named)
	}
}
