package edits

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// editCondition negates and forces a whole condition, and negates and drops each operand of && and ||.
func (f *finder) editCondition(e ast.Expr) {
	if _, isGrouped := e.(*ast.ParenExpr); isGrouped || !f.isBoolean(e) || f.isConstant(e) {
		return
	}
	if both, ok := e.(*ast.BinaryExpr); ok && isLogical(both) {
		f.dropOperand(both, both.X, both.Y)
		f.dropOperand(both, both.Y, both.X)
	}
	user := f.user()
	if not, ok := user.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		return // The edits of the ! expression have the same effects.
	}
	if outer, ok := user.(*ast.BinaryExpr); ok && isLogical(outer) {
		if !continuesChain(outer, e) {
			f.addExpression(Negate, f.negated(e), "")
		}
		return
	}
	if isTest(e) || decides(user) {
		f.addExpression(Negate, f.negated(e), "")
		f.addExpression(ForceTrue, "true", f.forced(e, true))
		f.addExpression(ForceFalse, "false", f.forced(e, false))
	}
}

func (f *finder) isBoolean(e ast.Expr) bool {
	value := f.info.Types[e]
	if !value.IsValue() {
		return false
	}
	basic, ok := value.Type.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsBoolean != 0
}

// user is the nearest ancestor that is not a pair of parentheses.
func (f *finder) user() ast.Node {
	for _, parent := range slices.Backward(f.parents) {
		if _, isGrouped := parent.(*ast.ParenExpr); !isGrouped {
			return parent
		}
	}
	return nil
}

// decides reports whether node branches on its boolean child or returns it.
func decides(node ast.Node) bool {
	switch node.(type) {
	case *ast.IfStmt, *ast.ForStmt, *ast.CaseClause, *ast.ReturnStmt:
		return true
	}
	return false
}

// isTest reports whether the boolean e is a comparison, or is made with !, && or ||.
func isTest(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return true
	case *ast.UnaryExpr:
		return e.Op == token.NOT
	}
	return false
}

func isLogical(e *ast.BinaryExpr) bool { return e.Op == token.LAND || e.Op == token.LOR }

// continuesChain reports whether operand is, for example, the `a && b` of `a && b && c`. That is not
// an operand to a reader, and a and b have edits of their own.
func continuesChain(outer *ast.BinaryExpr, operand ast.Expr) bool {
	inner, ok := operand.(*ast.BinaryExpr)
	return ok && inner.Op == outer.Op
}

func (f *finder) dropOperand(both *ast.BinaryExpr, dropped, kept ast.Expr) {
	if !continuesChain(both, dropped) {
		neutral := both.Op == token.LAND
		f.addExpression(DropOperand, f.text(kept), f.replace(both, dropped, f.forced(dropped, neutral)))
	}
}

func (f *finder) negated(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return f.text(e.X)
		}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.EQL:
			return f.withOperator(e, e.OpPos, e.Op, token.NEQ)
		case token.NEQ:
			return f.withOperator(e, e.OpPos, e.Op, token.EQL)
		default:
			return "!(" + f.text(e) + ")"
		}
	}
	return "!" + f.text(e)
}

// forced is an expression that always has the given value, and that mentions e without evaluating it.
func (f *finder) forced(e ast.Expr, value bool) string {
	if value {
		return "(true || " + f.text(e) + ")"
	}
	return "(false && " + f.operandOfAnd(e) + ")"
}

// operandOfAnd is the text of e, in parentheses if && would otherwise bind to only a part of it.
func (f *finder) operandOfAnd(e ast.Expr) string {
	if either, ok := e.(*ast.BinaryExpr); ok && either.Op == token.LOR {
		return "(" + f.text(e) + ")"
	}
	return f.text(e)
}
