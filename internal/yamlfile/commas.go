package yamlfile

import (
	"reflect"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// Between brackets or braces, YAML ends a value at every comma, so it takes
// 2,500 for two values. This file finds the numbers that were split in that way.

var (
	// No part has over three digits and a later one has three (2,500), or a later part starts with a zero (25,00).
	splitNumber = regexp.MustCompile(`^[-+]?\d{1,3}(,\d{1,3})*,\d{3}(,\d{1,3})*$|\d,0\d`)
	// A part has no unit of its own (1,5h).
	splitDuration = regexp.MustCompile(`\d,\d`)
)

// joinedByComma reports whether only a comma, with no space, separates an unquoted
// value from the next one, which starts with a digit.
func joinedByComma(value, next *yaml.Node) bool {
	width := utf8.RuneCountInString(value.Value)
	if value.Anchor != "" {
		width += len("& ") + len(value.Anchor)
	}
	return isUnquoted(value) && isUnquoted(next) && next.Line == value.Line && next.Column == value.Column+width+1 &&
		strings.IndexAny(next.Value, "0123456789") == 0
}

func isUnquoted(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Style == 0 }

// rejoinValues undoes the split in a mapping's keys and values. YAML reads
// {balance: 2,500} as a balance of 2, and a key 500 that has no value.
func rejoinValues(content []*yaml.Node) []*yaml.Node {
	joined := make([]*yaml.Node, 0, len(content))
	for i := 0; i < len(content); { // The inner loop advances i.
		key, value := content[i], content[i+1]
		parts := []string{value.Value}
		last := value
		for i += 2; i < len(content) && isEmpty(content[i+1]) && joinedByComma(last, content[i]); i += 2 {
			last = content[i]
			parts = append(parts, last.Value)
		}
		if len(parts) > 1 {
			value = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.Join(parts, ","), Line: value.Line}
		}
		joined = append(joined, key, value)
	}
	return joined
}

// refuseSplitItems records a problem if some items of a list could also be one
// number, and reports whether it did. [1,2,3] and [500,1000] can only be lists.
func refuseSplitItems(f Field, items []*yaml.Node, itemType reflect.Type) bool {
	if itemType.Kind() == reflect.String {
		return false
	}
	for len(items) > 0 {
		parts := []string{items[0].Value}
		for len(parts) < len(items) && joinedByComma(items[len(parts)-1], items[len(parts)]) {
			parts = append(parts, items[len(parts)].Value)
		}
		text := strings.Join(parts, ",")
		isDuration := itemType == reflect.TypeFor[time.Duration]()
		if len(parts) > 1 && (splitNumber.MatchString(text) || isDuration && splitDuration.MatchString(text)) {
			f.unreadableAt(items[0].Line, "%s is ambiguous; write %s for one value, or %s for %d",
				clip(text, 40), clip(asOneValue(parts), 40), clip(strings.Join(parts, ", "), 60), len(parts))
			return true
		}
		items = items[len(parts):]
	}
	return false
}

// asOneValue is the number that parts most likely stand for: 2500 for 2,500 and 1.5h for 1,5h.
func asOneValue(parts []string) string {
	if len(parts) == 2 && len(parts[1])-len(strings.TrimLeft(parts[1], "0123456789")) != 3 {
		return strings.Join(parts, ".")
	}
	return strings.Join(parts, "")
}
