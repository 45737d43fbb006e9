// Package walletsim is a small, independent wallet behind the wallet's HTTP API.
// It keeps books (each account's balance, postings and holds) and a journal (a
// line for every request and movement). It also simulates legacy debiters, which
// are other systems that take money from the same accounts, and the seeded faults
// of package faulty.
//
// It starts no goroutine and keeps no timer of its own. Whatever is due later
// (a delayed request, an expiry, a legacy debit) waits in one event queue. Before
// anyone sees the books, the events that are due run in order, each at its exact
// time. That is what makes a run repeatable in virtual time.
package walletsim

import (
	"context"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/walletsim/faulty"
	"safeledger/walletsim/internal/wire"
)

// Control is how the harness configures and inspects a wallet. Faults never apply to its
// calls.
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
	config    Config
	start     time.Time
	behaviour func(*Wallet, *call) wire.Result // execute, or a defect's replacement for it
	garble    func(*httptest.ResponseRecorder) // a defect's, or nil
	closed    chan struct{}
	closeOnce sync.Once

	mu             sync.Mutex
	now            time.Duration // since start; while an event runs, that event's time
	events         eventQueue
	delayed        int // requests that are postponed and not yet in the journal
	accounts       map[string]*account
	sortedAccounts []*account
	holds          map[string]*hold
	keys           map[idempotencyKey]storedReply
	journal        journal
	faults         *faulty.Injector
	legacy         legacyStream
	topUps         legacyStream
}

// New returns a wallet with the configured accounts and conditions.
func New(config Config) (*Wallet, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	defect, err := defectNamed(config.Defect)
	if err != nil {
		return nil, err
	}
	w := &Wallet{
		config: config, start: time.Now(), behaviour: defect.newBehaviour(), garble: defect.garble, closed: make(chan struct{}),
		accounts: make(map[string]*account, len(config.Accounts)),
		holds:    map[string]*hold{}, keys: map[idempotencyKey]storedReply{}, faults: faulty.NewInjector(config.Seed),
		legacy: newLegacyStream(config.Seed, wire.OpLegacy), topUps: newLegacyStream(config.Seed, wire.OpTopUp),
	}
	for _, a := range config.Accounts {
		w.accounts[a.No] = &account{Account: a, opening: a.Balance}
	}
	for _, no := range slices.Sorted(maps.Keys(w.accounts)) {
		w.sortedAccounts = append(w.sortedAccounts, w.accounts[no])
	}
	if err := w.Set(context.Background(), config.Conditions); err != nil {
		return nil, err
	}
	return w, nil
}

// Close cuts off every caller that is still waiting. The books stay readable.
func (w *Wallet) Close() { w.closeOnce.Do(func() { close(w.closed) }) }

// lockAndCatchUp takes w.mu, and runs every event that has fallen due. The caller must unlock.
func (w *Wallet) lockAndCatchUp() {
	w.mu.Lock()
	present := time.Since(w.start)
	for w.events.hasDue(present) {
		next := w.events.pop()
		w.now = next.at
		next.run()
	}
	w.now = present
}

// Set implements Control.
func (w *Wallet) Set(_ context.Context, c Conditions) error {
	if err := c.validate(); err != nil {
		return err
	}
	w.lockAndCatchUp()
	defer w.mu.Unlock()
	for _, no := range c.Blocked {
		if w.accounts[no] == nil {
			return fmt.Errorf("cannot block account %q: the wallet has no such account", no)
		}
	}
	for _, a := range w.sortedAccounts {
		a.suspended = false
	}
	for _, no := range c.Blocked {
		w.accounts[no].suspended = true
	}
	w.faults.Set(c.Faults)
	w.legacy.configure(w, c.LegacyRate, c)
	w.topUps.configure(w, c.TopUpRate, c)
	return nil
}

// ExpireHolds implements Control.
func (w *Wallet) ExpireHolds(context.Context) (int, error) {
	w.lockAndCatchUp()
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
	w.lockAndCatchUp()
	defer w.mu.Unlock()
	return w.delayed, nil
}

// Books implements Control.
func (w *Wallet) Books(_ context.Context, origin time.Time) (history.Wallet, error) {
	w.lockAndCatchUp()
	defer w.mu.Unlock()
	books := history.Wallet{Journal: w.journal.entries(w.start.Sub(origin))}
	for _, a := range w.sortedAccounts {
		books.Accounts = append(books.Accounts,
			history.Account{No: a.No, Currency: a.Currency, Opening: a.opening, Closing: a.Balance, Held: a.held})
	}
	return books, nil
}
