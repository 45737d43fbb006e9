package memory

import (
	"context"
	"slices"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
	"safeledger/service/switches"
)

type standing struct {
	currency                        string
	approvedAt, refusedAt, liftedAt time.Time
}

type counterKey struct{ account, currency string }

func (s *Store) noteAccountStatus(p *payment.Payment, word payment.AccountStatus, now time.Time) {
	if word == payment.NothingSaid {
		return
	}
	known := s.standingOf(p.Account)
	if word == payment.AccountRefused {
		known.refusedAt = later(known.refusedAt, now)
	} else if !known.approvedAt.After(later(known.refusedAt, p.CreatedAt.Add(-time.Hour))) {
		known.currency, known.approvedAt = p.Currency, later(known.approvedAt, p.CreatedAt)
	}
}

func (s *Store) count(p *payment.Payment, delta int64, now time.Time) {
	if delta == 0 {
		return
	} else if delta < 0 {
		p.ReleasedAt = now
	}
	for _, key := range []counterKey{{"", p.Currency}, {p.Account, p.Currency}} {
		counter := s.exposure[key]
		if counter == nil {
			counter = &ledger.Exposure{Currency: key.currency, Account: key.account}
			s.exposure[key] = counter
		}
		counter.Amount += p.Amount * delta
		counter.Count += delta
		counter.Approved += p.Amount * max(delta, 0)
	}
}

// CommitStandIn implements ledger.Store.
func (s *Store) CommitStandIn(_ context.Context, p payment.Payment, decide func(payment.Standing) payment.Change) (payment.Change, error) {
	now := s.begin()
	defer s.mu.Unlock()
	read := payment.Standing{Now: now, Switches: s.current().Switches}
	if known := s.standings[p.Account]; known != nil {
		if read.RefusedAt = known.refusedAt; known.currency == p.Currency {
			read.ApprovedAt = known.approvedAt
		}
	}
	read.InDebt = s.barred(p.Account)
	if own := s.exposure[counterKey{p.Account, p.Currency}]; own != nil {
		read.AccountAmount, read.AccountCount = own.Amount, own.Count
	}
	if total := s.exposure[counterKey{"", p.Currency}]; total != nil {
		read.GlobalAmount = total.Amount
	}
	change := decide(read)
	return change, s.apply(&change, now)
}

// barred reports whether an account has an unpaid stand-in that no operator has forgiven.
func (s *Store) barred(account string) bool {
	return slices.ContainsFunc(s.debts[account], func(r *row) bool {
		p := r.read()
		return p.UnpaidStandIn() && p.ChangedAt.After(s.standingOf(account).liftedAt)
	})
}

// LiftBar forgives an account the stand-ins that are unpaid now, and reports whether any barred it.
func (s *Store) LiftBar(account string) bool {
	now := s.begin()
	defer s.mu.Unlock()
	barred := s.barred(account)
	if barred {
		s.standingOf(account).liftedAt = now
	}
	return barred
}

func (s *Store) standingOf(account string) *standing {
	if s.standings[account] == nil {
		s.standings[account] = &standing{}
	}
	return s.standings[account]
}

func (s *Store) current() ledger.SwitchChange {
	if len(s.switches) == 0 {
		return ledger.SwitchChange{}
	}
	return s.switches[len(s.switches)-1]
}

// Sync implements ledger.Store. Only operators read what instances have applied, so that is not kept.
func (s *Store) Sync(context.Context, string, int64) (ledger.Routing, error) {
	now := s.begin()
	defer s.mu.Unlock()
	current := s.current()
	routing := ledger.Routing{Switches: current.Switches, Version: current.Version, Backlog: s.backlog(now)}
	if oldest, ok := s.holds.first(); ok {
		routing.CaptureLag = now.Sub(oldest.row.open.DecidedAt)
	}
	return routing, nil
}

// SetSwitches implements ledger.Admin.
func (s *Store) SetSwitches(_ context.Context, changes map[string]string, who, why string) error {
	now := s.begin()
	defer s.mu.Unlock()
	next, err := s.current().Switches.With(changes)
	if err == nil {
		s.switches = append(s.switches, ledger.SwitchChange{
			Version: int64(len(s.switches) + 1), At: now, Who: who, Why: why, Changed: switches.Pairs(changes), Switches: next,
		})
	}
	return err
}
