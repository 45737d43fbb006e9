package yamlfile

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// Share is a fraction from 0 to 1, written 30% or 0.3.
type Share float64

// UnmarshalText refuses a bare 30, which could be a percentage or a count.
func (s *Share) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	if percent {
		// Moving the point in the text makes 7% and 0.07 the very same number.
		number = strings.TrimSpace(number) + "e-2"
	}
	value, err := strconv.ParseFloat(number, 64)
	switch {
	case err == nil && value >= 0 && value <= 1:
		*s = Share(value)
		return nil
	case err == nil && !percent && value > 1 && value <= 100:
		return fmt.Errorf("a bare %s is ambiguous; write %[1]s%% or a fraction from 0 to 1", clip(number, 40))
	}
	return fmt.Errorf("must be a share from 0%% to 100%%, such as 30%% or 0.3, not %s", quote(string(text)))
}

// String is the share as a percentage that reads back exactly.
func (s Share) String() string {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(float64(s), 'f', -1, 64), ".")
	fraction += "00"
	whole = strings.TrimLeft(whole+fraction[:1], "0") + fraction[1:2]
	return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction[2:], "0"), ".") + "%"
}

// Duration is d as people write it (10m, 1.5s), exact to the nanosecond.
func Duration(d time.Duration) string {
	text := strings.Replace(d.String(), "µ", "u", 1)
	if d != 0 && d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
		if d%time.Hour == 0 {
			text = strings.TrimSuffix(text, "0m")
		}
	}
	return text
}

// Respell reads text as a field of type t would, and gives the value as a
// command-line flag takes it: 150000 for 150_000, and true for yes. A slice's
// items are separated by commas.
func Respell(text string, t reflect.Type) (string, error) {
	if t.Kind() == reflect.Slice {
		items := strings.Split(text, ",")
		for i, item := range items {
			var err error
			if items[i], err = Respell(item, t.Elem()); err != nil {
				return "", err
			}
		}
		return strings.Join(items, ","), nil
	}
	value := reflect.New(t).Elem()
	if err := readScalar(text, value); err != nil {
		return "", err
	}
	if t == reflect.TypeFor[time.Duration]() {
		return plainDuration(text), nil // This keeps the writer's units: 90s does not become 1m30s.
	}
	return fmt.Sprint(value), nil
}

func readScalar(text string, into reflect.Value) error {
	target, isText := into.Addr().Interface().(encoding.TextUnmarshaler)
	if into.Kind() == reflect.String && !isText {
		into.SetString(text)
		return nil
	}
	text = trimSpaces(text)
	whole := into.Type() != reflect.TypeFor[time.Duration]() && (into.CanInt() || into.CanUint())
	if err := checkSeparators(text, whole); err != nil {
		return err
	}
	digits := strings.ReplaceAll(text, "_", "")
	switch {
	case isText:
		return target.UnmarshalText([]byte(text))
	case into.Kind() == reflect.Bool:
		return readBool(text, into)
	case into.Type() == reflect.TypeFor[time.Duration]():
		d, err := readDuration(text)
		if err != nil {
			return err
		}
		into.SetInt(int64(d))
	case into.CanInt():
		n, err := strconv.ParseInt(digits, 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("must be a whole number of up to 18 digits, not %s", quote(text))
		}
		into.SetInt(n)
	case into.CanUint():
		n, err := strconv.ParseUint(strings.TrimPrefix(digits, "+"), 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("must be a whole number without a sign, not %s", quote(text))
		}
		into.SetUint(n)
	default:
		n, err := strconv.ParseFloat(digits, 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return fmt.Errorf("must be a number such as 5 or 0.5, not %s", quote(text))
		}
		into.SetFloat(n)
	}
	return nil
}

var (
	groupedDigits  = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:[,.' ’]|` + specialSpace + `)\d{3})+$`)
	groupSeparator = regexp.MustCompile(`[^-+\d]`)
	innerComma     = regexp.MustCompile(`^[-+]?\d+,\d+[^,.]*$`)
	spacedUnit     = regexp.MustCompile(`(\d)(?:\s|` + specialSpace + `)+([a-zµ])|([hms])(?:\s|` + specialSpace + `)+(\d)`)
)

// checkSeparators refuses a number such as 2,500, which means 2500 in some
// countries and 2.5 in others. In a whole number, so does 2.500.
func checkSeparators(text string, whole bool) error {
	short := clip(text, 40)
	switch {
	case !whole && innerComma.MatchString(text):
		fix := asOneValue(strings.Split(short, ","))
		if withPoint := strings.Replace(short, ",", ".", 1); fix != withPoint {
			fix += " or " + withPoint
		}
		return fmt.Errorf("the comma in %s is ambiguous; write %s", short, fix)
	case groupedDigits.MatchString(text) && (whole || !strings.Contains(text, ".")):
		return fmt.Errorf("%s is ambiguous; write %s or %s", short,
			groupSeparator.ReplaceAllString(short, ""), groupSeparator.ReplaceAllString(short, "_"))
	}
	return nil
}

// readBool leaves the words for true and false to the library, which also knows yes, no, on and off.
func readBool(text string, into reflect.Value) error {
	word := yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(text)}
	var meaning any // It stays nil for YAML's null, which the library would let pass for a bool.
	if word.Decode(&meaning) != nil || meaning == nil || word.Decode(into.Addr().Interface()) != nil {
		return fmt.Errorf("must be true or false (or yes, no, on, off), not %s", quote(text))
	}
	return nil
}

// plainDuration is text as package time reads it: 1h30m for "1H 30M", and 1500ms for "1_500 ms".
func plainDuration(text string) string {
	text = strings.ToLower(strings.ReplaceAll(trimSpaces(text), "_", ""))
	return spacedUnit.ReplaceAllString(text, "$1$2$3$4")
}

func readDuration(text string) (time.Duration, error) {
	plain := plainDuration(text)
	d, err := time.ParseDuration(plain)
	if err == nil {
		return d, nil
	}
	if _, err := time.ParseDuration(plain + "s"); err == nil && strings.Trim(plain, "-.0123456789") == "" {
		return 0, fmt.Errorf("a bare %s is ambiguous; give a unit, as in %[1]ss or %[1]sms", clip(text, 40))
	}
	return 0, fmt.Errorf("must be a duration such as 500ms, 1.5s, 10m or 2h, not %s", quote(text))
}
