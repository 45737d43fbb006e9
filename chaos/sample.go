package chaos

import (
	"context"
	"fmt"
	"os"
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

// watchPressure records the periods in which programs mostly waited for a CPU or a disk. A timer can be on time
// even then, since the scheduler favours a program that has slept. Only Linux reports this.
func (r *run) watchPressure(ctx context.Context) {
	const tick, starvedShare = 250 * time.Millisecond, 0.8
	before := timeStarved()
	for from := r.now(); sleep(ctx, tick); from = r.now() {
		now, to := timeStarved(), r.now()
		if float64(now-before) > starvedShare*float64(to-from) {
			r.history.Starved = append(r.history.Starved, history.Window{From: from, To: to})
		}
		before = now
	}
}

// timeStarved is how long some program has waited for a CPU, plus how long one has for a disk, since the machine started.
func timeStarved() (total time.Duration) {
	for _, resource := range []string{"cpu", "io"} {
		text, _ := os.ReadFile("/proc/pressure/" + resource) // Where there is no such file, nothing is added.
		var averages [3]float64
		var microseconds int64
		_, _ = fmt.Sscanf(string(text), "some avg10=%f avg60=%f avg300=%f total=%d", &averages[0], &averages[1], &averages[2], &microseconds)
		total += time.Duration(microseconds) * time.Microsecond
	}
	return total
}
