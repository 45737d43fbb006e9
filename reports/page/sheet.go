package page

import (
	"bytes"
	"encoding/csv"
	"strings"
)

// Sheet is a CSV file in which no cell can become a spreadsheet formula.
type Sheet struct {
	text bytes.Buffer
	rows *csv.Writer
}

// NewSheet starts a sheet with its header row.
func NewSheet(columns ...string) *Sheet {
	s := new(Sheet)
	s.rows = csv.NewWriter(&s.text)
	s.Row(columns...)
	return s
}

// Row adds a row. A cell that starts like a formula gets a leading apostrophe, which makes a
// spreadsheet read it as text.
func (s *Sheet) Row(cells ...string) {
	for i, cell := range cells {
		if start := strings.TrimSpace(cell); start != "" && strings.IndexByte("=+-@", start[0]) >= 0 {
			cell = "'" + cell
		}
		// Where the list separator is a semicolon or a tab, these would start a new cell.
		if strings.ContainsAny(cell, ";\t\r\n") {
			cell = strings.ReplaceAll(Line(cell), ";", ";'")
		}
		cells[i] = cell
	}
	_ = s.rows.Write(cells) // a bytes.Buffer cannot fail
}

// Write saves the sheet in dir.
func (s *Sheet) Write(dir, name string) error {
	s.rows.Flush()
	return WriteFile(dir, name, s.text.Bytes())
}
