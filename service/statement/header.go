package statement

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	timeColumn = iota
	accountColumn
	typeColumn
	referenceColumn
	amountColumn
	currencyColumn
	columnCount
)

var defaultNames = [columnCount]string{"time", "account", "type", "reference", "amount", "currency"}

// headerWithin is how far into the file the header is looked for, in bytes.
const headerWithin = 64 << 10

// header is the row that names the columns.
type header struct {
	names      [columnCount]string
	places     [columnCount]int
	width      int
	separator  rune
	linesAbove int
}

func (h *header) records(text io.Reader) *csv.Reader {
	records := csv.NewReader(text)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord, records.TrimLeadingSpace = h.separator, -1, true, h.separator != '\t'
	return records
}

// findHeader takes the first line that names every column, whatever separates them. It returns the text from that line on.
func findHeader(file io.Reader, c Columns) (io.Reader, header, error) {
	var h header
	for column, name := range [columnCount]string{c.Time, c.Account, c.Type, c.Reference, c.Amount, c.Currency} {
		h.names[column] = cmp.Or(clean(name), defaultNames[column])
	}
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), headerWithin)
	start, err := text.Peek(headerWithin)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, h, err
	case len(bytes.TrimSpace(start)) == 0:
		return nil, h, errors.New("the file is empty")
	case bytes.IndexByte(start, 0) >= 0:
		return nil, h, errors.New("the file is not text; save it as CSV in UTF-8")
	case bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(bytes.TrimSpace(start), '\r') >= 0:
		return findHeader(transform.NewReader(text, runes.Map(returnToNewline)), c)
	}
	nearest, nearestLine, skipped := []int(nil), 0, 0
	for line := range bytes.Lines(start) {
		for _, h.separator = range ",;\t|" {
			cells, _ := h.records(bytes.NewReader(line)).Read() // A line that is not CSV is a title.
			lacking := h.place(cells)
			if len(lacking) == 0 {
				_, _ = text.Discard(skipped) // Those bytes are in the buffer.
				return text, h, h.checkDistinct(cells)
			} else if nearest == nil || len(lacking) < len(nearest) {
				nearest, nearestLine = lacking, h.linesAbove+1
			}
		}
		h.linesAbove++
		skipped += len(line)
	}
	if len(nearest) == columnCount {
		return nil, h, fmt.Errorf("no line in the first 64 KiB is a header with the columns %s; flags such as --time-column give other names", strings.Join(h.names[:], ", "))
	}
	var lacks []string
	for _, column := range nearest {
		lacks = append(lacks, fmt.Sprintf("%q (--%s-column gives another name)", h.names[column], defaultNames[column]))
	}
	return nil, h, fmt.Errorf("line %d: the header has no column %s", nearestLine, strings.Join(lacks, ", and no "))
}

// returnToNewline is for a file whose lines end in a carriage return alone.
func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// place finds the columns among cells, and lists those that are not there.
func (h *header) place(cells []string) (lacking []int) {
	h.width = len(cells)
	for column, name := range h.names {
		if h.places[column] = slices.IndexFunc(cells, func(cell string) bool { return sameName(cell, name) }); h.places[column] < 0 {
			lacking = append(lacking, column)
		}
	}
	return lacking
}

func (h *header) checkDistinct(cells []string) error {
	for column, name := range h.names {
		if slices.ContainsFunc(cells[h.places[column]+1:], func(cell string) bool { return sameName(cell, name) }) {
			return fmt.Errorf("line %d: two columns are named %q; rename one", h.linesAbove+1, name)
		} else if slices.Index(h.places[:], h.places[column]) != column {
			return fmt.Errorf("the column %q is named by two flags", name)
		}
	}
	return nil
}

func sameName(cell, name string) bool { return strings.EqualFold(clean(cell), name) }
