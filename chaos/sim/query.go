package sim

import (
	"context"
	"errors"
	"time"

	"safeledger/scenarios"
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

// harm is what the faults do to one query.
type harm struct {
	refused, unacknowledged, silent bool
	before, after                   time.Duration
}

func (h *harm) add(f *scenarios.Fault, q *query, luck uint64, when string) {
	switch f.Kind {
	case scenarios.LedgerLatency:
		if when == "after" || when == "" && luck&2 == 0 {
			h.after += f.Delay
		} else {
			h.before += f.Delay
		}
	case scenarios.LedgerOutage, scenarios.LedgerRestart, scenarios.LedgerFailover:
		// A database that goes away catches some statements just after their commit.
		if when == "after" || when == "" && luck%16 == 0 && f.Kind != scenarios.LedgerOutage {
			h.unacknowledged = true
		} else {
			h.refused = true
		}
		h.silent = h.silent || when == "" && luck&48 == 0
	case scenarios.ServicePartition:
		h.refused, h.silent = true, true
	case scenarios.LedgerReadOnly:
		h.refused = h.refused || !q.reads
	case scenarios.LedgerLoseAck:
		if when != "" || float64(luck>>11)/(1<<53) < float64(f.Share) {
			h.unacknowledged, h.silent = true, h.silent || luck&48 == 0
		}
	default:
	}
}

// ask carries a query to the database and its answer back. Once sent, a query
// takes effect whatever becomes of its caller.
func ask[T any](ctx context.Context, p *process, q query, effect func() (T, error)) (T, error) {
	return askAbout(ctx, p, q, effect, func(effect func() (T, error)) (T, error) { return effect() })
}

// askAbout is ask for a large argument, which a closure would put on the heap.
func askAbout[A, T any](ctx context.Context, p *process, q query, argument A, effect func(A) (T, error)) (answer T, err error) {
	var none T
	if err := expired(ctx); err != nil {
		return none, err
	}
	call := p.callID(p.instance, q.name, q.about)
	var h harm
	own := func(faults []int, when string) {
		for _, i := range faults {
			h.add(&p.Scenario.Faults[i], &q, call, when)
		}
	}
	own(q.strikes.fire("before"), "before")
	if !p.awake(call) {
		return none, errKilled
	}
	p.travel(call)
	for i, f := range p.suffering(p.instance) {
		h.add(f, &q, mix(call, uint64(i)), "")
	}
	if h.refused {
		return none, p.lost(ctx, call, h.silent)
	}
	if h.before > 0 {
		if kept := new(argument); !p.linger(ctx, call, h.before, func() { _, _ = effect(*kept) }) {
			return none, p.lost(ctx, call, false)
		}
	}
	answer, err = effect(argument)
	own(q.strikes.fire("after"), "after")
	if q.found != nil {
		for _, s := range q.found() {
			own(append(s.fire("before"), s.fire("after")...), "after")
		}
	}
	if h.unacknowledged || h.after > 0 && !p.linger(ctx, call, h.after, nil) {
		return none, p.lost(ctx, call, h.silent)
	}
	if !p.awake(call) {
		return none, errKilled
	}
	return answer, err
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
