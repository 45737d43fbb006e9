// Package outbox relays committed events to a sink: at least once, and first
// deliveries in order within each payment.
package outbox

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/metrics"
)

const (
	// freshBatch and retryBatch are the most events that one round picks, of those never tried and of those due again.
	freshBatch, retryBatch = 512, 64
	// lease makes one instance relay at a time. Should two overlap, an event is only sent twice.
	lease = 10 * time.Second
	// restMin and restMax bound the pause after a round in which the sink took nothing.
	restMin, restMax = time.Second, 4 * time.Second
)

// Relay moves events from the ledger to a sink. It shares no permit with tills.
type Relay struct {
	Store    ledger.Store
	Sink     Sink
	Instance string
	Random   func() uint64
	Metrics  *metrics.Metrics
	Log      *slog.Logger

	finished   chan *delivery     // Each delivery arrives here when the sink has answered.
	unrecorded ledger.RelayReport // what the ledger has not been told yet
	throttled  bool               // The sink's last answer said that it is overloaded.
	rest       time.Duration
	notBefore  time.Time // when the latest rest ends
	lastWell   time.Time // when a round last ended with no reason to rest
}

// Flush sends what is due, until nothing is or the sink takes nothing. It returns the last failure.
func (r *Relay) Flush(ctx context.Context) (failure error) {
	if r.finished == nil {
		r.finished = make(chan *delivery, maxDeliveries)
	}
	for ctx.Err() == nil {
		this := round{Relay: r}
		this.collectLate()
		if err := r.record(ctx); err != nil || time.Now().Before(r.notBefore) {
			return cmp.Or(err, this.failure, failure)
		}
		notices, err := r.Store.Undelivered(ctx, ledger.RelayLease{Holder: r.Instance, For: lease, Fresh: freshBatch, Retries: retryBatch})
		this.send(ctx, notices)
		more := this.conclude(notices)
		failure = cmp.Or(err, r.record(ctx), this.failure, failure)
		if !more {
			break
		}
	}
	return failure
}

// record tells the ledger what has become of events. What it cannot record now, it records before it sends any more.
func (r *Relay) record(ctx context.Context) error {
	report := r.unrecorded
	if len(report.Delivered)+len(report.Deferred) == 0 && !report.Yield {
		return nil
	}
	report.Holder = r.Instance
	err := r.Store.Relayed(context.WithoutCancel(ctx), report)
	if err == nil {
		r.unrecorded = ledger.RelayReport{}
	}
	return err
}
