package chaos

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/service/ledger"
	"safeledger/service/settings"
	"safeledger/walletsim"
)

// run is one scenario in progress.
type run struct {
	scenario *scenarios.Scenario
	settings settings.Settings
	world    World
	start    time.Time
	history  *history.History

	ctx  context.Context
	fail context.CancelCauseFunc // for the harness's own failures

	faults     *faults
	tills      *tills
	neighbours *neighbours
	witness    *Witness
	runbook    *runbook // nil until the ledger has gone back
}

// Run carries s out in a world and returns what happened, unjudged.
func Run(ctx context.Context, s *scenarios.Scenario, world string, build Builder) (_ *history.History, err error) {
	if err := s.RunsIn(world); err != nil {
		return nil, err
	}
	r := &run{scenario: s}
	if r.settings, err = settings.Parse(s.Service); err != nil {
		return nil, err
	}
	r.ctx, r.fail = context.WithCancelCause(ctx)
	defer r.fail(nil)
	r.history = &history.History{Header: r.header(world)}
	r.faults = newFaults(r)
	r.neighbours, r.witness = &neighbours{run: r}, &Witness{start: &r.start}
	r.world, err = build(r.ctx, Setup{
		Scenario: s, Settings: r.settings, Wallet: walletConfig(s), Neighbours: r.neighbours, Prepare: r.prepare, Trigger: r.faults.trigger,
		Witness: r.witness, Recover: r.recoverFrom,
	})
	if err != nil {
		return nil, fmt.Errorf("building the %s world: %w", world, err)
	}
	defer func() { err = errors.Join(err, r.world.Close()) }()
	r.start = time.Now()
	r.history.Start = r.start.UTC()
	r.play(world != fault.Sim)
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	return r.history, nil
}

// play runs the traffic and the faults, waits for the system to come to rest, and records the result.
func (r *run) play(realTime bool) {
	watching, stopWatching := context.WithCancel(r.ctx)
	var watchers sync.WaitGroup
	external, isExternal := r.world.(External)
	if !isExternal {
		watchers.Go(func() { r.sample(watching) })
	}
	if realTime {
		watchers.Go(func() { r.watchStalls(watching) })
		watchers.Go(func() { r.watchPressure(watching) })
	}
	r.tills = newTills(r, plan(r.scenario, r.faults.countStrikes))
	if isExternal {
		r.tills.adaptToExternal(external.Terms())
	}
	r.faults.schedule()
	r.tills.sell()
	r.sleepUntil(r.scenario.Duration)
	if isExternal {
		r.awaitExternal()
	} else {
		r.drain()
	}
	r.faults.finish()
	r.tills.probeAtRest()
	r.reconcileAtRest()
	if !realTime && len(r.scenario.Faults) > 0 { // A hit is recorded when its call ends, and a call can outlive its till.
		sleep(r.ctx, history.Patience+r.claimDelays())
	}
	stopWatching()
	watchers.Wait()
	r.history.Readings = r.world.Inspect()
	r.history.EndedAt = r.now()
	if tracer, traced := r.world.(Tracer); traced {
		r.history.Processes = tracer.Processes(r.start)
	}
	if upgrader, can := r.world.(Upgrader); can && r.scenario.Upgrades() {
		r.history.Upgrade = upgrader.Upgrade()
	}
	r.record()
}

// claimDelays is how long the faults that are aimed at claims can delay one. A claim has no deadline of its own.
func (r *run) claimDelays() (total time.Duration) {
	for _, f := range r.scenario.Faults {
		if f.On != nil && f.On.Call == history.CallClaim {
			total += f.Delay
		}
	}
	return total
}

func (r *run) now() history.Time { return time.Since(r.start) }

// sleepUntil waits until a time of the run, and reports whether the run is still going.
func (r *run) sleepUntil(at history.Time) bool { return sleep(r.ctx, at-r.now()) }

// sleep waits for d or for ctx to end, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// failOnError ends the run if the harness itself has failed.
func (r *run) failOnError(doing string, err error) {
	if err != nil {
		r.fail(fmt.Errorf("%s: %w", doing, err))
	}
}

func (r *run) prepare(ctx context.Context, admin ledger.Admin) error {
	if err := issueKeys(ctx, admin, r.scenario); err != nil || len(r.scenario.Switches) == 0 {
		return err
	}
	return admin.SetSwitches(ctx, r.scenario.Switches, "ledgerlab", "the scenario's opening switches")
}

func walletConfig(s *scenarios.Scenario) walletsim.Config {
	config := walletsim.Config{Seed: s.Seed, Abandon: s.Wallet.Disconnect == "abandon"}
	for n := range s.Accounts.Count {
		config.Accounts = append(config.Accounts,
			walletsim.Account{No: s.Account(n + 1), Currency: s.CurrencyOf(n + 1), Balance: s.Accounts.Balance})
	}
	return config
}

func (r *run) header(world string) history.Header {
	s, set := r.scenario, r.settings
	return history.Header{
		Scenario: s.Name, Source: string(s.YAML()), World: world, Seed: s.Seed, Instances: s.Instances,
		Sink: s.Uses("sink"), Fraud: s.Uses("fraud"), Notify: s.Uses("notify"), Detailed: true,
		Expect: history.Expect{
			DeadlineSLI: float64(s.Expect.DeadlineSLI), Approved: float64(s.Expect.Approved), P99: s.Expect.P99,
			Drift: s.Expect.Drift, Exercises: s.Expect.Exercises,
		},
		Settings: history.Settings{
			SettleWindow: set.SettleWindow, AuditAfter: set.AuditAfter, HoldTTL: set.HoldTTL, ServerTotal: set.ServerTotal,
			BreakerOpenMax: set.BreakerOpenMax, BreakerSlowCall: set.BreakerSlowCall, KnownFor: set.StandinKnownFor,
			DecisionPermits: set.DecisionPermits, FraudPermits: set.FraudPermits,
			More: history.MoreSettings{
				DeadlineReserve: set.DeadlineReserve, DecisionCall: set.WalletDecisionCall, LookupCall: set.WalletLookupCall,
				AsyncCall: set.WalletAsyncCall, FraudCall: set.FraudCall, NotifyCall: set.NotifyCall, RetryAfter: set.RetryAfter,
				MaxInFlight: set.MaxInFlight, AsyncPermits: set.AsyncPermits, NotifyPermits: set.NotifyPermits,
				BreakerWindow: set.BreakerWindow, BreakerMinCalls: set.BreakerMinCalls, BreakerProbes: set.BreakerProbes,
				BreakerFailurePercent: set.BreakerFailurePercent, BreakerSlowPercent: set.BreakerSlowPercent, BreakerOpen: set.BreakerOpen,
				StaleAfter: set.StaleAfter, SweepEvery: set.SweepEvery, PollEvery: set.PollEvery, ClaimLease: set.ClaimLease,
				BackoffBase: set.BackoffBase, BackoffMax: set.BackoffMax, MaxAttempts: set.MaxAttempts, ReviveEvery: set.ReviveEvery,
				SwitchesEvery: set.SwitchesEvery, EventRetention: set.EventRetention, ReapEvery: set.ReapEvery, ClaimBatch: set.ClaimBatch,
			},
		},
	}
}
