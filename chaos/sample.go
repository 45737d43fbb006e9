package chaos

import (
	"context"
	"time"

	"safeledger/invariants/history"
	"safeledger/service/payment"
)

// sample notes the backlog and the breakers about 200 times over the traffic, and ever less often after it.
func (r *run) sample(ctx context.Context) {
	const (
		samplesPerRun = 200
		minInterval   = 250 * time.Millisecond
		// offset keeps samples away from the round moments at which faults start.
		offset = 7919 * time.Nanosecond
	)
	for sleep(ctx, max(minInterval, max(r.scenario.Duration, r.now())/samplesPerRun)+offset) {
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
				s.Backlog += open.Count
				s.OldestWork = max(s.OldestWork, open.Oldest)
			}
		}
		r.history.Samples = append(r.history.Samples, s)
	}
}

// watchStalls records the periods in which the harness's own timer fired late, which means that the
// machine was overloaded.
func (r *run) watchStalls(ctx context.Context) {
	const tick, stallAfter = 20 * time.Millisecond, 100 * time.Millisecond
	for from := r.now(); sleep(ctx, tick); from = r.now() {
		if to := r.now(); to-from > tick+stallAfter {
			r.history.Stalls = append(r.history.Stalls, history.Window{From: from, To: to})
		}
	}
}
