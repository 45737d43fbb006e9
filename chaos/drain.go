package chaos

import (
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/service/payment"
)

const (
	// resumeGrace is how long after the last fault an instance that was paused may still send
	// the requests that it had prepared.
	resumeGrace = time.Second

	// Between two looks at the system, drain waits for a twentieth of the time that it has
	// waited so far or of the bound, whichever is less, and for at least minDrainPoll.
	minDrainPoll     = 100 * time.Millisecond
	drainPollDivisor = 20

	// ledgerRetries, at retryEvery apart, add up to a minute.
	ledgerRetries = 300
)

// restBound is how long a correct service may need to come to rest, that is, to finish all its work,
// once every fault has healed. The longest chain of work has two rounds (a posting, then its refund).
// Each round can wait for a lease, a backoff, the revival of DEAD work, an open breaker and the settle
// window.
func (r *run) restBound() time.Duration {
	s := r.settings
	round := s.ClaimLease + s.BackoffMax + s.ReviveEvery + s.BreakerOpenMax + s.SettleWindow + 4*s.WalletAsyncCall + s.SweepEvery + 2*s.PollEvery
	var longestDelay time.Duration
	for _, f := range r.scenario.Faults {
		if longestDelay = max(longestDelay, f.Delay); f.Kind == fault.SinkGone {
			const pauseAfterGone = 5 * time.Minute
			longestDelay = max(longestDelay, pauseAfterGone)
		}
	}
	const relayAllowance, allowancePerSale = time.Minute, 20 * time.Millisecond
	return s.ServerTotal + s.StaleAfter + 2*round + longestDelay + relayAllowance + allowancePerSale*time.Duration(len(r.history.Sales))
}

// drain waits for the system to come to rest, or for the bound to pass.
func (r *run) drain() {
	h, trafficOver := r.history, r.now()
	h.RestBound = r.restBound()
	waitingForAudit := false
	lasting := slices.ContainsFunc(r.scenario.Faults, func(f scenarios.Fault) bool { return f.Forever })
	for sleep(r.ctx, max(minDrainPoll, min(r.now()-max(trafficOver, h.HealedAt), h.RestBound)/drainPollDivisor)) {
		since, healed := r.faults.healed()
		h.HealedAt = max(trafficOver, since)
		if !healed || r.now() < since+resumeGrace {
			continue
		}
		// Under a fault that never heals, some work may stay open, and then the whole bound is waited out.
		if idle := r.idle(); idle || lasting && r.now() > h.HealedAt+h.RestBound {
			drifted, busy := r.driftAwaitsAudit()
			if !drifted && (!busy || !idle) {
				return
			}
			if !waitingForAudit {
				// The audit must first come due, and the work that it starts gets a bound of its own.
				waitingForAudit = true
				h.RestBound = 2*h.RestBound + slices.Max(r.settings.AuditAfter)
			}
		}
		if r.now() > h.HealedAt+h.RestBound {
			return
		}
	}
}

// idle reports whether the wallet has no delayed request and the ledger has no open work. It asks the
// wallet first: once nothing is delayed there, only open work can send it more.
func (r *run) idle() bool {
	delayed, err := r.world.Wallet().Busy(r.ctx)
	r.failOnError("asking the wallet", err)
	if delayed > 0 {
		return false
	}
	stats, err := r.world.Ledger().Stats(r.ctx)
	return err == nil && len(stats.Open) == 0 && (!r.history.Sink || stats.Undelivered == 0)
}

// driftAwaitsAudit reports whether the wallet has taken money for a payment
// that is still scheduled to be looked at again, and whether there is open work. An audit may have just queued some.
func (r *run) driftAwaitsAudit() (drifted, busy bool) {
	if len(r.scenario.Faults) == 0 {
		return false, false
	}
	r.readLedgerAndWallet()
	watched := map[string]bool{}
	for i := range r.history.Ledger.Payments {
		p := &r.history.Ledger.Payments[i]
		if p.Queue == string(payment.QueueAudit) {
			watched[p.ID] = true
		} else if p.Queue != "" {
			busy = true
		}
	}
	return len(watched) > 0 && slices.ContainsFunc(r.history.Wallet.Journal, func(e history.Entry) bool {
		return e.Result == history.Applied && watched[e.Reference]
	}), busy
}

// retryLedger repeats a ledger call for up to a minute, since a fault may have the database down.
func (r *run) retryLedger(call func() error) error {
	err := call()
	for try := 0; err != nil && try < ledgerRetries && sleep(r.ctx, retryEvery); try++ {
		err = call()
	}
	return err
}
