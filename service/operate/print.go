package operate

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"safeledger/service/money"
)

// timeLayout is how tables and CSV show a time, in UTC.
const timeLayout = "2006-01-02T15:04:05.000Z"

// Money is an amount in minor units. Tables show it in major ones.
type Money struct {
	Minor    int64  `json:"minor"`
	Currency string `json:"currency"`
}

func (m Money) String() string {
	return strings.TrimSpace(money.Decimal(m.Minor, m.Currency) + " " + m.Currency) // A tombstone has no currency.
}

// Print writes a view as JSON or as tables, which share their names. A list is
// a table, and a struct has a line or a section for each field.
func Print(out io.Writer, view any, asJSON bool) error {
	if asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(view)
	}
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	printSection(columns, reflect.ValueOf(view))
	return columns.Flush()
}

func printSection(out io.Writer, v reflect.Value) {
	if v.Kind() == reflect.Slice {
		printTable(out, v)
		return
	}
	gap := ""
	for field, value := range v.Fields() {
		switch {
		case field.Anonymous:
			printSection(out, value)
		case isSection(value):
			fmt.Fprintf(out, "%s[%s]\n", gap, nameOf(field))
			printSection(out, value)
		default:
			fmt.Fprintf(out, "%s\t%s\n", nameOf(field), cell(value))
		}
		gap = "\n"
	}
}

func printTable(out io.Writer, rows reflect.Value) {
	if rows.Len() == 0 {
		fmt.Fprintln(out, "none")
		return
	}
	var cells []string
	for field := range rows.Type().Elem().Fields() {
		cells = append(cells, nameOf(field))
	}
	fmt.Fprintln(out, strings.Join(cells, "\t"))
	for _, row := range rows.Seq2() {
		for i := range cells {
			cells[i] = cell(row.Field(i))
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
}

func isSection(v reflect.Value) bool {
	_, printable := v.Interface().(fmt.Stringer)
	return !printable && (v.Kind() == reflect.Struct || v.Kind() == reflect.Slice)
}

func nameOf(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// cell quotes any text that could move the cursor, add a row or pass for two cells.
func cell(v reflect.Value) string {
	if v = reflect.Indirect(v); !v.IsValid() {
		return "-"
	}
	text := fmt.Sprint(v.Interface())
	if at, ok := v.Interface().(time.Time); ok {
		if text = at.UTC().Format(timeLayout); at.IsZero() {
			text = ""
		}
	}
	switch {
	case text == "":
		return "-"
	case !utf8.ValidString(text), strings.Contains(text, "  "), text[0] == '"',
		strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return strconv.Quote(text)
	}
	return text
}
