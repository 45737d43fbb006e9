package strict

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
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

func readScalar(text string, into reflect.Value) error {
	switch target := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		return readDuration(text, target)
	}
	digits := strings.ReplaceAll(text, "_", "")
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
			return fmt.Errorf("must be true or false, not %s", quote(text))
		}
		into.SetBool(strings.EqualFold(text, "true"))
	case into.CanInt():
		n, err := strconv.ParseInt(digits, 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("must be a whole number of up to 18 digits, not %s", quote(text))
		}
		into.SetInt(n)
	case into.CanUint():
		n, err := strconv.ParseUint(digits, 10, into.Type().Bits())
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

func readDuration(text string, into *time.Duration) error {
	d, err := time.ParseDuration(strings.ToLower(text))
	if err == nil {
		*into = d
		return nil
	}
	if _, err := time.ParseDuration(text + "s"); err == nil && strings.Trim(text, "-.0123456789") == "" {
		return fmt.Errorf("a bare %s is ambiguous; give a unit, as in %[1]ss or %[1]sms", clip(text, 40))
	}
	return fmt.Errorf("must be a duration such as 500ms, 1.5s, 10m or 2h, not %s", quote(text))
}
