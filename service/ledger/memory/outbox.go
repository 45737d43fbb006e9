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
	pausedUntil time.Time
	deferred    map[eventRef]deferral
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

// deferral is the state of an undelivered event that has been put off.
type deferral struct {
	until    time.Time
	attempts int32
}

// Undelivered implements ledger.Store.
func (s *Store) Undelivered(_ context.Context, ask ledger.RelayLease) (notices []ledger.Notice, _ error) {
	now := s.begin()
	defer s.mu.Unlock()
	o := &s.outbox
	if o.holder != ask.Holder && o.until.After(now) || o.pausedUntil.After(now) {
		return nil, nil
	}
	o.holder, o.until = ask.Holder, after(now, ask.For)
	picked := o.pick(ask, now)
	var unlisted int32
	for r := range picked {
		for _, e := range r.events {
			if e.deliveredAt == 0 {
				unlisted++
			}
		}
	}
	for at := 0; unlisted > 0; at++ {
		if ref := o.undelivered[at]; picked[ref.row] {
			unlisted--
			p, put := ref.row.read(), o.deferred[ref]
			e := o.read(ref.row, ref.event())
			notices = append(notices, ledger.Notice{
				Event: e, Sale: p.Sale, Scope: p.Scope, Key: p.Key, Mode: p.Mode, Reason: p.Reason, Movements: e.Movements(&p),
				Attempts: put.attempts, Wait: min(later(put.until, now).Sub(now), time.Hour),
			})
		}
	}
	return notices, nil
}

// pick finds the payments of the events that are to be sent next.
func (o *outbox) pick(ask ledger.RelayLease, now time.Time) map[*row]bool {
	picked := map[*row]bool{}
	var due []eventRef
	fresh, deferredSeen := 0, 0
	for _, ref := range o.undelivered {
		if put, deferred := o.deferred[ref]; deferred {
			if deferredSeen++; !put.until.After(now) {
				due = append(due, ref)
			}
		} else if fresh < ask.Fresh {
			fresh, picked[ref.row] = fresh+1, true
		} else if deferredSeen == len(o.deferred) {
			break
		}
	}
	slices.SortStableFunc(due, func(a, b eventRef) int { return o.deferred[a].until.Compare(o.deferred[b].until) })
	for _, ref := range due[:min(len(due), ask.Retries)] {
		picked[ref.row] = true
	}
	return picked
}

// Relayed implements ledger.Store.
func (s *Store) Relayed(_ context.Context, report ledger.RelayReport) error {
	now := s.begin()
	defer s.mu.Unlock()
	o := &s.outbox
	s.markDelivered(report.Delivered, now)
	for _, d := range report.Deferred {
		ref := eventRef{s.byID[d.PaymentID], d.Seq}
		if !slices.ContainsFunc(ref.row.events, func(e event) bool { return e.seq == d.Seq && e.deliveredAt == 0 }) {
			continue
		}
		put := deferral{after(now, d.Wait), o.deferred[ref].attempts}
		if d.Failure != "" {
			put.attempts++
		}
		o.deferred[ref] = put
	}
	if report.Yield && !o.until.IsZero() {
		if o.pausedUntil = later(o.pausedUntil, after(now, report.Pause)); o.holder == report.Holder {
			o.until = now
		}
	}
	return nil
}

func (s *Store) markDelivered(events []ledger.Event, now time.Time) {
	o := &s.outbox
	marked := 0
	for _, wanted := range events {
		r := s.byID[wanted.PaymentID]
		for i := range r.events {
			if e := &r.events[i]; e.seq == wanted.Seq && e.deliveredAt == 0 {
				e.deliveredAt, o.delivered, marked = now.UnixMicro(), append(o.delivered, eventRef{r, e.seq}), marked+1
				delete(o.deferred, eventRef{r, e.seq})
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
		if r.read().Exposure == "" { // A stand-in's events stay for good.
			r.events = slices.DeleteFunc(r.events, func(e event) bool { return e.seq == ref.seq })
		}
		return true
	})
	return pruned, nil
}
