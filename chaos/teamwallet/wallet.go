// Package teamwallet runs scenarios in the live world against a team's own wallet. The fault handler
// stands in front of that wallet, and the contract checker's sandbox keeps the run to the named
// accounts, the budget and the rate, and puts the money back.
package teamwallet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/live"
	"safeledger/invariants/contract"
	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/service/resilience"
	"safeledger/walletsim/faulty"
)

// Wallet is some accounts of a team's own wallet. It runs one scenario at a time.
type Wallet struct {
	options    contract.Options
	accounts   []account
	hasHolds   bool
	unrestored error
}

// account is one of the named accounts, as it was found.
type account struct {
	no string
	contract.Funds
}

// Open checks the accounts as the contract checker does, and leaves them as they were.
// The options must have a rate and a settle window.
func Open(ctx context.Context, o contract.Options) (*Wallet, error) {
	w := &Wallet{options: o}
	return w, w.borrow(ctx, func(sandbox *contract.Sandbox) error {
		no := sandbox.Accounts()[0]
		w.hasHolds = faulty.New(gateway{sandbox, map[string]string{no: no}}, faulty.Options{}).HasHolds(ctx, no)
		return nil
	})
}

// Accounts lists the named accounts.
func (w *Wallet) Accounts() (numbers []string) {
	for _, a := range w.accounts {
		numbers = append(numbers, a.no)
	}
	return numbers
}

// Unrestored is nil unless the accounts could not be put back. It then says how to finish that, and
// no further scenario runs.
func (w *Wallet) Unrestored() error { return w.unrestored }

// borrow calls use, and then restores the accounts, also after a failure or the end of ctx.
func (w *Wallet) borrow(ctx context.Context, use func(*contract.Sandbox) error) error {
	if w.unrestored != nil {
		return w.unrestored
	}
	sandbox, err := contract.Borrow(ctx, w.options)
	if err != nil {
		return err
	}
	defer func() { w.unrestored = sandbox.Restore(ctx) }()
	for i, no := range sandbox.Accounts() {
		found := account{no, sandbox.Opening(no)}
		if i == len(w.accounts) {
			w.accounts = append(w.accounts, found)
		} else if was := w.accounts[i]; found != was {
			return fmt.Errorf("account %s was left with %s, and now has %s: someone else is using it, or the wallet has acted late", no, was.Funds, found.Funds)
		}
	}
	return use(sandbox)
}

// Run fits a scenario to the accounts, runs it, asks the wallet what it holds, and restores the
// accounts. A history is worth judging even if that failed, so the caller must ask Unrestored.
func (w *Wallet) Run(ctx context.Context, s *scenarios.Scenario, world live.Options) (h *history.History, err error) {
	fitted, err := w.fit(s)
	if err != nil {
		return nil, err
	}
	err = w.borrow(ctx, func(sandbox *contract.Sandbox) (err error) {
		f := newFront(sandbox, fitted)
		defer f.close()
		f.setAsideSurplus()
		world.OwnWallet = f
		if h, err = chaos.Run(ctx, fitted.Scenario, fault.Live, live.Builder(world)); err != nil {
			return err
		}
		f.close()
		if err := sleep(ctx, time.Until(f.InDoubtSince().Add(w.options.SettleWindow))); err != nil {
			return err
		}
		findings, err := f.Audit(ctx, h.Start)
		if err != nil {
			return err
		}
		h.Wallet = history.Wallet{Journal: findings.Journal, Sightings: findings.Sightings, Aliases: fitted.aliases()}
		addMishaps(h, findings.Mishaps)
		return w.addAccounts(ctx, sandbox, h)
	})
	return h, err
}

// addAccounts records the funds at the start and now. What others had on hold at the start is left out of both.
func (w *Wallet) addAccounts(ctx context.Context, sandbox *contract.Sandbox, h *history.History) (err error) {
	for _, a := range w.accounts {
		now, readErr := sandbox.ReadFunds(ctx, a.no)
		closing := now.Balance - (a.Balance - a.Available)
		h.Wallet.Accounts = append(h.Wallet.Accounts,
			history.Account{No: a.no, Currency: a.Currency, Opening: a.Available, Closing: closing, Held: closing - now.Available})
		err = errors.Join(err, readErr)
	}
	slices.SortFunc(h.Wallet.Accounts, func(a, b history.Account) int { return strings.Compare(a.No, b.No) })
	return err
}

// addMishaps records the wallet's own 429s and unusable replies as further faults, after the
// scenario's. The contract allows them, and they are the cause of what the service did next.
func addMishaps(h *history.History, mishaps []faulty.Mishap) {
	places := map[history.Fault]int{}
	for _, mishap := range mishaps {
		entry, kind := &h.Wallet.Journal[mishap.Entry], history.Fault{Kind: fault.WalletGatewayError}
		if mishap.RateLimited {
			kind = history.Fault{Kind: fault.WalletRateLimit, Delay: resilience.RetryAfter(http.Header{"Retry-After": {mishap.RetryAfter}}).Round(time.Second)}
		}
		place, known := places[kind]
		if !known {
			place, places[kind] = len(h.Faults), len(h.Faults)
			kind.From = entry.ReceivedAt
			h.Faults = append(h.Faults, kind)
		}
		h.Faults[place].To = entry.At
		h.Faults[place].Fired++
		entry.Faults = append(entry.Faults, place)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
