// Package walletsim is a small, independent wallet: books, a journal, legacy
// debiters and seeded per-request faults, behind the wallet's HTTP API.
//
// It starts no goroutine and keeps no timer of its own. Whatever is due later
// (a delayed request, an expiry, a legacy debit) waits on one agenda, which is
// worked off, in order and with exact times, before anyone sees the books. That
// is what makes a run repeatable in virtual time.
package walletsim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"safeledger/invariants/history"
)

// Control is the harness's way into a wallet. No fault touches it.
type Control interface {
	// Set replaces the present conditions. Requests already delayed still land.
	Set(context.Context, Conditions) error
	// ExpireHolds expires every live hold now, and returns how many there were.
	ExpireHolds(context.Context) (int, error)
	// Busy counts the requests that are delayed and not yet in the journal.
	Busy(context.Context) (int, error)
	// Books returns the accounts and the journal, with times as offsets from origin.
	Books(ctx context.Context, origin time.Time) (history.Wallet, error)
}

// Wallet is an http.Handler for the wallet API, and a Control.
type Wallet struct {
	config  Config
	start   time.Time
	perform func(*Wallet, *call) result
	closed  chan struct{}
	close   sync.Once

	mu        sync.Mutex
	now       time.Duration // since start; the time of the step being carried out
	agenda    agenda
	delayed   int
	accounts  map[string]*account
	sorted    []*account
	holds     map[string]*hold
	keys      map[idempotencyKey]storedReply
	journal   journal
	faults    []Fault
	repeats   map[uint64]uint64     // how often each request has been drawn for
	busyUntil map[int]time.Duration // by the ID of a fault that has a Rate
	legacy    stream
	topUps    stream
}

// New opens a wallet's books.
func New(config Config) (*Wallet, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	perform, err := behaviour(config.Defect)
	if err != nil {
		return nil, err
	}
	w := &Wallet{
		config: config, start: time.Now(), perform: perform, closed: make(chan struct{}),
		accounts: make(map[string]*account, len(config.Accounts)),
		holds:    map[string]*hold{}, keys: map[idempotencyKey]storedReply{}, repeats: map[uint64]uint64{}, busyUntil: map[int]time.Duration{},
		legacy: newStream(config.Seed, opLegacy), topUps: newStream(config.Seed, opTopUp),
	}
	for _, a := range config.Accounts {
		w.accounts[a.No] = &account{Account: a, opening: a.Balance}
	}
	for _, no := range slices.Sorted(maps.Keys(w.accounts)) {
		w.sorted = append(w.sorted, w.accounts[no])
	}
	if err := w.Set(context.Background(), config.Conditions); err != nil {
		return nil, err
	}
	return w, nil
}

// Close cuts off every caller that is still waiting. The books stay readable.
func (w *Wallet) Close() { w.close.Do(func() { close(w.closed) }) }

// enter takes the lock and brings the books up to the present.
func (w *Wallet) enter() {
	w.mu.Lock()
	present := time.Since(w.start)
	for w.agenda.due(present) {
		next := w.agenda.next()
		w.now = next.at
		next.step()
	}
	w.now = present
}

// Set implements Control.
func (w *Wallet) Set(_ context.Context, c Conditions) error {
	if err := c.validate(); err != nil {
		return err
	}
	w.enter()
	defer w.mu.Unlock()
	for _, no := range c.Blocked {
		if w.accounts[no] == nil {
			return fmt.Errorf("cannot block account %q: the wallet has no such account", no)
		}
	}
	for _, a := range w.sorted {
		a.suspended = false
	}
	for _, no := range c.Blocked {
		w.accounts[no].suspended = true
	}
	w.faults = slices.Clone(c.Faults)
	w.legacy.tune(w, c.LegacyRate, c)
	w.topUps.tune(w, c.TopUpRate, c)
	return nil
}

// ExpireHolds implements Control.
func (w *Wallet) ExpireHolds(context.Context) (int, error) {
	w.enter()
	defer w.mu.Unlock()
	var live []string
	for id, h := range w.holds {
		if h.status == held {
			live = append(live, id)
		}
	}
	slices.Sort(live)
	for _, id := range live {
		w.expire(w.holds[id])
	}
	return len(live), nil
}

// Busy implements Control.
func (w *Wallet) Busy(context.Context) (int, error) {
	w.enter()
	defer w.mu.Unlock()
	return w.delayed, nil
}

// Books implements Control.
func (w *Wallet) Books(_ context.Context, origin time.Time) (history.Wallet, error) {
	w.enter()
	defer w.mu.Unlock()
	books := history.Wallet{Journal: w.journal.entries(w.start.Sub(origin))}
	for _, a := range w.sorted {
		books.Accounts = append(books.Accounts,
			history.Account{No: a.No, Currency: a.Currency, Opening: a.opening, Closing: a.Balance, Held: a.held})
	}
	return books, nil
}
