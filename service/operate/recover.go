package operate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
	"safeledger/service/recovery"
	"safeledger/service/switches"
)

// Status is the fence, and what to do about it.
type Status struct {
	postgres.Fence
	Next string `json:"next"`
}

// RecoveryStatus says whether the ledger is fenced, why, and since when.
func (d Desk) RecoveryStatus(ctx context.Context) (Status, error) {
	f, err := d.Store.Fence(ctx)
	if !f.Fenced {
		return Status{f, "nothing: the ledger may be served"}, err
	}
	return Status{f, "follow SafeLedgerLedgerFenced in the runbook: recover import, reconcile, recover resume"}, err
}

// RaiseFence stops all instances, for a ledger that has gone back in a way that they cannot see.
func (d Desk) RaiseFence(ctx context.Context, by Signature) (Status, error) {
	if err := by.check(); err != nil {
		return Status{}, err
	}
	if err := d.Store.RaiseFence(ctx, by.Who, by.Why); err != nil {
		return Status{}, err
	}
	return d.RecoveryStatus(ctx)
}

// EventFile is one file of the sink's events.
type EventFile struct {
	Name string
	io.Reader
}

// Import says which events to rebuild payments from.
type Import struct {
	Files  []EventFile
	Scopes []string // none: all
	Rules  recovery.Rules
	DryRun bool
	Limit  int // of the conflicts that are listed
}

// Imported is what an import did, or in a dry run would do.
type Imported struct {
	DryRun  bool `json:"dryRun"`
	Events  int  `json:"events"`
	Skipped int  `json:"skipped"` // events of other sources or scopes
	// The rest counts payments.
	Known       int        `json:"alreadyKnown"`
	Added       int        `json:"added"`
	Updated     int        `json:"updated"`
	Conflicting int        `json:"conflicting"`
	NewestEvent time.Time  `json:"newestEvent,omitzero"`
	Totals      []Total    `json:"totals"` // of those added or updated, by state
	Conflicts   []Conflict `json:"conflicts"`
	// ScopesWithoutKey have lost their till keys, or belong to another deployment.
	ScopesWithoutKey []Scope `json:"scopesWithoutKey"`
}

// Conflict is a payment that was left as the ledger has it.
type Conflict struct {
	ID     uuid.UUID `json:"id"`
	Amount Money     `json:"amount"`
	Why    string    `json:"why"`
}

// Scope counts the payments that an import has added to one scope.
type Scope struct {
	Name  string `json:"scope"`
	Added int    `json:"added"`
}

// ImportEvents rebuilds the payments that the ledger has lost, or has lost the later life of. Repeating it changes nothing.
func (d Desk) ImportEvents(ctx context.Context, in Import, by Signature) (Imported, error) {
	result := Imported{DryRun: in.DryRun, Conflicts: []Conflict{}, ScopesWithoutKey: []Scope{}}
	if err := by.check(); err != nil {
		return result, err
	}
	keys, err := d.Store.Keys(ctx)
	if err != nil {
		return result, err
	}
	changed, added := newTally(0), map[string]int{}
	rebuild := func(r postgres.Received) *postgres.Rebuilt {
		made, err := in.Rules.Rebuild(r)
		switch e := r.Events[0]; {
		case err != nil:
			if result.Conflicting++; result.Conflicting <= in.Limit {
				result.Conflicts = append(result.Conflicts, Conflict{e.PaymentID, Money{e.Amount, e.Currency}, err.Error()})
			}
			return nil
		case made == nil:
			result.Known++
			return nil
		case r.Stored == nil:
			result.Added++
			added[e.Scope]++
		default:
			result.Updated++
		}
		changed.add(string(made.State), &made.Payment)
		return made
	}
	err = d.Store.Import(ctx, postgres.Import{
		Events: func(yield func(ledger.Notice, error) bool) { result.read(in, yield) }, Rebuild: rebuild, DryRun: in.DryRun, Who: by.Who, Why: by.Why,
		Summary: func() string {
			return fmt.Sprintf("added=%d updated=%d conflicting=%d", result.Added, result.Updated, result.Conflicting)
		},
	})
	for _, key := range keys {
		delete(added, key.Scope)
	}
	for _, scope := range slices.Sorted(maps.Keys(added)) {
		result.ScopesWithoutKey = append(result.ScopesWithoutKey, Scope{scope, added[scope]})
	}
	result.Totals = changed.list().Totals
	return result, err
}

// read yields the events that are to be imported, and counts them.
func (result *Imported) read(in Import, yield func(ledger.Notice, error) bool) {
	for _, file := range in.Files {
		for n, err := range recovery.Read(file) {
			switch {
			case errors.Is(err, recovery.ErrForeign), err == nil && len(in.Scopes) > 0 && !slices.Contains(in.Scopes, n.Scope):
				result.Skipped++
				continue
			case err != nil:
				err = fmt.Errorf("nothing was imported: in %s, %w", file.Name, err)
			case n.At.After(result.NewestEvent):
				result.NewestEvent = n.At
			}
			if result.Events++; !yield(n, err) {
				return
			}
		}
	}
}

// Review is what an operator may have changed in the time that the ledger has lost, as the ledger has it now.
type Review struct {
	Fence         postgres.Fence    `json:"fence"`
	Keys          []postgres.Key    `json:"keys"`
	Switches      switches.Switches `json:"switches"`
	ClosedWork    []postgres.Action `json:"closedWork"` // newest first
	ClosedRefunds List              `json:"closedRefunds"`
	HeldForReview List              `json:"heldForReview"` // by resuming
}

// ReviewRecovery reads what an operator must check before resuming.
func (d Desk) ReviewRecovery(ctx context.Context, limit int) (r Review, err error) {
	if r.Fence, err = d.Store.Fence(ctx); err != nil {
		return r, err
	}
	var failures [5]error
	var now Switches
	r.Keys, failures[0] = d.Store.Keys(ctx)
	now, failures[1] = d.switchValues(ctx)
	r.ClosedWork, failures[2] = d.Store.Closures(ctx, limit)
	r.ClosedRefunds, failures[3] = d.list(ctx, postgres.ClosedRefunds, limit, debt)
	r.HeldForReview, failures[4] = d.list(ctx, postgres.ToReview, limit, func(p *payment.Payment) string {
		if !r.Fence.Fenced {
			return ""
		}
		return debt(p)
	})
	r.Switches = now.Switches
	return r, errors.Join(failures[:]...)
}

// sendersTime is the longest that an instance takes to send a wallet call once the ledger has armed it, on the default settings, rounded up.
const sendersTime = 4 * time.Second

// Resume lifts the fence, and reports whether there was one.
func (d Desk) Resume(ctx context.Context, settleWindow time.Duration, by Signature) (lifted bool, err error) {
	if err := by.check(); err != nil {
		return false, err
	} else if settleWindow <= 0 {
		return false, errors.New("--settle-window must be above 0")
	}
	return d.Store.Resume(ctx, sendersTime+settleWindow, by.Who, by.Why)
}
