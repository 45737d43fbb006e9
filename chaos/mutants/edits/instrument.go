package edits

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
)

const hookPackage = "safeledger/chaos/mutants/hook"

// Number is the number by which package hook knows the edit at an index of the list given to Instrument.
func Number(index int) int { return index + 1 }

// Instrument rewrites each edited file to hold both the original code and every edit, with calls to
// package hook to choose between them. It leaves out the edits that need their own build.
func Instrument(all []Edit) []Rewrite {
	byFile := map[string][]numbered{}
	for i, e := range all {
		if !e.NeedsOwnBuild() {
			byFile[e.File] = append(byFile[e.File], numbered{e, Number(i)})
		}
	}
	var rewrites []Rewrite
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		rewrites = append(rewrites, instrumentFile(byFile[name]))
	}
	return rewrites
}

type numbered struct {
	Edit
	number int
}

// instrumenter rewrites one file.
type instrumenter struct {
	*file
	pending []numbered // not yet written; an edit comes before those that lie inside it
	imports []string   // the paths of the packages that the added code names
}

func instrumentFile(all []numbered) Rewrite {
	slices.SortStableFunc(all, func(a, b numbered) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	in := &instrumenter{file: all[0].file, pending: all}
	_, afterPackageClause := in.span(in.syntax.Name)
	body := in.rewrite(afterPackageClause, len(in.source))
	head := in.source[:afterPackageClause]
	for _, path := range in.imports {
		head += fmt.Sprintf("; import %s %q", in.importName(path), path)
	}
	return Rewrite{File: in.name, Before: in.source, After: head + body}
}

// rewrite returns a range of the source with a switch at each edit in it. Only the original side of
// a switch holds further switches, because just one edit is ever active.
func (in *instrumenter) rewrite(from, to int) string {
	var out strings.Builder
	for len(in.pending) > 0 && in.pending[0].start < to {
		e := in.pending[0]
		in.pending = in.pending[1:]
		out.WriteString(in.source[from:e.start])
		out.WriteString(in.switchBetween(e, in.rewrite(e.start, e.end)))
		from = e.end
	}
	return out.String() + in.source[from:to]
}

func (in *instrumenter) switchBetween(e numbered, original string) string {
	hook := in.importName(hookPackage)
	if e.place == inBlock || e.place == inHeader {
		return asStatement(e.place, fmt.Sprintf("if %s.On(%d) { %s } else { %s }", hook, e.number, e.text, original))
	}
	choose := "Choose"
	if e.place == inPureExpression {
		choose = "ChoosePure"
	}
	result := types.TypeString(e.valueType, func(p *types.Package) string {
		if p == in.pkg.Types {
			return ""
		}
		return in.importName(p.Path())
	})
	return fmt.Sprintf("%s.%s(%d, func() %s { return %s }, func() %s { return %s })", hook, choose, e.number, result, e.text, result, original)
}

// importName imports a package under a name that no hand-written code uses, and returns that name.
func (in *instrumenter) importName(path string) string {
	if !slices.Contains(in.imports, path) {
		in.imports = append(in.imports, path)
	}
	return fmt.Sprintf("_import%d", slices.Index(in.imports, path))
}
