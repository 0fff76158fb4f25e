// Usage: api FOLDER...
//
// Api prints a line for each exported declaration, field and method of the packages in those folders.
// The names of parameters do not count. The line of an operator ends in its overload.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"log"
	"os"
	"strings"
)

func main() {
	isSource := func(file fs.FileInfo) bool { return !strings.HasSuffix(file.Name(), "_test.go") }
	for _, folder := range os.Args[1:] {
		packages, err := parser.ParseDir(token.NewFileSet(), folder, isSource, 0)
		if err != nil {
			log.Fatal(err)
		}
		for name, each := range packages {
			for _, file := range each.Files {
				lister(name).file(file)
			}
		}
	}
}

// A lister is the name of the package that it prints.
type lister string

func (l lister) print(format string, values ...any) {
	fmt.Printf("%s: %s\n", l, strings.ReplaceAll(fmt.Sprintf(format, values...), "weft.", ""))
}

func (l lister) file(file *ast.File) {
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			l.function(d)
		case *ast.GenDecl:
			l.group(d)
		}
	}
}

func (l lister) function(f *ast.FuncDecl) {
	receiver, overload := "", ""
	if f.Recv != nil {
		owner := text(f.Recv.List[0].Type)
		if !token.IsExported(strings.TrimPrefix(owner, "*")) {
			return
		}
		receiver = "(" + owner + ") "
	}
	ast.Inspect(f.Body, func(node ast.Node) bool {
		if literal, ok := node.(*ast.BasicLit); ok && l == "ops" && strings.Contains(literal.Value, "::") {
			overload = " = " + strings.Trim(literal.Value, `"`)
		}
		return true
	})
	if f.Name.IsExported() {
		signature := strings.TrimPrefix(text(f.Type), "func")
		l.print("func %s%s%s%s%s", receiver, f.Name, typeParameters(f.Type.TypeParams), signature, overload)
	}
}

func (l lister) group(group *ast.GenDecl) {
	var source *ast.ValueSpec // A constant with no value repeats the last expression.
	for position, spec := range group.Specs {
		switch s := spec.(type) {
		case *ast.TypeSpec:
			l.namedType(s)
		case *ast.ValueSpec:
			if s.Values != nil || group.Tok == token.VAR {
				source = s
			}
			for i, name := range s.Names {
				meaning := ""
				if source.Type != nil {
					meaning = " " + text(source.Type)
				}
				if source.Values != nil {
					meaning += " = " + value(source.Values[i], position)
				}
				if name.IsExported() {
					l.print("%s %s%s", group.Tok, name, meaning)
				}
			}
		}
	}
}

// namedType gives each field a line, since a struct may gain some. An interface may not gain methods.
func (l lister) namedType(t *ast.TypeSpec) {
	if !t.Name.IsExported() {
		return
	}
	name := t.Name.Name + typeParameters(t.TypeParams)
	if t.Assign.IsValid() {
		name += " ="
	}
	record, ok := t.Type.(*ast.StructType)
	if !ok {
		l.print("type %s %s", name, text(t.Type))
		return
	}
	l.print("type %s struct", name)
	for _, field := range record.Fields.List {
		if field.Names == nil {
			l.print("type %s struct, embeds %s", name, text(field.Type))
		}
		for _, each := range field.Names {
			if each.IsExported() {
				l.print("type %s struct, %s %s", name, each, text(field.Type))
			}
		}
	}
}

// value evaluates a constant expression, unless that refers to other declarations.
func value(expression ast.Expr, position int) string {
	spelling := strings.ReplaceAll(text(expression), "iota", fmt.Sprint(position))
	if result, _ := types.Eval(token.NewFileSet(), nil, token.NoPos, spelling); result.Value != nil {
		return result.Value.ExactString()
	}
	return spelling
}

func typeParameters(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var parameters []string
	for _, field := range list.List {
		for _, name := range field.Names {
			parameters = append(parameters, name.Name+" "+text(field.Type))
		}
	}
	return "[" + strings.Join(parameters, ", ") + "]"
}

// text spells an expression on one line, without the names of parameters and results.
func text(expression ast.Expr) string {
	ast.Inspect(expression, func(node ast.Node) bool {
		if f, ok := node.(*ast.FuncType); ok {
			f.Params, f.Results = unnamed(f.Params), unnamed(f.Results)
		}
		return true
	})
	return types.ExprString(expression)
}

func unnamed(list *ast.FieldList) *ast.FieldList {
	result := new(ast.FieldList)
	if list != nil {
		for _, field := range list.List {
			for i := 0; i == 0 || i < len(field.Names); i++ {
				result.List = append(result.List, &ast.Field{Type: field.Type})
			}
		}
	}
	return result
}
