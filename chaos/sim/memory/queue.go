package memory

import (
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"iter"
	"slices"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// index orders rows by a time, then by id. Like a database's, it keeps entries
// of rows that have changed until a scan finds them dead.
type index struct {
	entries []entry
	live    func(entry) bool
}

type entry struct {
	at      int64 // Unix microseconds
	row     *row
	version int32
}

func (x *index) Len() int      { return len(x.entries) }
func (x *index) Swap(i, j int) { x.entries[i], x.entries[j] = x.entries[j], x.entries[i] }

// Push and Pop move no value: put and scan do, which spares boxing each entry.
func (x *index) Push(any) {}

func (x *index) Pop() any {
	x.entries = x.entries[:len(x.entries)-1]
	return nil
}

func (x *index) Less(i, j int) bool {
	a, b := x.entries[i], x.entries[j]
	return a.at < b.at || a.at == b.at && bytes.Compare(a.row.id[:], b.row.id[:]) < 0
}

func (x *index) put(e entry) {
	x.entries = append(x.entries, e)
	heap.Push(x, nil)
}

// first is the earliest live entry.
func (x *index) first() (entry, bool) {
	for len(x.entries) > 0 {
		if x.live(x.entries[0]) {
			return x.entries[0], true
		}
		heap.Pop(x)
	}
	return entry{}, false
}

// scan lists up to limit rows that are due by now and, if state is given, in it.
func (x *index) scan(now time.Time, limit int, state payment.State) (rows []*row) {
	var seen []entry
	for e, ok := x.first(); ok && e.at <= now.UnixMicro() && len(rows) < limit; e, ok = x.first() {
		heap.Pop(x)
		if seen = append(seen, e); state == "" || e.row.open.State == state {
			rows = append(rows, e.row)
		}
	}
	for _, e := range seen {
		x.put(e)
	}
	return rows
}

// Claim implements ledger.Store.
func (s *Store) Claim(_ context.Context, lease ledger.Lease) (iter.Seq[payment.Claim], error) {
	now := s.begin()
	defer s.mu.Unlock()
	rows := s.queues[payment.QueueWork].scan(now, lease.Limit, "")
	rows = append(rows, s.queues[payment.QueueAudit].scan(now, lease.Limit-len(rows), "")...)
	claims := make([]payment.Claim, len(rows))
	for i, r := range rows {
		p := r.open
		claims[i].WasQuiet = !p.QuietAt.After(now)
		if p.State == payment.Held {
			p.State, p.ChangedAt = payment.Capturing, now
		}
		if p.State == payment.Capturing || p.State == payment.StandInApproved {
			p.QuietAt = later(p.QuietAt, after(now, lease.QuietAfter))
		}
		p.Version++
		s.write(r, p, after(now, lease.For))
		claims[i].Payment = *p
	}
	return slices.Values(claims), nil
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Overdue implements ledger.Store.
func (s *Store) Overdue(_ context.Context, which ledger.Overdue, limit int) (found []payment.Payment, _ error) {
	now := s.begin()
	defer s.mu.Unlock()
	var rows []*row
	switch which {
	case ledger.StaleRequests:
		rows = s.queues[payment.QueuePending].scan(now, limit, "")
	case ledger.DeadWork:
		rows = s.queues[payment.QueueDead].scan(now, limit, "")
	case ledger.ExpiredHolds:
		rows = s.holds.scan(now, limit, payment.Held)
	}
	for _, r := range rows {
		found = append(found, r.read())
	}
	return found, nil
}

// open counts a queue's payments by state.
func (s *Store) open(queue payment.Queue, now time.Time) (open []ledger.Open) {
	x := s.queues[queue]
	for _, e := range x.entries {
		if !x.live(e) {
			continue
		}
		at := slices.IndexFunc(open, func(o ledger.Open) bool { return o.State == e.row.open.State })
		if at < 0 {
			at, open = len(open), append(open, ledger.Open{Queue: queue, State: e.row.open.State})
		}
		open[at].Count++
		open[at].Oldest = max(open[at].Oldest, now.Sub(e.row.open.ChangedAt))
	}
	slices.SortFunc(open, func(a, b ledger.Open) int { return cmp.Compare(a.State, b.State) })
	return open
}
