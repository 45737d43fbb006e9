// Package memory is the ledger in memory, for the simulator. It is the one twin
// in the project: a conformance suite, and identical histories for the same
// seed, hold it to the behaviour of the PostgreSQL store.
package memory

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// Store is a ledger.Store and a ledger.Admin.
type Store struct {
	clock func() time.Time

	mu        sync.Mutex
	rows      []*row // in order of insertion
	byID      map[uuid.UUID]*row
	byKey     map[scopedKey]*row
	queues    map[payment.Queue]*index // of pending and of DEAD payments
	lanes     map[payment.Lane]*index  // of those in the other queues
	holds     index
	openHolds map[*row]bool
	debts     map[string][]*row // by account: its stand-ins that have ever been unpaid
	reversals map[scopedKey]*payment.Reversal
	reversed  map[uuid.UUID]*payment.Reversal
	standings map[string]*standing
	exposure  map[counterKey]*ledger.Exposure
	switches  []ledger.SwitchChange
	scopes    map[[32]byte]string
	outbox    outbox

	drifted, captureFailed int
	closedRefunds          map[string]ledger.Owed // by currency
}

type scopedKey struct{ scope, key string }

// New is an empty ledger whose database clock is now.
func New(now func() time.Time) *Store {
	s := &Store{
		clock: now, byID: map[uuid.UUID]*row{}, byKey: map[scopedKey]*row{}, queues: map[payment.Queue]*index{},
		reversals: map[scopedKey]*payment.Reversal{}, reversed: map[uuid.UUID]*payment.Reversal{},
		standings: map[string]*standing{}, exposure: map[counterKey]*ledger.Exposure{}, scopes: map[[32]byte]string{},
		lanes: map[payment.Lane]*index{}, openHolds: map[*row]bool{}, debts: map[string][]*row{},
		outbox: outbox{deferred: map[eventRef]deferral{}}, closedRefunds: map[string]ledger.Owed{},
	}
	unchanged := func(e entry) bool { return e.row.open != nil && e.row.open.Version == e.version }
	for _, queue := range []payment.Queue{payment.QueuePending, payment.QueueDead} {
		s.queues[queue] = &index{live: unchanged}
	}
	for _, lane := range payment.Lanes {
		s.lanes[lane] = &index{live: unchanged}
	}
	s.holds.live = func(e entry) bool { return s.openHolds[e.row] }
	return s
}

// begin starts a transaction and returns its time. PostgreSQL keeps microseconds, and so does this.
func (s *Store) begin() time.Time {
	s.mu.Lock()
	now := s.clock()
	return now.Add(-time.Duration(now.Nanosecond() % 1000))
}

func after(t time.Time, d time.Duration) time.Time { return t.Add(d.Truncate(time.Microsecond)) }

// Begin implements ledger.Store.
func (s *Store) Begin(_ context.Context, in ledger.Intent) error {
	now := s.begin()
	defer s.mu.Unlock()
	key := scopedKey{in.Scope, in.Key}
	if s.byKey[key] != nil {
		return ledger.ErrGuardLost
	}
	r, p := &row{id: in.ID}, new(in.Payment)
	p.CreatedAt, p.ChangedAt, p.QuietAt = now, now, after(now, in.QuietAfter)
	if p.State != payment.Pending {
		p.DecidedAt = now
	}
	s.write(r, p, after(now, in.DueAfter))
	s.rows, s.byID[r.id], s.byKey[key] = append(s.rows, r), r, r
	return nil
}

// write stores p, with its work, if it has any, due at a time.
func (s *Store) write(r *row, p *payment.Payment, due time.Time) {
	if p.DueAt = (time.Time{}); p.Queue != payment.NoQueue {
		p.DueAt = due
		x := s.queues[p.Queue]
		if x == nil {
			x = s.lanes[p.Lane()]
		}
		x.put(entry{due.UnixMicro(), r, p.Version})
	}
	if p.State == payment.Held || p.State == payment.Capturing {
		s.openHolds[r] = true
	} else if p.Mode == payment.HoldCapture {
		delete(s.openHolds, r)
	}
	if p.UnpaidStandIn() && !slices.Contains(s.debts[p.Account], r) {
		s.debts[p.Account] = append(s.debts[p.Account], r)
	}
	r.write(p)
}

// Load implements ledger.Store.
func (s *Store) Load(_ context.Context, ref ledger.Ref) (payment.Payment, error) {
	s.begin()
	defer s.mu.Unlock()
	r := s.byID[ref.ID]
	if ref.Key != "" {
		r = s.byKey[scopedKey{ref.Scope, ref.Key}]
	}
	if r == nil || r.read().Scope != ref.Scope {
		return payment.Payment{}, ledger.ErrNotFound
	}
	return r.read(), nil
}

// Commit implements ledger.Store.
func (s *Store) Commit(_ context.Context, c payment.Change) error {
	now := s.begin()
	defer s.mu.Unlock()
	return s.apply(&c, now)
}

func (s *Store) apply(c *payment.Change, now time.Time) error {
	if err := c.Check(); err != nil {
		return err
	}
	r := s.byID[c.ID]
	if r == nil {
		return ledger.ErrGuardLost
	}
	p := r.open
	if p == nil {
		p = new(r.read())
	}
	if p.Version != c.Version {
		return ledger.ErrGuardLost
	}
	s.flag(p, -1)
	if p.State != c.State {
		p.ChangedAt = now
	}
	if p.DecidedAt.IsZero() {
		p.DecidedAt = now
	}
	p.Version++
	p.State, p.Mode, p.Reason, p.Limit, p.WalletID, p.CreditID = c.State, c.Mode, c.Reason, c.Limit, c.WalletID, c.CreditID
	p.Exposure, p.Events, p.Closures, p.Absent, p.Drifted, p.Audits = c.Exposure, c.Events, c.Closures, c.Absent, c.Drifted, c.Audits
	p.EndedHoldID, p.CollectionAsked = c.EndedHoldID, c.CollectionAsked
	p.WasCaptured, p.Queue, p.Attempts, p.LastError = c.WasCaptured, c.Queue, c.Attempts, c.LastError
	s.flag(p, 1)
	if c.HoldFor > 0 {
		p.HoldExpiresAt = after(now, c.HoldFor)
		s.holds.put(entry{at: p.HoldExpiresAt.UnixMicro(), row: r})
	}
	if c.Event != "" {
		s.outbox.add(r, c, now)
	}
	s.noteAccountStatus(p, c.AccountStatus, now)
	s.count(p, int64(c.ExposureDelta), now)
	marks := [...]time.Time{payment.Now: now, payment.Quiet: p.QuietAt, payment.LastChange: p.ChangedAt}
	s.write(r, p, after(marks[c.Due.Since], c.Due.After))
	return nil
}

func (s *Store) flag(p *payment.Payment, sign int) {
	if p.Drifted {
		s.drifted += sign
	}
	if p.State == payment.CaptureFailed {
		s.captureFailed += sign
	}
	if p.State == payment.ReversalPending && p.Queue == payment.NoQueue {
		owed := s.closedRefunds[p.Currency]
		s.closedRefunds[p.Currency] = ledger.Owed{Currency: p.Currency, Count: owed.Count + sign, Amount: owed.Amount + int64(sign)*p.Amount}
	}
}

// SaveReversal implements ledger.Store.
func (s *Store) SaveReversal(_ context.Context, r payment.Reversal) (payment.Reversal, error) {
	s.begin()
	defer s.mu.Unlock()
	key := scopedKey{r.Scope, r.Key}
	stored := s.reversals[key]
	if stored == nil {
		stored = &r
		s.reversals[key], s.reversed[r.ID] = stored, stored
	} else if !stored.Answered() && stored.Target == r.Target {
		stored.PaymentID, stored.Awaits = r.PaymentID, r.Awaits
	}
	return *stored, nil
}

// Reversal implements ledger.Store.
func (s *Store) Reversal(_ context.Context, scope string, id uuid.UUID) (payment.Reversal, error) {
	s.begin()
	defer s.mu.Unlock()
	if r := s.reversed[id]; r != nil && r.Scope == scope {
		return *r, nil
	}
	return payment.Reversal{}, ledger.ErrNotFound
}
