package invariants

import (
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// findQueues notes when the work that needs each wallet call had a queue of its own, while permits were short.
func (e *evidence) findQueues(o *obstacles) {
	o.queues = map[string]*[2]spans{}
	byAccount := map[string]spans{}
	span := func(call *history.Entry) history.Window {
		return history.Window{From: call.ReceivedAt - e.allowance(), To: e.gaveUpAt(call, e.more.AsyncCall) + e.allowance()}
	}
	for i := 0; i < len(e.cases) && len(o.busy) > 0; i++ {
		c := &e.cases[i]
		for call := range c.workersCalls {
			if !call.Unclear {
				byAccount[c.Account] = append(byAccount[c.Account], history.Window{From: call.ReceivedAt, To: call.At})
			}
			if len(byAccount[c.Account]) > len(byAccount[o.hottest]) {
				o.hottest = c.Account
			}
		}
	}
	crowding := byAccount[o.hottest].crowded(e.more.AsyncPermits/2 + 1)
	for _, op := range fault.WalletCalls {
		o.queues[op] = new([2]spans)
	}
	for i := 0; i < len(e.cases) && len(o.busy) > 0; i++ {
		c := &e.cases[i]
		for call := range c.workersCalls {
			// An item keeps its place in its lane through all its calls.
			for _, op := range append(c.needs("REVERSAL_PENDING"), call.Op) {
				if op == history.OpCapture || op == history.OpDebit || call.Op != history.OpCapture && call.Op != history.OpDebit {
					queue := o.queues[op]
					if queue[0] = append(queue[0], span(call)); c.Account != o.hottest || !crowding.overlap(call.ReceivedAt, call.ReceivedAt) {
						queue[1] = append(queue[1], span(call))
					}
				}
			}
		}
	}
	for _, queue := range o.queues {
		queue[0], queue[1] = queue[0].merged(), queue[1].merged()
	}
}

// waitsForPermit is when a payment's work in a state may have waited for a permit, and how much longer it then may.
// With one instance and no other trouble, work of another kind or of one busy account delays it only by a few items.
func (e *evidence) waitsForPermit(c *caseFile, state string, from, to history.Time) (waits []spans, grace time.Duration) {
	o := e.obstacleIndex()
	if !o.busy.overlap(from, to) || !e.exact() || e.Instances > 1 || len(e.Hits) > 0 {
		return []spans{o.busy}, 0
	}
	view := 1
	if c.Account == o.hottest {
		view = 0
	}
	for _, op := range c.needs(state) {
		waits = append(waits, o.queues[op][view])
	}
	const callsPerItem, lanes = 3, 6
	return waits, time.Duration(callsPerItem*(1+lanes/e.more.AsyncPermits)) * e.more.AsyncCall
}
