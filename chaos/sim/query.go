package sim

import (
	"context"
	"errors"
	"time"
)

// silenceLimit is when a caller with no deadline gives a silent link up, as the real store does.
const silenceLimit = 3 * time.Second

var errLink = errors.New("the connection failed")

// query is one call to the database.
type query struct {
	name    string
	about   uint64
	reads   bool
	strikes strikes
	found   func() []strikes // triggered by what the call returned
}

// ask carries a query to the database and its answer back. Once sent, a query
// takes effect whatever becomes of its caller.
func ask[T any](ctx context.Context, p *process, q query, effect func(context.Context, wholeLedger) (T, error)) (T, error) {
	var none T
	if err := expired(ctx); err != nil {
		return none, err
	}
	call := p.callID(p.instance, q.name, q.about)
	var fate queryFate
	addAimed := func(faults []int, when string) {
		for _, i := range faults {
			fate.add(hit{&p.Scenario.Faults[i], q.reads, when, call})
		}
	}
	addAimed(q.strikes.fire("before"), "before")
	if !p.awake(call) {
		return none, errKilled
	}
	p.travel(call)
	for i, f := range p.faultsOn(p.instance) {
		fate.add(hit{f, q.reads, "", mix(call, uint64(i))})
	}
	if fate.refused {
		return none, p.lost(ctx, call, fate.silent)
	}
	if fate.delayBefore > 0 && !p.linger(ctx, call, fate.delayBefore, func() { _, _ = perform(p.database, effect) }) {
		return none, p.lost(ctx, call, false)
	}
	answer, err := perform(p.database, effect)
	addAimed(q.strikes.fire("after"), "after")
	if q.found != nil {
		for _, s := range q.found() {
			addAimed(append(s.fire("before"), s.fire("after")...), "after")
		}
	}
	if fate.unacknowledged || fate.delayAfter > 0 && !p.linger(ctx, call, fate.delayAfter, nil) {
		return none, p.lost(ctx, call, fate.silent)
	}
	if !p.awake(call) {
		return none, errKilled
	}
	return answer, err
}

// tell is ask for a query that has no answer but its error.
func tell(ctx context.Context, p *process, q query, effect func(context.Context, wholeLedger) error) error {
	_, err := ask(ctx, p, q, func(ctx context.Context, l wholeLedger) (struct{}, error) { return struct{}{}, effect(ctx, l) })
	return err
}

// expired reads the clock rather than ctx.Err, which at the deadline's own instant is a race.
func expired(ctx context.Context) error {
	if deadline, limited := ctx.Deadline(); limited && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return nil
}

// patience is how long the caller will still wait, up to most.
func patience(ctx context.Context, most time.Duration) time.Duration {
	if deadline, limited := ctx.Deadline(); limited {
		return min(most, time.Until(deadline))
	}
	return most
}

// linger waits out a delay, and reports whether the caller did. If it leaves
// first, late, if any, still happens when the delay is over.
func (p *process) linger(ctx context.Context, call uint64, delay time.Duration, late func()) bool {
	wait := patience(ctx, delay)
	if wait < delay && late != nil {
		p.running.Go(func() {
			time.Sleep(delay)
			p.travel(call + 1)
			late()
		})
	}
	time.Sleep(wait)
	p.step(call)
	return wait == delay
}

// lost fails a call, at once or after as long a silence as its caller will bear.
func (p *process) lost(ctx context.Context, call uint64, silent bool) error {
	if silent {
		time.Sleep(patience(ctx, silenceLimit))
		p.step(call)
	}
	p.awake(call)
	return errLink
}
