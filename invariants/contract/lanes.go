package contract

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"
)

// call is a step and the request that it stands for.
type call struct {
	step    step
	request request
}

// sendTogether sends a stage, and returns its exchanges lane by lane. It also returns the last
// try of a request that repeating did not get answered, if there is one.
func (t *trial) sendTogether(ctx context.Context, lanes stage) (latest []exchange, unanswered *exchange) {
	t.stages++
	bound := t.bindLanes(lanes)
	logs, ends := make([][]exchange, len(bound)), make([]laneEnd, len(bound))
	var all sync.WaitGroup
	// Lanes start in waves as large as the pacer allows, which is usually all at once.
	for next := 0; next < len(bound); {
		start := make(chan struct{})
		for range t.client.pacer.wait(len(bound) - next) {
			i := next
			next++
			all.Go(func() {
				<-start
				logs[i], ends[i] = t.sendLane(ctx, bound[i], len(bound) == 1 || t.script.independent())
			})
		}
		close(start)
	}
	all.Wait()
	for i, log := range logs {
		for j := range log {
			log[j].stage, log[j].racing = t.stages, len(bound) > 1
		}
		t.inDoubt = t.inDoubt || ends[i] == leftInDoubt
		if ends[i] == neverAnswered {
			unanswered = &log[len(log)-1]
		}
	}
	return slices.Concat(logs...), unanswered
}

// bindLanes binds every step. Of independent lanes it keeps only as many as the funds can pay for.
func (t *trial) bindLanes(lanes stage) (bound [][]call) {
	cost, counted := int64(0), map[subject]bool{}
	for _, lane := range lanes {
		var calls []call
		for _, s := range lane {
			q := t.bind(s)
			calls = append(calls, call{s, q})
			if what := (subject{q.op, q.reference}); (q.op == debit || q.op == hold) && s.size != farTooMuch && !counted[what] {
				counted[what] = true
				cost += q.amount
			}
		}
		if t.script.independent() && len(lanes) > 1 && cost > t.funds.Available {
			break
		}
		bound = append(bound, calls)
	}
	return bound
}

// laneEnd is how a lane ended.
type laneEnd int

const (
	finished laneEnd = iota
	leftInDoubt
	neverAnswered
)

// sendLane sends a lane's requests in turn. The caller has waited for the pacer for the first.
func (t *trial) sendLane(ctx context.Context, calls []call, alone bool) (log []exchange, _ laneEnd) {
	for _, c := range calls {
		q := c.request
		if q.op.namesHold() && q.holdID == "" {
			placed, found := t.placing(q.reference, log)
			if !found {
				continue // Its hold was refused, or shrunk away.
			}
			q.holdID, q.amount = placed.got.id, placed.amount
		}
		if len(log) > 0 {
			t.client.pacer.wait(1)
		}
		log = append(log, t.ask(ctx, c.step, q, alone)...)
		switch x := log[len(log)-1]; {
		case x.isAnswer():
		case !c.step.once || x.credentialsRefused():
			return log, neverAnswered
		case x.mayHaveMoved():
			return log, leftInDoubt
		default:
			return log, finished
		}
		if ctx.Err() != nil {
			break
		}
	}
	return log, finished
}

// placing finds the exchange that placed a hold, in an earlier stage or in this lane.
func (t *trial) placing(reference string, lane []exchange) (exchange, bool) {
	if p := t.placed[reference]; p != nil {
		return p.exchange, true
	}
	for _, x := range lane {
		if x.op == hold && x.reference == reference && x.isAnswer() && x.got.status == http.StatusCreated {
			return x, true
		}
	}
	return exchange{}, false
}

// ask repeats a request until it is answered, as the service's workers do, and returns every
// exchange. A repeat would hide that a request which was turned away has taken effect. So if
// no other lane has the reference, ask looks first.
func (t *trial) ask(ctx context.Context, s step, q request, alone bool) (log []exchange) {
	var tries []exchange
	var since time.Time
	for {
		var x exchange
		if s.linger > 0 && len(tries) == 0 {
			x = t.client.hangUp(ctx, q, s.linger)
		} else {
			x = t.client.send(ctx, q)
		}
		if !q.unsure {
			since = x.sent
		}
		x.since = since
		tries, log = append(tries, x), append(log, x)
		if s.once || !worthRepeating(tries) || ctx.Err() != nil {
			return log
		}
		q.unsure, q.patience = q.unsure || x.mayHaveMoved(), 0
		time.Sleep(backoff(len(tries)))
		if lookup, has := q.lookup(); has && alone && !q.unsure && len(tries) <= 2 {
			t.client.pacer.wait(1)
			shown := t.client.send(ctx, lookup)
			shown.since = shown.sent
			log = append(log, shown)
		}
		t.client.pacer.wait(1)
	}
}
