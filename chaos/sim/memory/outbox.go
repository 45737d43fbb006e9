package memory

import (
	"context"
	"slices"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

type event struct {
	ledger.Event
	row         *row
	deliveredAt int64 // Unix microseconds; 0 until then
}

type outbox struct {
	undelivered []*event // in order of commit
	delivered   []*event // in order of delivery
	holder      string
	until       time.Time
}

func (o *outbox) add(r *row, c *payment.Change, now time.Time) {
	e := &event{Event: ledger.Event{PaymentID: r.id, Seq: c.Events, At: now, Type: c.Event, From: c.From, To: c.State}, row: r}
	r.events, o.undelivered = append(r.events, e), append(o.undelivered, e)
}

// Undelivered implements ledger.Store.
func (s *Store) Undelivered(_ context.Context, holder string, lease time.Duration, limit int) (notices []ledger.Notice, _ error) {
	now := s.begin()
	defer s.mu.Unlock()
	o := &s.outbox
	if o.holder != holder && o.until.After(now) {
		return nil, nil
	}
	o.holder, o.until = holder, after(now, lease)
	waiting := o.undelivered[:min(limit, len(o.undelivered))]
	notices = slices.Grow(notices, len(waiting))
	for _, e := range waiting {
		p := e.row.read()
		notices = append(notices, ledger.Notice{Event: e.Event, Sale: p.Sale, Scope: p.Scope, Key: p.Key, Mode: p.Mode, Reason: p.Reason})
	}
	return notices, nil
}

// Delivered implements ledger.Store.
func (s *Store) Delivered(_ context.Context, events []ledger.Event) error {
	now := s.begin()
	defer s.mu.Unlock()
	o := &s.outbox
	marked := 0
	for _, wanted := range events {
		for _, e := range s.byID[wanted.PaymentID].events {
			if e.Seq == wanted.Seq && e.deliveredAt == 0 {
				e.deliveredAt, o.delivered, marked = now.UnixMicro(), append(o.delivered, e), marked+1
			}
		}
	}
	// Only the front of a long backlog is rewritten.
	var kept []*event
	at := 0
	for ; marked > 0; at++ {
		if e := o.undelivered[at]; e.deliveredAt == 0 {
			kept = append(kept, e)
		} else {
			marked--
		}
	}
	o.undelivered = o.undelivered[at-len(kept):]
	copy(o.undelivered, kept)
	return nil
}

// Prune implements ledger.Store.
func (s *Store) Prune(_ context.Context, keep time.Duration, limit int) (pruned int, _ error) {
	cutoff := after(s.begin(), -keep).UnixMicro()
	defer s.mu.Unlock()
	o := &s.outbox
	if len(o.delivered) == 0 || o.delivered[0].deliveredAt >= cutoff {
		return 0, nil
	}
	o.delivered = slices.DeleteFunc(o.delivered, func(e *event) bool {
		if pruned == limit || e.deliveredAt >= cutoff || e.row.open != nil || e.row.read().Exposure == payment.ExposureOpen {
			return false
		}
		pruned++
		e.row.events = slices.DeleteFunc(e.row.events, func(other *event) bool { return other == e })
		return true
	})
	return pruned, nil
}
