package edits

import (
	"context"
	"fmt"
	"go/ast"
	"os"
	"path/filepath"

	"golang.org/x/tools/go/packages"
)

// file is one parsed and type-checked source file.
type file struct {
	name   string // relative to the checkout, with slashes
	source string
	syntax *ast.File
	pkg    *packages.Package
}

func (f *file) span(node ast.Node) (start, end int) {
	offsets := f.pkg.Fset.File(node.Pos())
	return offsets.Offset(node.Pos()), offsets.Offset(node.End())
}

func (f *file) text(node ast.Node) string {
	start, end := f.span(node)
	return f.source[start:end]
}

// load reads the hand-written files, other than tests, of the packages in the given folders.
func load(ctx context.Context, checkout string, folders []string) ([]*file, error) {
	root, err := filepath.Abs(checkout)
	if err != nil {
		return nil, err
	}
	var patterns []string
	for _, folder := range folders {
		patterns = append(patterns, "./"+folder)
	}
	loaded, err := packages.Load(&packages.Config{
		Context: ctx, Dir: root, Env: append(os.Environ(), "CGO_ENABLED=0"), Mode: packages.LoadSyntax,
	}, patterns...)
	if err != nil {
		return nil, fmt.Errorf("loading the source, which needs a checkout and Go: %w", err)
	}
	var files []*file
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("loading the source, which needs a checkout that compiles: %w", pkg.Errors[0])
		}
		for _, syntax := range pkg.Syntax {
			if ast.IsGenerated(syntax) {
				continue
			}
			path := pkg.Fset.File(syntax.Pos()).Name()
			source, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			name, err := filepath.Rel(root, path)
			if err != nil {
				return nil, err
			}
			files = append(files, &file{name: filepath.ToSlash(name), source: string(source), syntax: syntax, pkg: pkg})
		}
	}
	return files, nil
}
