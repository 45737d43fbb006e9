package yamlfile

import (
	"cmp"
	"encoding"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// decode walks the tree itself, because the library stops short of what people
// need: it knows no field paths or near names, and takes 1.5 and 0x10 for integers.
func decode(f Field, node *yaml.Node, into reflect.Value) {
	if f.path != "" && !f.Written() {
		f.file.lines[f.path] = node.Line
	}
	node = resolve(node)
	_, isText := into.Addr().Interface().(encoding.TextUnmarshaler)
	_, isRamp := into.Addr().Interface().(ramp)
	kind := into.Kind()
	isContainer := !isText && (kind == reflect.Struct || kind == reflect.Map || kind == reflect.Slice)
	switch {
	case node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null":
		// A heading whose entries are all commented out is harmless.
		if !isContainer {
			f.unreadable("has no value; give one or remove it")
		}
	case kind == reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(into.Type().Elem()))
		}
		decode(f, node, into.Elem())
	case isRamp && node.Kind == yaml.ScalarNode:
		decodeRamp(f, node, into)
	case !isContainer && node.Kind != yaml.ScalarNode:
		f.misshapen("must be a single value, not a list or a mapping")
	case !isContainer:
		decodeScalar(f, node, into)
	case kind == reflect.Slice:
		decodeList(f, node, into)
	case node.Kind != yaml.MappingNode:
		f.misshapen("must be a mapping, written {name: value} or as name: value lines")
	case kind == reflect.Map:
		decodeMap(f, node, into)
	default:
		decodeStruct(f, node, into)
	}
}

func decodeScalar(f Field, node *yaml.Node, into reflect.Value) {
	text := node.Value
	if isUnquoted(node) {
		text = trimSpaces(text)
		if hiddenComment.MatchString(node.Value) {
			f.unreadable("has a special space before its comment; replace it with an ordinary space")
			return
		}
	}
	if err := readScalar(text, into); err != nil {
		f.misshapen(err.Error())
	}
}

func decodeList(f Field, node *yaml.Node, into reflect.Value) {
	if node.Kind != yaml.SequenceNode {
		f.misshapen("must be a list, written [a, b] or as lines that start with a dash")
		return
	}
	if refuseSplitItems(f, node.Content, into.Type().Elem()) {
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		decode(f.Item(i), item, into.Index(i))
	}
}

func decodeMap(f Field, node *yaml.Node, into reflect.Value) {
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for pair := range slices.Chunk(entries(f, node), 2) {
		name := resolve(pair[0]).Value
		if field := f.Key(name); field.noteKey(pair[0].Line) {
			value := reflect.New(into.Type().Elem()).Elem()
			decode(field, pair[1], value)
			into.SetMapIndex(reflect.ValueOf(name).Convert(into.Type().Key()), value)
		}
	}
}

func decodeStruct(f Field, node *yaml.Node, into reflect.Value) {
	names, values := fieldsOf(into)
	for pair := range slices.Chunk(entries(f, node), 2) {
		name := resolve(pair[0]).Value
		at := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		if at < 0 {
			if field := f.Key(name); field.noteKey(pair[0].Line) && !f.file.full() {
				field.unreadable("there is no such field; %s", cmp.Or(f.adviceOn(name), Suggest(name, names)))
			}
		} else if field := f.Key(names[at]); field.noteKey(pair[0].Line) {
			decode(field, pair[1], destination(into, names[at], values[at], resolve(pair[1])))
		}
	}
}

// destination is where a field's node goes. A ramp or a mapping goes to the field with the tag
// `varying:"NAME"`, if the struct has one.
func destination(parent reflect.Value, name string, steady reflect.Value, node *yaml.Node) reflect.Value {
	if varies(node) {
		for field, value := range parent.Fields() {
			if field.Tag.Get("varying") == name {
				return value
			}
		}
	}
	return steady
}

// Adviser is a file's value that knows what people mean by some names that it does not have.
type Adviser interface {
	// Advise says what to write instead of a name, or is "". mapping is a path without list indexes.
	// With the name OwnValue, it says how to write the field at that path.
	Advise(mapping, name string) string
}

// OwnValue is the name with which an Adviser is asked about a value that could not be read.
const OwnValue = "="

// misshapen records that a value could not be read, with any advice on how to write it.
func (f Field) misshapen(problem string) {
	if advice := f.adviceOn(OwnValue); advice != "" {
		problem += "; " + advice
	}
	f.unreadable("%s", problem)
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

func (f Field) adviceOn(name string) string {
	if f.file.adviser == nil {
		return ""
	}
	return f.file.adviser.Advise(listIndex.ReplaceAllString(f.path, ""), strings.ReplaceAll(strings.ToLower(name), "_", "-"))
}

func fieldsOf(v reflect.Value) (names []string, values []reflect.Value) {
	for field, value := range v.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case !field.IsExported() || name == "-":
		case options == "inline":
			innerNames, innerValues := fieldsOf(value)
			names, values = append(names, innerNames...), append(values, innerValues...)
		case name == "":
			names, values = append(names, strings.ToLower(field.Name)), append(values, value)
		default:
			names, values = append(names, name), append(values, value)
		}
	}
	return names, values
}
