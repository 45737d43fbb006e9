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
	currency              string
	approvedAt, refusedAt time.Time
}

type counterKey struct{ account, currency string }

func (s *Store) noteAccountStatus(p *payment.Payment, word payment.AccountStatus, now time.Time) {
	if word == payment.NothingSaid {
		return
	}
	known := s.standings[p.Account]
	if known == nil {
		known = &standing{}
		s.standings[p.Account] = known
	}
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
	read.InDebt = slices.ContainsFunc(s.debts[p.Account], func(r *row) bool { return new(r.read()).UnpaidStandIn() })
	if own := s.exposure[counterKey{p.Account, p.Currency}]; own != nil {
		read.AccountAmount, read.AccountCount = own.Amount, own.Count
	}
	if total := s.exposure[counterKey{"", p.Currency}]; total != nil {
		read.GlobalAmount = total.Amount
	}
	change := decide(read)
	return change, s.apply(&change, now)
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
