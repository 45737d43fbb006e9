package yamlfile

import (
	"reflect"
	"regexp"
	"time"

	"go.yaml.in/yaml/v4"
)

// Ramp is a value that moves evenly from one level to another. A file writes it as "10 to 50", as
// "10 to 50 over 2m", or as a mapping of those three words. A single value stays level.
type Ramp[T ~int64 | ~float64] struct {
	From T             `yaml:"from"`
	To   T             `yaml:"to"`
	Over time.Duration `yaml:"over"` // zero for the whole span; after it the value stays at To
}

// Length is how long the value moves, in a span of time.
func (r Ramp[T]) Length(span time.Duration) time.Duration {
	if r.Over == 0 {
		return span
	}
	return r.Over
}

// At is the value when some of a span of time has elapsed.
func (r Ramp[T]) At(elapsed, span time.Duration) T {
	if elapsed >= r.Length(span) {
		return r.To
	}
	return r.From + T(float64(r.To-r.From)*float64(max(elapsed, 0))/float64(r.Length(span)))
}

// Peak is the higher of the two levels.
func (r Ramp[T]) Peak() T { return max(r.From, r.To) }

// Check requires both levels, from least to most, and a length that fits in a span of time.
func (r Ramp[T]) Check(f Field, least, most T, span time.Duration) {
	if f.Key("from").Written() != f.Key("to").Written() {
		f.Errorf("a ramp needs both from and to")
	}
	if Between(f, r.From, least, most) && Between(f, r.To, least, most) && (r.Over < 0 || span > 0 && r.Over > span) {
		f.Errorf("can ramp over at most the %s that it lasts, not %s", Duration(span), Duration(r.Over))
	}
}

// ramp is a Ramp of any type, or a struct that embeds one.
type ramp interface {
	Length(time.Duration) time.Duration
}

var rampWords = regexp.MustCompile(`(?i)^(?:from\s+)?(.+?)\s*(?:\sto\s|->|→|\.\.)\s*(.+?)(?:\s+over\s+(.+))?$`)

// varies reports whether a node is more than one steady value.
func varies(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode || node.Kind == yaml.ScalarNode && rampWords.MatchString(node.Value)
}

// decodeRamp reads a ramp that is written as a single value.
func decodeRamp(f Field, node *yaml.Node, into reflect.Value) {
	parts := []string{node.Value, node.Value, ""}
	if found := rampWords.FindStringSubmatch(node.Value); found != nil {
		parts = found[1:]
	}
	if rampWords.MatchString(parts[1]) {
		f.unreadable("a ramp has two levels; for a rise and a fall, list two faults")
		return
	}
	for i, name := range []string{"From", "To", "Over"} {
		if part := *node; parts[i] != "" || name != "Over" {
			part.Value = parts[i]
			decodeScalar(f, &part, into.FieldByName(name))
		}
	}
}
