package memory

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// IssueKey implements ledger.Admin. This store keeps no audit trail.
func (s *Store) IssueKey(_ context.Context, scope string, keyHash [32]byte, _, _ string) error {
	s.begin()
	defer s.mu.Unlock()
	s.scopes[keyHash] = scope
	return nil
}

// RevokeKey forgets a till key.
func (s *Store) RevokeKey(keyHash [32]byte) {
	s.begin()
	defer s.mu.Unlock()
	delete(s.scopes, keyHash)
}

// Scope implements ledger.Store.
func (s *Store) Scope(_ context.Context, keyHash [32]byte) (string, error) {
	s.begin()
	defer s.mu.Unlock()
	if scope, ok := s.scopes[keyHash]; ok {
		return scope, nil
	}
	return "", ledger.ErrNotFound
}

// Stats implements ledger.Store.
func (s *Store) Stats(context.Context) (ledger.Stats, error) {
	now := s.begin()
	defer s.mu.Unlock()
	stats := ledger.Stats{Drifted: s.drifted, CaptureFailed: s.captureFailed, Undelivered: min(len(s.outbox.undelivered), ledger.UndeliveredCap)}
	for _, queue := range []payment.Queue{payment.QueueDead, payment.QueuePending, payment.QueueWork} {
		stats.Open = append(stats.Open, s.open(queue, now)...)
	}
	if stats.Undelivered > 0 {
		stats.OldestUndelivered = now.Sub(time.UnixMicro(s.outbox.undelivered[0].event().at))
	}
	for _, put := range s.outbox.deferred {
		if put.attempts > 0 {
			stats.StuckEvents = min(stats.StuckEvents+1, ledger.UndeliveredCap)
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(s.closedRefunds)) {
		if owed := s.closedRefunds[currency]; owed.Count > 0 {
			stats.ClosedRefunds = append(stats.ClosedRefunds, owed)
		}
	}
	for key, counter := range s.exposure {
		if key.account == "" {
			stats.Exposure = append(stats.Exposure, *counter)
		}
	}
	slices.SortFunc(stats.Exposure, func(a, b ledger.Exposure) int { return byCounter(&a, &b) })
	return stats, nil
}

func byCounter(a, b *ledger.Exposure) int {
	return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Currency, b.Currency))
}

// Export implements ledger.Admin.
func (s *Store) Export(_ context.Context, within ledger.Range, v ledger.Visitor) error {
	s.begin()
	defer s.mu.Unlock()
	var p payment.Payment
	wanted := func(r *row) bool {
		if r == nil {
			return within == ledger.Range{}
		}
		p = r.read()
		return !p.CreatedAt.Before(within.From) && (within.To.IsZero() || p.CreatedAt.Before(within.To)) &&
			(!within.StandInOnly || p.Mode == payment.StandIn || p.Limit != "")
	}
	slices.SortFunc(s.rows, func(a, b *row) int { return bytes.Compare(a.id[:], b.id[:]) })
	rows := make([]*row, 0, len(s.rows))
	for _, r := range s.rows {
		if wanted(r) {
			rows = append(rows, r)
			v.Payment(&p)
		}
	}
	for _, r := range rows {
		for i := range r.events {
			v.Event(s.outbox.read(r, &r.events[i]))
		}
	}
	for _, reversal := range slices.SortedFunc(maps.Values(s.reversed), func(a, b *payment.Reversal) int { return bytes.Compare(a.ID[:], b.ID[:]) }) {
		if r := s.byID[reversal.PaymentID]; wanted(r) {
			v.Reversal(*reversal, r != nil && reversal.Completed(p.Closures))
		}
	}
	for _, counter := range slices.SortedFunc(maps.Values(s.exposure), byCounter) {
		v.Exposure(*counter)
	}
	for _, change := range s.switches {
		v.Switches(change)
	}
	return nil
}
