package operate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
)

// Search picks sales out of all history. An empty field picks all.
type Search struct {
	Account, Scope string
	Currency       string   // in either letter case
	Statuses       []string // a till's statuses or the ledger's states, in either letter case
	Period
}

// statusOf is a state in the till's terms.
func statusOf(state payment.State) string {
	if state == payment.Pending || state == payment.Declined {
		return string(state)
	}
	return (&payment.Payment{State: state}).Status()
}

func (s Search) inLedger() (postgres.Search, error) {
	found := postgres.Search{Account: s.Account, Scope: s.Scope, Currency: strings.ToUpper(s.Currency), From: s.From, To: s.To}
	for _, status := range s.Statuses {
		wanted, before := strings.ToUpper(strings.ReplaceAll(strings.TrimSpace(status), "-", "_")), len(found.States)
		for _, edge := range payment.Machine {
			for _, state := range []payment.State{edge.From, edge.To} {
				if wanted == string(state) || wanted == statusOf(state) {
					found.States = append(found.States, state)
				}
			}
		}
		if len(found.States) == before {
			return found, fmt.Errorf("--status %q is not APPROVED, DECLINED, REVERSAL_PENDING, REVERSED, PENDING or a state such as CAPTURE_FAILED", status)
		}
	}
	return found, nil
}

// Sale is a payment as support sees it.
type Sale struct {
	ID            uuid.UUID      `json:"id"`
	CreatedAt     time.Time      `json:"createdAt"`
	Scope         string         `json:"scope"`
	Key           string         `json:"key"`
	Account       string         `json:"account"`
	Amount        Money          `json:"amount"`
	Status        string         `json:"status"`
	State         payment.State  `json:"state"`
	Mode          payment.Mode   `json:"mode"`
	DeclineReason payment.Reason `json:"declineReason"`
}

func saleOf(p *payment.Payment) Sale {
	return Sale{p.ID, p.CreatedAt, p.Scope, p.Key, p.Account, Money{p.Amount, p.Currency}, statusOf(p.State), p.State, p.Mode, p.Reason}
}

// Sales is the newest payments of a search, and totals over the whole of it.
type Sales struct {
	Count  int     `json:"count"`
	Shown  int     `json:"shown"`
	Totals []Total `json:"totals"`
	Items  []Sale  `json:"items"`
}

// Sales lists payments, newest first.
func (d Desk) Sales(ctx context.Context, s Search, limit int) (Sales, error) {
	search, err := s.inLedger()
	if err != nil {
		return Sales{}, err
	}
	items, totals := []Sale{}, newTally(0)
	sums, err := d.Store.Search(ctx, search, limit, func(p *payment.Payment) { items = append(items, saleOf(p)) })
	for _, sum := range sums {
		totals.sum(statusOf(sum.State), sum.Count, Money{sum.Amount, sum.Currency})
	}
	return Sales{totals.count, len(items), totals.list().Totals, items}, err
}

// WriteSales writes payments as CSV, newest first, in memory that does not grow with their number. A nil limit is none.
func (d Desk) WriteSales(ctx context.Context, out io.Writer, s Search, limit *int) error {
	search, err := s.inLedger()
	if err != nil {
		return err
	}
	sheet := newSheet[Sale](out)
	if err := d.Store.SearchAll(ctx, search, limit, func(p *payment.Payment) { sheet.add(saleOf(p)) }); err != nil {
		return err
	}
	return sheet.finish()
}

// DayTotal is one scope's sales of one day in one currency, as they stand today. A reversal counts on the day of its sale.
type DayTotal struct {
	Day            string `json:"day"`
	Scope          string `json:"scope"`
	Currency       string `json:"currency"`
	Approved       int    `json:"approved"`
	ApprovedAmount Money  `json:"approvedAmount"`
	Reversed       int    `json:"reversed"` // of those approved, whether or not the money is back yet
	ReversedAmount Money  `json:"reversedAmount"`
	Net            Money  `json:"net"`
	Uncollected    Money  `json:"uncollected"` // the part of Net that the wallet has not paid
	Declined       int    `json:"declined"`
}

// Totals adds up sales by day, scope and currency.
func (d Desk) Totals(ctx context.Context, s Search) ([]DayTotal, error) {
	search, err := s.inLedger()
	if err != nil {
		return nil, err
	}
	sums, err := d.Store.DaySums(ctx, search, cmp.Or(s.Zone, time.UTC).String())
	totals := slices.Grow([]DayTotal{}, len(sums))
	for _, sum := range sums {
		in := func(minor int64) Money { return Money{minor, sum.Currency} }
		totals = append(totals, DayTotal{
			sum.Day, sum.Scope, sum.Currency, sum.Approved, in(sum.ApprovedAmount), sum.Reversed, in(sum.ReversedAmount),
			in(sum.ApprovedAmount - sum.ReversedAmount), in(sum.UnpaidAmount), sum.Declined,
		})
	}
	return totals, err
}
