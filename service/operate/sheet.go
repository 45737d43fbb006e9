package operate

import (
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"safeledger/service/money"
)

// sheet writes rows as CSV, under the names that they have in JSON. Money is a
// number of major units. A row with no currency of its own gets a column for it after its amount.
type sheet[Row any] struct {
	out          *csv.Writer
	addsCurrency bool
	cells        []string
}

func newSheet[Row any](out io.Writer) *sheet[Row] {
	s := &sheet[Row]{out: csv.NewWriter(out)}
	_, hasCurrency := reflect.TypeFor[Row]().FieldByName("Currency")
	s.addsCurrency = !hasCurrency
	for field := range reflect.TypeFor[Row]().Fields() {
		if s.cells = append(s.cells, nameOf(field)); s.addsCurrency && field.Type == reflect.TypeFor[Money]() {
			s.cells = append(s.cells, "currency")
		}
	}
	_ = s.out.Write(s.cells) // finish reports a failure.
	return s
}

func (s *sheet[Row]) add(row Row) {
	s.cells = s.cells[:0]
	for v, i := reflect.ValueOf(row), 0; i < v.NumField(); i++ {
		switch value := v.Field(i).Interface().(type) {
		case Money:
			if s.cells = append(s.cells, money.Decimal(value.Minor, value.Currency)); s.addsCurrency {
				s.cells = append(s.cells, value.Currency)
			}
		case time.Time:
			s.cells = append(s.cells, value.UTC().Format(timeLayout))
		default:
			s.cells = append(s.cells, inert(fmt.Sprint(value)))
		}
	}
	_ = s.out.Write(s.cells) // finish reports a failure.
}

func (s *sheet[Row]) finish() error {
	s.out.Flush()
	return s.out.Error()
}

// inert keeps a spreadsheet from running a till's text as a formula. Where semicolons
// separate cells, the text after each one starts a cell too.
func inert(text string) string {
	parts := strings.Split(text, ";")
	for i, part := range parts {
		if start := strings.TrimLeft(part, ` "`); start != "" && slices.Contains([]byte("=+-@\t\r"), start[0]) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

// WriteCSV writes a list as CSV.
func WriteCSV[Row any](out io.Writer, rows []Row) error {
	return StreamCSV(out, func(add func(Row)) error {
		for _, row := range rows {
			add(row)
		}
		return nil
	})
}

// StreamCSV writes as CSV the rows that produce adds, and keeps none of them.
func StreamCSV[Row any](out io.Writer, produce func(add func(Row)) error) error {
	s := newSheet[Row](out)
	if err := produce(s.add); err != nil {
		return err
	}
	return s.finish()
}
