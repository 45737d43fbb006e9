package gate

import (
	"cmp"
	"context"
	"errors"
	"net/http/httptest"
	"time"

	"safeledger/chaos/search"
	"safeledger/invariants/contract"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/walletsim"
)

// Gate runs the regressions, the simulated catalogue and all that p asks for.
// They run one after another, so that no simulation starves a live run of its CPU.
func (r *Runner) Gate(ctx context.Context, p *Policy) error {
	regressions, regressionsErr := embedded(fault.Sim, scenarios.Regressions)
	catalogue, catalogueErr := Load(fault.Sim, nil)
	if err := errors.Join(regressionsErr, catalogueErr); err != nil {
		return err
	}
	if err := r.Run(ctx, Environment{World: fault.Sim}, append(regressions, catalogue...)); err != nil {
		return err
	}
	for _, seed := range p.Search.Seeds {
		if p.Search.Runs != 0 {
			if err := r.Search(ctx, false, search.Options{Seed: seed, Runs: p.Search.Runs, Sample: p.Search.Sample}); err != nil {
				return err
			}
		}
		// The search on PostgreSQL repeats the first scenarios of the in-memory search, so only
		// the in-memory one has to reach every path.
		if p.Search.PostgresRuns != 0 {
			if err := r.Search(ctx, true, search.Options{Seed: seed, Runs: p.Search.PostgresRuns, Sample: true}); err != nil {
				return err
			}
		}
	}
	if p.Contract {
		if err := r.checkWallet(ctx); err != nil {
			return err
		}
	}
	var live []Job
	for _, o := range p.Live {
		jobs, err := Load(fault.Live, []string{o.Scenario})
		if err != nil {
			return err
		}
		jobs[0].Expect.DeadlineSLI = cmp.Or(o.DeadlineSLI, jobs[0].Expect.DeadlineSLI)
		live = append(live, jobs...)
	}
	return r.Run(ctx, Environment{World: fault.Live}, live)
}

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
	o := contract.Options{URL: server.URL, SettleWindow: 2 * time.Second, Seed: 1}
	for _, account := range config.Accounts {
		o.Accounts = append(o.Accounts, account.No)
	}
	started := time.Now()
	checks, err := contract.Check(ctx, o)
	r.Add(verdict.Run{Scenario: "contract", World: "wallet", Seed: o.Seed, Checks: checks, WallSeconds: time.Since(started).Seconds()}, nil)
	return err
}
