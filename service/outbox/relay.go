// Package outbox relays committed events to a sink: at least once, and first
// deliveries in order within each payment.
package outbox

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"safeledger/service/ledger"
	"safeledger/service/metrics"
)

const (
	batchSize = 512
	lanes     = 32 // payments published at once
	// One instance relays at a time. Should two overlap, an event is only sent twice.
	lease       = 10 * time.Second
	publishWait = 5 * time.Second
	// restMax is the longest pause between tries of a dead sink.
	restMax = 8 * time.Second
)

// Sink accepts one CloudEvent. Its id is the same each time that it is sent.
type Sink interface {
	Publish(ctx context.Context, id string, event []byte) error
	Close()
}

// Relay moves events from the ledger to a sink. It shares no permit with tills.
type Relay struct {
	Store    ledger.Store
	Sink     Sink
	Instance string
	Metrics  *metrics.Metrics

	rest      time.Duration
	notBefore time.Time
}

// Flush sends what is waiting, until nothing is or the sink takes nothing.
func (r *Relay) Flush(ctx context.Context) error {
	for ctx.Err() == nil && !time.Now().Before(r.notBefore) {
		notices, err := r.Store.Undelivered(ctx, r.Instance, lease, batchSize)
		if err != nil || len(notices) == 0 {
			return err
		}
		delivered, err := r.publish(ctx, notices)
		if len(delivered) == 0 {
			r.rest = min(max(2*r.rest, time.Second), restMax)
			r.notBefore = time.Now().Add(r.rest)
			return err
		}
		r.rest = 0
		if err := r.Store.Delivered(context.WithoutCancel(ctx), delivered); err != nil {
			return err
		}
		if len(notices) < batchSize {
			return err
		}
	}
	return nil
}

// publish sends different payments' events side by side, and each payment's
// in order, stopping that payment at its first failure.
func (r *Relay) publish(ctx context.Context, notices []ledger.Notice) (delivered []ledger.Event, failure error) {
	var chains [][]int
	chainOf := make(map[uuid.UUID]int, len(notices))
	for i, n := range notices {
		at, ok := chainOf[n.PaymentID]
		if !ok {
			at, chainOf[n.PaymentID], chains = len(chains), len(chains), append(chains, nil)
		}
		chains[at] = append(chains[at], i)
	}
	ctx, cancel := context.WithTimeout(ctx, publishWait)
	defer cancel()
	taken, errs := make([]bool, len(notices)), make([]error, len(notices))
	var sending sync.WaitGroup
	for lane := range min(lanes, len(chains)) {
		sending.Go(func() {
			for at := lane; at < len(chains) && ctx.Err() == nil; at += lanes {
				for _, i := range chains[at] {
					id, event := cloudEvent(&notices[i])
					if errs[i] = r.Sink.Publish(ctx, id, event); errs[i] != nil {
						break
					}
					taken[i] = true
				}
			}
		})
	}
	sending.Wait()
	delivered = make([]ledger.Event, 0, len(notices))
	for i, n := range notices {
		if taken[i] {
			delivered = append(delivered, n.Event)
			r.Metrics.Relayed.Inc()
		} else if errs[i] != nil {
			failure = fmt.Errorf("publishing an event: %w", errs[i])
			r.Metrics.Unrelayed.Inc()
		}
	}
	return delivered, failure
}
