package edits

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

var (
	pureBuiltins = []string{"len", "cap", "min", "max"}
	// pureFunctions holds prefixes of the full names of library functions that change nothing.
	// Reading the clock changes nothing either, and virtual time stands still while a goroutine runs.
	pureFunctions = []string{
		"errors.Is", "slices.Contains", "strings.", "unicode/utf8.Valid", "(context.Context).Err",
		"time.Now", "time.Since", "time.Until", "(time.Time).", "(time.Duration).",
	}
)

// isPure reports whether e certainly has no side effect, so that it is safe to evaluate once more.
func isPure(info *types.Info, e ast.Expr) bool {
	for node := range ast.Preorder(e) {
		switch node := node.(type) {
		case *ast.UnaryExpr:
			if node.Op == token.ARROW {
				return false
			}
		case *ast.CallExpr:
			if !isPureCall(info, node) {
				return false
			}
		}
	}
	return true
}

func isPureCall(info *types.Info, call *ast.CallExpr) bool {
	for _, argument := range call.Args {
		if _, isCallback := info.TypeOf(argument).Underlying().(*types.Signature); isCallback {
			return false
		}
	}
	switch callee := typeutil.Callee(info, call).(type) {
	case *types.Builtin:
		return slices.Contains(pureBuiltins, callee.Name())
	case *types.Func:
		return slices.ContainsFunc(pureFunctions, func(prefix string) bool { return strings.HasPrefix(callee.FullName(), prefix) })
	}
	return info.Types[call.Fun].IsType() // A conversion is pure.
}
