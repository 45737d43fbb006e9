package page

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"safeledger/service/money"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// Count is n with its thousands grouped.
func Count(n int) string { return english.Sprint(n) }

// Plural is "1 sale" or "2 sales".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Money is minor units as people read them: EUR 1,234.50, JPY 500, KWD 1.250.
func Money(minor int64, code string) string { return code + "\u00a0" + Amount(minor, code) }

// Amount is Money without the code.
func Amount(minor int64, code string) string {
	whole, fraction, point := strings.Cut(money.Decimal(minor, code), ".")
	units, _ := strconv.ParseUint(strings.TrimPrefix(whole, "-"), 10, 64)
	text := english.Sprint(units)
	if minor < 0 {
		text = "-" + text
	}
	if point {
		text += "." + fraction
	}
	return text
}

// Totals writes amounts by currency, such as EUR 25.00 and JPY 500.
func Totals(byCurrency map[string]int64) string {
	var amounts []string
	for _, code := range slices.Sorted(maps.Keys(byCurrency)) {
		amounts = append(amounts, Money(byCurrency[code], code))
	}
	return List(amounts)
}

// List joins items as a sentence does: a, b and c.
func List(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Major is minor units as major ones, for a plot.
func Major(minor float64, code string) float64 {
	return minor / math.Pow10(money.Digits(code))
}

// Percent writes a share as a percentage. It adds decimals, up to eight, so that a share near
// 0% or 100% is not rounded to exactly that.
func Percent(share float64) string {
	decimals := 2
	if edge := min(math.Abs(share), math.Abs(1-share)); edge > 0 {
		decimals = min(max(decimals, int(math.Ceil(-math.Log10(edge)))-2), 8)
	}
	return trimmed(100*share, decimals) + "%"
}

// Span is a duration to about three digits, in the unit that suits it.
func Span(d time.Duration) string {
	unit, name := Unit(d)
	if d.Abs() < time.Second && d != 0 {
		unit, name = time.Millisecond, "ms"
	}
	n := float64(d) / float64(unit)
	decimals := 0
	if math.Abs(n) < 10 {
		decimals = 2
	} else if math.Abs(n) < 100 {
		decimals = 1
	}
	return trimmed(n, decimals) + "\u00a0" + name
}

// Unit is the unit in which a time as long as d reads best.
func Unit(d time.Duration) (time.Duration, string) {
	switch d = d.Abs(); {
	case d < 3*time.Minute:
		return time.Second, "s"
	case d < 3*time.Hour:
		return time.Minute, "min"
	case d < 72*time.Hour:
		return time.Hour, "h"
	}
	return 24 * time.Hour, "days"
}

// trimmed rounds n to a number of decimals, and writes it without trailing zeros.
func trimmed(n float64, decimals int) string {
	scale := math.Pow10(decimals)
	// Adding 0 turns a negative zero, which would print as "-0", into zero.
	return strconv.FormatFloat(math.Round(n*scale)/scale+0, 'f', -1, 64)
}

// Offset is a moment of a run, to the millisecond.
func Offset(at time.Duration) string { return fmt.Sprintf("%.3f\u00a0s", at.Seconds()) }

// Moment is a date and time in UTC.
func Moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// Text makes outside text safe to show. It replaces the control characters that would send
// commands to a terminal or break XML. Line ends and tabs stay.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case r == '\u00a0':
			return ' '
		case unicode.IsControl(r) || r == 0xfffe || r == 0xffff:
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Line is Text on one line.
func Line(s string) string { return strings.Join(strings.Fields(Text(s)), " ") }
