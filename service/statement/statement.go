// Package statement reads a wallet's CSV statement as spreadsheets save it. It never
// guesses: what could be read in two ways is refused, with its line and the flag that settles it.
package statement

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"

	"safeledger/service/payment"
)

// Type is what a row does to its account.
type Type string

// The types.
const (
	Debit   Type = "debit"
	Capture Type = "capture"
	Credit  Type = "credit"
)

// refundPrefix is what the reference of a refund has before its payment's id.
const refundPrefix = "rev-"

// Columns has the header's name for each column.
type Columns struct{ Time, Account, Type, Reference, Amount, Currency string }

// Format is what the reader is told about a file. An empty field has its default.
type Format struct {
	Columns   Columns
	DateOrder string         // "dmy", "mdy" or "ymd", for dates that do not show it
	Decimal   string         // "point" or "comma", for amounts that do not show it
	Zone      *time.Location // of times that name none
}

// Row is one movement.
type Row struct {
	Line int
	// ID is the payment that the reference names. If it names none, the row is another system's, and only Line is set.
	ID     uuid.UUID
	Refund bool // The reference is that of the payment's refund.
	Type   Type
	payment.Sale
	At        time.Time
	Precision time.Duration // The movement was before At plus this: a day, if the row has only a date.
}

// Reference is the row's reference as the service sends it.
func (r *Row) Reference() string { return Reference(r.ID, r.Refund) }

// Reference is that of a payment, or of its refund.
func Reference(id uuid.UUID, refund bool) string {
	if refund {
		return refundPrefix + id.String()
	}
	return id.String()
}

// CouldBeOurs reports whether the service could have made an id: it makes only UUIDs of version 7.
func CouldBeOurs(id uuid.UUID) bool { return id.Version() == 7 && id.Variant() == uuid.RFC4122 }

const (
	maxRowBytes     = 1 << 20
	maxAccountBytes = 255
)

// Read shows visit each movement, in the file's order. It stops at the first error.
func Read(file io.Reader, format Format, visit func(Row) error) error {
	text, head, err := findHeader(file, format.Columns)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: text}
	records := head.records(limited)
	r := reader{header: head, times: newTimes(format), amounts: newAmounts(format, head.separator)}
	for line := head.linesAbove + 1; ; {
		limited.N = maxRowBytes
		cells, err := records.Read()
		if limited.N == 0 {
			return fmt.Errorf("the row after line %d is longer than 1 MiB; look for a quotation mark that is never closed", line)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: %w", head.linesAbove+malformed.StartLine, malformed.Err)
		} else if err != nil {
			return err
		}
		line, _ = records.FieldPos(0)
		line += head.linesAbove
		row, isMovement, err := r.row(cells)
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		if row.Line = line; isMovement {
			if err := visit(row); err != nil {
				return err
			}
		}
	}
}

type reader struct {
	header
	times   *times
	amounts *amounts
}

// row reads one record. A blank row, a repeated header, a note and a total are no movements.
func (r *reader) row(cells []string) (row Row, isMovement bool, err error) {
	for i := range cells {
		cells[i] = clean(cells[i])
	}
	cell := func(column int) string {
		if r.places[column] < len(cells) {
			return cells[r.places[column]]
		}
		return ""
	}
	row.ID, row.Refund = readReference(cell(referenceColumn))
	row.Type = readType(cell(typeColumn))
	if row.ID == uuid.Nil {
		if slices.ContainsFunc(cells, namesAPayment) && (row.Type == "" || len(cells) != r.width) {
			return row, false, errors.New("a payment's id is outside the reference column; the row's cells do not line up with the header")
		}
		isNote := cell(referenceColumn) == "" && cell(typeColumn) == ""
		return Row{}, !isNote && !sameName(cell(referenceColumn), r.names[referenceColumn]), nil
	}
	switch account := cell(accountColumn); {
	case row.Type == "" && !CouldBeOurs(row.ID):
		return Row{}, true, nil
	case len(cells) > r.width && strings.Join(cells[r.width:], "") != "":
		return row, false, fmt.Errorf("the row has %d cells and the header %d; a cell that holds %q needs quotation marks", len(cells), r.width, r.separator)
	case row.Type == "":
		return row, false, fmt.Errorf("the type %.40q is not debit, capture or credit", cell(typeColumn))
	case account == "" || len(account) > maxAccountBytes:
		return row, false, fmt.Errorf("the account must have 1 to %d characters", maxAccountBytes)
	case hasExponent(account):
		return row, false, errors.New("a spreadsheet has rounded the account to a number with an exponent; import that column as text")
	default:
		row.Account = strings.Clone(account) // Otherwise it would keep its whole line in memory.
	}
	if row.Amount, row.Currency, err = r.amounts.read(cell(amountColumn), cell(currencyColumn), row.Type); err != nil {
		return row, false, err
	}
	row.At, row.Precision, err = r.times.read(cell(timeColumn))
	return row, true, err
}

// clean takes off the padding of a cell, and the marks that keep a spreadsheet from reading it as a number.
func clean(cell string) string {
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' })
	if formula, ok := strings.CutPrefix(cell, `="`); ok {
		return strings.TrimSuffix(formula, `"`)
	}
	return strings.TrimPrefix(cell, "'")
}

func readType(text string) Type {
	for _, t := range [...]Type{Debit, Capture, Credit} {
		if strings.EqualFold(text, string(t)) {
			return t
		}
	}
	return ""
}

// readReference gives uuid.Nil for a reference that names no payment.
func readReference(text string) (id uuid.UUID, refund bool) {
	const idLength = 36
	if refund = len(text) > idLength && strings.EqualFold(text[:len(refundPrefix)], refundPrefix); refund {
		text = text[len(refundPrefix):]
	}
	if len(text) != idLength {
		return uuid.Nil, false
	}
	id, err := uuid.Parse(text)
	if err != nil {
		return uuid.Nil, false
	}
	return id, refund
}

func namesAPayment(cell string) bool {
	id, _ := readReference(cell)
	return CouldBeOurs(id)
}
