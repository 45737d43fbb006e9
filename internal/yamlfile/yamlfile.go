// Package yamlfile reads the YAML files that people write. It forgives how a
// file was saved (line ends, byte-order mark, letter case), refuses whatever
// could mean two things, and reports every problem at once, by file, line and field.
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// The limits on a file.
const (
	MaxBytes = 8 << 20
	MaxDepth = 16
	// MaxValues counts an alias as all that it stands for.
	MaxValues = 1_000_000
)

// Validator is a file's type with rules of its own. Decode calls Validate after
// reading, also when some fields were unreadable, so that one run shows everything.
type Validator interface {
	Validate(root Field)
}

// ReadFile is os.ReadFile, up to MaxBytes.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return data, checkSize(path, data)
}

func checkSize(name string, data []byte) error {
	if len(data) > MaxBytes {
		return fmt.Errorf("%s: the file is over the limit of %d MiB", name, MaxBytes>>20)
	}
	return nil
}

// Decode reads data into a pointer to a struct with yaml tags. Fields that the
// file leaves out keep their values; a list that it gives replaces the old one.
// name is the file's, for messages.
func Decode(name string, data []byte, into any) error {
	if err := checkSize(name, data); err != nil {
		return err
	}
	err := read(name, data, into)
	if err == nil {
		return nil
	}
	// A special space changes the file's structure, so the other problems would mislead.
	return cmp.Or(specialSpaceError(name, data), err)
}

func read(name string, data []byte, into any) error {
	document, err := parse(data)
	if err != nil {
		return syntaxError(name, data, err)
	}
	root := Root(name)
	root.file.adviser, _ = into.(Adviser)
	if document != nil {
		left := budget{values: MaxValues, bytes: MaxBytes}
		if !left.spend(document, 0) {
			return fmt.Errorf("%s: with its aliases expanded, the file is over the limit of %d values, %d MiB or %d levels",
				name, MaxValues, MaxBytes>>20, MaxDepth)
		}
		decode(root, document, reflect.ValueOf(into).Elem())
	}
	if v, ok := into.(Validator); ok {
		v.Validate(root)
	}
	return root.Err()
}

// parse gives the file's one document, or nil if it has none. It skips empty
// documents, such as the one that a trailing --- starts.
func parse(data []byte) (document *yaml.Node, err error) {
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(MaxDepth))))
	if err != nil {
		return nil, err
	}
	for {
		var next yaml.Node
		switch err := loader.Load(&next); {
		case errors.Is(err, io.EOF):
			return document, nil
		case err != nil:
			return nil, err
		case len(next.Content) == 0 || isEmpty(next.Content[0]):
		case document != nil:
			return nil, fmt.Errorf("a second document starts at line %d; a file holds one", next.Line)
		default:
			document = next.Content[0]
		}
	}
}

// isEmpty reports whether nothing at all is written for a node.
func isEmpty(node *yaml.Node) bool { return isUnquoted(node) && node.Value == "" }

// budget is what is left of the limits while aliases are expanded.
type budget struct{ values, bytes int }

// spend takes a node and all within it off the budget, and reports whether they fit.
func (a *budget) spend(node *yaml.Node, depth int) bool {
	node = resolve(node)
	a.values--
	a.bytes -= len(node.Value)
	if a.values < 0 || a.bytes < 0 || depth > MaxDepth {
		return false
	}
	for _, child := range node.Content {
		if !a.spend(child, depth+1) {
			return false
		}
	}
	return true
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
