package statement

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"golang.org/x/text/encoding/unicode"

	"safeledger/internal/testkit"
	"safeledger/service/money"
)

const (
	id      = "019b7e2c-51a0-7c3e-9d41-6f0a2b8c7d15"
	heading = "time,account,type,reference,amount,currency\n"
	debit   = "2026-03-14T09:30:00Z,A-17,debit," + id + ",1234.50,EUR\n"
)

func readAll(text string, f Format) (rows []Row, err error) {
	err = Read(strings.NewReader(text), f, func(r Row) error { rows = append(rows, r); return nil })
	return rows, err
}

func describe(r Row) string {
	return fmt.Sprint(r.At.UTC().Format(time.DateTime), " ", r.Account, " ", r.Type, " ", r.Reference(), " ", r.Amount, " ", r.Currency)
}

// with is a statement of the one debit, with other text in some of its cells. Semicolons separate them.
func with(oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(strings.ReplaceAll(heading+debit, ",", ";"))
}

func at(text string) string        { return with("2026-03-14T09:30:00Z", text) }
func amounting(text string) string { return with("1234.50", text) }

func savedForms() map[string]string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(heading+debit, ",", "\t"))
	forms := map[string]string{
		"clean":                heading + debit,
		"BOM and CRLF":         "\uFEFF" + strings.ReplaceAll(heading+debit, "\n", "\r\n"),
		"UTF-16 with tabs":     wide,
		"titles and blanks":    "sep=,\n\"Statement, \"March\"\n,,,,,\n\n" + heading + ",,,,,\n\n" + debit + heading + "Total,,,,1234.50,\n",
		"CR alone":             strings.ReplaceAll(heading+debit, "\n", "\r"),
		"upper case":           strings.ToUpper(heading + debit),
		"padding":              strings.ReplaceAll(heading+debit, ",", " , "),
		"more columns":         "note,currency,amount,reference,type,account,time\n\"caf\xe9,\nbar\",eur,\"1,234.50\"," + id + ",Debit,\"=\"\"A-17\"\"\",2026-03-14 09:30\n",
		"no line end":          strings.TrimSpace(heading + debit),
		"trailing empty cells": heading + strings.TrimSpace(debit) + ",,\n",
	}
	for _, text := range []string{"1234,5", "1.234,50", "1 234,50", "1\u202F234,50 €", "1'234.50", "-1234.50", "(€1,234.50)", "1234.500", "EUR 1234.50-"} {
		forms[text] = amounting(text)
	}
	for _, text := range []string{
		"14/03/2026 09:30", "3/14/2026 9:30:00 AM", "14.03.2026 09:30:00", "14.3.26 9:30", "2026/03/14 09:30:00.000", "2026-03-14 10:30:00 +0100",
		"2026-03-14 11:30:00+02", "14-Mar-26 09:30", "Saturday, March 14, 2026 9:30 am", "2026-03-14T09:30:00", "2026-03-14 09:30:00 UTC",
	} {
		forms[text] = at(text)
	}
	return forms
}

func TestAStatementReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, text := range savedForms() {
		if rows, err := readAll(text, Format{}); err != nil || len(rows) != 1 {
			t.Errorf("%s: %d rows, %v", name, len(rows), err)
		} else {
			testkit.Equal(t, name, describe(rows[0]), "2026-03-14 09:30:00 A-17 debit "+id+" 123450 EUR")
		}
	}
}

func TestFlagsSettleWhatIsAmbiguous(t *testing.T) {
	for _, c := range []struct {
		text   string
		format Format
		want   string
	}{
		{at("01/02/2026"), Format{DateOrder: "dmy"}, "2026-02-01 00:00:00"},
		{at("01/02/2026"), Format{DateOrder: "mdy"}, "2026-01-02 00:00:00"},
		{at("26-03-01"), Format{DateOrder: "ymd"}, "2026-03-01 00:00:00"},
		{at("2026-03-14 09:30"), Format{Zone: time.FixedZone("", 3600)}, "08:30:00"},
		{amounting("1,234"), Format{Decimal: "point"}, " 123400 EUR"},
		{with("1234.50", "1,234", "EUR", "KWD"), Format{Decimal: "comma"}, " 1234 KWD"},
		{heading + strings.Replace(debit, "1234.50,EUR", "1.234,KWD", 1), Format{}, " 1234 KWD"},
		{with("1234.50", "1,234,567", "EUR", "JPY"), Format{}, " 1234567 JPY"},
		{with("amount", "Betrag", id, "REV-"+id), Format{Columns: Columns{Amount: "betrag"}}, " rev-" + id + " 123450 "},
	} {
		if rows, err := readAll(c.text, c.format); err != nil || !strings.Contains(describe(rows[0]), c.want) {
			t.Errorf("%q: got %v and %v, want %q", c.text, rows, err, c.want)
		}
	}
}

func TestWhatIsAmbiguousOrDamagedIsRefusedWithItsLineAndCause(t *testing.T) {
	second := func(text string) string { _, row, _ := strings.Cut(text, "\n"); return row }
	for _, c := range [][2]string{
		{"", "empty"},
		{"PK\x03\x04\x00", "not text"},
		{"a,b\n1,2\n", "no line in the first 64 KiB is a header"},
		{with("amount", "sum"), `line 1: the header has no column "amount" (--amount-column`},
		{with("currency", "currency;Amount"), `line 1: two columns are named "amount"`},
		{"Title\n\n" + at("01/02/2026 09:30"), `line 4: the time "01/02/2026 09:30" is ambiguous`},
		{at("14/03/26"), "--date-order"},
		{at("14/03/2026") + second(at("03/15/2026")), "line 3: the time \"03/15/2026\" is not a date in the order dmy"},
		{at("2026-02-30"), "is not a date"},
		{at("46095.4"), "is not a date"},
		{at("2026-03-14 09:30 CET"), "is not a date"},
		{amounting("1,234"), `line 2: the amount "1,234" is ambiguous`},
		{amounting("1.234"), "--decimal"},
		{amounting("1,50") + second(amounting("1.50")), "line 3: the amount \"1.50\" does not have ','"},
		{amounting("1.50") + second(amounting("-1.50")), "opposite sign"},
		{amounting("0.125"), "decimal places"},
		{amounting("1.2E+3"), "exponent"},
		{amounting(""), "not a number"},
		{amounting("1,2,3"), "not a number"},
		{amounting("99999999999999999999"), "15 digits"},
		{with("EUR", "€"), "three letters"},
		{with("debit", "hold"), "not debit, capture or credit"},
		{with("A-17", "1,23457E+15"), "exponent"},
		{with("A-17;", ""), "do not line up"},
		{heading + strings.Replace(debit, "1234.50", "1234,50", 1), "needs quotation marks"},
		{heading + debit + `"` + debit, "line 3: "},
		{heading + `"` + strings.Repeat(debit, 20_000), "longer than 1 MiB"},
	} {
		if _, err := readAll(c[0], Format{}); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.200q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestOtherSystemsRowsAreNotInterpreted(t *testing.T) {
	rows, err := readAll(heading+"yesterday,A,fee,legacy-7,\"1,234\",EUR\n,A,interest,,1,EUR\n", Format{})
	testkit.Must(t, err)
	testkit.Equal(t, "rows", fmt.Sprint(rows), fmt.Sprint([]Row{{Line: 2}, {Line: 3}}))
}

// Whatever is accepted must read the same once it is written plainly.
func FuzzRead(f *testing.F) {
	for _, text := range savedForms() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		line := 0
		_ = Read(bytes.NewReader(text), Format{}, func(r Row) error { // Most inputs are refused, which is right.
			if r.Line <= line || r.Amount < 0 {
				t.Fatalf("after line %d: %+v", line, r)
			}
			if line = r.Line; r.ID == uuid.Nil || r.At.UTC().Year() < 0 || r.At.UTC().Year() > 9999 {
				return nil
			}
			r.Account = "A"
			plain := strings.Join([]string{r.At.UTC().Format(time.RFC3339), "A", string(r.Type), r.Reference(), money.Decimal(r.Amount, r.Currency), r.Currency}, ",")
			again, err := readAll(heading+plain, Format{Decimal: "point"})
			testkit.Must(t, err)
			testkit.Equal(t, "read again", describe(again[0]), describe(r))
			return nil
		})
	})
}
