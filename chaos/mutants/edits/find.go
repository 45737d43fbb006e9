package edits

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// finder collects the edits of one file, in the order of its source.
type finder struct {
	*file
	info *types.Info

	node    ast.Node   // the node being visited
	parents []ast.Node // its ancestors, the nearest last

	edits    []Edit
	ordinals map[string]int  // how many edits each declaration has so far
	results  map[string]bool // the file's text after each edit, to recognise duplicates
}

// find lists a file's edits without duplicates. Some of them may not compile.
func find(source *file) []Edit {
	f := &finder{file: source, info: source.pkg.TypesInfo, ordinals: map[string]int{}, results: map[string]bool{source.source: true}}
	ast.PreorderStack(f.syntax, nil, func(node ast.Node, parents []ast.Node) bool {
		f.node, f.parents = node, parents
		switch node := node.(type) {
		case ast.Stmt:
			f.editStatement(node)
		case ast.Expr:
			f.editCondition(node)
			f.swapOperator(node)
		}
		return true
	})
	return f.edits
}

func (f *finder) parent() ast.Node { return f.parents[len(f.parents)-1] }

// add completes an edit that replaces node, and keeps it unless it is a duplicate.
func (f *finder) add(node ast.Node, e Edit) {
	e.file, e.File, e.Line = f.file, f.name, f.pkg.Fset.Position(node.Pos()).Line
	e.start, e.end = f.span(node)
	result := e.Apply().After
	if f.results[result] {
		return
	}
	f.results[result] = true
	name := f.declarationName()
	f.ordinals[name]++
	e.ID = fmt.Sprintf("%s:%s:%d", f.name, name, f.ordinals[name])
	f.edits = append(f.edits, e)
}

// addExpression adds an edit that replaces the visited expression. A part of a constant has no type
// of its own, so such an edit is widened to replace the whole constant.
func (f *finder) addExpression(kind Kind, text, fallback string) {
	whole := f.node.(ast.Expr)
	for _, parent := range slices.Backward(f.parents) {
		outer, isExpression := parent.(ast.Expr)
		if !isExpression || !f.isConstant(outer) {
			break
		}
		whole = outer
	}
	e := Edit{Kind: kind, text: f.replace(whole, f.node, text), place: inExpression, valueType: types.Default(f.info.TypeOf(whole))}
	if fallback != "" {
		e.fallback = f.replace(whole, f.node, fallback)
	}
	if f.isConstant(whole) && f.mustBeConstant(whole) {
		e.place = atCompileTime
	} else if isPure(f.info, whole) {
		e.place = inPureExpression
	}
	f.add(whole, e)
}

// replace is the text of outer, with text in the place of inner.
func (f *finder) replace(outer, inner ast.Node, text string) string {
	outerStart, outerEnd := f.span(outer)
	innerStart, innerEnd := f.span(inner)
	return f.source[outerStart:innerStart] + text + f.source[innerEnd:outerEnd]
}

func (f *finder) isConstant(e ast.Expr) bool { return f.info.Types[e].Value != nil }

// mustBeConstant reports whether e is in a constant's declaration, an array's length or a literal's key.
func (f *finder) mustBeConstant(e ast.Expr) bool {
	return slices.ContainsFunc(f.parents, func(parent ast.Node) bool {
		switch parent := parent.(type) {
		case *ast.GenDecl:
			return parent.Tok == token.CONST
		case *ast.KeyValueExpr:
			return parent.Key == e
		case *ast.ArrayType:
			return true
		}
		return false
	})
}

// declarationName names the top-level function, method, value or type that is being visited.
func (f *finder) declarationName() string {
	for _, parent := range f.parents {
		switch parent := parent.(type) {
		case *ast.FuncDecl:
			if parent.Recv == nil {
				return parent.Name.Name
			}
			for node := range ast.Preorder(parent.Recv.List[0].Type) {
				if receiver, ok := node.(*ast.Ident); ok {
					return receiver.Name + "." + parent.Name.Name
				}
			}
		case *ast.ValueSpec:
			return parent.Names[0].Name
		case *ast.TypeSpec:
			return parent.Name.Name
		}
	}
	return "_"
}
