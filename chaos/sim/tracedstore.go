package sim

import (
	"context"
	"errors"
	"iter"

	"safeledger/invariants/history"
	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// tracedStore records a process's calls to the database as the process sees them.
type tracedStore struct{ store }

func outcomeOf(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, ledger.ErrGuardLost):
		return history.GuardLost
	}
	return history.Failed
}

func rowOf(p *payment.Payment) history.Row {
	return history.Row{State: string(p.State), Reason: string(p.Reason), Queue: string(p.Queue), Attempts: int(p.Attempts), LastError: p.LastError}
}

func itemOf(p *payment.Payment) history.Item {
	item := history.Item{
		Row: rowOf(p), PaymentID: p.ID.String(), Scope: p.Scope, Account: p.Account, OnHold: p.Mode == payment.HoldCapture,
		Known: p.WalletID != "", WasCaptured: p.WasCaptured, Absent: p.Absent, Audits: int(p.Audits),
		CollectionAsked: p.CollectionAsked, HoldEnded: p.EndedHoldID != "",
	}
	if !p.HoldExpiresAt.IsZero() {
		item.HoldLife = p.HoldExpiresAt.Sub(p.DecidedAt)
	}
	return item
}

func (s tracedStore) Begin(ctx context.Context, in ledger.Intent) error {
	t, v := s.trace, visitOf(ctx)
	if !t.recording() || v == nil || !v.pays {
		return s.store.Begin(ctx, in)
	}
	v.intent = begin(t, &t.intents, history.CallBegin, in.ID.String(), &history.Intent{
		Scope: in.Scope, Account: in.Account, Mode: string(in.Mode), Arrived: v.arrived, Answered: history.Never, Patience: v.patience,
		QuietAfter: in.QuietAfter, StaleAfter: in.DueAfter,
	})
	err := s.store.Begin(ctx, in)
	t.finish(&v.intent.Step, outcomeOf(err), nil)
	return err
}

func (s tracedStore) Load(ctx context.Context, ref ledger.Ref) (payment.Payment, error) {
	t, v := s.trace, visitOf(ctx)
	if !t.recording() || v == nil || !v.pays || ref.Key != "" {
		return s.store.Load(ctx, ref)
	}
	w := begin(t, &t.writes, history.CallLoad, ref.ID.String(), &history.Write{})
	p, err := s.store.Load(ctx, ref)
	t.finish(&w.Step, outcomeOf(err), func() { w.Row = rowOf(&p) })
	return p, err
}

func (s tracedStore) Commit(ctx context.Context, c payment.Change) error {
	t, v := s.trace, visitOf(ctx)
	if !t.recording() {
		return s.store.Commit(ctx, c)
	}
	w := &history.Write{
		Row: rowOf(&c.Payment), Known: c.WalletID != "", WasCaptured: c.WasCaptured, HoldEnded: c.EndedHoldID != "", DueAfter: c.Due.After, HoldFor: c.HoldFor,
		DueFrom:  [...]string{payment.Quiet: history.FromQuiet, payment.LastChange: history.FromChange}[c.Due.Since],
		Standing: [...]string{payment.AccountApproved: history.Approved, payment.AccountRefused: history.Refused}[c.AccountStatus],
	}
	if v != nil && !v.pays {
		w.ReversedFrom = string(c.From)
	}
	begin(t, &t.writes, history.CallCommit, c.ID.String(), w)
	err := s.store.Commit(ctx, c)
	t.finish(&w.Step, outcomeOf(err), nil)
	return err
}

func (s tracedStore) CommitStandIn(ctx context.Context, p payment.Payment, decide func(payment.Standing) payment.Change) (payment.Change, error) {
	t := s.trace
	if !t.recording() {
		return s.store.CommitStandIn(ctx, p, decide)
	}
	w := begin(t, &t.writes, history.CallCommit, p.ID.String(), &history.Write{TriesStandIn: true})
	c, err := s.store.CommitStandIn(ctx, p, decide)
	t.finish(&w.Step, outcomeOf(err), func() {
		if err == nil {
			w.Row = rowOf(&c.Payment)
		}
	})
	return c, err
}

func (s tracedStore) Claim(ctx context.Context, lease ledger.Lease) (iter.Seq[payment.Claim], error) {
	t := s.trace
	if !t.recording() {
		return s.store.Claim(ctx, lease)
	}
	c := &history.Claim{Limit: lease.Limit, Lease: lease.For, QuietAfter: lease.QuietAfter, Over: history.Never, Lanes: make([]history.Lane, len(lease.Lanes))}
	for i, lane := range lease.Lanes {
		c.Lanes[i] = history.Lane{Name: string(lane.Lane), Limit: lane.Limit, Skip: lane.Skip}
	}
	begin(t, &t.claims, history.CallClaim, "", c)
	claims, err := s.store.Claim(ctx, lease)
	t.finish(&c.Step, outcomeOf(err), nil)
	return func(yield func(payment.Claim) bool) {
		for claim := range claims {
			item := itemOf(&claim.Payment)
			item.At, item.WasQuiet = t.age(), claim.WasQuiet
			if claim.State == payment.Capturing {
				item.HoldLeft = claim.HoldExpiresAt.Sub(claim.DueAt) + lease.For // DueAt is the database's time plus the lease.
			}
			t.update(func() { c.Items = append(c.Items, item) })
			if !yield(claim) {
				break
			}
		}
		t.update(func() { c.Over = t.age() })
	}, err
}
