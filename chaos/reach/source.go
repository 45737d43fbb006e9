package reach

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/tools/cover"
)

// block is a run of statements that always run together, as Go's coverage counts them.
type block struct {
	file       string // within the checkout
	function   string // such as "Pay" or "Router.Refresh"
	from, to   int    // lines
	code       string // the whole of those lines, so it starts with the condition that leads here
	statements int
	ran        bool
}

func (b block) lines() string {
	if b.from == b.to {
		return strconv.Itoa(b.from)
	}
	return fmt.Sprintf("%d-%d", b.from, b.to)
}

// readBlocks finds the blocks of one file's profile in its source.
func readBlocks(checkout, file string, profile *cover.Profile) ([]block, error) {
	source, err := os.ReadFile(filepath.Join(checkout, file))
	if err != nil {
		return nil, err
	}
	positions := token.NewFileSet()
	parsed, err := parser.ParseFile(positions, file, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(string(source), "\n")
	declaredAt := make([]string, len(lines)+1) // by line, from 1
	for _, declaration := range parsed.Decls {
		for line := positions.Position(declaration.Pos()).Line; line <= positions.Position(declaration.End()).Line; line++ {
			declaredAt[line] = nameOf(declaration)
		}
	}
	var blocks []block
	for _, b := range profile.Blocks {
		if b.EndLine > len(lines) || b.EndCol > len(lines[b.EndLine-1])+1 || declaredAt[b.StartLine] == "" {
			return nil, fmt.Errorf("%s is not the source that ledgerlab was built from; build it again", file)
		}
		if b.NumStmt > 0 {
			blocks = append(blocks, block{
				file: file, function: declaredAt[b.StartLine], from: b.StartLine, to: b.EndLine,
				code: strings.Join(lines[b.StartLine-1:b.EndLine], "\n"), statements: b.NumStmt, ran: b.Count > 0,
			})
		}
	}
	return blocks, nil
}

// nameOf names a function, or a method with its type. A function literal in a package's variable is
// named "var".
func nameOf(declaration ast.Decl) string {
	function, isFunction := declaration.(*ast.FuncDecl)
	if !isFunction {
		return "var"
	}
	if function.Recv != nil {
		// The first identifier is the type's name, whether or not it has a star or type parameters.
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if receiver, isName := node.(*ast.Ident); isName {
				return receiver.Name + "." + function.Name.Name
			}
		}
	}
	return function.Name.Name
}
