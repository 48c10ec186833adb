// Package primtest checks that a table has an entry for every primitive. It reads them from the source of package prim,
// so that there is no list to forget one in.
package primtest

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"iter"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/plait-go/plait/internal/prim"
)

// Primitive is a type of package prim that has a Name method.
type Primitive struct {
	Name    string
	members []string // its methods and embedded types
}

// IsComposite reports whether it is a [prim.Composite].
func (p Primitive) IsComposite() bool { return slices.Contains(p.members, "Decomposition") }

// IsView reports whether it is a [prim.View].
func (p Primitive) IsView() bool { return slices.Contains(p.members, "Strides") }

// IsReplaced reports whether other ops can stand for it, or it lives only while a derivative is taken.
func (p Primitive) IsReplaced() bool {
	return p.IsComposite() || slices.Contains(p.members, "Expand") || slices.Contains(p.members, "Inline") || p.Name == "Pullback"
}

// Covers fails the test for each primitive that is neither in a table nor exempt.
func Covers(t *testing.T, entry string, table iter.Seq[reflect.Type], exempt func(Primitive) bool) {
	t.Helper()
	has := map[string]bool{}
	for typ := range table {
		has[typ.String()] = true
	}
	for _, p := range primitives(t) {
		if !has["prim."+p.Name] && !exempt(p) {
			t.Errorf("prim.%s lacks %s", p.Name, entry)
		}
	}
}

func primitives(t *testing.T) (all []Primitive) {
	t.Helper()
	pkg, err := build.Import(reflect.TypeFor[prim.Copy]().PkgPath(), ".", 0)
	if err != nil {
		t.Fatal(err)
	}
	members := map[string][]string{}
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		addMembers(members, file)
	}
	for name, list := range members {
		if slices.Contains(list, "Name") {
			all = append(all, Primitive{name, list})
		}
	}
	if len(all) == 0 {
		t.Fatal("found no primitives")
	}
	return all
}

func addMembers(members map[string][]string, file *ast.File) {
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv != nil {
				owner := typeName(node.Recv.List[0].Type)
				members[owner] = append(members[owner], node.Name.Name)
			}
		case *ast.TypeSpec:
			if fields, ok := node.Type.(*ast.StructType); ok {
				for _, field := range fields.Fields.List {
					if len(field.Names) == 0 {
						members[node.Name.Name] = append(members[node.Name.Name], typeName(field.Type))
					}
				}
			}
		}
	}
}

func typeName(typ ast.Expr) string { return strings.TrimPrefix(types.ExprString(typ), "*") }
