package teamwallet

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"

	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/walletsim"
	"safeledger/walletsim/faulty"
)

// front is the fault handler before a team's wallet, with the controls of a simulated one. Legacy
// debits and top-ups are ordinary debits and credits.
type front struct {
	*faulty.Handler
	fitted *fitted

	mu         sync.Mutex
	stopLegacy context.CancelFunc
	streams    uint64 // how many streams of legacy movements have been started
	moving     sync.WaitGroup
}

func newFront(wallet http.RoundTripper, s *fitted) *front {
	options := faulty.Options{Seed: s.Seed, Abandon: s.Wallet.Disconnect == "abandon"}
	to := gateway{wallet, map[string]string{}}
	for _, alias := range s.aliases() {
		to.walletNo[alias.No] = alias.WalletNo
	}
	return &front{Handler: faulty.New(to, options), fitted: s, stopLegacy: func() {}}
}

// close ends the legacy movements and the delayed requests, and waits for the requests that are at the wallet.
func (f *front) close() {
	f.mu.Lock()
	f.stopLegacy()
	f.mu.Unlock()
	f.moving.Wait()
	f.Close()
	for f.Handler.Busy() > 0 { // The gateway's limit bounds this.
		time.Sleep(10 * time.Millisecond)
	}
}

// setAsideSurplus takes from each account what would keep it from running dry as the scenario means it to.
func (f *front) setAsideSurplus() {
	for n, amount := range f.fitted.surplus {
		f.Debit(f.movement(n, amount))
	}
}

func (f *front) movement(account int, amount int64) faulty.Movement {
	return faulty.Movement{Account: scenarios.AccountNo(account), Reference: uuid.NewString(), Amount: amount, Currency: f.fitted.CurrencyOf(account)}
}

// Set implements walletsim.Control.
func (f *front) Set(ctx context.Context, c walletsim.Conditions) error {
	if len(c.Blocked) > 0 {
		return errors.New("an account of a team's own wallet cannot be blocked from outside")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopLegacy()
	ctx, f.stopLegacy = context.WithCancel(ctx)
	f.startStream(ctx, c, c.LegacyRate, f.Debit)
	f.startStream(ctx, c, c.TopUpRate, f.TopUp)
	return f.Handler.Set(c.Faults)
}

// startStream moves random amounts on random accounts, as a Poisson process, until ctx ends. The caller holds mu.
func (f *front) startStream(ctx context.Context, c walletsim.Conditions, rate float64, move func(faulty.Movement)) {
	if rate == 0 {
		return
	}
	f.streams++
	random := rand.New(rand.NewPCG(f.fitted.Seed, ^f.streams))
	f.moving.Go(func() {
		for sleep(ctx, time.Duration(min(random.ExpFloat64()/rate, scenarios.MaxDuration.Seconds())*float64(time.Second))) == nil {
			m := f.movement(1+random.IntN(f.fitted.Accounts.Count), c.LegacyMin+random.Int64N(c.LegacyMax-c.LegacyMin+1))
			f.moving.Go(func() { move(m) })
		}
	})
}

// ExpireHolds implements walletsim.Control.
func (f *front) ExpireHolds(context.Context) (int, error) {
	return 0, errors.New("the holds of a team's own wallet cannot be expired from outside")
}

// Busy implements walletsim.Control.
func (f *front) Busy(context.Context) (int, error) { return f.Handler.Busy(), nil }

// Books implements walletsim.Control. It has the journal alone; Wallet.Run completes it once the service has stopped.
func (f *front) Books(_ context.Context, origin time.Time) (history.Wallet, error) {
	return history.Wallet{Journal: f.Journal(origin)}, nil
}
