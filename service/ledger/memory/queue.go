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

// scan lists up to limit rows that are due by now and, if wanted is given, meet it.
func (x *index) scan(now time.Time, limit int, wanted func(*payment.Payment) bool) (rows []*row) {
	var seen []entry
	for e, ok := x.first(); ok && e.at <= now.UnixMicro() && len(rows) < limit; e, ok = x.first() {
		heap.Pop(x)
		if seen = append(seen, e); wanted == nil || wanted(e.row.open) {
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
	var rows []*row
	for _, lane := range lease.Lanes {
		notSkipped := func(p *payment.Payment) bool { return !slices.Contains(lane.Skip, p.Account) }
		rows = append(rows, s.lanes[lane.Lane].scan(now, min(lane.Limit, lease.Limit-len(rows)), notSkipped)...)
	}
	claims := make([]payment.Claim, len(rows))
	for i, r := range rows {
		p := r.open
		claims[i].WasQuiet = !p.QuietAt.After(now)
		claimed, arms := p.Claimed()
		if claimed.State != p.State {
			p.State, p.ChangedAt = claimed.State, now
		}
		if arms {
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
		rows = s.queues[payment.QueuePending].scan(now, limit, nil)
	case ledger.DeadWork:
		rows = s.queues[payment.QueueDead].scan(now, limit, nil)
	case ledger.ExpiredHolds:
		rows = s.holds.scan(now, limit, func(p *payment.Payment) bool { return p.State == payment.Held })
	}
	for _, r := range rows {
		found = append(found, r.read())
	}
	return found, nil
}

// open counts a queue's payments by state.
func (s *Store) open(queue payment.Queue, now time.Time) (open []ledger.Open) {
	indexes := []*index{s.queues[queue]}
	if queue == payment.QueueWork {
		indexes = nil
		for lane, x := range s.lanes {
			if lane != payment.LaneAudit {
				indexes = append(indexes, x)
			}
		}
	}
	for _, x := range indexes {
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
	}
	slices.SortFunc(open, func(a, b ledger.Open) int { return cmp.Compare(a.State, b.State) })
	return open
}

// backlog counts the open holds.
func (s *Store) backlog(now time.Time) (b payment.Backlog) {
	if len(s.openHolds) >= payment.MaxBacklog {
		return payment.Backlog{Waiting: payment.MaxBacklog}
	}
	for r := range s.openHolds {
		p := r.open
		if p.Queue == payment.QueueDead || p.Attempts >= ledger.StuckAttempts || p.Attempts > 0 && now.Sub(p.ChangedAt) > ledger.StuckAfter {
			b.Stuck = append(b.Stuck, p.Account)
		}
	}
	slices.Sort(b.Stuck)
	b.Stuck = slices.Compact(b.Stuck)
	b.Stuck = b.Stuck[:min(len(b.Stuck), payment.MaxStuckAccounts)]
	for r := range s.openHolds {
		if p := r.open; (p.State == payment.Held || p.LastError != "") && !slices.Contains(b.Stuck, p.Account) {
			b.Waiting++
		}
	}
	return b
}
