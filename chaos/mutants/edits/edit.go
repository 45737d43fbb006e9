// Package edits finds the mechanical edits of Go packages, such as a negated condition or a dropped
// statement, and rewrites the source so that one build holds all of them.
package edits

import (
	"go/types"
	"path"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Kind says what an edit does.
type Kind string

// The kinds of edit.
const (
	Negate        Kind = "negate condition"
	ForceTrue     Kind = "force true"
	ForceFalse    Kind = "force false"
	DropOperand   Kind = "drop operand"
	SwapOperator  Kind = "swap operator"
	DropStatement Kind = "drop statement"
)

// Edit replaces one expression or statement with other text.
type Edit struct {
	// ID is file:function:ordinal. It stays the same for as long as that function does.
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	File string `json:"file"` // relative to the checkout, with slashes
	Line int    `json:"line"`

	file       *file
	start, end int // the replaced bytes of the file
	text       string
	// fallback has the effect of text, but still mentions the original code. It is used where text
	// would leave a variable or an import unused, which Go does not compile.
	fallback  string
	place     place
	valueType types.Type // of an expression
}

// place says what an edit replaces, which decides how it can be switched on.
type place int

const (
	inBlock          place = iota // a statement in a list of statements
	inHeader                      // a statement in the header of an if, for or switch
	inExpression                  // an expression that may have side effects
	inPureExpression              // an expression that has none
	atCompileTime                 // code that cannot depend on a run-time switch, such as a declared constant
)

// Package is the folder of the edited file.
func (e Edit) Package() string { return path.Dir(e.File) }

// NeedsOwnBuild reports whether the edit cannot be switched on at run time.
func (e Edit) NeedsOwnBuild() bool { return e.place == atCompileTime }

// Rewrite is a file's text before and after a change.
type Rewrite struct{ File, Before, After string }

// Apply returns the file with only this edit made.
func (e Edit) Apply() Rewrite {
	before, after := e.file.source[:e.start], e.file.source[e.end:]
	if unindented := strings.TrimRight(before, "\t"); e.text == "" && strings.HasSuffix(unindented, "\n") && strings.HasPrefix(after, "\n") {
		before, after = unindented, after[1:] // A dropped statement leaves no blank line.
	}
	return Rewrite{File: e.File, Before: e.file.source, After: before + e.text + after}
}

// Diff is the edit in the form that `git apply` takes.
func (e Edit) Diff() string {
	return udiff.Unified("a/"+e.File, "b/"+e.File, e.file.source, e.Apply().After)
}

func (e Edit) lastLine() int { return e.Line + strings.Count(e.file.source[e.start:e.end], "\n") }
