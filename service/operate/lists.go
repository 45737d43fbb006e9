package operate

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
)

// Item is a payment in a list.
type Item struct {
	ID        uuid.UUID     `json:"id"`
	Scope     string        `json:"scope"`
	Account   string        `json:"account"`
	Amount    Money         `json:"amount"`
	State     payment.State `json:"state"`
	Since     time.Time     `json:"since"`
	Work      string        `json:"work"`
	Queue     payment.Queue `json:"queue"`
	Attempts  int32         `json:"attempts"`
	LastError string        `json:"lastError"`
	Held      bool          `json:"held"` // for review after a recovery, and so never revived by itself
}

// Total adds up the payments of one kind in one currency.
type Total struct {
	What   string `json:"what"`
	Count  int    `json:"count"`
	Amount Money  `json:"amount"`
}

// List is the oldest payments of a set, and totals over the whole of it.
type List struct {
	Count  int     `json:"count"`
	Shown  int     `json:"shown"`
	Totals []Total `json:"totals"`
	Items  []Item  `json:"items"`
}

// tally builds a List in memory that the limit bounds.
type tally struct {
	limit, count int
	items        []Item
	totals       map[string]Total
}

func newTally(limit int) *tally {
	return &tally{limit: limit, items: []Item{}, totals: map[string]Total{}}
}

func (t *tally) add(what string, p *payment.Payment) {
	if t.count < t.limit {
		t.items = append(t.items, Item{
			p.ID, p.Scope, p.Account, Money{p.Amount, p.Currency}, p.State, p.ChangedAt, p.Work(), p.Queue, p.Attempts, p.LastError, postgres.HeldForReview(p),
		})
	}
	t.sum(what, 1, Money{p.Amount, p.Currency})
}

func (t *tally) sum(what string, count int, amount Money) {
	key := amount.Currency + what
	amount.Minor += t.totals[key].Amount.Minor
	t.count, t.totals[key] = t.count+count, Total{what, t.totals[key].Count + count, amount}
}

func (t *tally) list() List {
	l := List{Count: t.count, Shown: len(t.items), Totals: []Total{}, Items: t.items}
	for _, key := range slices.Sorted(maps.Keys(t.totals)) {
		l.Totals = append(l.Totals, t.totals[key])
	}
	return l
}

// list totals a listing under what each payment is called, and leaves out those called nothing.
func (d Desk) list(ctx context.Context, which postgres.Listing, limit int, call func(*payment.Payment) string) (List, error) {
	t := newTally(limit)
	err := d.Store.List(ctx, which, func(p *payment.Payment) {
		if what := call(p); what != "" {
			t.add(what, p)
		}
	})
	return t.list(), err
}

// Drift lists the payments whose debit or hold landed after they were closed on its absence.
func (d Desk) Drift(ctx context.Context, limit int) (List, error) {
	return d.list(ctx, postgres.Drifted, limit, func(p *payment.Payment) string {
		if p.State == payment.ReversalPending {
			return "not yet repaired"
		}
		return "repaired"
	})
}

// Uncaptured lists the approved payments whose hold ended without a capture.
func (d Desk) Uncaptured(ctx context.Context, limit int) (List, error) {
	return d.list(ctx, postgres.Uncaptured, limit, func(*payment.Payment) string { return "never collected" })
}

// Exposure is what counts toward the stand-in caps now.
type Exposure struct {
	Counters []Counter `json:"counters"`
	StandIns List      `json:"standIns"`
	Barring  List      `json:"barring"` // unpaid stand-ins that keep their accounts from standing in
}

// Counter is one currency's exposure as the approving transaction sees it.
type Counter struct {
	Exposure     Money  `json:"exposure"`
	GlobalCap    *Money `json:"globalCap"` // none unless this is the stand-in currency
	Count        int64  `json:"count"`
	EverApproved Money  `json:"everApproved"`
}

// Exposure reads the counters, and the stand-ins behind them.
func (d Desk) Exposure(ctx context.Context, limit int) (Exposure, error) {
	e := Exposure{Counters: []Counter{}}
	now, err := d.switchValues(ctx)
	if err != nil {
		return e, err
	}
	stats, err := d.Store.Stats(ctx)
	if err != nil {
		return e, err
	}
	for _, total := range stats.Exposure {
		c := Counter{Exposure: Money{total.Amount, total.Currency}, Count: total.Count, EverApproved: Money{total.Approved, total.Currency}}
		if total.Currency == now.Switches.Currency {
			c.GlobalCap = &Money{now.Switches.GlobalCap, total.Currency}
		}
		e.Counters = append(e.Counters, c)
	}
	e.StandIns, err = d.list(ctx, postgres.Exposed, limit, func(p *payment.Payment) string {
		if p.State == payment.StandInUnrecovered {
			return "unrecovered"
		}
		return "outstanding"
	})
	if err != nil {
		return e, err
	}
	e.Barring, err = d.list(ctx, postgres.Barring, limit, func(*payment.Payment) string { return "unpaid" })
	return e, err
}
