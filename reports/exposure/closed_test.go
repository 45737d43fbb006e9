package exposure

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"safeledger/invariants/history"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/payment"
)

// standInLife is one stand-in's row and events after some changes, one a minute.
type standInLife struct {
	payment payment.Payment
	row     history.Payment
	events  []history.Event
	now     history.Time
}

func (l standInLife) after(c payment.Change) standInLife {
	l.now += minute
	if c.State != c.From {
		l.row.ChangedAt = l.now
	}
	if c.ExposureDelta < 0 {
		l.row.ReleasedAt = l.now
	}
	if c.Event != "" {
		l.events = append(l.events[:len(l.events):len(l.events)], history.Event{PaymentID: l.row.ID, At: l.now, From: string(c.From), To: string(c.State)})
	}
	l.payment, l.row.State, l.row.Exposure, l.row.Drifted = c.Payment, string(c.State), string(c.Exposure), c.Drifted
	return l
}

// figuresUntil is all that a report shows of the stand-in for a period that ends at end.
func (l standInLife) figuresUntil(end history.Time) string {
	b := Books(&history.Ledger{Payments: []history.Payment{l.row}, Events: l.events}, history.Window{To: end})[0]
	return fmt.Sprint(figures(b), b.Levels, b.lines[0].endedAt)
}

// The changes are the service's own, so a new way for a stand-in to change is covered as soon as it exists.
func TestNoLaterChangeToAStandInAltersAClosedPeriod(t *testing.T) {
	const depth = 7
	drifts := 0
	var follow func(l standInLife, closed []string, path string)
	follow = func(l standInLife, closed []string, path string) {
		closed = append(closed[:len(closed):len(closed)], l.figuresUntil(l.now+1))
		for i, want := range closed {
			if got := l.figuresUntil(minutes(i+1) + 1); got != want {
				t.Fatalf("after%s, minute %d reads\n%s\nbut closed as\n%s", path, i+1, got, want)
			}
		}
		for _, change := range ledgertest.Moves(l.payment) {
			if len(closed) < depth && (change.Event != "" || change.ExposureDelta != 0 || change.Queue != l.payment.Queue) {
				if change.From == payment.Reversed && change.Event == payment.EventDrift {
					drifts++
				}
				follow(l.after(change), closed, path+" "+string(change.State))
			}
		}
	}
	pending := payment.Payment{Sale: payment.Sale{Account: "A1", Amount: 100, Currency: "EUR"}, State: payment.Pending}
	first := standInLife{row: history.Payment{ID: "p", Account: "A1", Amount: 100, Currency: "EUR", DecidedAt: minute}}
	follow(first.after(pending.StandIn(ledgertest.GoodStanding("EUR"), minute)), nil, "")
	if drifts == 0 {
		t.Error("no reversed stand-in drifted")
	}
}

func TestALongPeriodIsSplitByOutageAndByShop(t *testing.T) {
	h := small()
	for i := range h.Ledger.Payments {
		p := &h.Ledger.Payments[i]
		p.Scope = []string{"north", "<south>"}[i%2]
	}
	h.Ledger.Payments = append(h.Ledger.Payments, history.Payment{ID: "m", Scope: "north", Account: "FR99991111", Amount: 50, Currency: "EUR",
		State: "DEBITED", Exposure: "RELEASED", DecidedAt: 27 * minute, ChangedAt: 28 * minute, ReleasedAt: 28 * minute})
	r := New(h, Whole(h))
	outages, shops := r.Outages(r.Books[0]), r.Shops(r.Books[0])
	if got := fmt.Sprint(len(outages), outages[0].Tally, outages[0].Peak, outages[1].Number, outages[1].Tally, outages[1].Peak); got !=
		"2 {EUR {7 12700} {3 17500} 6500 2400 3200} 12700 3 {EUR {1 50} {0 0} 50 0 0} 4050" {
		t.Error(got)
	}
	want := []*Shop{{"north", Tally{"EUR", Sum{5, 8550}, Sum{1, 8000}, 6550, 1600, 0}}, {"<south>", Tally{"EUR", Sum{3, 4200}, Sum{2, 9500}, 0, 800, 3200}}}
	if !reflect.DeepEqual(shops, want) {
		t.Error(shops[0], shops[1])
	}
	html, rows := written(t, r)
	if !strings.Contains(html, "<b>Outage 1</b>") || !strings.Contains(html, "<b>Outage 3</b>") || !strings.Contains(html, "&lt;south&gt;") {
		t.Error("the page lacks an outage's chart or a shop")
	}
	if row := rows[len(rows)-2]; rows[1][1] != "****1111" || row[1] != "****1111 (2)" || row[len(row)-1] != "north" {
		t.Error(rows[1], row)
	}
}

func TestShopsPastThePagesLimitShareARow(t *testing.T) {
	var l history.Ledger
	for i := range maxShops + 2 {
		l.Payments = append(l.Payments, history.Payment{Scope: fmt.Sprint(i), Amount: int64(1 + i), Currency: "EUR", Exposure: "OPEN"})
	}
	shops := new(Report).Shops(Books(&l, history.Window{To: 1})[0])
	if last := shops[len(shops)-1]; last.Name != "2 other shops" || last.Approved != (Sum{2, 3}) {
		t.Error(last)
	}
}
