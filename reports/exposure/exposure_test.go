package exposure

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"safeledger/invariants/history"
	"safeledger/reports/page"
)

const minute = time.Minute

func minutes(n int) time.Duration { return time.Duration(n) * minute }

// small is worked out by hand. Its EUR exposure, by minute:
//
//	minute    1    2    3    4     5     6     7     10    11    12    13    20
//	change  +100 +200 +400 +800 +1600 +3200 +6400  -100  -200  -400 -6400 -1600
//	level    100  300  700 1500  3100  6300 12700 12600 12400 12000  5600  4000
func small() *history.History {
	standIn := func(id, account string, amount int64, state, exposure string, decided, changed, released int) history.Payment {
		return history.Payment{ID: id, Account: account, Amount: amount, Currency: "EUR", Mode: "STAND_IN", State: state, Exposure: exposure,
			CreatedAt: minutes(decided), DecidedAt: minutes(decided), ChangedAt: minutes(changed), ReleasedAt: minutes(released)}
	}
	declined := func(id string, amount int64, code, limit string, at int) history.Payment {
		return history.Payment{ID: id, Account: "DE00003333", Amount: amount, Currency: code, State: "DECLINED", Reason: "WALLET_UNAVAILABLE", Limit: limit, DecidedAt: minutes(at)}
	}
	h := &history.History{Header: history.Header{Start: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), EndedAt: 30 * minute}}
	h.Ledger.Payments = []history.Payment{
		standIn("a", "DE00001111", 100, "DEBITED", "RELEASED", 1, 10, 10),
		standIn("b", "DE00001111", 200, "REVERSED", "RELEASED", 2, 25, 11), // recovered, then refunded
		standIn("c", "DE00002222", 400, "REVERSED", "RELEASED", 3, 12, 12),
		standIn("d", "DE00002222", 800, "STANDIN_UNRECOVERED", "OPEN", 4, 10, 0),
		standIn("e", "DE00002222", 1600, "STANDIN_UNRECOVERED", "WRITTEN_OFF", 5, 10, 20),
		standIn("f", "DE00003333", 3200, "STANDIN_APPROVED", "OPEN", 6, 6, 0),
		standIn("g", "DE00001111", 6400, "DEBITED", "RELEASED", 7, 13, 13),
		declined("h", 9000, "EUR", "floor", 2), declined("i", 8000, "EUR", "floor", 3), declined("j", 500, "EUR", "global-cap", 8),
		declined("k", 700, "JPY", "currency", 15),
		{ID: "l", Account: "DE00001111", Amount: 77, Currency: "EUR", State: "DEBITED", DecidedAt: 9 * minute},
	}
	h.Ledger.Exposure = []history.Exposure{{Currency: "EUR", Amount: 4000}, {Currency: "EUR", Account: "DE00002222", Amount: 800}}
	h.Ledger.Switches = []history.SwitchChange{
		{At: -2 * time.Hour, Who: "ops", Why: "superseded"},
		{At: -time.Hour, Who: "risk", Why: "first limits", Changed: "standin.enabled=true", StandIn: true, Currency: "EUR", GlobalCap: 25400},
		{At: 22 * minute, Who: "risk", Why: "<i>lower</i>", StandIn: true, Currency: "EUR", Floor: 7000, AccountCap: 7500, AccountCount: 3, GlobalCap: 10000},
	}
	return h
}

func figures(b *Book) Book {
	plain := *b
	plain.lines, plain.Levels = nil, nil
	return plain
}

func written(tb testing.TB, r *Report) (html string, rows [][]string) {
	tb.Helper()
	dir := tb.TempDir()
	if err := r.Write(dir); err != nil {
		tb.Fatal(err)
	}
	text, _ := os.ReadFile(filepath.Join(dir, page.Index))
	sheet, _ := os.ReadFile(filepath.Join(dir, CSV))
	rows, err := csv.NewReader(strings.NewReader(string(sheet))).ReadAll()
	if err != nil {
		tb.Fatal(err)
	}
	return page.Text(string(text)), rows
}

func TestEveryFigureMatchesACaseWorkedByHand(t *testing.T) {
	r := New(small(), history.Window{To: 31 * minute})
	want := Book{Currency: "EUR", Approved: Sum{7, 12700},
		ByStatus: [...]Sum{Recovered: {2, 6500}, Reversed: {2, 600}, Unrecovered: {1, 800}, WrittenOff: {1, 1600}, Outstanding: {1, 3200}},
		Declined: map[string]Sum{"floor": {2, 17000}, "global-cap": {1, 500}},
		Peak:     Level{7 * minute, 12700}, Recovery: page.Spread{6 * minute, 9 * minute}, Oldest: 25 * minute,
		Accounts: []Account{{"DE00003333", Sum{1, 3200}, 3200}, {"DE00002222", Sum{3, 2800}, 2400}, {"DE00001111", Sum{3, 6700}, 0}}}
	if got := figures(r.Books[0]); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	var levels []int64
	for _, level := range r.Books[0].Levels {
		levels = append(levels, level.Amount)
	}
	if got := fmt.Sprint(levels); got != "[0 100 300 700 1500 3100 6300 12700 12600 12400 12000 5600 4000]" {
		t.Error(got)
	}
	if got := fmt.Sprint(r.outages, r.inferred, r.Warnings); got != "[{1m0s 8m0s} {15m0s 15m0s}] true []" {
		t.Error(got)
	}
	html, rows := written(t, r)
	for _, want := range []string{
		"Stand-in approved EUR 127.00 in 7 sales. Of that, EUR 65.00 was recovered, EUR 6.00 was reversed, EUR 24.00 is lost so far, and EUR 32.00 is outstanding.",
		"at one time was EUR 127.00, 50% of the EUR 254.00 cap.", "3 sales worth EUR 175.00. The costliest reason: the sale was larger than the floor",
		"1 sale worth JPY 700.", "at 2026-03-01 00:07:00 UTC", "half within 6 min,\nall within 9 min", "25 min old", "2, lasting 7 min",
		"****2222", "first limits", "&lt;i&gt;lower", "EUR 70.00", "EUR 75.00", "EUR 100.00",
	} {
		if !strings.Contains(html, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	for _, unwanted := range []string{"DE0000", "superseded", "imulated"} {
		if strings.Contains(html, unwanted) {
			t.Errorf("the page shows %q", unwanted)
		}
	}
	if got := fmt.Sprint(len(rows), rows[1], rows[3]); got != "12 [a ****1111 EUR 1.00 100 2026-03-01T00:01:00.000Z recovered 2026-03-01T00:10:00.000Z  false false ] "+
		"[h ****3333 EUR 90.00 9000 2026-03-01T00:02:00.000Z declined  floor false false ]" {
		t.Error(got)
	}
}

func TestARangeCarriesExposureInAndIgnoresWhatCameLater(t *testing.T) {
	h := small()
	h.Ledger.Payments[3].State, h.Ledger.Payments[3].ChangedAt = "REVERSAL_PENDING", 29*minute
	h.Ledger.Events = []history.Event{{PaymentID: "d", At: 10 * minute, To: "STANDIN_UNRECOVERED"}, {PaymentID: "d", At: 29 * minute, From: "STANDIN_UNRECOVERED", To: "REVERSAL_PENDING"}}
	early := Books(&h.Ledger, history.Window{From: 5 * minute, To: 12 * minute})[0]
	if got := fmt.Sprint(early.CarriedIn, early.Approved, early.ByStatus, early.Declined, early.Levels[0], early.Closing()); got !=
		"{4 1500} {3 11200} [{2 300} {0 0} {2 2400} {0 0} {3 10000}] map[global-cap:{1 500}] {5m0s 3100} 12400" {
		t.Error(got)
	}
	late := Books(&h.Ledger, history.Window{From: 12 * minute, To: 28 * minute})[0]
	if late.CarriedIn.Amount != early.Closing() || fmt.Sprint(late.Approved, late.ByStatus) != "{0 0} [{1 6400} {1 400} {1 800} {1 1600} {1 3200}]" {
		t.Errorf("%+v", figures(late))
	}
}

func TestACounterThatDisagreesIsAWarning(t *testing.T) {
	h := small()
	h.Ledger.Exposure[0].Amount++
	if html, _ := written(t, New(h, Whole(h))); !strings.Contains(html, "differs from these payments by EUR 0.01") {
		t.Error("no warning")
	}
}

func TestARunShadesItsWalletFaultsAndIsLabelledSimulated(t *testing.T) {
	h := small()
	h.World = "sim"
	h.Faults = []history.Fault{
		{Kind: "wallet.outage", Fired: 1, Window: history.Window{From: minute, To: 5 * minute}},
		{Kind: "wallet.unavailable", Fired: 1, Window: history.Window{From: 2 * minute, To: 9 * minute}},
		{Kind: "ledger.latency", Fired: 1, Window: history.Window{To: 20 * minute}},
	}
	r := New(h, Whole(h))
	if html, _ := written(t, r); fmt.Sprint(r.outages) != "[{1m0s 9m0s}]" || !strings.Contains(html, "Simulated, not real money") || strings.Contains(html, "inferred") {
		t.Error(r.outages)
	}
}

func TestNoPaymentOrOneReportsSensiblyInItsOwnDecimals(t *testing.T) {
	one := func(code string) []history.Payment {
		return []history.Payment{{ID: "=1+1", Amount: 1250, Currency: code, State: "STANDIN_APPROVED", Exposure: "OPEN"}}
	}
	for want, payments := range map[string][]history.Payment{"no money was at risk": nil, "JPY 1,250 in 1 sale.": one("JPY"), "KWD 1.250 in 1 sale.": one("KWD")} {
		for _, world := range []string{"", "sim"} {
			h := &history.History{Header: history.Header{World: world, Start: small().Start}, Ledger: history.Ledger{Payments: payments}}
			html, rows := written(t, New(h, Whole(h)))
			if !strings.Contains(html, want) || strings.Contains(html, "NaN") || len(rows) != 1+len(payments) || len(rows) > 1 && rows[1][0] != "'=1+1" {
				t.Errorf("want %q, got %v in %s", want, rows, html)
			}
		}
	}
}

func BenchmarkAMillionStandIns(b *testing.B) {
	h := &history.History{Header: history.Header{World: "sim"}}
	for i := range 1_000_000 {
		at := time.Duration(i) * time.Millisecond
		h.Ledger.Payments = append(h.Ledger.Payments, history.Payment{ID: fmt.Sprint("p", i), Account: fmt.Sprint("A", i%100_000), Amount: int64(1 + i%5000),
			Currency: "EUR", State: "DEBITED", Exposure: "RELEASED", DecidedAt: at, ReleasedAt: at + 20*minute + 1})
	}
	for b.Loop() {
		dir := b.TempDir()
		if err := New(h, Whole(h)).Write(dir); err != nil {
			b.Fatal(err)
		}
		info, _ := os.Stat(filepath.Join(dir, page.Index))
		b.ReportMetric(float64(info.Size()), "page-bytes")
	}
}
