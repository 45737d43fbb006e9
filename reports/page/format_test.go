package page

import (
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestFiguresReadAsPeopleExpect(t *testing.T) {
	for _, c := range [][2]string{
		{Money(123456, "EUR"), "EUR 1,234.56"}, {Money(123456, "JPY"), "JPY 123,456"}, {Money(123450, "KWD"), "KWD 123.450"},
		{Money(0, "EUR"), "EUR 0.00"}, {Money(-5, "EUR"), "EUR -0.05"}, {Money(math.MaxInt64, "EUR"), "EUR 92,233,720,368,547,758.07"},
		{Money(1000, "IQD"), "IQD 1.000"}, {Money(1000, "RSD"), "RSD 10.00"}, {Money(1000, "HUF"), "HUF 10.00"}, {Money(1000, "IDR"), "IDR 10.00"},
		{Percent(0), "0%"}, {Percent(1), "100%"}, {Percent(0.999999), "99.9999%"}, {Percent(0.00002), "0.002%"}, {Percent(1.0 / 3), "33.33%"},
		{Span(0), "0 s"}, {Span(1234 * time.Microsecond), "1.23 ms"}, {Span(25 * time.Second), "25 s"}, {Span(10 * time.Minute), "10 min"}, {Span(100 * time.Hour), "4.17 days"},
	} {
		if Text(c[0]) != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestACellNeverBecomesAFormula(t *testing.T) {
	dir, sheet := t.TempDir(), NewSheet("=1+1", "+1", " -1", "@A1", "\t=1", "a;=1", "a,b", "12.50")
	if err := sheet.Write(dir, "s.csv"); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "s.csv")); string(got) != `'=1+1,'+1,' -1,'@A1,' =1,a;'=1,"a,b",12.50`+"\n" {
		t.Errorf("%q", got)
	}
}
