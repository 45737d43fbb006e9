package memory

import (
	"context"
	"slices"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// event has no pointers, for the same reason that a settled row is packed.
type event struct {
	at, deliveredAt int64 // Unix microseconds; the second is 0 until then
	seq             int32
	edge            int32 // in outbox.edges
}

type eventRef struct {
	row *row
	seq int32
}

func (r eventRef) event() *event {
	return &r.row.events[slices.IndexFunc(r.row.events, func(e event) bool { return e.seq == r.seq })]
}

type outbox struct {
	edges       []payment.Edge // each kind of event seen so far
	undelivered []eventRef     // in order of commit
	delivered   []eventRef     // in order of delivery
	holder      string
	until       time.Time
}

func (o *outbox) add(r *row, c *payment.Change, now time.Time) {
	edge := payment.Edge{From: c.From, To: c.State, Event: c.Event}
	if !slices.Contains(o.edges, edge) {
		o.edges = append(o.edges, edge)
	}
	r.events = append(r.events, event{at: now.UnixMicro(), seq: c.Events, edge: int32(slices.Index(o.edges, edge))})
	o.undelivered = append(o.undelivered, eventRef{r, c.Events})
}

func (o *outbox) read(r *row, e *event) ledger.Event {
	edge := o.edges[e.edge]
	return ledger.Event{PaymentID: r.id, Seq: e.seq, At: time.UnixMicro(e.at), Type: edge.Event, From: edge.From, To: edge.To}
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
	for _, ref := range waiting {
		p := ref.row.read()
		notices = append(notices, ledger.Notice{Event: o.read(ref.row, ref.event()), Sale: p.Sale, Scope: p.Scope, Key: p.Key, Mode: p.Mode, Reason: p.Reason})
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
		r := s.byID[wanted.PaymentID]
		for i := range r.events {
			if e := &r.events[i]; e.seq == wanted.Seq && e.deliveredAt == 0 {
				e.deliveredAt, o.delivered, marked = now.UnixMicro(), append(o.delivered, eventRef{r, e.seq}), marked+1
			}
		}
	}
	// Only the front of a long backlog is rewritten.
	var kept []eventRef
	at := 0
	for ; marked > 0; at++ {
		if ref := o.undelivered[at]; ref.event().deliveredAt == 0 {
			kept = append(kept, ref)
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
	if len(o.delivered) == 0 || o.delivered[0].event().deliveredAt >= cutoff {
		return 0, nil
	}
	o.delivered = slices.DeleteFunc(o.delivered, func(ref eventRef) bool {
		r := ref.row
		if pruned == limit || ref.event().deliveredAt >= cutoff || r.open != nil || r.read().Exposure == payment.ExposureOpen {
			return false
		}
		pruned++
		r.events = slices.DeleteFunc(r.events, func(e event) bool { return e.seq == ref.seq })
		return true
	})
	return pruned, nil
}
