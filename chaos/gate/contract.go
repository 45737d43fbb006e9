package gate

import (
	"context"
	"net/http/httptest"
	"time"

	"safeledger/invariants/contract"
	"safeledger/invariants/verdict"
	"safeledger/walletsim"
)

// checkWallet checks the simulated wallet against the wallet's contracts, because every other verdict
// relies on it.
func (r *Runner) checkWallet(ctx context.Context) error {
	config := walletsim.Defaults()
	wallet, err := walletsim.New(config)
	if err != nil {
		return err
	}
	server := httptest.NewServer(wallet)
	defer server.Close()
	defer wallet.Close()
	o := contract.Options{URL: server.URL, SettleWindow: 2 * time.Second, ExpiryGrace: time.Second, Rate: 2000, Rounds: 1, Seed: 1}
	for _, account := range config.Accounts {
		o.Accounts = append(o.Accounts, account.No)
	}
	started := time.Now()
	checks, err := contract.Check(ctx, o)
	r.Add(verdict.Run{Scenario: "contract", World: "wallet", Seed: o.Seed, Checks: checks, WallSeconds: time.Since(started).Seconds()}, nil)
	return err
}
