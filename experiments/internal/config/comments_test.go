package config

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/policy"
)

// comments holds what the module's source says about config keys.
type comments struct {
	// fields is by a struct's signature and then by a field's name. Many structs of options have no name to go by.
	fields map[string]map[string]string
	params []paramLiteral
}

// A paramLiteral is a rule's Param as the source has it, with the comment at the end of its line.
type paramLiteral struct {
	values  map[string]ast.Expr
	comment string
}

func readComments(t *testing.T) *comments {
	c, files := &comments{fields: map[string]map[string]string{}}, token.NewFileSet()
	err := filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != moduleRoot && (entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if s, ok := node.(*ast.StructType); ok {
				c.addStruct(s)
			} else if literal, ok := node.(*ast.CompositeLit); ok && file.Name.Name == "rule" {
				c.addParam(literal, file, files)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func oneLine(group *ast.CommentGroup) string { return strings.Join(strings.Fields(group.Text()), " ") }

func (c *comments) addStruct(s *ast.StructType) {
	signature, texts := "", map[string]string{}
	for _, field := range s.Fields.List {
		if field.Tag != nil && len(field.Names) == 1 {
			name := field.Names[0].Name
			signature += name + field.Tag.Value
			texts[name] = cmp.Or(oneLine(field.Doc), oneLine(field.Comment))
		}
	}
	// Of two structs with the same tagged fields, the one that explains them is the config's.
	for name, text := range c.fields[signature] {
		texts[name] = cmp.Or(text, texts[name])
	}
	c.fields[signature] = texts
}

func (c *comments) ofField(of reflect.Type, name string) string {
	signature := ""
	for field := range of.Fields() {
		if field.Tag != "" && !field.Anonymous {
			signature += field.Name + "`" + string(field.Tag) + "`"
		}
	}
	return c.fields[signature][name]
}

func (c *comments) addParam(literal *ast.CompositeLit, file *ast.File, files *token.FileSet) {
	p := paramLiteral{values: map[string]ast.Expr{"Default": &ast.BasicLit{Value: "0"}}}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			p.values[fmt.Sprint(pair.Key)] = pair.Value
		}
	}
	for _, group := range file.Comments {
		if files.Position(group.Pos()).Line == files.Position(literal.End()).Line {
			p.comment = oneLine(group)
		}
	}
	if p.values["Name"] != nil && p.values["Max"] != nil {
		c.params = append(c.params, p)
	}
}

// ofParam finds a parameter by its numbers too, since two rules may give one name different meanings.
// A literal whose name is computed stands for those that are not spelt out.
func (c *comments) ofParam(p policy.Param) (comment string) {
	for _, literal := range c.params {
		if !literal.mayHave("Default", p.Default) || !literal.mayHave("Max", p.Max) {
			continue
		}
		if name, spelt := literal.values["Name"].(*ast.BasicLit); !spelt {
			comment = literal.comment
		} else if name.Value == strconv.Quote(p.Name) {
			return literal.comment
		}
	}
	return comment
}

func (p paramLiteral) mayHave(field string, value float64) bool {
	constant, ok := p.values[field].(*ast.BasicLit)
	if !ok {
		return true
	}
	written, err := strconv.ParseFloat(constant.Value, 64)
	return err == nil && written == value
}
