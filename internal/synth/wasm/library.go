package wasm

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
)

// A Library holds compiled routines by name. It is safe for concurrent use.
type Library struct {
	funcs map[string]*Func
}

// Compile translates the functions of one Go package, given as its files' text.
//
// The subset has constants; int, int64, byte, bool, string and []byte values;
// assignments, if, for, switch without break, and return with explicit results;
// and len and append. Anything else is an error that names its place.
func Compile(sources ...string) (*Library, error) {
	l := &Library{funcs: primitives()}
	if err := l.add([]string{prelude}); err != nil {
		return nil, err
	}
	if err := l.add(sources); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Library) add(sources []string) error {
	positions := token.NewFileSet()
	var files []*ast.File
	for i, source := range sources {
		file, err := parser.ParseFile(positions, fmt.Sprintf("source %d", i+1), source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{},
		Defs:  map[*ast.Ident]types.Object{},
		Uses:  map[*ast.Ident]types.Object{},
	}
	var problems []error
	config := types.Config{Error: func(err error) {
		if !strings.Contains(err.Error(), "function body") { // primitives have none
			problems = append(problems, err)
		}
	}}
	_, _ = config.Check("routines", positions, files, info) // every error went to the handler
	if len(problems) > 0 {
		return errors.Join(problems...)
	}
	for _, file := range files {
		for _, decl := range file.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok || fn.Body == nil {
				continue
			}
			if l.funcs[fn.Name.Name] != nil {
				return fmt.Errorf("%s: the name %s is taken; rename the function", positions.Position(fn.Pos()), fn.Name.Name)
			}
			c := compiler{info: info, variables: map[types.Object]int{}}
			c.function(fn)
			if c.refused != nil {
				return fmt.Errorf("%s: this is outside the subset of Go that compiles to WebAssembly", positions.Position(c.refused.Pos()))
			}
			l.funcs[fn.Name.Name] = &c.Func
		}
	}
	return nil
}
