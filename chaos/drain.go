package chaos

import (
	"context"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/service/payment"
)

const (
	// lull is how long after the last fault a thawed instance may still send what it had in hand.
	lull = time.Second
	// A harness timer this late means that the machine was overloaded.
	stallAfter = 100 * time.Millisecond
)

// restBound is how long a correct service may need once all is healed. The
// longest chain has two rounds (a posting, then its refund), and each can
// meet a lease, a backoff, a DEAD item's rest, an open breaker and the settle window.
func (r *run) restBound() time.Duration {
	s := r.settings
	round := s.ClaimLease + s.BackoffMax + s.ReviveEvery + s.BreakerOpenMax + s.SettleWindow + 4*s.WalletAsyncCall + s.SweepEvery + 2*s.PollEvery
	var longest time.Duration
	for _, f := range r.scenario.Faults {
		longest = max(longest, f.Delay)
	}
	const relay, perSale = time.Minute, 20 * time.Millisecond
	return s.ServerTotal + s.StaleAfter + 2*round + longest + relay + perSale*time.Duration(len(r.history.Sales))
}

// drain waits for the system to come to rest, or for the bound to pass.
func (r *run) drain() {
	h, trafficOver := r.history, r.now()
	h.RestBound = r.restBound()
	audits := false
	for sleep(r.ctx, max(100*time.Millisecond, (r.now()-max(trafficOver, h.HealedAt))/20)) {
		since, healed := r.faults.healed()
		if h.HealedAt = max(trafficOver, since); !healed || r.now() < since+lull {
			continue
		}
		if r.idle() {
			if !r.driftAwaitsAudit() {
				return
			} else if !audits {
				audits, h.RestBound = true, 2*h.RestBound+slices.Max(r.settings.AuditAfter)
			}
		}
		if r.now() > h.HealedAt+h.RestBound {
			return
		}
	}
}

// idle asks the wallet first: once nothing is delayed there, only open work can send more.
func (r *run) idle() bool {
	delayed, err := r.world.Wallet().Busy(r.ctx)
	if r.must("asking the wallet", err); delayed > 0 {
		return false
	}
	stats, err := r.world.Ledger().Stats(r.ctx)
	return err == nil && len(stats.Open) == 0 && (!r.history.Sink || stats.Undelivered == 0)
}

// driftAwaitsAudit reports whether the wallet has taken money for a payment
// that is still scheduled to be looked at again.
func (r *run) driftAwaitsAudit() bool {
	if len(r.scenario.Faults) == 0 {
		return false
	}
	r.readBooks()
	watched := map[string]bool{}
	for i := range r.history.Ledger.Payments {
		p := &r.history.Ledger.Payments[i]
		if p.Queue == string(payment.QueueAudit) {
			watched[p.ID] = true
		} else if p.Queue != "" { // an audit has just found one
			return true
		}
	}
	return len(watched) > 0 && slices.ContainsFunc(r.history.Wallet.Journal, func(e history.Entry) bool {
		return e.Result == history.Applied && watched[e.Reference]
	})
}

// sample notes the backlog and the breakers about 200 times over the traffic, and ever less often after it.
func (r *run) sample(ctx context.Context) {
	const offBeat = 7919 * time.Nanosecond // clear of the round moments at which faults start
	for sleep(ctx, max(250*time.Millisecond, max(r.scenario.Duration, r.now())/200)+offBeat) {
		stats, err := r.world.Ledger().Stats(ctx)
		if err != nil {
			continue
		}
		s := history.Sample{At: r.now(), OpenBreakers: r.world.OpenBreakers(ctx)}
		for _, open := range stats.Open {
			if open.Queue == payment.QueueDead {
				s.Dead += open.Count
			}
			if open.Queue != payment.QueuePending {
				s.Backlog, s.OldestWork = s.Backlog+open.Count, max(s.OldestWork, open.Oldest)
			}
		}
		r.history.Samples = append(r.history.Samples, s)
	}
}

func (r *run) watchStalls(ctx context.Context) {
	const tick = 20 * time.Millisecond
	for from := r.now(); sleep(ctx, tick); from = r.now() {
		if to := r.now(); to-from > tick+stallAfter {
			r.history.Stalls = append(r.history.Stalls, history.Window{From: from, To: to})
		}
	}
}

// patiently repeats a ledger call for up to a minute, since a fault may have the database down.
func (r *run) patiently(call func() error) error {
	err := call()
	for try := 0; err != nil && try < 300 && sleep(r.ctx, retryEvery); try++ {
		err = call()
	}
	return err
}
