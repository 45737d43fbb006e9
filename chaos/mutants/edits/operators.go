package edits

import (
	"go/ast"
	"go/token"
)

// swaps gives the operator that replaces each operator. The swap of == and != is a negation, and is
// made as one.
var swaps = map[token.Token]token.Token{
	token.LSS: token.LEQ, token.LEQ: token.LSS,
	token.GTR: token.GEQ, token.GEQ: token.GTR,
	token.LAND: token.LOR, token.LOR: token.LAND,
	token.ADD: token.SUB, token.SUB: token.ADD,
	token.MUL: token.QUO, token.QUO: token.MUL, token.REM: token.QUO,
	token.SHL: token.SHR, token.SHR: token.SHL,
	token.AND: token.AND_NOT, token.AND_NOT: token.AND,
	token.OR: token.XOR, token.XOR: token.OR,
	token.INC: token.DEC, token.DEC: token.INC,
	token.ADD_ASSIGN: token.SUB_ASSIGN, token.SUB_ASSIGN: token.ADD_ASSIGN,
	token.MUL_ASSIGN: token.QUO_ASSIGN, token.QUO_ASSIGN: token.MUL_ASSIGN, token.REM_ASSIGN: token.QUO_ASSIGN,
	token.SHL_ASSIGN: token.SHR_ASSIGN, token.SHR_ASSIGN: token.SHL_ASSIGN,
	token.AND_ASSIGN: token.OR_ASSIGN, token.OR_ASSIGN: token.AND_ASSIGN,
}

// swapOperator swaps the operator of a binary expression. Only && and || differ in precedence from
// their replacements, and for them parentheses keep the operands as they were.
func (f *finder) swapOperator(e ast.Expr) {
	binary, ok := e.(*ast.BinaryExpr)
	if !ok {
		return
	}
	swapped, ok := swaps[binary.Op]
	if !ok {
		return
	}
	text := f.withOperator(binary, binary.OpPos, binary.Op, swapped)
	if swapped == token.LAND {
		text = f.operandOfAnd(binary.X) + " && " + f.text(binary.Y)
	} else if _, isOperand := f.parent().(*ast.BinaryExpr); isOperand && swapped == token.LOR {
		text = "(" + text + ")"
	}
	f.addExpression(SwapOperator, text, "")
}

// withOperator is the text of node with the operator at a position replaced.
func (f *finder) withOperator(node ast.Node, at token.Pos, old, swapped token.Token) string {
	text, offset := f.text(node), int(at-node.Pos())
	return text[:offset] + swapped.String() + text[offset+len(old.String()):]
}
