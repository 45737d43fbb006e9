package edits

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"slices"
)

// compilable returns the edit in a form that compiles, or false if it has none.
func compilable(e Edit) (Edit, bool) {
	if e.typeChecks() {
		return e, true
	}
	e.text = e.fallback
	return e, e.fallback != "" && e.typeChecks()
}

// typeChecks reports whether the edited file's package is still valid Go.
func (e Edit) typeChecks() bool {
	pkg := e.file.pkg
	edited, err := parser.ParseFile(pkg.Fset, e.File, e.Apply().After, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	files := []*ast.File{edited}
	for _, other := range pkg.Syntax {
		if other != e.file.syntax {
			files = append(files, other)
		}
	}
	config := types.Config{Importer: loadedImports(pkg.Types.Imports()), Sizes: pkg.TypesSizes}
	_, err = config.Check(pkg.PkgPath, pkg.Fset, files, nil)
	return err == nil
}

// loadedImports is a types.Importer of packages that are already loaded.
type loadedImports []*types.Package

func (imports loadedImports) Import(path string) (*types.Package, error) {
	if i := slices.IndexFunc(imports, func(p *types.Package) bool { return p.Path() == path }); i >= 0 {
		return imports[i], nil
	}
	return nil, fmt.Errorf("the package %s is not loaded", path)
}
