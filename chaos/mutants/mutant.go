// Package mutants plants bugs in the service and shows that the harness
// catches each. A patch is applied with `go build -overlay`, so
// the checkout is never changed and production code holds no planted bug.
package mutants

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"safeledger/internal/yamlfile"
	"safeledger/invariants"
)

// patches is where the planted bugs are, within a checkout.
const patches = "chaos/mutants/patches"

// Mutant is one planted bug.
type Mutant struct {
	Name   string `yaml:"-"`
	Story  string `yaml:"story"`
	Rule   int    `yaml:"rule"`   // the money rule that it ignores, if any
	Breaks string `yaml:"breaks"` // the invariant that must catch it
	Hunt   Hunt   `yaml:"hunt"`
	Edits  []Edit `yaml:"edits"`
}

// Hunt says where to look. The zero value is a search on the in-memory ledger.
type Hunt struct {
	Scenario string `yaml:"scenario"`
	World    string `yaml:"world"`
	Ledger   string `yaml:"ledger"`
}

// Edit replaces text that must occur exactly once in a file.
type Edit struct {
	File string `yaml:"file"`
	Old  string `yaml:"old"`
	New  string `yaml:"new"`
}

// Load reads the named planted bugs of a checkout, or with no names all of them.
func Load(checkout string, names []string) ([]Mutant, error) {
	files, err := os.ReadDir(filepath.Join(checkout, patches))
	if err != nil {
		return nil, fmt.Errorf("planted bugs need the source, so run this in a checkout: %w", err)
	}
	var all []string
	for _, file := range files {
		all = append(all, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	if len(names) == 0 {
		names = all
	}
	var mutants []Mutant
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("there is no planted bug %q; %s", name, yamlfile.Suggest(name, all))
		}
		path := filepath.Join(checkout, patches, name+".yaml")
		m := Mutant{Name: name}
		text, err := yamlfile.ReadFile(path)
		if err = errors.Join(err, yamlfile.Decode(path, text, &m)); err != nil {
			return nil, err
		}
		if err := invariants.Known(m.Breaks); err != nil {
			return nil, fmt.Errorf("%s: breaks: %w", path, err)
		}
		mutants = append(mutants, m)
	}
	return mutants, nil
}

// Overlay writes the patched files into dir, and returns the path for `go build -overlay`.
func (m Mutant) Overlay(checkout, dir string) (string, error) {
	replaced := map[string]string{}
	for i, edit := range m.Edits {
		original, err := filepath.Abs(filepath.Join(checkout, edit.File))
		if err != nil {
			return "", err
		}
		current := original
		if patched, again := replaced[original]; again {
			current = patched
		}
		source, err := os.ReadFile(current)
		if err != nil {
			return "", err
		}
		if n := strings.Count(string(source), edit.Old); n != 1 {
			return "", fmt.Errorf("the patch is stale: %s has %q %d times, not once", edit.File, edit.Old, n)
		}
		replaced[original] = filepath.Join(dir, strconv.Itoa(i)+".go")
		if err := os.WriteFile(replaced[original], []byte(strings.Replace(string(source), edit.Old, edit.New, 1)), 0o644); err != nil {
			return "", err
		}
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replaced}) // strings always encode
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o644)
}
