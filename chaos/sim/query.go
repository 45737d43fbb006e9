package sim

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"safeledger/chaos"
)

// silenceTimeout is how long a caller waits at most on a silent link. The real store gives up after
// the same time.
const silenceTimeout = 3 * time.Second

var errConnection = errors.New("the connection failed")

// query is one call to the database.
type query struct {
	name      string
	subject   uint64    // tells apart queries of the same name in the call's id
	payment   uuid.UUID // that it concerns, if known
	readOnly  bool
	triggered triggered // the faults that a trigger aims at this query
	// found, if set, gives the faults that are triggered by the payments in the query's answer.
	found func(answer any) []triggered
}

// sendQuery carries a query to the database and its answer back. Once sent, a query
// takes effect whatever becomes of its caller.
func sendQuery[T any](ctx context.Context, p *process, q query, ask asking[T], effect func(context.Context, fullStore) (T, error)) (T, error) {
	var none T
	if err := expired(ctx); err != nil {
		return none, err
	}
	call := p.callID(p.instance, q.name, q.subject)
	var outcome strikes
	var sent time.Time
	defer func() {
		for _, hit := range outcome.hits {
			hit.Instance, hit.Call, hit.Sale = p.instance, q.name, chaos.ErrandOf(ctx).Sale
			if q.payment != uuid.Nil {
				hit.PaymentID = q.payment.String()
			}
			p.Witness.Hit(sent, hit)
		}
	}()
	addAimed := func(faults []int, when string) {
		for _, i := range faults {
			outcome.add(hit{&injection{Fault: &p.Scenario.Faults[i], index: i}, q.readOnly, when, call})
		}
	}
	addAimed(q.triggered.fire("before"), "before")
	if !p.waitUntilRunning(call) {
		outcome.hits = nil
		return none, errKilled
	}
	p.travel(call)
	sent = time.Now()
	for i, f := range p.faultsOn(p.instance) {
		if f.Operation == "" || f.Operation == q.name {
			outcome.add(hit{f, q.readOnly, "", mix(call, uint64(i))})
		}
	}
	if outcome.refused {
		return none, p.failCall(ctx, call, outcome.silent)
	}
	if outcome.delayBefore > 0 && !p.waitDelay(ctx, call, outcome.delayBefore, func() { _, _ = perform(p.database, ask, effect) }) {
		return none, p.failCall(ctx, call, false)
	}
	answer, err := perform(p.database, ask, effect)
	addAimed(q.triggered.fire("after"), "after")
	if q.found != nil {
		// These faults are known only now that the query has run, so all of them act after it.
		for _, s := range q.found(answer) {
			addAimed(append(s.fire("before"), s.fire("after")...), "after")
		}
	}
	if outcome.unacknowledged || outcome.delayAfter > 0 && !p.waitDelay(ctx, call, outcome.delayAfter, nil) {
		return none, p.failCall(ctx, call, outcome.silent)
	}
	if !p.waitUntilRunning(call) {
		return none, errKilled
	}
	return answer, err
}

// sendCommand is sendQuery for a query that has no answer but its error.
func sendCommand(ctx context.Context, p *process, q query, ask asking[struct{}], effect func(context.Context, fullStore) error) error {
	_, err := sendQuery(ctx, p, q, ask, func(ctx context.Context, l fullStore) (struct{}, error) { return struct{}{}, effect(ctx, l) })
	return err
}

// expired returns an error once ctx's deadline has come. It reads the clock, because at the deadline's
// own instant ctx.Err would race with the context's timer.
func expired(ctx context.Context) error {
	if deadline, limited := ctx.Deadline(); limited && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return nil
}

// timeLeft is how long the caller will still wait, up to most.
func timeLeft(ctx context.Context, most time.Duration) time.Duration {
	if deadline, limited := ctx.Deadline(); limited {
		return min(most, time.Until(deadline))
	}
	return most
}

// waitDelay sleeps for delay or until the caller's deadline, and reports whether the whole delay
// passed. If the caller gives up first, late, if not nil, still runs when the delay is over.
func (p *process) waitDelay(ctx context.Context, call uint64, delay time.Duration, late func()) bool {
	wait := timeLeft(ctx, delay)
	if wait < delay && late != nil {
		p.running.Go(func() {
			time.Sleep(delay)
			p.travel(call + 1) // The late effect needs an id of its own, apart from its caller's.
			late()
		})
	}
	time.Sleep(wait)
	p.step(call)
	return wait == delay
}

// failCall returns the error of a failed call: at once or, if the failure is silent, when the caller
// times out.
func (p *process) failCall(ctx context.Context, call uint64, silent bool) error {
	if silent {
		time.Sleep(timeLeft(ctx, silenceTimeout))
		p.step(call)
	}
	p.waitUntilRunning(call)
	return errConnection
}
