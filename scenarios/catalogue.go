package scenarios

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safeledger/internal/yamlfile"
)

//go:embed catalogue regressions
var embedded embed.FS

// Starter is a commented scenario for people to edit.
//
//go:embed starter.yaml
var Starter string

// Catalogue is the named scenarios that ship with ledgerlab, in order of name.
func Catalogue() ([]*Scenario, error) { return parseEmbedded("catalogue") }

// Regressions is the shrunk failures that once found a bug, in order of name.
func Regressions() ([]*Scenario, error) { return parseEmbedded("regressions") }

func parseEmbedded(folder string) ([]*Scenario, error) {
	paths, err := fs.Glob(embedded, folder+"/*.yaml")
	errs := []error{err}
	var all []*Scenario
	for _, path := range paths {
		data, err := embedded.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if s, err := Parse("scenarios/"+path, data); err != nil {
			errs = append(errs, err)
		} else {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b *Scenario) int { return cmp.Compare(a.Name, b.Name) })
	return all, errors.Join(errs...)
}

// Load finds a scenario of the catalogue or the regressions by name, or reads a
// file. A bare name means the embedded one first; ./name always means a file.
func Load(nameOrPath string) (*Scenario, error) {
	extension := strings.ToLower(filepath.Ext(nameOrPath))
	if filepath.Base(nameOrPath) == nameOrPath && extension != ".yaml" && extension != ".yml" {
		s, err := byName(nameOrPath)
		info, statErr := os.Stat(nameOrPath)
		isFile := statErr == nil && !info.IsDir()
		if err == nil || !isFile {
			return s, err
		}
	}
	data, err := yamlfile.ReadFile(nameOrPath)
	if err != nil {
		return nil, fmt.Errorf("reading the scenario: %w", err)
	}
	return Parse(nameOrPath, data)
}

func byName(name string) (*Scenario, error) {
	catalogue, catalogueErr := Catalogue()
	regressions, regressionsErr := Regressions()
	var names []string
	for _, s := range append(catalogue, regressions...) {
		if strings.EqualFold(s.Name, name) {
			return s, nil
		}
		names = append(names, s.Name)
	}
	notFound := fmt.Errorf("there is no scenario or file %q; %s", name, yamlfile.Suggest(name, names))
	return nil, errors.Join(notFound, catalogueErr, regressionsErr)
}
