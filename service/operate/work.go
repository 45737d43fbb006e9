package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
)

// maxRate bounds a redrive, in items a second.
const maxRate = 10_000

var kinds = []string{"DECIDE", "CAPTURE", "POST_STANDIN", "COLLECT", "RESOLVE_UNKNOWN", "REVERSE"}

// Filter picks open work. An empty field picks all.
type Filter struct {
	IDs                   []uuid.UUID
	Dead, Held            bool
	Scope, Account        string
	Kind, Currency, Error string // in either letter case
}

func (f Filter) check() error {
	if f.Kind != "" && !slices.Contains(kinds, strings.ToUpper(f.Kind)) {
		return fmt.Errorf("--kind %q is not one of %s", f.Kind, strings.Join(kinds, ", "))
	}
	return nil
}

func (f Filter) picks(p *payment.Payment) bool {
	like := func(wanted, have string) bool { return wanted == "" || strings.EqualFold(wanted, have) }
	return (len(f.IDs) == 0 || slices.Contains(f.IDs, p.ID)) && (!f.Dead || p.Queue == payment.QueueDead) && (!f.Held || postgres.HeldForReview(p)) &&
		(f.Scope == "" || f.Scope == p.Scope) && (f.Account == "" || f.Account == p.Account) &&
		like(f.Kind, p.Work()) && like(f.Currency, p.Currency) && like(f.Error, p.LastError)
}

// debt says who is owed a payment's amount while its work is open.
func debt(p *payment.Payment) string {
	switch {
	case p.State == payment.Pending:
		return "undecided"
	case p.State != payment.ReversalPending:
		return "owed to us"
	case p.WalletID == "": // the ledger has never seen the money move
		return "owed to customers if it landed"
	default:
		return "owed to customers"
	}
}

// Work is the open work, and the refunds that an operator has closed. The ledger has never seen those paid.
type Work struct {
	List
	ClosedRefunds List `json:"closedRefunds"`
}

// Work lists work, DEAD or not, with the money owed in each currency.
func (d Desk) Work(ctx context.Context, f Filter, limit int) (work Work, err error) {
	if work.List, err = d.owed(ctx, postgres.OpenWork, f, limit); err != nil {
		return work, err
	}
	f.Dead = false
	work.ClosedRefunds, err = d.owed(ctx, postgres.ClosedRefunds, f, limit)
	return work, err
}

func (d Desk) owed(ctx context.Context, which postgres.Listing, f Filter, limit int) (List, error) {
	if err := f.check(); err != nil {
		return List{}, err
	}
	return d.list(ctx, which, limit, func(p *payment.Payment) string {
		if !f.picks(p) {
			return ""
		}
		return debt(p)
	})
}

// Redrive says which DEAD work to return to the queue, and how fast.
type Redrive struct {
	Filter
	Limit  int
	Rate   float64 // items a second, so that a wallet just back is not flooded
	DryRun bool
}

// Redriven is what a redrive did, or in a dry run would do.
type Redriven struct {
	DryRun   bool `json:"dryRun"`
	Matched  int  `json:"matched"`
	MovedOn  int  `json:"movedOn"` // no longer DEAD when their turn came
	Redriven List `json:"redriven"`
}

// Redrive returns DEAD work to the queue, oldest first. With an error, the
// result still tells what was done before it.
func (d Desk) Redrive(ctx context.Context, r Redrive, by Signature) (Redriven, error) {
	result := Redriven{DryRun: r.DryRun}
	if !(r.Rate > 0 && r.Rate <= maxRate) {
		return result, fmt.Errorf("--rate must be above 0 and at most %d items a second", maxRate)
	}
	if !r.DryRun {
		if err := by.check(); err != nil {
			return result, err
		}
	}
	r.Dead = true
	dead, err := d.owed(ctx, postgres.OpenWork, r.Filter, r.Limit)
	if err != nil {
		return result, err
	}
	pace, done := rate.NewLimiter(rate.Limit(r.Rate), 1), newTally(r.Limit)
	if r.DryRun {
		pace.SetLimit(rate.Inf)
	}
	turn := func(id uuid.UUID) error {
		if err := pace.Wait(ctx); err != nil {
			return err
		}
		// Read afresh: the reconciler revives and workers claim while this waits.
		p, err := d.find(ctx, ledger.Ref{ID: id})
		switch {
		case err != nil:
			return err
		case p.Queue != payment.QueueDead:
			return ledger.ErrGuardLost
		case !r.DryRun:
			err = d.commit(ctx, p, "redrive", (*payment.Payment).Redrive, by)
		}
		if err == nil {
			done.add(debt(p), p)
		}
		return err
	}
	for i := 0; i < len(dead.Items) && err == nil; i++ {
		if err = turn(dead.Items[i].ID); errors.Is(err, ledger.ErrGuardLost) {
			result.MovedOn, err = result.MovedOn+1, nil
		}
	}
	result.Matched, result.Redriven = dead.Count, done.list()
	return result, err
}
