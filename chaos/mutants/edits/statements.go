package edits

import (
	"go/ast"
	"go/token"
)

// editStatement drops a simple statement, and swaps its operator if it has one such as += or ++.
// Compound statements are not dropped whole, because their conditions and their parts are edited.
func (f *finder) editStatement(statement ast.Stmt) {
	where, ok := f.placeOf(statement)
	if !ok {
		return
	}
	var operator token.Token
	var at token.Pos
	switch s := statement.(type) {
	case *ast.AssignStmt:
		if s.Tok == token.DEFINE {
			return
		}
		operator, at = s.Tok, s.TokPos
	case *ast.IncDecStmt:
		operator, at = s.Tok, s.TokPos
	case *ast.BranchStmt:
		if s.Tok == token.FALLTHROUGH {
			where = atCompileTime // It cannot stand inside an if, so it cannot be switched at run time.
		}
	case *ast.ExprStmt, *ast.SendStmt, *ast.GoStmt, *ast.DeferStmt, *ast.ReturnStmt:
	default:
		return
	}
	f.add(statement, Edit{Kind: DropStatement, place: where, fallback: asStatement(where, "if false { "+f.text(statement)+" }")})
	if swapped, ok := swaps[operator]; ok {
		f.add(statement, Edit{Kind: SwapOperator, place: where, text: f.withOperator(statement, at, operator, swapped)})
	}
}

// placeOf says where a statement stands. It reports false for the send or receive of a select case
// and for the guard of a type switch, which are syntax that cannot be left out.
func (f *finder) placeOf(statement ast.Stmt) (place, bool) {
	switch parent := f.parent().(type) {
	case *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt:
		return inHeader, true
	case *ast.TypeSwitchStmt:
		return inHeader, statement != parent.Assign
	case *ast.CommClause:
		return inBlock, statement != parent.Comm
	}
	return inBlock, true
}

// asStatement makes an if statement legal in a header, which takes only simple statements.
func asStatement(where place, ifStatement string) string {
	if where == inHeader {
		return "func() { " + ifStatement + " }()"
	}
	return ifStatement
}
